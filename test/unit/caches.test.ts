// The engine on simulated benchmarks whose data fits only in the last-level cache.
import { expect, test } from 'vitest';
import { timingOf } from '../../src/analysis/timing.js';
import { noteEvictedData } from '../../src/collectors/timing/caches.js';
import { timeScripts } from '../fake-probe.js';
import { launchOf } from '../runs.js';

const us = 1e3;

/** A process is slow until its data has settled in the cache, which happens only in some processes. */
async function timeChase(settles) {
  const callNs = ({ call, process }) => (settles(process) && call > 500 ? 20 * us : 140 * us);
  const { timings } = await timeScripts([{ callNs, liveBytes: () => 4e6 }]);
  return { meanUs: timingOf(timings[0]).mean / us, caveats: timings[0].caveats };
}

test('data that settles in the cache is timed once it has', async () => {
  expect(await timeChase(() => true)).toEqual({ meanUs: 20, caveats: [] });
});

test('data that stays out of the cache in most processes gets a caveat', async () => {
  const { meanUs, caveats } = await timeChase((process) => process === 0);
  expect(meanUs).toBeGreaterThan(100);
  expect(caveats).toEqual([{ kind: 'evicted-data', text: expect.stringContaining('7.0x faster') }]);
});

test('one fast slice between two flushes is not taken for data that was in the cache', () => {
  const launches = [47, 38, 41, 48].map((ns, wave) => launchOf(wave, ns));
  const active = { calibration: { fastestNs: 5, settledNs: 45, leadInNs: 10_000 * us }, launches, caveats: [] };
  noteEvictedData(active);
  expect(active.caveats).toEqual([]);
});
