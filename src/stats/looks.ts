// Stopping as soon as a difference looks real calls identical code different one time in four. So the data
// is looked at only at planned points, each with its own share of the 5% (test/unit/stats.test.ts simulates this).

export interface Look {
  waves: number;
  alpha: number;
}

export const verdictLooks: readonly Look[] = [
  { waves: 8, alpha: 0.005 },
  { waves: 16, alpha: 0.02 },
  { waves: 24, alpha: 0.035 },
];

/**
 * Noise does not put every wave a quarter or more to one side. Such a difference needs no protection from early looks:
 * it is looked at after every wave from the fifth on. The level is stricter than 95%, to pay for those looks.
 */
export const plainLook: Look = { waves: 5, alpha: 0.033 };

/**
 * Readers take the size of a plain difference at face value. So its interval is narrowed to these half-widths, each for
 * up to its share of the budget.
 */
const plainPrecisions = [
  { halfWidth: 0.06, budgetShare: 0.3 },
  { halfWidth: 0.1, budgetShare: 0.5 },
];

/** Returns the half-width that an interval is still being narrowed to, if any. */
export function narrowingTo(ratios: number[], spentShare: number): number | undefined {
  if (!isPlainDifference(ratios)) return undefined;
  return plainPrecisions.find(({ budgetShare }) => spentShare < budgetShare)?.halfWidth;
}

export function isPlainDifference(ratios: number[]): boolean {
  return ratios.length > 0 && (ratios.every((ratio) => ratio > 1.25) || ratios.every((ratio) => ratio < 0.8));
}

/** These stop on the interval's width, whatever it contains, which costs little of the level. */
export const precisionLooks: readonly Look[] = [12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512].map((waves) => ({
  waves,
  alpha: 0.04,
}));

export function singleLook(waves: number): readonly Look[] {
  return [{ waves, alpha: 0.05 }];
}

/**
 * Returns the level for a last look that time or the user forces after so many waves: all that earlier looks have left.
 */
export function alphaWhenCutShort(looks: readonly Look[], waves: number): number {
  const taken = looks.filter((look) => look.waves < waves).length;
  if (taken === 0) return 0.05;
  return taken === 1 ? 0.045 : (looks.at(-1)?.alpha ?? 0.05);
}
