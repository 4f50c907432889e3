// Noise can decide whether a long run shows a faint pattern. If only one of two equal cases were then timed by long runs,
// the harness would create a difference between them. So such cases of one wave are all timed in the same way.
import type { ActiveCase } from './active-case.js';

type Explored = Pick<ActiveCase, 'calibration' | 'lookAhead'>;

/** A recurring cost with a larger share of the time is found in every case that has it. */
const faintShare = 0.15;
/** The long runs of equal cases differ by less than this factor, even if one of them had a slow core. */
const alikeFactor = 2;

export function timeAlike(cases: Explored[]): void {
  alignWhereCollectorDominates(cases);
  for (const own of cases) {
    const twin = cases.find((other) => hasFaintPattern(other) && isAboutAsFast(own, other));
    if (own.calibration && twin?.calibration?.longRun) own.calibration.longRun ??= twin.calibration.longRun;
  }
}

/** The collector's pauses are uneven, and a case that it dominates can be 20% faster in a long run than in slices. */
function alignWhereCollectorDominates(cases: Explored[]): void {
  const dominated = cases.flatMap(({ calibration }) => (calibration?.cycleNs ? [calibration] : []));
  const shared = dominated.find(({ longRun }) => longRun)?.longRun;
  const agingNs = Math.max(...dominated.map((calibration) => calibration.agingNs ?? 0));
  for (const calibration of dominated) {
    calibration.agingNs = agingNs;
    if (shared) calibration.longRun ??= shared;
  }
}

function hasFaintPattern({ calibration }: Explored): boolean {
  const pattern = calibration?.longRun?.pattern;
  return pattern?.kind === 'recurring' && pattern.share < faintShare;
}

function isAboutAsFast({ lookAhead: one }: Explored, { lookAhead: other }: Explored): boolean {
  if (!one || !other) return false;
  const ratio = one.ns / one.calls / (other.ns / other.calls);
  return ratio < alikeFactor && ratio > 1 / alikeFactor;
}
