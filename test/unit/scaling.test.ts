// Growth, crossings and percentiles, on simulated times.
import { expect, test } from 'vitest';
import { percentilesOf } from '../../src/analysis/percentiles.js';
import { viewOf } from '../../src/analysis/view.js';
import { scalingSentences } from '../../src/render/scaling.js';
import { runOf, steady } from '../runs.js';

function rowsOf(methods, sizes = [10, 100, 1000]) {
  const run = runOf([]);
  run.groups = sizes.map((size, position) => ({
    ...run.groups[0],
    position,
    cases: Object.entries(methods).map(([method, nsOf], i) =>
      steady(
        method,
        [0.99, 1, 1.01, 1].map((noise) => noise * nsOf(Number(size))),
        {
          name: `${method}(N: ${size})`,
          parameters: [{ name: 'N', text: `${size}` }],
          position: 10 * position + i,
        },
      ),
    ),
  }));
  return viewOf(run)[0].rows;
}

test.for([
  ['does not grow with N', () => 50],
  ['grows far more slowly than N', (n) => 20 * Math.log(n)],
  ['grows as N (exponent 1.00', (n) => 3 * n],
  ['grows a little faster than N', (n) => n * Math.log(n)],
  ['grows as N^1.5', (n) => n ** 1.5],
  ['grows as N² (exponent 2.00', (n) => n * n],
  ['From 100 to 1,000, it grows as N²', (n) => 2000 + n * n],
])('a time that %s', ([words, nsOf]) => {
  expect(scalingSentences(rowsOf({ Sort: nsOf }))).toEqual([expect.stringContaining(words)]);
});

test.for([
  [0.35, 'Sort probably grows as N²'],
  [0.8, 'The times of Sort are too uncertain'],
])('times that are uncertain by %s are not said to fit no power', ([margin, words]) => {
  const rows = rowsOf({ Sort: (n) => n * n });
  for (const { time } of rows.map(({ summary }) => summary))
    Object.assign(time, { low: time.mean * (1 - margin), high: time.mean * (1 + margin) });
  expect(scalingSentences(rows)).toEqual([expect.stringContaining(words)]);
});

test('the largest case has the exponent, whose interval covers the slope of each step', () => {
  const growths = rowsOf({ Sort: (n) => 900 + n * n }).map(({ summary }) => summary.growth);
  expect(growths.slice(0, 2)).toEqual([undefined, undefined]);
  const { parameter, exponent, low, high } = growths[2];
  expect([parameter, exponent]).toEqual(['N', expect.closeTo(Math.log10(1_000_900 / 1000) / 2, 5)]);
  expect([low < Math.log10(10_900 / 1000), high > Math.log10(1_000_900 / 10_900)]).toEqual([true, true]);
});

test('two methods cross where their times are equal, and methods that are alike do not', () => {
  const sentences = scalingSentences(rowsOf({ Scan: (n) => 2 * n, Hash: () => 80, Twin: () => 80.5 }));
  expect(sentences.slice(3)).toEqual(
    ['Hash', 'Twin'].map((name) => `Scan is faster at N=10, and ${name} at N=100. They cross at about N=40.`),
  );
});

test('two tests are no alternatives, so they do not cross', () => {
  const rows = rowsOf({ Scan: (n) => 2 * n, Hash: () => 80 });
  for (const { result } of rows) result.isTest = true;
  expect(scalingSentences(rows).join()).not.toContain('cross');
});

test('two values, or values that are no numbers, give no growth', () => {
  for (const sizes of [
    [10, 100],
    [0, 10, 100],
    ['a', 'b', 'c'],
  ])
    expect(scalingSentences(rowsOf({ Sort: () => 50 }, sizes))).toEqual([]);
});

test('a percentile is the time that so many calls did not exceed', () => {
  const { percentiles, caveats } = percentilesOf({ clockNs: 20, ns: [1e3, 2e3, 3e3, 9e3], calls: [50, 40, 9, 1] }, 1e3);
  expect([percentiles, caveats]).toEqual([{ calls: 100, p50: 1e3, p90: 2e3, p99: 3e3, max: 9e3 }, []]);
});

test('a percentile of too few or too short calls is null, with the reason', () => {
  const { percentiles, caveats } = percentilesOf({ clockNs: 20, ns: [5, 9e3], calls: [30, 20] }, 3600);
  expect(percentiles).toEqual({ calls: 50, p50: null, p90: 9e3, p99: null, max: 9e3 });
  expect(caveats.map(({ text }) => text)).toEqual([
    expect.stringContaining('200 ns'),
    expect.stringContaining('Only 50'),
  ]);
});
