// What the engine makes of costs that a process's first moments do not show, on scripted benchmarks with a known truth.
import { describe, expect, test } from 'vitest';
import { timingCaveats } from '../../src/analysis/caveats.js';
import { allocationOf } from '../../src/analysis/memory.js';
import { compareTimes, timingOf } from '../../src/analysis/timing.js';
import { representativeSlices, totalOf } from '../../src/collectors/timing/long-run.js';
import { steadyScript, timeScripts } from '../fake-probe.js';

const us = 1000;
const ms = 1e6;
const kinds = ({ caveats }) => caveats.map(({ kind }) => kind);
const every =
  (period, extra, usual = 0) =>
  ({ call }) =>
    usual + (call % period === period - 1 ? extra : 0);
const timeAlone = async (script, settings) => (await timeScripts([script], settings)).timings[0];

describe('a cost that recurs', () => {
  test.each([
    [30, 2 * ms, []],
    [500, 5 * ms, []],
    [3000, 40 * ms, []],
    [10_000, 600 * ms, ['rare-cost']],
    [22_000, 200 * ms, ['rare-cost']],
  ])('every %i calls is in the mean and the ratio', async (period, extraNs, caveats) => {
    const { timings } = await timeScripts([steadyScript(40 * us), { callNs: every(period, extraNs, 20 * us) }]);
    const truth = 20 * us + extraNs / period;
    expect(timingOf(timings[1]).mean / truth).toBeCloseTo(1, 1);
    expect((compareTimes(timings[1], timings[0]).ratio * 40 * us) / truth).toBeCloseTo(1, 1);
    expect(timings.map(kinds)).toEqual([[], caveats]);
  });

  test.each([
    [1000, 8 * ms, 600],
    [3000, 12 * ms, 200],
    [20_000, 7 * ms, 15],
  ])(
    'every %i calls, and takes most of the time, is measured closely and shows no drift',
    async (period, extraNs, usualNs) => {
      const result = await timeAlone({ callNs: every(period, extraNs, usualNs) });
      const timing = timingOf(result);
      expect(Math.abs(timing.mean / (usualNs + extraNs / period) - 1)).toBeLessThan(0.01);
      expect(timingCaveats(result, timing, [result])).toEqual([]);
    },
  );

  test('is found among slow calls too', async () => {
    const timing = await timeAlone({ callNs: every(19, 60 * ms, 15 * ms) });
    expect(timingOf(timing).mean / (15 * ms + (60 * ms) / 19)).toBeCloseTo(1, 1);
  });

  test.each([7, 500, 6500])('in the bytes, every %i calls, is in the bytes', async (period) => {
    const timing = await timeAlone({ ...steadyScript(50 * us), bytes: every(period, 1000 * period, 24) });
    expect(allocationOf(timing).bytes).toBeGreaterThanOrEqual(1024);
    expect(allocationOf(timing).bytes).toBeLessThan(1024 * 1.015);
  });
});

test('two slow moments close together are not taken for the cycle of a long run', () => {
  const parts = Array.from({ length: 40 }, (_, i) => {
    const ns = (i === 5 || i === 7 ? 30 : 10) * ms;
    return { ...totalOf([]), calls: 1000, wallNs: ns, threadCpuNs: ns };
  });
  expect(totalOf(representativeSlices(parts, { kind: 'recurring' }, false))).toEqual(totalOf(parts));
});

test('a cost that came once is named, and left out', async () => {
  const timing = await timeAlone({ callNs: ({ call }) => 20 * us + (call === 9000 ? 300 * ms : 0) });
  expect(timingOf(timing).mean).toBe(20 * us);
  expect(timing.caveats).toEqual([{ kind: 'rare-cost', text: expect.stringContaining('One call took 0.3 s longer') }]);
});

test('a slow call in one process only is an accident, and changes nothing', async () => {
  const timing = await timeAlone({
    callNs: ({ call, process }) => 20 * us + (process === 0 && call === 9000 ? 300 * ms : 0),
  });
  expect(timingOf(timing).mean).toBe(20 * us);
  expect(kinds(timing)).toEqual([]);
});

test.each([
  ['slower', 20 * us, 60 * us],
  ['far slower', 20 * us, 5 * ms],
  ['a little slower', 20 * us, 30 * us],
  ['faster', 60 * us, 20 * us],
  ['a little faster', 30 * us, 20 * us],
])('a benchmark that becomes %s is timed afterwards, with a caveat', async (_, firstNs, laterNs) => {
  const timing = await timeAlone({ callNs: ({ call }) => (call * firstNs < 200 * ms ? firstNs : laterNs) });
  expect(timingOf(timing).mean / laterNs).toBeCloseTo(1, 1);
  expect(kinds(timing)).toEqual(['rare-cost', 'drift']);
});

test('a slow spell of the machine during the long run costs no further process', async () => {
  const inSpell = ({ call, process }) => process === 0 && call > 1000 && call < 5000;
  const { timings, machine } = await timeScripts([{ callNs: (call) => (inSpell(call) ? 32 * us : 20 * us) }]);
  expect(kinds(timings[0])).toEqual([]);
  expect(machine.probes).toHaveLength(timings[0].launches.length);
});

