// Times warm processes in turn, a short slice each, so that the machine's drift hits them alike.
import { availableParallelism } from 'node:os';
import { at } from '../../model/collections.js';
import { median, sum } from '../../stats/moments.js';
import { below, type Random, shuffled } from '../../stats/random.js';
import { findLeadIns, settle, shortestLeadInNs } from './caches.js';
import type { Guard, Trial } from './trial.js';

const ms = 1e6;

const mostRounds = 32;
/** The time per process. Allocation and threads make slices noisier, so those cases get more. */
const timesNs = { plain: 32 * ms, allocating: 48 * ms, threaded: 96 * ms, longest: 3000 * ms };
/** A process that was dear to start is timed for this share of that cost. */
const startUpShare = 0.2;
/** With fewer, one lump more or less would sway a process's mean. */
const fewestLumps = 30;
const monitoringIterations = 10;
/** After a thaw, the scheduler and the thread pool take this long to spread threads as they would in a long run. */
const parallelTurnNs = 35 * ms;

export async function runRounds(trials: Trial[], quick: boolean, random: Random, guard: Guard): Promise<void> {
  // Cores differ in speed from moment to moment, so a wave keeps to one. Code with threads is left to the scheduler.
  const plain = trials.every(({ member }) => member.pace && !member.pace.threaded);
  const core = plain ? below(random, availableParallelism()) : undefined;
  for (const trial of trials) trial.core = core;
  await settle(trials, guard);
  await findLeadIns(trials, guard);
  // Lengths are common to the wave, so that no case is treated better than the one it is compared with.
  const commonLeadInNs = Math.max(
    ...trials.map(({ member: { pace } }) => Math.max(pace?.leadInNs ?? shortestLeadInNs, pace?.threaded ? 1 * ms : 0)),
  );
  const timeNs = Math.max(...trials.map(timeFor)) / (quick ? 2 : 1);
  const sliceNs = Math.max(1 * ms, timeNs / mostRounds, commonLeadInNs);

  const counts = trials.map((trial) => slicesFor(trial, timeNs, turnFor(trial, sliceNs), quick));
  const rounds = Math.max(...counts);
  for (let round = 0; round < rounds; round++) {
    for (const { trial, count } of shuffled(
      random,
      trials.map((trial, i) => ({ trial, count: at(counts, i) })),
    )) {
      // A case with fewer slices has them spread over the whole wave.
      const taken = Math.round((round * count) / rounds);
      if (Math.round(((round + 1) * count) / rounds) === taken) continue;
      await guard(trial, async () => {
        if (trial.member.case.job.randomizeMemory && taken > 0 && taken === Math.floor(count / 2))
          await trial.reshuffle();
        await trial.takeSlice(turnFor(trial, sliceNs), turnFor(trial, commonLeadInNs));
      });
    }
  }
  for (const { member, sliceTimes } of trials) if (member.pace) member.pace.lumpNs ??= lumpIn(sliceTimes);
}

/** One long slice may be an accident. Several that hold most of the time are the benchmark's nature. */
function lumpIn(times: number[]): number | undefined {
  const usual = median(times);
  const lumps = times.filter((time) => time > 10 * usual);
  return lumps.length > 1 && sum(lumps) > sum(times) / 2 ? median(lumps) : undefined;
}

function turnFor(trial: Trial, usualNs: number): number {
  return trial.member.pace?.parallel ? Math.max(usualNs, parallelTurnNs) : usualNs;
}

function timeFor(trial: Trial): number {
  const base = trial.member.pace?.threaded ? timesNs.threaded : trial.allocates ? timesNs.allocating : timesNs.plain;
  const wanted = Math.max(trial.startUpNs * startUpShare, (trial.member.pace?.lumpNs ?? 0) * fewestLumps);
  return Math.max(base, Math.min(timesNs.longest, wanted));
}

function slicesFor(trial: Trial, timeNs: number, sliceNs: number, quick: boolean): number {
  const { strategy, iterationCount = monitoringIterations } = trial.member.case.job;
  if (strategy !== 'Throughput') return strategy === 'ColdStart' ? 1 : iterationCount;
  const lengthNs = Math.max(sliceNs, trial.stepNs);
  const { cycleNs, parallel } = trial.member.pace ?? {};
  // It takes three slices to see a drift.
  const [short, long] = quick ? [4, 3] : [8, parallel ? 3 : 4];
  const fewest = cycleNs || lengthNs < 12 * ms ? short : lengthNs < 100 * ms ? long : 2;
  return Math.max(fewest, Math.round(timeNs / lengthNs));
}
