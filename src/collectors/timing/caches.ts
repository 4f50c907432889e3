// A process that was frozen finds its data pushed out of the caches. This file finds how long it must run, untimed, to get it back.

import { timeOver } from '../../analysis/timing.js';
import { at } from '../../model/collections.js';
import { busyNs, type Slice } from '../../runtimes/probe-client/commands.js';
import { median, sum } from '../../stats/moments.js';
import { type ActiveCase, addCaveat, fixedCalls } from './active-case.js';
import type { BenchmarkProcess } from './benchmark-process.js';
import type { Guard } from './timed-process.js';

const ms = 1e6;

export const shortestLeadInNs = 0.25 * ms;
const longestLeadInNs = 10 * ms;

/** Slices of these lengths run back to back, after the others have had a turn. The last shows the speed with warm caches. */
const curveNs = [1, 2, 4, 6].map((length) => length * ms);
const curveRounds = 3;
/** A last-level cache takes several passes over the data to fill. */
const longestSettlingNs = 150 * ms;
/** This much fits in a core's own caches, which fill in one pass. */
const smallHeapBytes = 1e6;
/** Code alignment alone can make one process half as slow again as another. */
const coldFactor = 1.6;
/** Alignment and a shared core together make a smaller difference than this. */
const evictedFactor = 3;

const isShort = ({ active, stepNs }: BenchmarkProcess) => active.calibration !== undefined && stepNs < 5 * ms;

function hasFreeSlices(timed: BenchmarkProcess): boolean {
  const { calibration, workload } = timed.active;
  return (
    isShort(timed) && !calibration?.cycleNs && !calibration?.parallel && !calibration?.longRun && !fixedCalls(workload)
  );
}

/** Finds, for each new case, the lead-in that every turn needs. */
export async function findLeadIns(processes: BenchmarkProcess[], guard: Guard): Promise<void> {
  const unknown = processes.filter((timed) => hasFreeSlices(timed) && timed.active.calibration?.leadInNs === undefined);
  const curves = new Map(unknown.map((timed) => [timed, [] as number[][]]));
  const startsSlowly = (timed: BenchmarkProcess) => curves.get(timed)?.every((curve) => at(curve, 0) > 1.15);
  for (let round = 0; round < curveRounds && unknown.some(startsSlowly); round++) {
    for (const timed of processes.filter(isShort)) {
      await guard(timed, () =>
        timed.turn(async () => {
          const times: number[] = [];
          for (const lengthNs of curves.has(timed) ? curveNs : [4 * ms])
            times.push((await timed.rehearse(lengthNs, times.length === 0 ? shortestLeadInNs : 0)).callNs);
          curves.get(timed)?.push(times.map((time) => time / at(times, times.length - 1)));
        }),
      );
    }
  }
  for (const [timed, rounds] of curves) {
    const { active, stepNs } = timed;
    const excess = curveNs.map((_, i) => median(rounds.map((curve) => at(curve, i))));
    const warm = startsSlowly(timed) ? excess.findIndex((each) => each < 1.05) : 0;
    const coldNs = curveNs.slice(0, warm).reduce((total, lengthNs) => total + Math.max(lengthNs, stepNs), 0);
    if (active.calibration) active.calibration.leadInNs = Math.max(shortestLeadInNs, 1.5 * coldNs);
  }
}

/**
 * Before its first turn, a process with much data runs until it is about as fast as its case has ever been. The first
 * process sets that record. If it began far slower than it ended, the case gets the longest lead-in.
 */
export async function fillCaches(processes: BenchmarkProcess[], guard: Guard): Promise<void> {
  for (const timed of processes.filter((each) => settlingTime(each) > 0)) {
    const { calibration } = timed.active;
    const recordNs = calibration?.fastestNs ?? 0;
    const times: number[] = [];
    await guard(timed, () =>
      timed.turn(async () => {
        for (let spentNs = 0; spentNs < longestSettlingNs; ) {
          const { callNs, wallNs } = await timed.rehearse(1 * ms, 0);
          if (Math.max(callNs, timed.stepNs) < coldFactor * recordNs) return;
          times.push(callNs);
          spentNs += wallNs;
        }
      }),
    );
    if (calibration && median(times.slice(0, 3)) > coldFactor * median(times.slice(-9)))
      calibration.leadInNs = longestLeadInNs;
  }
}

/** Returns for how long a process may run untimed before its first turn. */
export function settlingTime(timed: BenchmarkProcess): number {
  return hasFreeSlices(timed) && timed.heapBytes > smallHeapBytes ? longestSettlingNs : 0;
}

/** A long run has filled the caches too, so it sets the record, and shows whether the case needs the longest lead-in. */
export function noteColdStart(timed: BenchmarkProcess, parts: Slice[]): void {
  const { calibration } = timed.active;
  if (!calibration || settlingTime(timed) === 0) return;
  const times = parts.map((part) => Math.max(1, busyNs(part) - part.pausedNs) / part.calls);
  calibration.fastestNs = median(times.slice(-9));
  const last = parts.slice(-9);
  calibration.settledNs = sum(last.map((part) => busyNs(part) - part.pausedNs)) / sum(last.map((part) => part.calls));
  if (median(times.slice(0, 3)) > coldFactor * calibration.fastestNs) calibration.leadInNs = longestLeadInNs;
}

/**
 * Warns if a case that starts each turn slowly was far faster in one process, or at the end of its long run, than it
 * usually was. One fast slice would prove nothing, because it may fall between two slow calls, such as two flushes.
 */
export function noteEvictedData(active: ActiveCase): void {
  const { calibration, launches } = active;
  const { settledNs = Number.POSITIVE_INFINITY, leadInNs = 0, longRun } = calibration ?? {};
  if (leadInNs <= shortestLeadInNs || longRun || launches.length === 0) return;
  const times = launches.map((each) => timeOver(each) - each.pausedNs / sum(each.slices.calls));
  const factor = median(times) / Math.min(settledNs, ...times);
  if (factor < evictedFactor) return;
  const text = `At times it ran ${factor.toFixed(1)}x faster than this. Its data probably fits only in the CPU's shared cache, and other programs or virtual machines kept pushing it out. Run again on a quieter machine.`;
  addCaveat(active, 'evicted-data', text);
}
