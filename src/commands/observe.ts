// What `profile` and `gc` share: record each case of a target once, and make a Run of what is seen in the recordings.
import { basename, dirname } from 'node:path';
import { duringMain, type Evidence, examine } from '../collectors/recording/evidence.js';
import { benchmarkCalls, type Focus, wholeProgram } from '../collectors/recording/focus.js';
import {
  type ProgramRecording,
  type RecordSettings,
  recordBenchmark,
  recordProgram,
} from '../collectors/recording/record.js';
import { withScratch } from '../host/cache.js';
import { checkWritableFile } from '../host/files.js';
import { saveRun } from '../host/saved-run.js';
import type { Subject } from '../model/case.js';
import { at } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { CaseResult, Group, Run } from '../model/run.js';
import type { Slice } from '../probe/commands.js';
import { ProbeFailure } from '../probe/process.js';
import type { Runtime } from '../runtimes/runtime.js';
import { usualName } from '../symbols/method-names.js';
import { methodAt } from '../symbols/places.js';
import type { Frame } from '../symbols/process-symbols.js';
import { blankGroup, markUnfinished, runOf } from './blank-run.js';
import { limitsOf, loadSuite } from './load-suite.js';
import { recordingIn } from './open-recording.js';
import { openTarget } from './open-target.js';
import { checkOptions, type ProgramOptions, type SuiteOptions } from './options.js';
import { endOf, loadPrograms, programGroup } from './programs.js';

export interface ObserveOptions extends SuiteOptions, ProgramOptions {
  /** How long to run each benchmark, 2 s by default; or when to interrupt a program. */
  durationSeconds?: number | undefined;
  /** By default the kernel's where it is allowed, and else EventPipe. */
  sampler?: 'kernel' | 'eventpipe' | undefined;
  /** Samples a second, for each running thread. 997 by default. */
  frequency?: number | undefined;
  /** Where to save the run. */
  out?: string | undefined;
}

/** One case's recording. A benchmark has slices, and a program its own account; a file has neither. */
export interface Observation {
  evidence: Evidence;
  focus: Focus;
  slices?: Slice[];
  operationsPerInvoke: number;
  program?: ProgramRecording & { assembly: string };
}

export interface Observer {
  /** Whether it needs samples of CPU time for a benchmark. For a program there always are some. */
  samplesBenchmarks: boolean;
  allocations: boolean;
  /** Why it cannot work on a runtime. */
  obstacle(runtime: Runtime): string | undefined;
  analyse(observation: Observation): Pick<CaseResult, 'profile' | 'heap' | 'caveats'>;
}

const usualSeconds = 2;
/** Not a round number, so that it does not fall in step with a timer. */
const usualFrequency = 997;
const highestFrequency = 20_000;

