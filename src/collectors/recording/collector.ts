// Records a benchmark, a program or a running process once, or opens a file that another tool recorded, and analyses the recording.

import { dirname } from 'node:path';
import type { Subject } from '../../model/case.js';
import type { Capability } from '../../model/errors.js';
import type { Slice } from '../../runtimes/probe-client/commands.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { methodAt } from '../../symbols/identify.js';
import { outlineOf } from '../../symbols/il-outline.js';
import { authorsName } from '../../symbols/method-names.js';
import type { Frame } from '../../symbols/process-symbols.js';
import type { Benchmark, LiveProcess, Program, RecordedFile } from '../../targets/workload.js';
import {
  type CollectContext,
  type Collected,
  type Collector,
  type Observation,
  type ObservedCosts,
  supported,
} from '../collector.js';
import { programOutcome } from '../program.js';
import type { Region } from '../regions.js';
import { findInlinedHandlers } from '../requests/inlined-handlers.js';
import { type AttachedRecording, recordProcess } from './attach.js';
import { benchmarkCalls, type Focus, type StandIns, watchedProgram, wholeProgram } from './focus.js';
import { duringMain, type IndexedRecording, indexRecording } from './indexed-recording.js';
import { requireTraceUntil } from './losses.js';
import { mostChildren } from './own-process.js';
import { type InstrumentSettings, type ProgramRecording, recordBenchmark, recordProgram } from './record.js';
import { openRecordedFile } from './recorded-file.js';

/** What a recording is of, with the facts that were counted beside it. */
export type RecordedScope =
  | { kind: 'benchmark'; slices: Slice[]; operationsPerInvoke: number }
  | { kind: 'program'; program: ProgramRecording; assembly: string }
  | { kind: 'region'; region: Region }
  | { kind: 'process'; sinceNs: number | undefined }
  | { kind: 'file'; path: string };

/** One way to read a recording, such as for CPU time or for the heap. */
export interface RecordingAnalysis {
  /** Whether it needs samples of CPU time for a benchmark. A program is always sampled, except on Mono. */
  needsSamples: boolean;
  needsAllocations: boolean;
  needsLockWaits?: boolean | undefined;
  /** It needs waits and requests, traced in this way. */
  needsWatch?: InstrumentSettings['watch'];
  supports(runtime: Runtime): Capability<void>;
  analyse(recording: IndexedRecording, focus: Focus, scope: RecordedScope): Analysed;
}

interface Analysed extends Collected<ObservedCosts> {
  /** Why too little was recorded for a result. A region does not fail, since the program around it may be fine. */
  failure?: string | undefined;
}

export interface RecordingSettings {
  /** Each benchmark is called for this long. */
  benchmarkSeconds: number;
  /** `auto` takes the kernel's sampler where that is allowed, and otherwise EventPipe. */
  sampler: 'auto' | 'kernel' | 'eventpipe';
  /** Samples a second, for each running thread. Without this, it depends on the target. */
  frequency?: number | undefined;
  /** With this, sampled objects are followed through the collections. See survivor-collector.ts. */
  survivors?: boolean;
  /** Source files are also looked for in this folder. */
  sourceRoot?: string | undefined;
}

/** This is not a round number, so that sampling does not fall in step with a timer. */
const usualFrequency = 997;
/** A long recording of a running process is sampled less often, so that each core gives about so many samples. */
const samplesOfProcess = 10_000;
const leastFrequency = 47;
const noAssemblies =
  "Source is not shown. The app's assemblies cannot be read. They may have been replaced since it started, or be bundled in a single file.";
/** Each region takes another pass over the recording. */
const mostRegions = 20;

