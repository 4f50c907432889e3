// The recording here is simulated.
import { expect, test } from 'vitest';
import { withFewerSamples } from '../../src/collectors/recording/cpu-samples.js';
import { sum } from '../../src/stats/moments.js';

const periodNs = 1e6;

function periodsKept(count, most) {
  const evidence = {
    recording: { samples: { source: 'kernel', periodNs } },
    windows: [[0, count * periodNs]],
    readSamples(onSample) {
      for (let i = 0; i < count; i++) onSample({ timeNs: i * periodNs });
    },
  };
  const periods = [];
  withFewerSamples(evidence, most).readSamples(({ period }) => periods.push(period));
  return periods;
}

test.each([
  [0, 0],
  [100, 100],
  [102, 51],
  [1000, 100],
])('of %i samples, %i are kept, and they stand for the same time', (count, kept) => {
  const periods = periodsKept(count, 100);
  expect([periods.length, sum(periods)]).toEqual([kept, count * periodNs]);
});
