// This file makes the first pass over a recording: all that must be known before a sample can be named.

import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { jitdumpMachine, joinedWithMap, readJitdump, readPerfMap } from '../../formats/jitdump.js';
import { type MonoHeap, readMonoHeap } from '../../formats/mono-heap.js';
import { readNettrace } from '../../formats/nettrace.js';
import {
  type PerfDataInfo,
  type PerfRecord,
  type PerfSample,
  readPerfData,
  readSamplerFile,
} from '../../formats/perf-records.js';
import { chunksOf } from '../../host/files.js';
import { architectureOfElf, loadDecoder } from '../../isa/cpus.js';
import type { Caveat } from '../../model/caveats.js';
import { firstWhere, unique } from '../../model/collections.js';
import { platform } from '../../platform/current.js';
import type { ProgramReport } from '../../runtimes/startup-hook.js';
import { AppFiles } from '../../symbols/app-files.js';
import { CodeMap } from '../../symbols/code-map.js';
import { GcLog } from '../../symbols/gc-log.js';
import { JitLog } from '../../symbols/jit-log.js';
import { Library } from '../../symbols/library.js';
import { NativeMap } from '../../symbols/native-map.js';
import { ProcessSymbols } from '../../symbols/process-symbols.js';
import { type Cut, cutCaveat } from './losses.js';
import type { Recording } from './record.js';
import { Stacks } from './stacks.js';
import { type MainThreadWait, openSuspensionSamples } from './suspension-samples.js';

export interface IndexedRecording {
  recording: Recording;
  stacks: Stacks;
  gc: GcLog;
  /** On Mono, this takes the place of the trace. Its collections are in `gc` too. */
  monoHeap: MonoHeap | undefined;
  threadNames: Map<number, string>;
  switches: Extract<PerfRecord, { kind: 'switch' }>[];
  windows: [number, number][];
  perfInfo: PerfDataInfo | undefined;
  /** Makes a pass over the samples that do not come from EventPipe. */
  readSamples(onSample: (sample: PerfSample) => void): void;
  /** Only the sampler that suspends threads has the stacks of waits. */
  mainThreadWaits?: (() => MainThreadWait[]) | undefined;
  /** That sampler looked at the threads about this often. */
  tickNs?: number | undefined;
  /** This is given if the trace has no end. */
  cut: Cut | undefined;
  isJitdumpCut: boolean;
  caveats: Caveat[];
}

function readPerfRecords(
  { samples, perfData }: Recording,
  onRecord: (record: PerfRecord) => void,
): PerfDataInfo | undefined {
  if (samples?.source === 'kernel') readSamplerFile(chunksOf(samples.file), samples.layout, onRecord);
  return perfData ? readPerfData(chunksOf(perfData), perfData, onRecord) : undefined;
}

