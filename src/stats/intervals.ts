import { ascending, mean, median, quantile, variance } from './moments.js';
import { criticalT } from './student.js';

export interface Estimate {
  center: number;
  /** This is null with fewer than `fewestForInterval` values. */
  margin: number | null;
}

export const fewestForInterval = 3;

/** Trimming fewer values than this would leave too few degrees of freedom. */
const fewestForTrimming = 8;

/** Returns the mean with Student's interval. */
export function meanInterval(values: readonly number[], alpha: number): Estimate {
  return tukeyMcLaughlin(values, alpha, 0);
}

/**
 * Returns the 20% trimmed mean with the interval of Tukey and McLaughlin (1963). A rare accident in one process does
 * not move it.
 */
export function trimmedInterval(values: readonly number[], alpha: number): Estimate {
  return tukeyMcLaughlin(values, alpha, values.length < fewestForTrimming ? 0 : Math.floor(values.length / 5));
}

function tukeyMcLaughlin(values: readonly number[], alpha: number, cut: number): Estimate {
  const count = values.length;
  const kept = ascending(values).slice(cut, count - cut);
  if (count < fewestForInterval) return { center: mean(kept), margin: null };
  const lowest = Math.min(...kept);
  const highest = Math.max(...kept);
  const winsorized = values.map((value) => Math.min(highest, Math.max(lowest, value)));
  // This is Yuen's form of the standard error, which holds its level better in small samples.
  const error = Math.sqrt((variance(winsorized) * (count - 1)) / (kept.length * (kept.length - 1)));
  return { center: mean(kept), margin: error * criticalT(alpha, kept.length - 1) };
}

/** Says whether the means of two samples differ at level `alpha`, by the pooled t test. Each needs two values. */
export function differ(a: readonly number[], b: readonly number[], alpha: number): boolean {
  if (a.length < 2 || b.length < 2) return false;
  const freedom = a.length + b.length - 2;
  const pooled = (variance(a) * (a.length - 1) + variance(b) * (b.length - 1)) / freedom;
  return Math.abs(mean(a) - mean(b)) > criticalT(alpha, freedom) * Math.sqrt(pooled * (1 / a.length + 1 / b.length));
}

/**
 * Returns the value above which a process counts as an accident: beyond Tukey's outer fence and 5% over the median.
 * If more than one in eight lie there, they are part of the case's nature, and there is no such value.
 */
export function accidentFence(values: readonly number[]): number {
  const lower = quantile(values, 0.25);
  const upper = quantile(values, 0.75);
  const fence = Math.max(upper + 3 * (upper - lower), median(values) * 1.05);
  return values.filter((value) => value > fence).length <= values.length / 8 ? fence : Number.POSITIVE_INFINITY;
}
