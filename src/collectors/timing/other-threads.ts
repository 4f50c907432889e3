// A benchmark's time is the elapsed time of its calls. This file finds the work that they leave to other threads.

import { availableParallelism } from 'node:os';
import { hasCaveat } from '../../model/caveats.js';
import { roughTime } from '../../model/rough.js';
import { peek, type Slice, slice } from '../../runtimes/probe-client/commands.js';
import { addCaveat, fixedCalls } from './active-case.js';
import type { BenchmarkProcess } from './benchmark-process.js';
import { totalOf } from './long-run.js';

const ms = 1e6;

/** Below this share of the calls' time, the work of other threads is the runtime's housekeeping. */
const leastShare = 0.15;
/** Idle pool threads spin for less than this before they sleep. */
const spinningNs = 5 * ms;
/** The kernel updates the CPU time of a running thread only every few milliseconds. */
const watchNs = 10 * ms;
/** The JIT's thread also installs the code that it compiles, and may be in the middle of a method. */
const tieringFactor = 2;
const mostWatches = 8;
const mostRetakes = 4;
const negligibleShare = 0.02;
/** Reading the clocks takes less than this. More than this is other threads' work. */
const longestReadingNs = 10_000;

/** Waits without calling the benchmark, and returns what happened meanwhile. The process must be thawed. */
export function watchIdle({ process }: BenchmarkProcess, ns: number): Promise<Slice> {
  return slice(process, { callee: 'nothing', unrolled: false, calls: Math.ceil(ns) });
}

/**
 * Tells from a sample whether the benchmark waits or uses other threads. The JIT has a thread too, and pauses the others
 * to install its code. So a sample in which it was at work is taken again.
 */
export async function useOfThreads(
  timed: BenchmarkProcess,
  first: Slice,
): Promise<{ parallel: boolean; threaded: boolean }> {
  for (let sample = first, retakes = 0; ; retakes++) {
    const waits = sample.waits > 2;
    // Unless it waits, its own CPU time is the measure: on a busy machine, most of the elapsed time can be other processes'.
    const ownNs = waits ? sample.wallNs : sample.threadCpuNs;
    const parallel = timed.threads > 1 || sample.processCpuNs - sample.threadCpuNs > 0.3 * ownNs;
    const threaded = parallel || waits;
    if (!threaded || sample.compiles === 0 || retakes === mostRetakes) return { parallel, threaded };
    sample = await timed.run(watchNs, 0);
  }
}

/** The JIT's thread is left out, and so are the collector's threads while the caller is paused for them. */
function othersCpuNs(slices: Slice[]): number {
  const { processCpuNs, threadCpuNs, pausedNs, wallNs, jitNs } = totalOf(slices);
  const collectingNs = Math.min(pausedNs, Math.max(0, wallNs - threadCpuNs)) * availableParallelism();
  return Math.max(0, processCpuNs - threadCpuNs - collectingNs - tieringFactor * jitNs);
}

/**
 * Adds the caveat `other-threads` if they did work that the time does not show. `slices` have just been taken.
 * `mayHaveBacklog` is set if work may be waiting even though none has been done yet.
 */
export async function noteOtherThreads(
  timed: BenchmarkProcess,
  slices: Slice[],
  mayHaveBacklog = false,
): Promise<void> {
  const { active } = timed;
  // The threads that share the calls cannot be told from others.
  if (timed.threads > 1) return;
  const { calls, wallNs, threadCpuNs } = totalOf(slices);
  const duringNs = await withoutClockReading(timed, slices, othersCpuNs(slices));
  if (hasCaveat(active.caveats, 'other-threads') || (duringNs < leastShare * wallNs && !mayHaveBacklog)) return;
  const backlog = await watchBacklog(timed);
  const workNs = duringNs + backlog.ns;
  if (workNs < leastShare * wallNs && backlog.isDone) return;

  // If the caller waits for the other threads and leaves them nothing to do, their work is in its elapsed time.
  const blocks = threadCpuNs < 0.7 * wallNs && slices.filter(({ waits }) => waits > 0).length >= slices.length / 2;
  if (backlog.ns === 0 && (blocks || (await isAwaited(timed)))) return;

  const each = roughTime(workNs / calls / active.operationsPerInvoke);
  const used = `Other threads used ${backlog.isDone ? '' : 'at least '}${each} of CPU time per operation`;
  const text =
    backlog.ns > 0
      ? `${used}, and were still working after the calls had stopped. The time shown leaves that work out. To include it, wait for it in the benchmark.`
      : `${used}. The time shown is the caller's elapsed time, so it does not add that work.`;
  addCaveat(active, 'other-threads', text);
}

/**
 * The process's clock is read outside the thread's, so each timing seems to leave a little work to other threads. That
 * adds up where a timing has few calls. Empty timings show how much it is, and real ones take up to twice that.
 */
export async function withoutClockReading(
  { active, process }: BenchmarkProcess,
  slices: Slice[],
  othersNs: number,
): Promise<number> {
  const { calls, wallNs } = totalOf(slices);
  const callsPerTiming = fixedCalls(active.workload);
  if (!callsPerTiming || othersNs < negligibleShare * wallNs) return othersNs;
  const timings = 50;
  const empty = await slice(process, { callee: 'empty', unrolled: false, calls: 1, timings });
  const eachNs = Math.min(longestReadingNs, (2 * othersCpuNs([empty])) / timings);
  return Math.max(0, othersNs - (eachNs * calls) / callsPerTiming);
}

/** A short wait for a task is spent spinning, and so does not show as blocking. */
async function isAwaited({ active, process }: BenchmarkProcess): Promise<boolean> {
  const { subject, job } = active.workload.case;
  if (!/^(Value)?Task(`1)?$/.test(subject.method.returns.name)) return false;
  // The other strategies promise an exact number of calls.
  if (job.strategy !== 'Throughput') return true;
  // A pool thread can finish a short task before the caller looks at it, so one call is not enough to tell.
  for (let tries = 0; tries < 8; tries++) if ((await peek(process)).waited) return true;
  return false;
}

/** Returns the CPU time that other threads use once the calls have stopped. It gives up on a long backlog. */
async function watchBacklog(timed: BenchmarkProcess): Promise<{ ns: number; isDone: boolean }> {
  await watchIdle(timed, spinningNs);
  let ns = 0;
  for (let watches = 0; watches < mostWatches; watches++) {
    const idle = await watchIdle(timed, watchNs);
    // While the JIT is at work, its CPU time cannot be told from a backlog.
    if (idle.compiles > 0) continue;
    if (othersCpuNs([idle]) < 0.1 * idle.wallNs) return { ns, isDone: true };
    ns += othersCpuNs([idle]);
  }
  return { ns, isDone: ns === 0 };
}

/** Tells whether other threads allocate even while the benchmark is not called. It waits long enough to see them do so twice. */
export async function othersAllocateUnprompted(
  timed: BenchmarkProcess,
  parts: Slice[],
  longestNs: number,
): Promise<boolean> {
  const { wallNs, allBytes, ownBytes } = totalOf(parts);
  const occasions = parts.filter((part) => part.allBytes > part.ownBytes).length;
  // So few bytes are the runtime's own, and are not worth waiting for.
  if (allBytes - ownBytes < 16_384 && occasions < parts.length / 2) return true;
  await watchIdle(timed, spinningNs);
  const idle = await watchIdle(timed, Math.min(longestNs, Math.max(watchNs, (2.5 * wallNs) / occasions)));
  return (idle.allBytes - idle.ownBytes) / idle.wallNs > (allBytes - ownBytes) / wallNs / 3;
}
