// This file says whether the time of one method grows faster with a parameter than that of the method it is compared with.

import { at, groupBy } from '../../model/collections.js';
import { numericParameter } from '../../model/parameters.js';
import type { CaseResult } from '../../model/run.js';
import { amount } from './cause.js';
import { growing } from './thresholds.js';

/** This is one pair of cases. The ratio and its interval are of `own` over `other`. */
export interface PairPoint {
  own: CaseResult;
  other: CaseResult;
  ownNs: number;
  ratio: number;
  low: number | null;
  high: number | null;
}

/** Returns a sentence for the pair with the largest value of a parameter, wherever the two sides grow apart with it. */
export function growthRemarks(points: PairPoint[]): Map<CaseResult, string> {
  const remarks = new Map<CaseResult, string>();
  const names = new Set(points.flatMap(({ own }) => own.parameters.map(({ name }) => name)));
  for (const parameter of names) {
    const sizeOf = ({ own }: PairPoint) => numericParameter(own, parameter);
    const seriesOf = ({ own }: PairPoint) =>
      JSON.stringify([own.method, own.variant, own.parameters.filter(({ name }) => name !== parameter)]);
    const sized = points.filter((point) => sizeOf(point) > 0).sort((a, b) => sizeOf(a) - sizeOf(b));
    for (const series of groupBy(sized, seriesOf).values()) {
      const [small, large] = [series[0], at(series, series.length - 1)];
      const exponent = Math.log(large.ratio / small.ratio) / Math.log(sizeOf(large) / sizeOf(small));
      const areApart = (large.low ?? 0) > (small.high ?? Number.NaN) || (large.high ?? Number.NaN) < (small.low ?? 0);
      if (!areApart || !(Math.abs(exponent) > growing.leastExponent)) continue;
      const own = large.ownNs / small.ownNs;
      const other = (own * small.ratio) / large.ratio;
      const titleOf = ({ title, side }: CaseResult) => side?.toUpperCase() ?? title;
      const [steep, flat] = (exponent > 0 ? [large.own, large.other] : [large.other, large.own]).map(titleOf);
      const span = `From ${parameter}=${sizeOf(small)} to ${parameter}=${sizeOf(large)}`;
      const factors = `its time grows ${amount(Math.max(own, other))}x, and that of ${flat} ${amount(Math.min(own, other))}x`;
      remarks.set(large.own, `The work grows faster in ${steep}. ${span}, ${factors}.`);
    }
  }
  return remarks;
}
