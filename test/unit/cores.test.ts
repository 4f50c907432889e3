// The engine on a simulated machine with four cores, of which some are slow.
import { expect, test } from 'vitest';
import { compareTimes, timingOf } from '../../src/analysis/timing.js';
import { steadyScript, timeScripts } from '../fake-probe.js';

const us = 1e3;
const ms = 1e6;

async function timeOn(slowness, script = steadyScript(20 * us, 0)) {
  const { timings, machine } = await timeScripts([script], { cores: 4, slowness });
  return { meanUs: timingOf(timings[0]).mean / us, launches: timings[0].launches, tookMs: machine.nowNs / ms };
}

test('a CPU with three efficiency cores gives the time of its fast core', async () => {
  const { meanUs } = await timeOn(({ core }) => (core === 2 ? 1 : 1.5));
  expect(meanUs).toBe(20);
});

test('a wave moves on when its core becomes slow', async () => {
  // In each 40 ms, another core is the fast one. Without moving, the mean would be about 27 µs.
  const { meanUs } = await timeOn(({ core, nowNs }) => (core === Math.floor(nowNs / (40 * ms)) % 4 ? 1 : 1.5));
  expect(meanUs).toBeLessThan(21.5);
});

test('a machine that stays slow is waited for only briefly, and its slow times are kept', async () => {
  const steady = await timeOn(() => 1);
  const slowed = await timeOn(({ nowNs }) => (nowNs < 800 * ms ? 1 : 1.5));
  expect(slowed.launches).toHaveLength(8);
  expect(slowed.meanUs).toBeGreaterThan(26);
  expect(slowed.tookMs - steady.tookMs).toBeLessThan(8 * 60);
});

test("a benchmark's own slow calls are never taken for a slow core", async () => {
  const uneven = { callNs: ({ call }) => (Math.floor(call / 100) % 2 === 0 ? 10 * us : 30 * us) };
  const { meanUs } = await timeOn(() => 1, uneven);
  expect(meanUs).toBeCloseTo(20, 0);
});

test('a core that is slow at the start of each process is not taken for a benchmark that gets faster', async () => {
  const startsNs = [];
  const slowness = ({ nowNs, process }) => {
    startsNs[process] ??= nowNs;
    return nowNs < startsNs[process] + 120 * ms ? 1.5 : 1;
  };
  const { timings, machine } = await timeScripts([steadyScript(20 * us, 0)], { cores: 4, slowness });
  expect(timings[0].caveats).toEqual([]);
  expect(machine.probes).toHaveLength(8);

  const warming = { callNs: ({ call }) => (call < 4000 ? 30 * us : 20 * us) };
  const real = await timeScripts([warming]);
  expect(real.timings[0].caveats.map(({ kind }) => kind)).toEqual(['rare-cost', 'drift']);
});

test('a case that is timed in slices gains no faster core than the long run beside it', async () => {
  const flushing = { callNs: ({ call }) => (call % 2500 === 2499 ? 25 * ms : 10 * us) };
  const slowness = ({ core, nowNs }) => (core === Math.floor(nowNs / (40 * ms)) % 4 ? 1 : 1.5);
  const { timings } = await timeScripts([flushing, steadyScript(20 * us, 0)], { cores: 4, slowness });
  expect(timings[0].learned.calibration.longRun).toBeDefined();
  // Both take 20 µs a call on average.
  expect(compareTimes(timings[1], timings[0]).ratio).toBeCloseTo(1, 1);
});

test('no case always has the extra turns of judging the cores', async () => {
  const { timings } = await timeScripts([steadyScript(20 * us), steadyScript(20 * us)]);
  expect(timings.map(({ learned }) => learned.calibration.fastestEmptyNs.length)).toEqual([4, 4]);
});