export function recordingCollector(analysis: RecordingAnalysis, settings: RecordingSettings): Collector<Observation> {
  const { sourceRoot } = settings;
  const instruments = (samples: boolean, frequency = usualFrequency): InstrumentSettings => ({
    sampler: samples ? settings.sampler : undefined,
    periodNs: 1e9 / (settings.frequency ?? frequency),
    allocations: analysis.needsAllocations && (settings.survivors ? 'followed' : true),
    lockWaits: analysis.needsLockWaits,
    watch: analysis.needsWatch,
  });
  const analyse: RecordingAnalysis['analyse'] = (recording, focus, scope) => {
    const analysed = analysis.analyse(recording, focus, scope);
    return { ...analysed, caveats: [...recording.caveats, ...analysed.caveats] };
  };

  async function collectFile({ path }: RecordedFile): Promise<Collected<Observation>> {
    const recording = await indexRecording(openRecordedFile(path), [], sourceRoot);
    const { value: costs, caveats, failure } = analyse(recording, wholeProgram, { kind: 'file', path });
    return { value: { costs, notes: sourceNotes(recording), failure }, caveats };
  }

  async function collectBenchmark(benchmark: Benchmark, context: CollectContext): Promise<Collected<Observation>> {
    const { assembly, runtime } = benchmark;
    const { subject, label } = benchmark.case;
    const durationNs = settings.benchmarkSeconds * 1e9;
    const recorded = await recordBenchmark(benchmark, durationNs, instruments(analysis.needsSamples), context);
    const recording = await indexRecording(
      recorded.recording,
      [dirname(assembly), runtime.libraries.folder],
      sourceRoot,
    );
    if (!runtime.lacks.includes('events'))
      requireTraceUntil(recording.windows.at(-1)?.[1] ?? 0, recorded.recording.trace, recording.cut);
    const focus = benchmarkCalls(subject, benchmarkFrames(subject, assembly, recording));
    const { slices } = recorded;
    const {
      value: costs,
      caveats,
      failure,
    } = analyse(recording, focus, {
      kind: 'benchmark',
      slices,
      operationsPerInvoke: label.operationsPerInvoke,
    });
    return { value: { costs, notes: sourceNotes(recording, assembly), failure }, caveats };
  }

  async function collectProgram(workload: Program, context: CollectContext): Promise<Collected<Observation>> {
    const { assembly } = workload.build;
    const isSampled = analysis.needsSamples || !workload.runtime.heapAgent;
    const program = await recordProgram(workload, instruments(isSampled), context);
    const whole = await indexRecording(
      program.recording,
      [dirname(assembly), workload.runtime.libraries.folder],
      sourceRoot,
    );
    if (program.report && program.end.status === 0 && !workload.runtime.lacks.includes('events'))
      requireTraceUntil(program.report.endNs, program.recording.trace, whole.cut);
    const focus = program.recording.activity ? watchedProgram : wholeProgram;
    const regions = program.regions.slice(0, mostRegions).map((region) => ({
      region,
      ...analyse({ ...whole, windows: region.windows }, focus, { kind: 'region', region }),
    }));
    const main = duringMain(whole, assembly, program.report);
    const { value: costs, caveats, failure } = analyse(main, focus, { kind: 'program', program, assembly });
    const notes = sourceNotes(whole, assembly);
    if (program.regions.length > mostRegions)
      notes.unshift(`Only the first ${mostRegions} of the ${program.regions.length} regions are shown.`);
    const children = [];
    for (const child of program.children) {
      const { value, caveats } = await analyseProcess(child, program.end.startNs);
      notes.push(...(value.notes ?? []));
      const { assembly: name, version } = child.identity;
      children.push({ pid: child.recording.pid, name, runtime: `.NET ${version}`, value: value.costs, caveats });
    }
    if (children.length === mostChildren) notes.push(`Only the first ${mostChildren} child processes were followed.`);
    const outcome = programOutcome(program.end);
    const value = {
      costs,
      regions,
      children,
      notes,
      events: program.report?.events,
      failure: outcome.failure ?? failure,
    };
    return { value, caveats: [...caveats, ...outcome.caveats] };
  }

  /** The samples of a program's child go back to `sinceNs`, which is before jitlens attached to it. */
  async function analyseProcess(
    { recording, notes, release }: AttachedRecording,
    sinceNs?: number,
  ): Promise<Collected<Observation>> {
    try {
      const indexed = await indexRecording(recording, [], sourceRoot);
      findInlinedHandlers(indexed);
      const scope = { kind: 'process', sinceNs } as const;
      const { value: costs, caveats, failure } = analyse(indexed, watchedProgram, scope);
      const { symbols } = indexed.stacks;
      const unreadable = symbols.usersAssemblies().length === 0 ? [noAssemblies] : [];
      return { value: { costs, notes: [...notes, ...unreadable, ...sourceNotes(indexed)], failure }, caveats };
    } finally {
      release();
    }
  }

  async function collectProcess(workload: LiveProcess, context: CollectContext): Promise<Collected<Observation>> {
    const seconds = workload.durationSeconds;
    const frequency = Math.min(usualFrequency, Math.max(leastFrequency, samplesOfProcess / seconds - 1));
    // What the requests' threads run is known best from the kernel's samples.
    const wanted = instruments(analysis.needsSamples || analysis.needsWatch !== undefined, frequency);
    return analyseProcess(await recordProcess(workload, wanted, { seconds, signal: context.limits.signal }, context));
  }

  return {
    supports: (workload) =>
      'runtime' in workload ? (workload.runtime.onlyTimed ?? analysis.supports(workload.runtime)) : supported,
    async collect(workload, context) {
      if (workload.kind === 'recording') return collectFile(workload);
      if (workload.kind === 'process') return collectProcess(workload, context);
      return workload.kind === 'program' ? collectProgram(workload, context) : collectBenchmark(workload, context);
    },
  };
}

function sourceNotes({ stacks }: IndexedRecording, assembly?: string): string[] {
  return stacks.symbols.library.sourceNotes(assembly && dirname(assembly));
}

/** A benchmark may be inherited from a class in a neighbouring assembly. */
export function benchmarkFrames({ method }: Subject, path: string, { stacks }: IndexedRecording): StandIns {
  const { library } = stacks.symbols;
  const own = library.open(path);
  const found = [own, ...library.neighbours(own, dirname(path))]
    .map((assembly) => methodAt(library, { path: assembly.path }, method.token))
    .find((each) => each?.assembly.methodName(each.token) === method.name);
  const extent = stacks.symbols.extentOf(found);
  const anywhere: Frame = { name: found ? authorsName(found) : method.name, kind: 'user', place: extent, extent };
  const [tailCall, ...others] = found ? outlineOf(found, library).tailCallLines() : [];
  return { anywhere, atTailCall: tailCall && others.length === 0 ? { ...anywhere, place: tailCall } : anywhere };
}
