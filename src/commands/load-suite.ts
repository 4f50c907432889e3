// From a target to groups of cases, each with the build and the runtime that will run it.
import type { Venue } from '../collectors/timing/member.js';
import type { Sdk } from '../host/dotnet.js';
import type { Case, CaseGroup } from '../model/case.js';
import { at, unique } from '../model/collections.js';
import type { Discovery } from '../model/discovery.js';
import { type Capability, requireCapability, UserError } from '../model/errors.js';
import { describe } from '../runtimes/probe-client/commands.js';
import { ProbeFailure, type ProbeLimits } from '../runtimes/probe-client/process.js';
import type { Runtime } from '../runtimes/runtime.js';
import { arrange } from '../suite/arrange.js';
import { type Entry, expand } from '../suite/expand.js';
import { nothingSelected, select } from '../suite/select.js';
import { buildFor, frameworksFor, type OpenTarget, openTarget, unoptimizedCaveat } from './open-target.js';
import { type SuiteOptions, settingsOf } from './options.js';

export interface Suite {
  sdk: Sdk;
  /** All that were selected, whatever the shard. */
  groups: CaseGroup[];
  /** By framework. */
  venues: Map<string, Venue>;
  /** The identity of all the code that will run. */
  builds: string[];
  notes: string[];
}

interface Loaded {
  venue: Venue;
  discovery: Discovery;
  notes: string[];
}

export function limitsOf({ timeoutSeconds = 60, signal }: SuiteOptions): ProbeLimits {
  return { timeoutMs: timeoutSeconds * 1000, signal };
}

export async function loadSuite(options: SuiteOptions, opened?: OpenTarget, mayBeEmpty = false): Promise<Suite> {
  const { name, target, toolchain } = opened ?? (await openTarget(options));
  const { sdk } = toolchain;

  const loaded = new Map<string, Capability<Loaded>>();
  const discoveries = new Map<string, Discovery>();
  const loadNew = async (framework: string): Promise<Capability<Loaded>> => {
    const built = await buildFor(framework, target, toolchain);
    if (!built.ok) return built;
    const { runtime, build } = built.value;
    const { assembly, notes } = build;
    const venue = { runtime, launcher: await runtime.launcher(build), assembly };
    const discovery = discoveries.get(assembly) ?? (await discover(venue, name, options));
    discoveries.set(assembly, discovery);
    return { ok: true, value: { venue, discovery, notes } };
  };
  const load = async (framework: string) => {
    const result = loaded.get(framework) ?? (await loadNew(framework));
    loaded.set(framework, result);
    return result;
  };

  // The first framework that works lists the cases, and with them the jobs that ask for others.
  const candidates = frameworksFor(options.runtimes, target);
  let first = at(candidates, 0);
  for (const framework of candidates) {
    if (!(await load(framework)).ok) continue;
    first = framework;
    break;
  }
  const settings = settingsOf(options);
  const listed = expand(requireCapability(await load(first)).discovery, settings, first);
  if (listed.entries.length === 0) throw noBenchmarks(name, listed.notes);
  const selected = select(listed.entries, options);
  if (selected.length === 0 && !mayBeEmpty) throw nothingSelected(listed.entries, options);

  // Each framework's own build says which cases it has, since #if can add or remove some.
  const entries: Entry[] = [];
  for (const framework of unique(selected.map((entry) => entry.case.framework))) {
    const result = await load(framework);
    const own =
      result.ok && framework !== first
        ? select(expand(result.value.discovery, settings, first).entries, options)
        : selected;
    for (const entry of own.filter((each) => each.case.framework === framework)) {
      if (!result.ok) entry.case.obstacle ??= { status: 'skipped', message: `${result.reason} ${result.remedy}` };
      else noteWhatLacks(entry.case, result.value.venue.runtime);
      entries.push(entry);
    }
  }

  const working = [...loaded].flatMap(([framework, result]) => (result.ok ? [{ framework, ...result.value }] : []));
  const assemblies = working.flatMap(({ discovery }) => discovery.assemblies);
  refuseUnoptimized(unique(assemblies.filter((each) => !each.optimized).map((each) => each.name)), entries, options);
  return {
    sdk,
    groups: arrange(entries),
    venues: new Map(working.map(({ framework, venue }) => [framework, venue])),
    builds: [...assemblies.map((each) => each.build), ...working.map(({ venue }) => venue.runtime.description)],
    notes: unique([
      ...working.flatMap((each) => each.notes),
      ...listed.notes,
      ...unique(entries.map((entry) => entry.notes)).flat(),
    ]),
  };
}

async function discover({ launcher, assembly }: Venue, name: string, options: SuiteOptions): Promise<Discovery> {
  try {
    return await describe(
      launcher({ tiering: 'untouched', gc: {}, environment: options.envVars ?? {} }),
      limitsOf(options),
      assembly,
    );
  } catch (error) {
    if (!(error instanceof ProbeFailure)) throw error;
    throw new UserError(`The benchmarks of ${name} could not be listed. ${error.message}`, { cause: error });
  }
}

function noteWhatLacks({ counts, job, caveats }: Case, { lacks, description }: Runtime): void {
  for (const count of ['threading', 'exceptions'] as const) {
    if (counts[count] && lacks.includes(count))
      caveats.push({ kind: 'not-counted', text: `${description} has no counters for ${count}.` });
  }
  if (lacks.includes('gc-settings') && Object.keys(job.gc).length > 0)
    caveats.push({
      kind: 'not-applied',
      text: `${description} has its own collector, so the job's GC settings have no effect.`,
    });
}

function noBenchmarks(name: string, notes: string[]): UserError {
  return new UserError([`${name} has no benchmarks to run.`, ...notes].join('\n'), {
    remedy: 'Mark each method to measure with [Benchmark], from BenchmarkDotNet.Attributes.',
  });
}

function refuseUnoptimized(names: string[], entries: Entry[], options: SuiteOptions): void {
  if (names.length === 0) return;
  const caveat = unoptimizedCaveat(
    names,
    options.allowUnoptimized || entries.every((entry) => entry.config.allowsUnoptimized),
  );
  for (const entry of entries) entry.case.caveats.push(caveat);
}
