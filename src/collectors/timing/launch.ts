// Turns the slices of one process into the launch that is saved, and adds the control measurements.
import type { Launch } from '../../model/run.js';
import * as probe from '../../runtimes/probe-client/commands.js';
import { median, sum } from '../../stats/moments.js';
import { addCaveat, availableCounts, fixedCalls } from './active-case.js';
import type { BenchmarkProcess } from './benchmark-process.js';
import { totalOf } from './long-run.js';
import { noteOtherThreads, watchIdle, withoutClockReading } from './other-threads.js';

const ms = 1e6;

/** Reading the counters around a timing costs this much. */
export const countersNs = 20_000;
/** Calls shorter than this, or timings shorter than `shortTimingNs`, are also compared with an empty method. */
const shortCallNs = 20;
const shortTimingNs = 400;
/** The controls cost time and hardly vary, so only this many of a case's processes take them. */
const launchesWithControls = 3;

interface Observed {
  wave: number;
  slices: probe.Slice[];
  warmUpNs: number[];
  /** Whether the JIT had finished by the end of the warm-up. */
  settled: boolean;
  callNs: number;
}

/** The process must be thawed. */
export async function launchOf(timed: BenchmarkProcess, observed: Observed): Promise<Launch> {
  const { wave, slices, warmUpNs, settled, callNs } = observed;
  const { active } = timed;
  const isWarmed = active.workload.case.job.strategy === 'Throughput';
  const takesControls = active.launches.length < launchesWithControls;
  const counts = availableCounts(active.workload);
  const total = totalOf(slices);
  const { gen0, gen1, gen2 } = total;
  const otherBytes = slices.map((slice) => Math.max(0, slice.allBytes - slice.ownBytes));
  const otherCpuNs = Math.max(0, total.processCpuNs - total.threadCpuNs);

  noteUncountedBytes(timed, total, otherCpuNs);
  if (takesControls) await noteOtherThreads(timed, slices);
  await checkDeferred(timed);
  if (active.wantsResult) await noteResults(timed, callNs);
  const address = isWarmed ? await probe.locate(timed.process) : undefined;
  return {
    wave,
    slices: {
      calls: slices.map((slice) => slice.calls),
      wallNs: slices.map((slice) => slice.wallNs),
      ...(total.threadCpuNs > 0 && { cpuNs: slices.map((slice) => (slice.waits > 0 ? null : slice.threadCpuNs)) }),
      ...(sum(otherBytes) > 0 && { otherBytes }),
    },
    otherCpuNs: await withoutClockReading(timed, slices, otherCpuNs),
    ownBytes: Math.max(0, total.ownBytes),
    collections: [Math.max(0, gen0 - gen1), Math.max(0, gen1 - gen2), gen2],
    pausedNs: total.pausedNs,
    settled,
    ...(active.launches.length === 0 && warmUpNs.length > 0 && { warmUpNs }),
    slicesWithCompiles: isWarmed ? slices.filter(wasCompiling).length : 0,
    ...(address !== undefined && { codeOffset: address % 64 }),
    ...(counts.threading && { workItems: total.workItems, lockContentions: total.lockContentions }),
    ...(counts.exceptions && { exceptions: total.exceptions }),
    ...(takesControls && median(otherBytes) > 0 && (await idleAllocation(timed, slices))),
    ...(takesControls && (await timeEmpty(timed, callNs))),
  };
}

function noteUncountedBytes({ active }: BenchmarkProcess, total: probe.Slice, otherCpuNs: number): void {
  const { lacks, description } = active.workload.runtime;
  const othersRan = otherCpuNs > Math.max(countersNs, 0.05 * total.threadCpuNs);
  if (lacks.includes('other-threads-bytes') && (total.waits > 2 || othersRan || active.calibration?.threaded)) {
    const text = `${description} counts allocation by thread, so what other threads allocated for it is missing.`;
    addCaveat(active, 'own-thread-only', text);
  }
}

/** A method that is declared to return `object` can return a task or a lazy sequence, which nothing then waits for. */
async function checkDeferred({ active, process }: BenchmarkProcess): Promise<void> {
  const { subject, job } = active.workload.case;
  const { returns } = subject.method;
  const isVague = [returns, ...returns.arguments].some(({ name }) => /^(Object|IAsyncResult|IDisposable)$/.test(name));
  if (!isVague || job.strategy !== 'Throughput' || active.launches.length > 0) return;
  const { isAwaitable, isIterator } = await probe.peek(process);
  if (isAwaitable) {
    const text =
      'It returns a task as an object, so nothing waits for it, and its work is not timed. Declare the return type as Task.';
    addCaveat(active, 'deferred', text);
  } else if (isIterator) {
    const text =
      'It returns a lazy sequence as an object, so nothing enumerates it, and its work is not timed. Enumerate it in the method.';
    addCaveat(active, 'deferred', text);
  }
}

/** A second call shows a result that changes from call to call. A slow benchmark does without it. */
async function noteResults({ active, process }: BenchmarkProcess, callNs: number): Promise<void> {
  const results = [await probe.returned(process)];
  if (callNs < 10 * ms) results.push(await probe.returned(process));
  active.results = [...(active.results ?? []), results];
}

async function idleAllocation(timed: BenchmarkProcess, slices: probe.Slice[]): Promise<Pick<Launch, 'idle'>> {
  const ns = Math.min(100 * ms, median(slices.map((slice) => slice.wallNs)));
  // The first wait lets queued work finish.
  await watchIdle(timed, ns);
  const { wallNs, allBytes, ownBytes } = await watchIdle(timed, ns);
  return { idle: [{ ns: wallNs, bytes: Math.max(0, allBytes - ownBytes) }] };
}

async function timeEmpty(timed: BenchmarkProcess, callNs: number): Promise<Pick<Launch, 'emptyNs'>> {
  const fixed = fixedCalls(timed.active.workload);
  if (!(callNs < shortCallNs || (fixed && fixed * callNs < shortTimingNs))) return {};
  const times: number[] = [];
  for (let i = 0; i < 5; i++) {
    const { wallNs, calls } = await timed.runEmpty(fixed ?? 200_000, fixed ? 20 : 1);
    times.push(wallNs / calls);
  }
  return { emptyNs: median(times) };
}

/** One small method that is optimized during a long slice does not affect it. */
function wasCompiling({ compiles, jitNs, wallNs }: probe.Slice): boolean {
  return compiles > 0 && jitNs > 0.1 * wallNs;
}
