// When the loops of Main ran, from the moments at which samples saw them.
import { expect, test } from 'vitest';
import { unseenTimeOf } from '../../src/collectors/recording/main-loops.js';

const ms = 1e6;
const segment = (loop, fromMs, toMs, sightings) => ({ loop, offset: fromMs * ms, endNs: toMs * ms, sightings });
const segments = [segment(-1, 0, 20, 20), segment(0, 30, 34, 2), segment(1, 250, 400, 150)];
const run = [0, 900 * ms];

test('a loop that was seldom seen may have waited in the time around it', () => {
  expect(unseenTimeOf(0, segments, run)).toBe((10 + 216) * ms);
});

test('a loop that was seen all the time gets none of the waits around it', () => {
  expect(unseenTimeOf(1, segments, run)).toBe(0);
});
