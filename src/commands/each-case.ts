// The frame of the commands that look at each case once: `profile`, `gc` and `count`.
import type { ProgramLaunch } from '../collectors/recording/record.js';
import type { Member } from '../collectors/timing/member.js';
import { withScratch } from '../host/cache.js';
import { checkWritableFile } from '../host/files.js';
import { at } from '../model/collections.js';
import { isObserved } from '../model/observed.js';
import type { CaseResult, Group, Run } from '../model/run.js';
import { ProbeFailure } from '../runtimes/probe-client/process.js';
import type { Runtime } from '../runtimes/runtime.js';
import { blankGroup, finishRun } from './blank-run.js';
import { loadSuite, type Suite } from './load-suite.js';
import { openTarget } from './open-target.js';
import { checkOptions, type ProgramOptions, type SuiteOptions } from './options.js';
import { loadPrograms, type Programs } from './programs.js';

export interface EachCaseOptions extends SuiteOptions, ProgramOptions {
  /** Where to save the run. */
  out?: string | undefined;
}

/** Each function fills in a case's result. */
export interface Visitor {
  /** For the estimate of the time left. */
  secondsEach: number;
  /** Why it cannot work on a runtime. */
  obstacle(runtime: Runtime): string | undefined;
  benchmark(member: Member, scratch: string): Promise<void>;
  /** Gives a further result for each of the program's regions. */
  program(launch: ProgramLaunch, result: CaseResult, scratch: string): Promise<CaseResult[]>;
  /** The one group of a target that is a recording, and needs no running. */
  file?(): Group | undefined;
  notes?: Iterable<string>;
}

export async function eachCase(options: EachCaseOptions, visitor: Visitor): Promise<Run> {
  const started = Date.now();
  checkOptions(options);
  if (options.out !== undefined) await checkWritableFile(options.out);
  const file = visitor.file?.();
  const { groups, notes, sdk } = file ? { groups: [file], notes: [], sdk: '' } : await visitTarget(options, visitor);
  return finishRun(groups, [...notes, ...(visitor.notes ?? [])], { ...options, started, sdk });
}

async function visitTarget(options: EachCaseOptions, visitor: Visitor) {
  const opened = await openTarget(options);
  const sdk = opened.toolchain.sdk.version;
  const programs = await loadPrograms(opened, options);
  if (programs) return { groups: [await visitPrograms(programs, options, visitor)], notes: programs.notes, sdk };
  const suite = await loadSuite(options, opened);
  return { groups: await visitSuite(suite, options, visitor), notes: suite.notes, sdk };
}

function skipsFor(result: CaseResult, runtime: Runtime, visitor: Visitor): boolean {
  const message = visitor.obstacle(runtime);
  if (message) Object.assign(result, { status: 'skipped', message });
  return result.status !== 'ok';
}

async function visitPrograms(
  { group, launches }: Programs,
  options: EachCaseOptions,
  visitor: Visitor,
): Promise<Group> {
  for (const { result, ...launch } of launches) {
    if (skipsFor(result, launch.runtime, visitor) || options.signal?.aborted) continue;
    options.onProgress?.({ phase: 'running', target: group.table.type });
    group.cases.push(...(await withScratch((scratch) => visitor.program(launch, result, scratch))));
  }
  return { ...group, complete: !options.signal?.aborted };
}

async function visitSuite(suite: Suite, options: EachCaseOptions, visitor: Visitor): Promise<Group[]> {
  const groups = suite.groups.map((group) => blankGroup(group, suite));
  const members = suite.groups.flatMap(({ cases }, i) =>
    cases.map((each, j) => ({
      case: each,
      venue: suite.venues.get(each.framework),
      result: at(at(groups, i).cases, j),
    })),
  );
  for (const [done, { venue, ...member }] of members.entries()) {
    const { result } = member;
    if (!venue || skipsFor(result, venue.runtime, visitor)) continue;
    const secondsLeft = (members.length - done) * visitor.secondsEach;
    options.onProgress?.({ phase: 'measuring', label: result.name, done, total: members.length, secondsLeft });
    try {
      await withScratch((scratch) => visitor.benchmark({ ...member, venue }, scratch));
    } catch (error) {
      if (options.signal?.aborted) break;
      if (!(error instanceof ProbeFailure)) throw error;
      Object.assign(result, { status: 'failed', message: error.message });
    }
  }
  for (const group of groups) {
    group.complete = group.cases.every((each) => each.status !== 'ok' || isObserved(each));
  }
  return groups;
}
