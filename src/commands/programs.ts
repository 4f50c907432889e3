// A target without benchmarks is one case: its whole program.
import type { ProgramEnd } from '../collectors/program.js';
import type { ProgramLaunch } from '../collectors/recording/record.js';
import type { Region } from '../collectors/regions.js';
import { at, unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { CaseResult, Group } from '../model/run.js';
import { benchmarksIn, isOptimized } from '../symbols/entry-points.js';
import { Library } from '../symbols/library.js';
import { buildFor, buildForAny, frameworksFor, type OpenTarget, openTarget, unoptimizedCaveat } from './open-target.js';
import type { ProgramOptions, SuiteOptions } from './options.js';

export interface Programs {
  /** With a case for each runtime. */
  group: Group;
  launches: (ProgramLaunch & { result: CaseResult })[];
  notes: string[];
}

export function programGroup(name: string, variants: string[]): Group {
  const cases = variants.map((variant, position): CaseResult => {
    const label = {
      name,
      variant,
      method: 'Main',
      title: name,
      parameters: [],
      operationsPerInvoke: 1,
      position,
      section: 0,
    };
    return { ...label, status: 'ok', caveats: [], alpha: 0.05, launches: [] };
  });
  const table = { namespace: '', type: name, stem: name, order: 'Default' as const, hidden: [], exporters: [] };
  return { position: 0, session: 0, complete: false, table, cases };
}

/** Undefined if the target's benchmarks are meant. One that references BenchmarkDotNet is taken to have some. */
export async function loadPrograms(
  opened: OpenTarget,
  options: SuiteOptions & ProgramOptions,
): Promise<Programs | undefined> {
  const { name, target, toolchain } = opened;
  const first = await buildForAny(opened, options.runtimes);
  const assembly = new Library([]).open(first.build.assembly);
  const hasMain = assembly.image.entryPoint !== 0;
  if (options.program && !hasMain) throw new UserError(`${name} has no Main to run.`);
  const usesPackage =
    first.build.supplied === undefined && assembly.referencedNames().some((each) => each.startsWith('BenchmarkDotNet'));
  if (!options.program && (!hasMain || usesPackage || benchmarksIn(assembly).length > 0)) {
    if (!options.args?.length) return undefined;
    throw new UserError(`${name} has benchmarks, which take no arguments after --.`, {
      remedy: 'To run its Main, add --program.',
    });
  }

  const frameworks = options.runtimes?.length
    ? unique(frameworksFor(options.runtimes, target))
    : [first.runtime.framework];
  const settings = Object.entries(options.envVars ?? {}).map(([variable, value]) => `${variable}=${value}`);
  const group = programGroup(
    name,
    frameworks.map((framework) => [framework, ...settings].join(' ')),
  );
  const caveats = isOptimized(assembly) ? [] : [unoptimizedCaveat([assembly.name], options.allowUnoptimized ?? false)];
  const launches: Programs['launches'] = [];
  for (const [i, framework] of frameworks.entries()) {
    const [built, result] = [await buildFor(framework, target, toolchain), at(group.cases, i)];
    if (!built.ok) {
      Object.assign(result, { status: 'skipped', message: `${built.reason} ${built.remedy}` });
      continue;
    }
    Object.assign(result, { runtime: built.value.runtime.description, caveats: [...caveats] });
    const { args = [], envVars: environment = {}, durationSeconds, stdio, signal } = options;
    launches.push({ ...built.value, result, args, environment, durationSeconds, stdio, signal });
  }
  return { group, launches, notes: first.build.notes };
}

/** What was recorded stands, however the program ended. */
export function endOf({ status, stopped, startNs, endNs }: ProgramEnd, result: CaseResult): void {
  const after = `after ${((endNs - startNs) / 1e9).toFixed(2)} s`;
  if (stopped)
    result.caveats.push({
      kind: 'stopped',
      text: `The program was interrupted ${after}, by ${stopped === 'duration' ? '--duration' : 'Ctrl-C'}.`,
    });
  else if (status !== 0)
    Object.assign(result, {
      status: 'failed',
      message: `The program ${typeof status === 'number' ? `exited with code ${status}` : `was killed by ${status}`} ${after}.`,
    });
}

/** Whether a target is a plain program. One that cannot be built is none. */
export async function isProgram(options: SuiteOptions): Promise<boolean> {
  const programs = openTarget(options).then((opened) => loadPrograms(opened, { ...options, allowUnoptimized: true }));
  return (await programs.catch(() => undefined)) !== undefined;
}

/** A region is a case of its own, after its program. */
export function regionResult(program: CaseResult, { name, entries, windows, isCutOff }: Region): CaseResult {
  const { variant, runtime, position } = program;
  const ns = windows.reduce((total, [from, to]) => total + to - from, 0);
  const text = 'The program entered its regions more than 200,000 times, and only those first entries count.';
  return {
    ...at(programGroup(`${program.name}: ${name}`, [variant]).cases, 0),
    ...{ position, region: { name, entries, ns }, caveats: isCutOff ? [{ kind: 'cut-off', text }] : [] },
    ...(runtime && { runtime }),
  };
}
