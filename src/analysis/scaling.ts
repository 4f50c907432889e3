// This file says how the time of each method grows with a numeric parameter, and where two methods cross.

import { at, groupBy, unique } from '../model/collections.js';
import { numericParameter } from '../model/parameters.js';
import type { CaseResult } from '../model/run.js';
import type { CaseSummary } from '../model/summary.js';
import { mean, sum } from '../stats/moments.js';

type Time = NonNullable<CaseSummary['time']>;

export interface SizedCase {
  result: CaseResult;
  summary: CaseSummary;
  size: number;
  time: Time;
}

/** These are the cases of one method and variant that differ only in one parameter, the smallest value first. */
export interface Series {
  parameter: string;
  /** These are the other parameters. */
  fixed: CaseResult['parameters'];
  cases: SizedCase[];
}

export interface Crossing {
  /** `early` is faster up to the value `below`, and `late` from the value `above`. The size is interpolated. */
  early: Series;
  late: Series;
  below: number;
  above: number;
  size: number;
}

const fewestValues = 3;

export function seriesIn(rows: Pick<SizedCase, 'result' | 'summary'>[]): Series[] {
  const names = unique(rows.flatMap(({ result }) => result.parameters.map(({ name }) => name)));
  return names.flatMap((parameter) => {
    const sized = rows.flatMap(({ result, summary }) => {
      const size = numericParameter(result, parameter);
      return summary.time && size > 0 ? { result, summary, size, time: summary.time } : [];
    });
    const fixedOf = ({ result }: SizedCase) => result.parameters.filter(({ name }) => name !== parameter);
    const keyOf = (each: SizedCase) => JSON.stringify([each.result.method, each.result.variant, fixedOf(each)]);
    return [...groupBy(sized, keyOf).values()]
      .filter((cases) => cases.length >= fewestValues && unique(cases.map(({ size }) => size)).length === cases.length)
      .map((cases) => ({ parameter, fixed: fixedOf(cases[0]), cases: cases.toSorted((a, b) => a.size - b.size) }));
  });
}

/** Returns the exponent between two values, and the least and the most that the intervals of their times allow. */
export function exponentBetween(small: SizedCase, large: SizedCase): { exponent: number; low: number; high: number } {
  const slope = (from: number | null, to: number | null) =>
    Math.log((to || large.time.mean) / (from || small.time.mean)) / Math.log(large.size / small.size);
  return {
    exponent: slope(small.time.mean, large.time.mean),
    low: slope(small.time.high, large.time.low),
    high: slope(small.time.low, large.time.high),
  };
}

const stepsOf = (cases: SizedCase[]) => cases.slice(1).map((large, i) => exponentBetween(at(cases, i), large));

/** Says whether some exponent lies within the interval of every step between neighbouring values. */
export function mayFitOnePower({ cases }: Series): boolean {
  const steps = stepsOf(cases);
  return Math.max(...steps.map(({ low }) => low)) <= Math.min(...steps.map(({ high }) => high));
}

/**
 * The exponent is the least-squares slope of log time over log size. Its interval covers the slope between any two
 * neighbouring values, so it is narrow only if the times are precise and one power fits them all.
 */
export function growthOf({ parameter, cases }: Series): NonNullable<CaseSummary['growth']> {
  const centre = mean(cases.map(({ size }) => Math.log(size)));
  const offsets = cases.map(({ size }) => Math.log(size) - centre);
  const exponent =
    sum(cases.map(({ time }, i) => at(offsets, i) * Math.log(time.mean))) / sum(offsets.map((x) => x * x));
  const steps = stepsOf(cases);
  const [low, high] = [Math.min(...steps.map((step) => step.low)), Math.max(...steps.map((step) => step.high))];
  return { parameter, exponent, low, high };
}

/** Gives the largest case of each series its growth. Where several parameters end in one case, the steepest is kept. */
export function addGrowthFigures(all: Series[]): void {
  for (const series of all) {
    const growth = growthOf(series);
    const { summary } = at(series.cases, series.cases.length - 1);
    if (!summary.growth || Math.abs(growth.exponent) > Math.abs(summary.growth.exponent)) summary.growth = growth;
  }
}

/** Two series cross where one is surely faster at some value, and the other at a later one. */
export function crossingsOf(all: Series[]): Crossing[] {
  const peers = groupBy(all, ({ parameter, fixed, cases }) => {
    const { isTest, method } = at(cases, 0).result;
    return JSON.stringify([parameter, fixed, isTest && method]);
  });
  return [...peers.values()].flatMap((own) => own.flatMap((a, i) => own.slice(i + 1).flatMap((b) => crossings(a, b))));
}

/** A smaller difference is not worth a choice between two methods. */
const leastLead = 1.03;

function crossings(a: Series, b: Series): Crossing[] {
  const isFaster = (own: Time, other: Time) => own.high !== null && leastLead * own.high < (other.low ?? 0);
  const decided = a.cases.flatMap(({ size, time }) => {
    const other = b.cases.find((each) => each.size === size)?.time;
    return other && (isFaster(time, other) || isFaster(other, time))
      ? { size, lead: Math.log(other.mean / time.mean) }
      : [];
  });
  return decided.slice(1).flatMap((after, i) => {
    const before = at(decided, i);
    if (before.lead > 0 === after.lead > 0) return [];
    const size = before.size * (after.size / before.size) ** (before.lead / (before.lead - after.lead));
    const [early, late] = before.lead > 0 ? [a, b] : [b, a];
    return { early, late, below: before.size, above: after.size, size };
  });
}
