import { describe, expect, test } from 'vitest';
import { isSettledEarly, judge } from '../../src/analysis/timing.js';
import { accidentFence, differ, meanInterval, trimmedInterval } from '../../src/stats/intervals.js';
import { alphaWhenCutShort, narrowingTo, plainLook, verdictLooks } from '../../src/stats/looks.js';
import { quantile } from '../../src/stats/moments.js';
import { seededRandom, shuffled } from '../../src/stats/random.js';
import { criticalT } from '../../src/stats/student.js';

const normalFrom = (random) => () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

test('critical values agree with a printed t table', () => {
  expect(criticalT(0.05, 2)).toBeCloseTo(4.303, 3);
  expect(criticalT(0.05, 15)).toBeCloseTo(2.131, 3);
  expect(criticalT(0.001, 7)).toBeCloseTo(5.408, 3);
});

test('intervals agree with arithmetic', () => {
  // Mean 4, standard deviation 2, t(2) = 4.303.
  expect(meanInterval([2, 4, 6], 0.05).margin).toBeCloseTo((4.303 * 2) / Math.sqrt(3), 2);
  // Cutting two at each end keeps 3..8. Winsorized, the squared deviations from 5.5 sum to 42.5. t(5) = 2.571.
  const { center, margin } = trimmedInterval([-100, 2, 3, 4, 5, 6, 7, 8, 9, 1000], 0.05);
  expect(center).toBe(5.5);
  expect(margin).toBeCloseTo(2.571 * Math.sqrt(42.5 / 30), 2);
  expect(meanInterval([1, 2], 0.05)).toEqual({ center: 1.5, margin: null });
  expect(quantile([4, 1, 3, 2], 0.25)).toBe(1.75);
  expect([differ([1, 2, 3], [11, 12, 13], 0.01), differ([1, 2, 3], [2, 3, 4], 0.01)]).toEqual([true, false]);
});

test('one wild process is an accident, and a second mode is not', () => {
  expect(accidentFence([10, 10.1, 9.9, 10, 10.2, 9.8, 10, 30])).toBeLessThan(30);
  expect(accidentFence([10, 10.1, 9.9, 10, 10.2, 9.8, 10, 10, 10, 30, 30])).toBe(Number.POSITIVE_INFINITY);
});

test('shuffling favours no position', () => {
  const random = seededRandom(1);
  const firsts = Array.from({ length: 3000 }, () => shuffled(random, [0, 1, 2])[0]);
  for (const item of [0, 1, 2])
    expect(Math.abs(firsts.filter((first) => first === item).length - 1000)).toBeLessThan(90);
});

describe('planned looks, simulated', () => {
  const trials = 20_000;

  /** The last judgement of each trial. `budget` cuts the waves short. */
  function simulate(truth, noise, budget = 24) {
    return Array.from({ length: trials }, () => {
      const ratios = Array.from({ length: budget }, () => truth * Math.exp(noise()));
      for (let waves = plainLook.waves; waves <= budget; waves++) {
        const seen = ratios.slice(0, waves);
        // The waves are taken to be so quick that forty fit into the budget.
        const wantedHalfWidth = narrowingTo(seen, waves / 40);
        if (isSettledEarly(seen, wantedHalfWidth)) return judge(seen, plainLook.alpha);
        const look = verdictLooks.find((each) => each.waves === waves);
        const result = look && judge(seen, look.alpha);
        if (wantedHalfWidth) continue;
        if (result && (result.verdict !== 'unclear' || waves === 24)) return result;
      }
      return judge(ratios, alphaWhenCutShort(verdictLooks, budget));
    });
  }
  const share = (results, test) => results.filter(test).length / trials;
  const isDifferent = ({ verdict }) => verdict === 'faster' || verdict === 'slower';
  const random = seededRandom(7);
  const normal = normalFrom(random);
  // Where noise is large the looks add up to 5.4%. The rest is the simulation's own error.
  const level = 0.058;

  test.each([
    ['normal noise', () => 0.08 * normal(), 24],
    ['rare accidents', () => 0.05 * normal() + (random() < 0.05 ? Math.sign(normal()) * 0.4 : 0), 24],
    ['two alignments', () => 0.02 * normal() + 0.3 * (Math.round(random()) - Math.round(random())), 24],
    ['a budget of 3 waves', () => 0.08 * normal(), 3],
    ['a budget of 12 waves', () => 0.08 * normal(), 12],
    ['a budget of 20 waves', () => 0.08 * normal(), 20],
  ])('equal code is called different about one time in twenty under %s', (_, noise, budget) => {
    expect(share(simulate(1, noise, budget), isDifferent)).toBeLessThan(level);
  });

  test.each([
    [1.3, 0.03],
    [1.5, 0.1],
    [2, 0.07],
    [2, 0.15],
    [0.25, 0.2],
  ])('stopping early keeps the level of the interval for a ratio of %d and noise of %d', (truth, noise) => {
    const results = simulate(truth, () => noise * normal());
    expect(share(results, ({ ratios }) => ratios.length < verdictLooks[1].waves)).toBeGreaterThan(0.1);
    expect(share(results, ({ low, high }) => low <= truth && high >= truth)).toBeGreaterThan(1 - level);
  });

  test('the interval holds the true ratio, and 3% is found at the usual noise', () => {
    const results = simulate(1.03, () => 0.03 * normal());
    expect(share(results, ({ low, high }) => low <= 1.03 && high >= 1.03)).toBeGreaterThan(1 - level);
    expect(share(results, ({ verdict }) => verdict === 'slower')).toBeGreaterThan(0.85);
  });
});

test.each([
  [[0.9, 0.91, 0.89], 'faster'],
  [[1.02, 1.021, 1.019], 'slower'],
  [[1.005, 1.0051, 1.0049], 'same'],
  [[0.995, 1, 1.005], 'same'],
  [[0.95, 1, 1.05], 'unclear'],
  [[2, 2], 'unclear'],
])('the ratios %j are %s', (ratios, verdict) => {
  expect(judge(ratios, 0.05).verdict).toBe(verdict);
});
