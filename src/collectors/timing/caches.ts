// A process that was frozen finds its data pushed out of the caches. This finds how long it must run, untimed, to get it back.
import { at } from '../../model/collections.js';
import { median } from '../../stats/moments.js';
import { fixedCalls } from './member.js';
import type { Guard, Trial } from './trial.js';

const ms = 1e6;

export const shortestLeadInNs = 0.25 * ms;
const longestLeadInNs = 10 * ms;

/** Back-to-back slices after a turn of the others. The last shows the speed with warm caches. */
const curveNs = [1, 2, 4, 6].map((length) => length * ms);
const curveRounds = 3;
/** A last-level cache takes several passes over the data to fill. */
const longestSettlingNs = 150 * ms;
/** This much fits in a core's own caches, which fill in one pass. */
const smallHeapBytes = 1e6;
/** Code alignment alone can make one process half as slow again as another. */
const coldFactor = 1.6;

const isShort = ({ member, stepNs }: Trial) => member.pace !== undefined && stepNs < 5 * ms;

function hasFreeSlices(trial: Trial): boolean {
  const { pace, case: measured } = trial.member;
  return isShort(trial) && !pace?.cycleNs && !pace?.parallel && !fixedCalls(measured);
}

/** For each new case, the lead-in that every turn needs. */
export async function findLeadIns(trials: Trial[], guard: Guard): Promise<void> {
  const unknown = trials.filter((trial) => hasFreeSlices(trial) && trial.member.pace?.leadInNs === undefined);
  const curves = new Map(unknown.map((trial) => [trial, [] as number[][]]));
  const startsSlowly = (trial: Trial) => curves.get(trial)?.every((curve) => at(curve, 0) > 1.15);
  for (let round = 0; round < curveRounds && unknown.some(startsSlowly); round++) {
    for (const trial of trials.filter(isShort)) {
      await guard(trial, () =>
        trial.turn(async () => {
          const times: number[] = [];
          for (const lengthNs of curves.has(trial) ? curveNs : [4 * ms])
            times.push((await trial.rehearse(lengthNs, times.length === 0 ? shortestLeadInNs : 0)).callNs);
          curves.get(trial)?.push(times.map((time) => time / at(times, times.length - 1)));
        }),
      );
    }
  }
  for (const [trial, rounds] of curves) {
    const { member, stepNs } = trial;
    const excess = curveNs.map((_, i) => median(rounds.map((curve) => at(curve, i))));
    const warm = startsSlowly(trial) ? excess.findIndex((each) => each < 1.05) : 0;
    const coldNs = curveNs.slice(0, warm).reduce((total, lengthNs) => total + Math.max(lengthNs, stepNs), 0);
    if (member.pace) member.pace.leadInNs = Math.max(shortestLeadInNs, 1.5 * coldNs);
  }
}

/**
 * Before its first turn, a process with much data runs until it is about as fast as its case has ever been. The first
 * process sets that record. If it began far slower than it ended, the case gets the longest lead-in.
 */
export async function settle(trials: Trial[], guard: Guard): Promise<void> {
  for (const trial of trials.filter((each) => hasFreeSlices(each) && each.heapBytes > smallHeapBytes)) {
    const { pace } = trial.member;
    const recordNs = pace?.fastestNs ?? 0;
    const times: number[] = [];
    await guard(trial, () =>
      trial.turn(async () => {
        for (let spentNs = 0; spentNs < longestSettlingNs; ) {
          const { callNs, wallNs } = await trial.rehearse(1 * ms, 0);
          if (Math.max(callNs, trial.stepNs) < coldFactor * recordNs) return;
          times.push(callNs);
          spentNs += wallNs;
        }
      }),
    );
    if (pace && median(times.slice(0, 3)) > coldFactor * median(times.slice(-9))) pace.leadInNs = longestLeadInNs;
  }
}