/** `folders` hold assemblies that the recording may not name. */
export async function indexRecording(
  recording: Recording,
  folders: string[] = [],
  sourceRoot?: string,
): Promise<IndexedRecording> {
  const { trace, heapLog, jitdump, perfMap, samples, pid, root } = recording;
  const log = new JitLog();
  const gc = new GcLog();
  const caveats = [...recording.caveats];
  const span: [number, number] = [Number.POSITIVE_INFINITY, 0];
  const seen = (timeNs: number) => {
    span[0] = Math.min(span[0], timeNs);
    span[1] = Math.max(span[1], timeNs);
  };
  for (const file of recording.codeTraces ?? []) {
    const { complete } = readNettrace(chunksOf(file), file, (event) => log.accept(event));
    if (complete && Number.isFinite(log.rundownNs)) break;
  }
  const info =
    trace === undefined
      ? undefined
      : readNettrace(
          chunksOf(trace),
          trace,
          (event) => {
            seen(event.timeNs);
            if (!log.accept(event)) gc.accept(event);
          },
          () => gc.settle(),
        );
  gc.settle();
  const monoHeap = heapLog === undefined ? undefined : readMonoHeap(chunksOf(heapLog));
  for (const collection of monoHeap?.collections ?? []) gc.collections.push(collection);
  const cut = info?.complete === false ? { firstNs: span[0], lastNs: span[1] } : undefined;

  const atStart = samples?.source === 'kernel' ? samples : undefined;
  const mappings = [...(atStart?.mappings ?? recording.mappings ?? [])];
  const threadNames = new Map(atStart?.threads);
  const switches: IndexedRecording['switches'] = [];
  let lostSamples = 0;
  let throttles = 0;
  const note = (record: PerfRecord) => {
    if (record.kind === 'map' && record.pid === pid) mappings.push(record);
    else if (record.kind === 'name') threadNames.set(record.thread, record.name);
    else if (record.kind === 'switch' && !recording.isAttached) switches.push(record);
    else if (record.kind === 'lost') lostSamples += record.count;
    else if (record.kind === 'throttled') throttles++;
    else if (record.kind === 'sample') seen(record.timeNs);
  };
  const perfInfo = readPerfRecords(recording, note);
  const suspended = samples?.source === 'suspension' ? openSuspensionSamples(samples.file, pid, note) : undefined;
  const { image } = suspended ?? recording;

  const lost = (count: number, what: string): Caveat => ({
    kind: 'lost-events',
    text: `${count} ${what} were lost because a buffer was full, so the figures are too low.`,
  });
  if (info?.lostEvents) caveats.push(lost(info.lostEvents, "of the runtime's events"));
  if (lostSamples > 0) caveats.push(lost(lostSamples, "of the kernel's records"));
  if (throttles > 0)
    caveats.push({
      kind: 'throttled',
      text: `The kernel paused the sampling ${throttles} times, because samples came faster than kernel.perf_event_max_sample_rate allows. The sampled time is too low. Use a lower --frequency.`,
    });
  if (cut && !recording.isAttached) caveats.push(cutCaveat(cut, recording.isImported ?? false));

  let isJitdumpCut = false;
  const onCut = () => {
    isJitdumpCut = true;
  };
  const dump = jitdump === undefined ? undefined : readFileSync(jitdump);
  const dumped = joinedWithMap(
    jitdump && dump ? readJitdump(dump, jitdump, onCut) : [],
    perfMap ? readPerfMap(readFileSync(perfMap, 'utf8')) : [],
  );
  const assemblies = [
    ...log.modulePaths(),
    ...mappings.map(({ path }) => path).filter((path) => path.endsWith('.dll')),
  ];
  const core = assemblies.find((path) => path.endsWith('System.Private.CoreLib.dll'));
  // In a service, a package such as a database's driver would otherwise have the innermost line of every wait.
  const leavesOutPackages = recording.leavesOutPackages || recording.activity !== undefined || recording.isImported;
  const files = new AppFiles({ root, sourceRoot, leavesOutPackages });
  const library = new Library(
    unique([...folders, ...(recording.folders ?? []), ...assemblies.map(dirname)]),
    core,
    files,
  );
  const architecture = dump ? architectureOfElf(jitdumpMachine(dump)) : platform.architecture;
  const decoder = image || dumped.some(({ bytes }) => bytes) ? await loadDecoder(architecture) : undefined;
  const code = new CodeMap(dumped, log.bodies, image && ((body) => image.bytesOf(body)));
  // Another CPU's libraries may have the same paths as this machine's, so they are looked for beside the recording.
  const isForeign = recording.isImported && architecture !== platform.architecture;
  const natives = new NativeMap(mappings, isForeign ? dirname(jitdump ?? '') : root, image);
  const symbols = new ProcessSymbols(code, natives, log, library, architecture, decoder);
  const windows = recording.windows ?? (span[1] > span[0] ? [span] : []);
  return {
    recording: { ...recording, pid: pid || (info?.pid ?? 0) },
    stacks: new Stacks(symbols, recording.isAttached),
    gc,
    monoHeap,
    threadNames,
    switches,
    windows,
    perfInfo,
    readSamples(onSample) {
      if (suspended && decoder) suspended.visit(code, decoder, onSample);
      else readPerfRecords(recording, (record) => record.kind === 'sample' && onSample(record));
    },
    tickNs: suspended?.tickNs,
    mainThreadWaits: suspended && decoder && (() => suspended.mainThreadWaits(code, decoder)),
    cut,
    isJitdumpCut,
    caveats,
  };
}

/**
 * Narrows a recording to the time from when a program's own code began until its exit. Tracing makes the runtime's
 * start and end far longer than they are.
 */
export function duringMain(
  evidence: IndexedRecording,
  assembly: string,
  report: ProgramReport | undefined,
): IndexedRecording {
  if (evidence.monoHeap) return { ...evidence, windows: [evidence.monoHeap.span] };
  const { log } = evidence.stacks.symbols;
  const [startNs, endNs] = evidence.windows[0] ?? [0, 0];
  const own = log.bodies.filter(({ module }) => basename(log.moduleOf(module)?.path ?? '') === basename(assembly));
  const firstNs = own.reduce((first, { loadedNs, jitNs }) => Math.min(first, loadedNs - jitNs), endNs);
  // ReadyToRun code needs no JIT, and is listed only at the end of the trace.
  const isJitted = own.length > 0 && own.every(({ tier }) => tier !== 'precompiled');
  const mainNs = isJitted ? firstNs : (report?.mainNs ?? startNs);
  return {
    ...evidence,
    windows: [[mainNs, Math.min(report?.endNs ?? endNs, shutdownOf(evidence, log.rundownNs))]],
  };
}

const traceFlushNs = 110e6;

/**
 * Just before the rundown, the main thread waits for the thread that writes the trace, which looks up ten times a
 * second.
 */
function shutdownOf({ switches, recording }: IndexedRecording, rundownNs: number): number {
  const waits = switches.filter(
    ({ thread, to, timeNs }) => thread === recording.pid && to === 'waiting' && timeNs < rundownNs,
  );
  const lastNs = waits.reduce((last, { timeNs }) => Math.max(last, timeNs), 0);
  return rundownNs - lastNs < traceFlushNs ? lastNs : rundownNs;
}

/** Returns the first of the windows, which are in order and apart, that does not end before a moment. */
function windowFrom(windows: [number, number][], timeNs: number): number {
  return firstWhere(0, windows.length, (i) => (windows[i]?.[1] ?? 0) >= timeNs);
}

export function isWithin(windows: [number, number][], timeNs: number): boolean {
  return timeNs >= (windows[windowFrom(windows, timeNs)]?.[0] ?? Number.POSITIVE_INFINITY);
}

export function overlap(windows: [number, number][], from: number, to: number): number {
  const touched = windows.slice(windowFrom(windows, from), windowFrom(windows, to) + 1);
  return touched.reduce((total, [start, end]) => total + Math.max(0, Math.min(to, end) - Math.max(from, start)), 0);
}
