// What the observations themselves say against a time. Each check gives a caveat or nothing.

import type { Caveat } from '../model/caveats.js';
import { percent } from '../model/percent.js';
import type { CaseResult } from '../model/run.js';
import { differ, fewestForInterval, trimmedInterval } from '../stats/intervals.js';
import { mean, median, sum } from '../stats/moments.js';
import { type Comparison, type Timing, timeOver } from './timing.js';

type Check = (result: CaseResult, timing: Timing) => Caveat | undefined;

const tooFewLaunches: Check = ({ launches }) => {
  if (launches.length >= fewestForInterval) return undefined;
  const text = `Only ${launches.length === 1 ? 'one process' : 'two processes'} ran. An interval and a verdict need ${fewestForInterval} or more (--launchCount).`;
  return { kind: 'too-few-launches', text };
};

/** The call itself is not subtracted, since short work overlaps with it. */
const likeEmpty: Check = ({ launches }) => {
  const ratios = launches.flatMap((launch) => (launch.emptyNs ? [timeOver(launch) / launch.emptyNs] : []));
  if (ratios.length === 0 || median(ratios) > 1.5) return undefined;
  const floor = median(launches.flatMap((launch) => launch.emptyNs ?? []));
  const text = `It cannot be told from an empty method, whose call takes ${floor.toPrecision(2)} ns here. The JIT may have removed the work: return the result, or do more per call.`;
  return { kind: 'empty-method', text };
};

/** Ways to split code addresses modulo 64 in two. The last fits a loop that starts some way into its method. */
const alignmentSplits = [
  (offset: number) => offset >= 32,
  (offset: number) => offset % 32 >= 16,
  (offset: number) => offset >= 16 && offset < 48,
];

const alignment: Check = ({ launches }, { values }) => {
  for (const split of alignmentSplits) {
    const side = (wanted: boolean) =>
      values.filter((_, i) => {
        const offset = launches[i]?.codeOffset;
        return offset !== undefined && split(offset) === wanted;
      });
    const [a, b] = [side(true), side(false)];
    const gap = Math.max(median(a), median(b)) / Math.min(median(a), median(b)) - 1;
    if (gap > 0.1 && differ(a.map(Math.log), b.map(Math.log), 0.002)) {
      const text = `It depends on code alignment: the same code takes ${percent(gap)} longer at some addresses than at others. The time is the mean over both.`;
      return { kind: 'code-alignment', text };
    }
  }
  return undefined;
};

const drift: Check = ({ launches }) => {
  const changes = launches.flatMap((launch) => {
    const third = Math.floor(launch.slices.calls.length / 3);
    return third > 0 ? [Math.log(timeOver(launch, -third) / timeOver(launch, 0, third))] : [];
  });
  const { center, margin } = trimmedInterval(changes, 0.01);
  // A large drift can vary so much between processes that its interval shows nothing.
  const large = changes.filter((change) => change * Math.sign(center) > Math.log(1.25)).length;
  const isPlain = large >= Math.max(6, 0.75 * changes.length);
  if (margin === null || !(isPlain || Math.abs(center) - margin > 0.03)) return undefined;
  const text = `It drifts: it gets ${percent(Math.exp(center) - 1)} ${center > 0 ? 'slower' : 'faster'} as a process runs, so the time depends on how long it ran. Does state build up between calls${center > 0 ? '' : ', or is the CPU slow to wake'}?`;
  return { kind: 'drift', text };
};

const notFinalTier: Check = ({ launches }) => {
  if (launches.filter((launch) => !launch.settled).length * 2 <= launches.length) return undefined;
  const text =
    'The code measured may not be the final tier: warm-up ended before the JIT had finished. A larger --budget allows more.';
  return { kind: 'not-final-tier', text };
};

const compiling: Check = ({ launches }) => {
  const share =
    sum(launches.map((launch) => launch.slicesWithCompiles)) /
    sum(launches.map((launch) => launch.slices.calls.length));
  if (share <= 0.25 || launches.some((launch) => !launch.settled)) return undefined;
  return {
    kind: 'jit-active',
    text: `The JIT was still compiling during ${percent(share)} of the slices, so some of the code was not at its final tier.`,
  };
};

const accidents: Check = (_, timing) => {
  const shift = mean(timing.values) / timing.mean - 1;
  if (shift < 0.03) return undefined;
  const slow = timing.values.filter((value) => value > timing.fence).length;
  const text = `${slow} of ${timing.values.length} processes ran far slower than the rest, and the mean leaves that out. It would be ${percent(shift)} higher.`;
  return { kind: 'slow-processes', text };
};

export function timingCaveats(result: CaseResult, timing: Timing): Caveat[] {
  const checks = [tooFewLaunches, likeEmpty, alignment, drift, notFinalTier, compiling, accidents];
  return checks.flatMap((check) => check(result, timing) ?? []);
}

/** In a large group the reference runs beside a few cases at a time, so its mean may be of other moments than theirs. */
export function machineDrift(timing: Timing, reference: Timing, { verdict, ratio }: Comparison): Caveat[] {
  const apparent = timing.mean / reference.mean;
  const contradicts = verdict === 'faster' ? apparent > 1 : verdict === 'slower' && apparent < 1;
  const far = Math.abs(Math.log(apparent / ratio)) > Math.max(0.1, Math.abs(Math.log(ratio)) / 2);
  if (timing.values.length === reference.values.length || !(contradicts || far)) return [];
  const text =
    "The machine's speed changed during the run. Trust the verdict, which compares the same moments, over the two times.";
  return [{ kind: 'machine-drift', text }];
}

/** Where a second measurement does not bear the first out. */
export function secondOpinion(first: Comparison, second: Comparison | undefined): Caveat[] {
  if (!second || second.verdict === first.verdict) return [];
  const change = `${second.ratio < 1 ? '-' : '+'}${percent(second.ratio - 1)}`;
  return [{ kind: 'not-confirmed', text: `A second measurement gave "${second.verdict}" (${change}).` }];
}
