// The analysis may correct and combine times only within bounds. These cases are simulated.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summarize } from '../../src/index.js';
import { caseOf, launchOf, runOf, steady } from '../runs.js';

const kinds = ({ caveats }) => caveats.map(({ kind }) => kind);
const summaryOf = (launches) => summarize(runOf([caseOf('M', launches)])).cases[0];

test('a loop with a deadline is never shorter than that, however little CPU it got', () => {
  const launch = (wave) => launchOf(wave, [2000, 2300, 2000], { slices: { cpuNs: [700e3, 1100e3, 700e3] } });
  const summary = summaryOf([0, 1, 2].map(launch));
  expect(summary.time.mean).toBe(2100);
  expect(kinds(summary)).toEqual(['busy-machine']);
});

test('a fixed amount of work is corrected in full, even if no call had a core to itself', () => {
  const launch = (wave) => launchOf(wave, [1500, 2600, 1900], { slices: { cpuNs: [1000e3, 1000e3, 1000e3] } });
  expect(summaryOf([0, 1, 2].map(launch))).toMatchObject({ time: { mean: 1000 }, caveats: [] });
});

test('the bytes of work that moves between threads are summed for each process', () => {
  const launch = (ownShare, wave) =>
    launchOf(wave, [100, 100, 100], {
      ownBytes: 3e6 * ownShare,
      slices: { otherBytes: [0.1, 0.2, 0.7].map((share) => share * 3e6 * (1 - ownShare)) },
    });
  expect(summaryOf([0.2, 0.5, 0.9].map(launch))).toMatchObject({ allocatedBytes: 1000, caveats: [] });
});

test('one time over the other lies within the interval of the ratio beside them', () => {
  const times = fc.array(fc.integer({ min: 50, max: 400 }), { minLength: 24, maxLength: 24 });
  const property = fc.property(times, times, fc.integer({ min: 3, max: 24 }), (drift, noise, waves) => {
    const own = drift.slice(0, waves).map((ns, wave) => ns * (3 + noise[wave] / 4000));
    const [reference, other] = summarize(runOf([steady('A', drift), steady('B', own)])).cases;
    const quotient = other.time.mean / reference.time.mean;
    expect(quotient).toBeGreaterThanOrEqual(other.versus.low);
    expect(quotient).toBeLessThanOrEqual(other.versus.high);
    expect(other.time.mean).toBeGreaterThanOrEqual(Math.min(...own) * (1 - 1e-12));
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