export async function observe(options: ObserveOptions, observer: Observer): Promise<Run> {
  const started = Date.now();
  checkOptions(options);
  const { frequency = usualFrequency, out } = options;
  if (!(frequency >= 1 && frequency <= highestFrequency))
    throw new UserError(`--frequency must be from 1 to ${highestFrequency}.`);
  if (out !== undefined) await checkWritableFile(out);
  const notes = new Set<string>();
  const fill = (result: CaseResult, observation: Observation, folder?: string) => {
    const { caveats, ...seen } = observer.analyse(observation);
    Object.assign(result, seen);
    result.caveats.push(...observation.evidence.caveats, ...caveats);
    for (const note of observation.evidence.stacks.symbols.library.sourceNotes(folder)) notes.add(note);
  };
  const settingsIn = (scratch: string, samples: boolean): RecordSettings => {
    const sampler = samples ? (options.sampler ?? 'auto') : undefined;
    return { ...limitsOf(options), scratch, sampler, periodNs: 1e9 / frequency, allocations: observer.allocations };
  };
  const finish = async (groups: Group[], sdk: string, earlier: string[] = []) => {
    const run = runOf(groups, [...earlier, ...notes], { ...options, started, sdk });
    if (out !== undefined) await saveRun(run, out);
    return run;
  };

  const recording = recordingIn(options.target);
  if (recording) {
    const group = programGroup(basename(options.target), [undefined]);
    fill(at(group.cases, 0), { evidence: examine(recording), focus: wholeProgram, operationsPerInvoke: 1 });
    return finish([{ ...group, complete: true }], '');
  }

  const opened = await openTarget(options);
  const programs = await loadPrograms(opened, options);
  if (programs) {
    const { group, launches } = programs;
    for (const { result, ...launch } of launches) {
      const obstacle = observer.obstacle(launch.runtime);
      if (obstacle) Object.assign(result, { status: 'skipped', message: obstacle });
      if (obstacle || options.signal?.aborted) continue;
      options.onProgress?.({ phase: 'running', target: opened.name });
      await withScratch(async (scratch) => {
        const program = {
          ...(await recordProgram(launch, settingsIn(scratch, true))),
          assembly: launch.build.assembly,
        };
        const folder = dirname(program.assembly);
        const whole = examine(program.recording, [folder, launch.runtime.libraries.folder]);
        const evidence = duringMain(whole, program.assembly, program.report?.endNs);
        fill(result, { evidence, focus: wholeProgram, operationsPerInvoke: 1, program }, folder);
        endOf(program.end, result);
      });
    }
    return finish([{ ...group, complete: !options.signal?.aborted }], opened.toolchain.sdk.version, programs.notes);
  }

  const suite = await loadSuite(options, opened);
  const groups = suite.groups.map((group) => blankGroup(group, suite));
  const members = suite.groups.flatMap(({ cases }, i) =>
    cases.map((each, j) => ({
      case: each,
      venue: suite.venues.get(each.framework),
      result: at(at(groups, i).cases, j),
    })),
  );
  const seconds = options.durationSeconds ?? usualSeconds;
  for (const [done, { venue, ...member }] of members.entries()) {
    const { result } = member;
    const obstacle = venue && observer.obstacle(venue.runtime);
    if (obstacle) Object.assign(result, { status: 'skipped', message: obstacle });
    if (!venue || result.status !== 'ok') continue;
    options.onProgress?.({
      phase: 'measuring',
      label: result.name,
      done,
      total: members.length,
      secondsLeft: (members.length - done) * (seconds + 0.5),
    });
    try {
      await withScratch(async (scratch) => {
        const { recording, slices } = await recordBenchmark(
          { ...member, venue },
          seconds * 1e9,
          settingsIn(scratch, observer.samplesBenchmarks),
        );
        const folder = dirname(venue.assembly);
        const evidence = examine(recording, [folder, venue.runtime.libraries.folder]);
        const focus = benchmarkCalls(member.case.subject, rootOf(member.case.subject, venue.assembly, evidence));
        fill(result, { evidence, focus, slices, operationsPerInvoke: result.operationsPerInvoke }, folder);
      });
    } catch (error) {
      if (options.signal?.aborted) break;
      if (!(error instanceof ProbeFailure)) throw error;
      Object.assign(result, { status: 'failed', message: error.message });
    }
  }
  for (const group of groups) {
    group.complete = group.cases.every((each) => each.status !== 'ok' || each.profile || each.heap);
    if (!group.complete) markUnfinished(group, true);
  }
  return finish(groups, suite.sdk.version, suite.notes);
}

/** A benchmark may be inherited from a class in a neighbouring assembly. */
function rootOf({ method }: Subject, path: string, { stacks }: Evidence): Frame {
  const { library } = stacks.symbols;
  const own = library.open(path);
  const found = [own, ...library.neighbours(own, dirname(path))]
    .map((assembly) => methodAt(library, { path: assembly.path }, method.token))
    .find((each) => each?.assembly.methodName(each.token) === method.name);
  return { name: found ? usualName(found) : method.name, kind: 'user' };
}
