import { mean, sum, variance } from './moments.js';
import { criticalT } from './student.js';

/** These are the values that were drawn from one part of a population, and that part's share of the whole. */
export interface Stratum {
  share: number;
  values: number[];
}

/** Returns the mean of a stratified sample, and half the width of its 95% interval. A lone value adds no error. */
export function stratifiedMean(strata: Stratum[]): { center: number; margin: number } {
  const drawn = strata.filter(({ share, values }) => share > 0 && values.length > 0);
  const whole = sum(drawn.map(({ share }) => share));
  const errors = drawn
    .filter(({ values }) => values.length > 1)
    .map(({ share, values }) => (share / whole) * criticalT(0.05, values.length - 1) * standardError(values));
  return {
    center: sum(drawn.map(({ share, values }) => (share / whole) * mean(values))),
    margin: Math.hypot(...errors),
  };
}

const standardError = (values: number[]) => Math.sqrt(variance(values) / values.length);
