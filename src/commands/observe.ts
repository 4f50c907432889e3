// What `profile` and `gc` share: record each case of a target once, and make a Run of what is seen in the recordings.
import { basename, dirname } from 'node:path';
import { benchmarkCalls, type Focus, wholeProgram } from '../collectors/recording/focus.js';
import { duringMain, type IndexedRecording, indexRecording } from '../collectors/recording/indexed-recording.js';
import {
  type ProgramRecording,
  type RecordSettings,
  recordBenchmark,
  recordProgram,
} from '../collectors/recording/record.js';
import type { Region } from '../collectors/regions.js';
import type { Subject } from '../model/case.js';
import { at } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { CaseResult, Run } from '../model/run.js';
import type { Slice } from '../runtimes/probe-client/commands.js';
import type { Runtime } from '../runtimes/runtime.js';
import { usualName } from '../symbols/method-names.js';
import { methodAt } from '../symbols/places.js';
import type { Frame } from '../symbols/process-symbols.js';
import { type EachCaseOptions, eachCase, type Visitor } from './each-case.js';
import { limitsOf } from './load-suite.js';
import { recordingIn } from './open-recording.js';
import { endOf, programGroup, regionResult } from './programs.js';

export interface ObserveOptions extends EachCaseOptions {
  /** How long to run each benchmark, 2 s by default; or when to interrupt a program. */
  durationSeconds?: number | undefined;
  /** By default the kernel's where it is allowed, and else EventPipe. */
  sampler?: 'kernel' | 'eventpipe' | undefined;
  /** Samples a second, for each running thread. 997 by default. */
  frequency?: number | undefined;
}

/** One case's recording. A benchmark has slices, and a program or a region its own account; a file has none. */
export interface Observation {
  evidence: IndexedRecording;
  focus: Focus;
  slices?: Slice[];
  operationsPerInvoke: number;
  program?: ProgramRecording & { assembly: string };
  region?: Region;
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
/** Each takes another pass over the recording. */
const mostRegions = 20;
const highestFrequency = 20_000;

export async function observe(options: ObserveOptions, observer: Observer): Promise<Run> {
  return eachCase(options, visitorFor(options, observer));
}

export function visitorFor(options: ObserveOptions, observer: Observer): Visitor {
  const { frequency = usualFrequency, durationSeconds = usualSeconds } = options;
  if (!(frequency >= 1 && frequency <= highestFrequency))
    throw new UserError(`--frequency must be from 1 to ${highestFrequency}.`);
  const notes = new Set<string>();
  const fill = (result: CaseResult, observation: Observation, folder?: string) => {
    const { caveats, ...seen } = observer.analyse(observation);
    Object.assign(result, seen);
    result.caveats.push(...observation.evidence.caveats, ...caveats);
    for (const note of observation.evidence.stacks.symbols.library.sourceNotes(folder)) notes.add(note);
    return result;
  };
  const settingsIn = (scratch: string, samples: boolean): RecordSettings => {
    const sampler = samples ? (options.sampler ?? 'auto') : undefined;
    return { ...limitsOf(options), scratch, sampler, periodNs: 1e9 / frequency, allocations: observer.allocations };
  };
  return {
    secondsEach: durationSeconds + 0.5,
    obstacle: observer.obstacle,
    notes,
    file() {
      const recording = recordingIn(options.target);
      if (!recording) return undefined;
      const group = programGroup(basename(options.target), ['']);
      fill(at(group.cases, 0), { evidence: indexRecording(recording), focus: wholeProgram, operationsPerInvoke: 1 });
      return { ...group, complete: true };
    },
    async benchmark(member, scratch) {
      const {
        case: { subject },
        venue,
        result,
      } = member;
      const { recording, slices } = await recordBenchmark(
        member,
        durationSeconds * 1e9,
        settingsIn(scratch, observer.samplesBenchmarks),
      );
      const folder = dirname(venue.assembly);
      const evidence = indexRecording(recording, [folder, venue.runtime.libraries.folder]);
      const focus = benchmarkCalls(subject, rootOf(subject, venue.assembly, evidence));
      fill(result, { evidence, focus, slices, operationsPerInvoke: result.operationsPerInvoke }, folder);
    },
    async program(launch, result, scratch) {
      const program = { ...(await recordProgram(launch, settingsIn(scratch, true))), assembly: launch.build.assembly };
      const folder = dirname(program.assembly);
      const whole = indexRecording(program.recording, [folder, launch.runtime.libraries.folder]);
      const seen = { focus: wholeProgram, operationsPerInvoke: 1 };
      if (program.regions.length > mostRegions)
        notes.add(`Only the first ${mostRegions} of the ${program.regions.length} regions are shown.`);
      const parts = program.regions.slice(0, mostRegions).map((region) => {
        return fill(
          regionResult(result, region),
          { ...seen, evidence: { ...whole, windows: region.windows }, region },
          folder,
        );
      });
      fill(result, { ...seen, evidence: duringMain(whole, program.assembly, program.report?.endNs), program }, folder);
      endOf(program.end, result);
      return parts;
    },
  };
}

/** A benchmark may be inherited from a class in a neighbouring assembly. */
function rootOf({ method }: Subject, path: string, { stacks }: IndexedRecording): Frame {
  const { library } = stacks.symbols;
  const own = library.open(path);
  const found = [own, ...library.neighbours(own, dirname(path))]
    .map((assembly) => methodAt(library, { path: assembly.path }, method.token))
    .find((each) => each?.assembly.methodName(each.token) === method.name);
  return { name: found ? usualName(found) : method.name, kind: 'user' };
}
