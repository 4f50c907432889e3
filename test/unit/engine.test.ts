// The timing engine's rules, on scripted benchmarks and a simulated clock.
import { describe, expect, onTestFinished, test } from 'vitest';
import { compareTimes, timingOf } from '../../src/analysis/timing.js';
import { platform } from '../../src/platform/current.js';
import { steadyScript, timeScripts } from '../fake-probe.js';

const us = 1000;
const launchCounts = (timings) => timings.map(({ launches }) => launches.length);
const kinds = ({ caveats }) => caveats.map(({ kind }) => kind);

describe('when it stops', () => {
  test('a lone case gets eight processes, and its true time', async () => {
    const { timings, machine } = await timeScripts([steadyScript(50 * us)]);
    expect(launchCounts(timings)).toEqual([8]);
    expect(timingOf(timings[0]).mean / (50 * us)).toBeCloseTo(1, 2);
    expect(machine.alive()).toEqual([]);
  });

  test.each([
    ['a large difference', 2, 0.002, 5, 'slower'],
    ['a plain difference', 1.4, 0.002, 6, 'slower'],
    ['a small difference', 1.05, 0.002, 8, 'slower'],
    ['equal cases', 1, 0.002, 8, 'same'],
    ['equal but noisy cases', 1, 0.09, 24, 'unclear'],
    ['hopelessly noisy cases', 1, 0.6, 8, 'unclear'],
  ])('%s', async (_, ratio, spread, waves, verdict) => {
    const { timings } = await timeScripts([steadyScript(50 * us, spread, 1), steadyScript(50 * us * ratio, spread, 2)]);
    expect(launchCounts(timings)).toEqual([waves, waves]);
    expect(compareTimes(timings[1], timings[0]).verdict).toBe(verdict);
  });

  test('a large difference in noisy cases is measured until its size is known to 6%', async () => {
    const { timings } = await timeScripts([steadyScript(50 * us, 0.09, 1), steadyScript(150 * us, 0.09, 2)]);
    const { ratio, high, ratios } = compareTimes(timings[1], timings[0]);
    expect(high / ratio).toBeLessThan(1.06);
    expect(ratios.length).toBeGreaterThan(6);
  });

  test('where processes are slow to start, a wider interval is enough for a large difference', async () => {
    const slow = (ns, seed) => ({ ...steadyScript(ns, 0.09, seed), setupNs: 250e6 });
    const { timings } = await timeScripts([slow(50 * us, 1), slow(150 * us, 2)]);
    expect(timings[1].launches.length).toBeLessThanOrEqual(6);
  });

  test('a launch count stands, whatever the budget', async () => {
    const { timings } = await timeScripts([steadyScript(50 * us)], { launchCount: 11, budgetMs: 1 });
    expect(launchCounts(timings)).toEqual([11]);
  });

  test('a slow setup uses up the budget, but three processes always run', async () => {
    const slow = (seed) => ({ ...steadyScript(50 * us, 0.002, seed), setupNs: 4e9 });
    expect(launchCounts((await timeScripts([slow(1), slow(2)])).timings)).toEqual([3, 3]);
  });

  test('a precision is reached, or a caveat says that it was not', async () => {
    const pair = () => [steadyScript(50 * us, 0.05, 1), steadyScript(50 * us, 0.05, 2)];
    const reached = (await timeScripts(pair(), { precision: 0.01 })).timings;
    const { ratio, high } = compareTimes(reached[1], reached[0]);
    expect(high / ratio - 1).toBeLessThanOrEqual(0.01);
    expect(kinds(reached[1])).toEqual([]);
    const cutShort = (await timeScripts(pair(), { precision: 0.01, budgetMs: 1500 })).timings;
    expect(kinds(cutShort[1])).toEqual(['precision-not-reached']);
  });

  test('an interruption returns the finished waves, and leaves no process', async () => {
    const interruption = new AbortController();
    const onWave = (launches) => launches === 4 && interruption.abort();
    const scripts = [steadyScript(50 * us), steadyScript(50 * us)];
    const { timings, machine } = await timeScripts(scripts, { signal: interruption.signal, onWave });
    expect(launchCounts(timings)).toEqual([2, 2]);
    expect(machine.alive()).toEqual([]);
  });
});

describe('which processes live at once', () => {
  const several = (count) => Array.from({ length: count }, (_, i) => steadyScript((i + 1) * 20 * us));

  test('at most four, and each case is compared with the reference', async () => {
    const { timings, machine } = await timeScripts(several(7));
    expect(machine.mostAlive).toBe(4);
    expect(timings.map((timing) => Math.round(compareTimes(timing, timings[0]).ratio))).toEqual([1, 2, 3, 4, 5, 6, 7]);
  });

  test('one, if the user asks for that', async () => {
    const { timings, machine } = await timeScripts(several(2), { isolate: true });
    expect(machine.mostAlive).toBe(1);
    expect(timings.flatMap(kinds)).toEqual([]);
  });

  test('one, if a setup writes files', async () => {
    const { timings, machine } = await timeScripts(several(2).map((script) => ({ ...script, writesFiles: true })));
    expect(machine.mostAlive).toBe(1);
    expect(timings.map(kinds)).toEqual([['isolated'], ['isolated']]);
  });

  test('a case that fails only beside another is measured alone', async () => {
    const failure = ({ others }) => others > 0 && 'The port is in use.';
    const { timings } = await timeScripts(several(2).map((script) => ({ ...script, failure })));
    expect(timings.map((timing) => timing.failure)).toEqual([undefined, undefined]);
    expect(timings[1].caveats[0].text).toContain('The port is in use.');
  });

  test('if the reference fails late, the others are measured again beside the next case', async () => {
    const [first, ...others] = several(3);
    const { timings } = await timeScripts([
      { ...first, failure: ({ process }) => process > 2 && 'Broken.' },
      ...others,
    ]);
    expect(timings[0]).toMatchObject({ failure: 'Broken.', launches: [] });
    expect(compareTimes(timings[2], timings[1]).ratio).toBeCloseTo(1.5, 1);
    expect(timings[1].launches[0].wave).toBe(0);
  });
});

test("where the JIT's thread cannot be seen, a slow method too is warmed up through 150 ms of quiet", async () => {
  const { seesThreads } = platform;
  platform.seesThreads = false;
  onTestFinished(() => {
    platform.seesThreads = seesThreads;
  });
  const { machine } = await timeScripts([steadyScript(1500 * us)]);
  const warmUpsNs = machine.probes.flatMap(({ warmUpNs }) => warmUpNs ?? []);
  expect(warmUpsNs).toHaveLength(8);
  expect(Math.min(...warmUpsNs)).toBeGreaterThan(150e6);
});
