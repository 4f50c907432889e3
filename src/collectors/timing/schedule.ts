// Decides how many slices each warm process of a wave gets, and how long they are.
import type { BenchmarkProcess } from './benchmark-process.js';
import { fillCaches, findLeadIns, shortestLeadInNs } from './caches.js';
import type { Guard } from './timed-process.js';

const ms = 1e6;

const mostRounds = 32;
/** Each process is timed for this long. Allocation and threads make slices noisier, so those cases get more. */
const timesNs = { plain: 32 * ms, allocating: 48 * ms, threaded: 96 * ms, longest: 3000 * ms };
/** A process that was slow to start is timed for this share of that time. */
const startUpShare = 0.2;
/** Beside a long run, the other processes are timed for this share of it, half before and half after. */
const longRunShare = 0.25;
const monitoringIterations = 10;
/** After a thaw, the scheduler and the thread pool take this long to spread threads as they would in a long run. */
const parallelTurnNs = 35 * ms;
/** For equal cases, the estimates of a GC cycle's length differ by less than this factor. */
const alikeCyclesFactor = 4;

export async function scheduleSlices(processes: BenchmarkProcess[], quick: boolean, guard: Guard): Promise<void> {
  await fillCaches(processes, guard);
  await findLeadIns(processes, guard);

  // Lengths are common to the wave, so that no case is treated better than the one that it is compared with.
  const commonLeadInNs = Math.max(...processes.map(leadInNeeded));
  const timeNs = Math.max(...processes.map(timeNeeded)) / (quick ? 2 : 1);
  const commonSliceNs = Math.max(1 * ms, timeNs / mostRounds, commonLeadInNs);
  for (const timed of processes) {
    const shortestNs = timed.active.calibration?.parallel ? parallelTurnNs : 0;
    const sliceNs = Math.max(commonSliceNs, shortestNs);
    const leadInNs = Math.max(commonLeadInNs, shortestNs);
    const lengthNs = Math.max(sliceNs, sharedStepNs(timed, processes));
    timed.schedule = { count: slicesNeeded(timed, timeNs, lengthNs, quick), sliceNs, leadInNs };
  }
}

/**
 * A process's later GC cycles can be much cheaper than its first ones. So cases whose cycles are about as long are timed
 * over the same number of them. Otherwise a noisy estimate of the length would create a difference.
 */
function sharedStepNs(timed: BenchmarkProcess, processes: BenchmarkProcess[]): number {
  const takesCycles = ({ active }: BenchmarkProcess) => Boolean(active.calibration?.cycleNs);
  if (!takesCycles(timed)) return timed.stepNs;
  const lengthsNs = processes.filter(takesCycles).map(({ stepNs }) => stepNs);
  return Math.max(...lengthsNs.filter((ns) => ns < alikeCyclesFactor * timed.stepNs));
}

function leadInNeeded({ active: { calibration } }: BenchmarkProcess): number {
  return Math.max(calibration?.leadInNs ?? shortestLeadInNs, calibration?.threaded ? 1 * ms : 0);
}

function timeNeeded({ active: { calibration }, allocates, startUpNs }: BenchmarkProcess): number {
  const usual = calibration?.threaded ? timesNs.threaded : allocates ? timesNs.allocating : timesNs.plain;
  const wanted = Math.max(startUpNs * startUpShare, (calibration?.longRun?.durationNs ?? 0) * longRunShare);
  return Math.max(usual, Math.min(timesNs.longest, wanted));
}

function slicesNeeded({ active }: BenchmarkProcess, timeNs: number, lengthNs: number, quick: boolean): number {
  const { strategy, iterationCount = monitoringIterations } = active.workload.case.job;
  if (strategy === 'ColdStart' || active.calibration?.longRun) return 1;
  if (strategy === 'Monitoring') return iterationCount;
  const { cycleNs, parallel } = active.calibration ?? {};
  const atLeast = (fewest: number) => Math.max(fewest, Math.round(timeNs / lengthNs));
  if (cycleNs || lengthNs < 12 * ms) return atLeast(quick ? 4 : 8);
  // It takes three slices to see a drift.
  if (lengthNs < 100 * ms) return atLeast(quick || parallel ? 3 : 4);
  return atLeast(2);
}