test('the horizon is half a second, and grows with --precision and --budget', async () => {
  const late = { callNs: ({ call }) => (call < 20_000 ? 100 * us : 300 * us) };
  const usual = await timeAlone(late);
  expect(usual.lookAhead.ns / ms).toBeCloseTo(500, -1);
  expect(timingOf(usual).mean).toBe(100 * us);
  for (const settings of [{ precision: 0.01 }, { budgetMs: 30_000 }]) {
    const further = await timeAlone(late, settings);
    expect(timingOf(further).mean).toBe(300 * us);
    expect(kinds(further)).toEqual(['rare-cost', 'drift']);
  }
});

test.each([
  [0, 1],
  [5 * ms, 4],
  [60 * ms, 64],
  [500 * ms, 100],
])('after a setup of %i ns, the timed processes have a tiering delay of %i ms', async (setupNs, delayMs) => {
  const { machine } = await timeScripts([{ ...steadyScript(50 * us), setupNs }], { launchCount: 3 });
  expect(machine.probes.filter(({ calls }) => calls > 0).map((probe) => probe.delayMs)).toEqual([
    delayMs,
    delayMs,
    delayMs,
  ]);
});

test('a first call that initializes something counts as a setup', async () => {
  const lazy = { callNs: ({ call }) => (call === 0 ? 20 * ms : 50 * us) };
  const { machine } = await timeScripts([lazy], { launchCount: 3 });
  expect(machine.probes.map(({ delayMs }) => delayMs)).toEqual([1, 30, 30, 30]);
});

test('a collection that grows to its final size at the start is warm-up, in the time and in the bytes', async () => {
  const isFilling = (call) => call < 4000;
  const timing = await timeAlone({
    callNs: ({ call }) => (isFilling(call) ? 23 * us : 20 * us),
    bytes: ({ call }) => (isFilling(call) && Number.isInteger(Math.log2(call)) ? 100 * call : 0),
  });
  expect(timingOf(timing).mean / (20 * us)).toBeCloseTo(1, 2);
  expect(allocationOf(timing).bytes).toBe(0);
  expect(kinds(timing)).toEqual([]);
});

test.each([
  ['fills a cache', 500, 100],
  ['never stops growing', Number.POSITIVE_INFINITY, 1],
  ['builds all in its first call', 1, 1],
])('a benchmark that %s (%d items) is timed with a tiering delay of %i ms', async (_, items, delayMs) => {
  const itemBytes = items === 1 ? 1e5 : 200;
  const script = {
    callNs: () => 20 * us,
    bytes: ({ call }) => (call < items ? itemBytes : 0),
    liveBytes: ({ call }) => Math.min(call, items) * itemBytes,
  };
  const { machine } = await timeScripts([script], { launchCount: 3 });
  expect(machine.probes.slice(-3).map((probe) => probe.delayMs)).toEqual([delayMs, delayMs, delayMs]);
});

test('code that the JIT optimizes late is not taken to use threads, and is timed once it is optimized', async () => {
  const isLate = (call) => call > 16_000 && call < 17_000;
  const timing = await timeAlone({
    callNs: ({ call }) => (call < 17_000 ? 23 * us : 20 * us),
    isCompiling: ({ call }) => call < 600 || isLate(call),
  });
  expect(timing.learned.calibration.threaded).toBe(false);
  expect(timingOf(timing).mean / (20 * us)).toBeCloseTo(1, 1);
  expect(kinds(timing)).toEqual([]);
});

test('two cases that the collector dominates are timed in the same way, even if only one shows a pattern', async () => {
  const collecting = (pauseNs) => ({ callNs: () => 10 * us, bytes: () => 4000, collectsEvery: 1000, pauseNs });
  // Both cost the same. A young process pauses longer, and noise hides that in the first process of one case.
  const young = ({ cycle }) => (cycle < 14 ? 20 * ms : 5 * ms);
  const hidden = (pause) => (pause.process === 0 ? 5 * ms : young(pause));
  const { timings } = await timeScripts([collecting(young), collecting(hidden)]);
  expect(compareTimes(timings[1], timings[0]).ratio).toBeCloseTo(1, 1);
});

test('two equal cases are timed over as many collections, even if noise made the cycles of one seem longer', async () => {
  const collecting = (pauseNs) => ({ callNs: () => 2 * us, bytes: () => 4000, collectsEvery: 1000, pauseNs });
  const usual = () => 0.9 * ms;
  const disturbed = ({ process }) => (process === 0 ? 3 * ms : usual());
  const { timings } = await timeScripts([collecting(usual), collecting(disturbed)]);
  const [one, other] = timings.map(({ launches }) => launches.map(({ slices }) => slices.calls.length));
  expect(timings[1].learned.calibration.cycleNs).toBeGreaterThan(1.3 * timings[0].learned.calibration.cycleNs);
  expect(other).toEqual(one);
});

test('a faint recurring cost that only one of two equal cases showed is included in both', async () => {
  const flushing = ({ call }) => (call % 5000 === 4999 ? 8 * ms : 20 * us);
  const hidden = (call) => (call.process === 0 ? 20 * us : flushing(call));
  const { timings } = await timeScripts([{ callNs: flushing }, { callNs: hidden }]);
  expect(timings[1].learned.calibration.longRun).toEqual(timings[0].learned.calibration.longRun);
  expect(compareTimes(timings[1], timings[0]).ratio).toBeCloseTo(1, 2);
});
