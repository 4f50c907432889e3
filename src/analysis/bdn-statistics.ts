// This file computes a case's figures as BenchmarkDotNet defines them, for the exports. Where it has an iteration,
// jitlens has a process.
import { ascending, mean, quantile, sum, variance } from '../stats/moments.js';
import { criticalT } from '../stats/student.js';
import { wholeBytes } from './memory.js';
import { operationsOf } from './timing.js';
import type { RowView } from './view.js';

const percentiles = [0, 25, 50, 67, 80, 85, 90, 95, 100];
/** This is BenchmarkDotNet's number for its 99.9% level. */
const level999 = 12;
/** Bencher reads the memory figures as 32-bit numbers. */
const largestCount = 2 ** 32 - 1;

export type BdnFigures = NonNullable<ReturnType<typeof bdnFigures>>;

/** Returns undefined for a case with no result. A statistic that too few processes leave undefined is NaN. */
export function bdnFigures({ result, summary, timing, versus }: RowView) {
  if (!timing) return undefined;
  const launches = result.launches.map((launch, i) => {
    const operations = operationsOf(result, launch);
    const value = timing.values[i] ?? Number.NaN;
    return { operations, value, nanoseconds: value * operations, kept: value <= timing.fence };
  });
  const [gen0 = 0, gen1 = 0, gen2 = 0] = summary.gc?.collections ?? [];
  // In BenchmarkDotNet, a collection counts under its own generation and all younger ones.
  const collectionsPerOperation = [gen0 + gen1 + gen2, gen1 + gen2, gen2];
  const operations = Math.min(largestCount, sum(launches.map((launch) => launch.operations)));
  const [Gen0Collections, Gen1Collections, Gen2Collections] = collectionsPerOperation.map((rate) =>
    Math.round(rate * operations),
  );
  return {
    launches,
    statistics: statisticsOf(timing.values.filter((value) => value <= timing.fence)),
    collectionsPer1000: summary.gc ? collectionsPerOperation.map((rate) => rate * 1000) : [],
    // As without a memory diagnoser, what was not counted is left out.
    memory:
      summary.allocatedBytes === undefined
        ? undefined
        : {
            Gen0Collections,
            Gen1Collections,
            Gen2Collections,
            TotalOperations: operations,
            BytesAllocatedPerOperation: wholeBytes(summary.allocatedBytes),
          },
    ratioDeviation: versus && Math.sqrt(variance(versus.ratios)),
  };
}

function statisticsOf(values: number[]) {
  const N = values.length;
  const sorted = ascending(values);
  const Mean = mean(values);
  const Q1 = quantile(values, 0.25);
  const Q3 = quantile(values, 0.75);
  // Readers need a number here, and BenchmarkDotNet gives 0 for one value too. The interval below is then empty.
  const Variance = N > 1 ? variance(values) : 0;
  const StandardDeviation = Math.sqrt(Variance);
  const StandardError = StandardDeviation / Math.sqrt(N);
  const LowerFence = Q1 - 1.5 * (Q3 - Q1);
  const UpperFence = Q3 + 1.5 * (Q3 - Q1);
  const LowerOutliers = sorted.filter((value) => value < LowerFence);
  const UpperOutliers = sorted.filter((value) => value > UpperFence);
  const moment = (power: number) => mean(values.map((value) => (value - Mean) ** power)) / StandardDeviation ** power;
  const Margin = N > 2 ? StandardError * criticalT(0.001, N - 1) : Number.NaN;
  return {
    OriginalValues: values,
    N,
    Min: quantile(values, 0),
    LowerFence,
    Q1,
    Median: quantile(values, 0.5),
    Mean,
    Q3,
    UpperFence,
    Max: quantile(values, 1),
    InterquartileRange: Q3 - Q1,
    LowerOutliers,
    UpperOutliers,
    AllOutliers: [...LowerOutliers, ...UpperOutliers],
    StandardError,
    Variance,
    StandardDeviation,
    Skewness: moment(3),
    Kurtosis: moment(4),
    ConfidenceInterval: { N, Mean, StandardError, Level: level999, Margin, Lower: Mean - Margin, Upper: Mean + Margin },
    Percentiles: Object.fromEntries(percentiles.map((percent) => [`P${percent}`, quantile(values, percent / 100)])),
  };
}
