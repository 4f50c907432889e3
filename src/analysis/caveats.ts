// Finds reasons to doubt a time in the observations themselves. Each check gives a caveat or nothing.

import { type Caveat, hasCaveat } from '../model/caveats.js';
import { at } from '../model/collections.js';
import { percent } from '../model/percent.js';
import { roughTime } from '../model/rough.js';
import type { CaseResult } from '../model/run.js';
import { differ, fewestForInterval, trimmedInterval } from '../stats/intervals.js';
import { mean, median, sum } from '../stats/moments.js';
import { type Comparison, correctionFloorNs, sliceTimes, type Timing, timeOver } from './timing.js';

type Check = (result: CaseResult, timing: Timing, group: CaseResult[]) => Caveat | undefined;

const tooFewLaunches: Check = ({ launches }) => {
  if (launches.length >= fewestForInterval) return undefined;
  const text = `Only ${launches.length === 1 ? 'one process' : 'two processes'} ran. An interval and a verdict need ${fewestForInterval} or more (--launchCount).`;
  return { kind: 'too-few-launches', text };
};

/** The call itself is not subtracted, since short work overlaps with it. */
const likeEmpty: Check = ({ launches, threads = 1 }) => {
  const ratios = launches.flatMap((launch) => (launch.emptyNs ? [(threads * timeOver(launch)) / launch.emptyNs] : []));
  if (ratios.length === 0 || median(ratios) > 1.5) return undefined;
  const floor = median(launches.flatMap((launch) => launch.emptyNs ?? []));
  const text = `It is about as fast as an empty method, which takes ${floor.toPrecision(2)} ns here. The JIT may have removed the work. Return the result, or do more work in each call.`;
  return { kind: 'empty-method', text };
};

/** These are ways to split code addresses modulo 64 in two. The last fits a loop that starts some way into its method. */
const alignmentSplits = [
  (offset: number) => offset >= 32,
  (offset: number) => offset % 32 >= 16,
  (offset: number) => offset >= 16 && offset < 48,
];

/** A larger gap has some other reason, and lines up with the addresses only by chance. */
const largestAlignmentGap = 1.2;

const alignment: Check = ({ launches }, { values }) => {
  for (const split of alignmentSplits) {
    const side = (wanted: boolean) =>
      values.filter((_, i) => {
        const offset = launches[i]?.codeOffset;
        return offset !== undefined && split(offset) === wanted;
      });
    const a = side(true);
    const b = side(false);
    const gap = Math.max(median(a), median(b)) / Math.min(median(a), median(b)) - 1;
    if (gap > 0.1 && gap < largestAlignmentGap && differ(a.map(Math.log), b.map(Math.log), 0.002)) {
      const text = `It probably depends on code alignment: the same code took ${percent(gap)} longer at some addresses than at others. The time is the mean over both.`;
      return { kind: 'code-alignment', text };
    }
  }
  return undefined;
};

/** For each process, returns the logarithm of its time in the last third of its slices over that in the first third. */
function changesWithin(launches: CaseResult['launches']): number[] {
  return launches.flatMap((launch) => {
    const third = Math.floor(launch.slices.calls.length / 3);
    return third > 0 ? [Math.log(timeOver(launch, -third) / timeOver(launch, 0, third))] : [];
  });
}

const drift: Check = ({ launches, caveats }) => {
  // The engine has already told of a drift if it saw one in its long run.
  if (hasCaveat(caveats, 'drift')) return undefined;
  const changes = changesWithin(launches);
  const { center, margin } = trimmedInterval(changes, 0.01);
  // A large drift can vary so much between processes that its interval shows nothing.
  const large = changes.filter((change) => change * Math.sign(center) > Math.log(1.25)).length;
  const isPlain = large >= Math.max(6, 0.75 * changes.length);
  if (margin === null || !(isPlain || Math.abs(center) - margin > 0.03)) return undefined;
  const text = `Its speed drifts: it gets ${percent(Math.exp(center) - 1)} ${center > 0 ? 'slower' : 'faster'} as a process runs, so the time depends on how long it ran. Does state build up between calls${center > 0 ? '' : ', or is the CPU slow to wake'}?`;
  return { kind: 'drift', text };
};

const notFinalTier: Check = ({ launches }) => {
  if (launches.filter((launch) => !launch.settled).length * 2 <= launches.length) return undefined;
  const text =
    'Warm-up ended before the JIT had finished optimizing, so the time may be too high. A larger --budget allows a longer warm-up.';
  return { kind: 'not-final-tier', text };
};

const compiling: Check = ({ launches }) => {
  const share =
    sum(launches.map((launch) => launch.slicesWithCompiles)) /
    sum(launches.map((launch) => launch.slices.calls.length));
  if (share <= 0.25 || launches.some((launch) => !launch.settled)) return undefined;
  // If the last measurements of a process are no faster than its first, the JIT worked on code that hardly matters.
  const changes = changesWithin(launches);
  if (changes.length >= fewestForInterval && median(changes) > Math.log(0.95)) return undefined;
  return {
    kind: 'jit-active',
    text: `${percent(share)} of the measurements ran while the JIT was still optimizing. The time may be too high.`,
  };
};

/**
 * Tells whether the other cases were slow in this wave too. Not all code slows down alike, so each needs to show only the
 * square root of the slowdown: 1.4x for 2x.
 */
function wasSlowForAll(wave: number, slowdown: number, peers: CaseResult[]): boolean {
  const slowdowns = peers.flatMap(({ launches }) => {
    const launch = launches.find((each) => each.wave === wave);
    return launch ? [timeOver(launch) / median(launches.map((each) => timeOver(each)))] : [];
  });
  return slowdowns.length > 0 && slowdowns.every((each) => each > Math.sqrt(slowdown));
}

/** A wave that was slow for every case shows a slow moment of the machine. Leaving it out hides nothing about the case. */
const accidents: Check = (result, timing, group) => {
  const shift = mean(timing.values) / mean(timing.values.filter((value) => value <= timing.fence)) - 1;
  if (shift < 0.03) return undefined;
  const peers = result.apart ? [] : group.filter((each) => each !== result && !each.apart);
  const isExplained = (value: number, i: number) =>
    value <= timing.fence || wasSlowForAll(at(result.launches, i).wave, value / timing.mean, peers);
  if (timing.values.every(isExplained)) return undefined;
  const slow = timing.values.filter((value) => value > timing.fence).length;
  const text = `${slow} of ${timing.values.length} processes ran far slower than the rest, and were left out of the mean. With them, it would be ${percent(shift)} higher.`;
  return { kind: 'slow-processes', text };
};

/** Time that other processes took is left in where the benchmark may run until a deadline. */
const busyMachine: Check = (result) => {
  const total = (floorNs: number) => sum(result.launches.flatMap((launch) => sliceTimes(launch, floorNs)));
  const lost = 1 - total(0) / total(correctionFloorNs(result));
  if (!(lost > 0.15)) return undefined;
  const text = `Other processes had the CPU for ${percent(lost)} of this time. That was not subtracted, because the benchmark may run until a deadline. Run again on a quieter machine.`;
  return { kind: 'busy-machine', text };
};

/** The engine measures the patterns that it recognizes. This catches a disagreement that fitted none of them. */
const longRunDisagrees: Check = ({ lookAhead, operationsPerInvoke, caveats }, timing) => {
  if (!lookAhead || hasCaveat(caveats, 'rare-cost')) return undefined;
  const longRunNs = lookAhead.busyNs / lookAhead.calls / operationsPerInvoke;
  // The machine's own speed can change by a factor of two.
  if (longRunNs < 2.5 * Math.min(timing.mean, median(timing.values))) return undefined;
  const text = `In one long run of ${roughTime(lookAhead.ns)}, an operation took ${roughTime(longRunNs)} on average. The shorter runs behind the time shown may miss a cost that comes later.`;
  return { kind: 'rare-cost', text };
};

export function timingCaveats(result: CaseResult, timing: Timing, group: CaseResult[]): Caveat[] {
  const checks = [
    tooFewLaunches,
    likeEmpty,
    alignment,
    drift,
    notFinalTier,
    compiling,
    accidents,
    busyMachine,
    longRunDisagrees,
  ];
  return checks.flatMap((check) => check(result, timing, group) ?? []);
}

/** Tells why the interval that is shown is clearly wider than the one that the waves gave. */
export function machineDrift(paired: Comparison, shown: Comparison): Caveat[] {
  const width = ({ low, high }: Comparison) => (high ?? 1) / (low ?? 1);
  if (shown.verdict === paired.verdict && width(shown) < 1.1 * width(paired)) return [];
  const text = `The machine's speed changed during the run, so the interval was widened to agree with the two times. Measurements from the same moments alone say "${paired.verdict}".`;
  return [{ kind: 'machine-drift', text }];
}

/** Returns a caveat if a second measurement does not confirm the first. */
export function secondOpinion(first: Comparison, second: Comparison | undefined): Caveat[] {
  if (!second || second.verdict === first.verdict) return [];
  const change = `${second.ratio < 1 ? '-' : '+'}${percent(second.ratio - 1)}`;
  return [{ kind: 'not-confirmed', text: `A second measurement gave "${second.verdict}" (${change}).` }];
}
