import { expect, test } from 'vitest';
import { isHopeless } from '../../src/collectors/timing/plan.js';
import { reasonToIsolate } from '../../src/collectors/timing/wave.js';
import { verdictLooks } from '../../src/stats/looks.js';
import { caseOf, launchOf } from '../runs.js';

test('a noisy pair is given up sooner when the budget allows few more waves', () => {
  const member = (times) =>
    caseOf(
      'M',
      times.map((time, wave) => launchOf(wave, time)),
    );
  const [reference, noisy] = [member(new Array(8).fill(100)), member([88, 112, 90, 110, 89, 111, 91, 109])];
  const plan = { looks: verdictLooks, precision: undefined };
  // The interval is about ±14% now. With 24 waves it would be ±8%, and with ten ±13%.
  expect([100, 2].map((wavesLeft) => isHopeless(noisy, reference, plan, wavesLeft))).toEqual([false, true]);
});

test('they may take half of the free memory, judging unknown ones by the known (simulated)', () => {
  const gb = 2 ** 30;
  expect(reasonToIsolate([{ memoryBytes: 4 * gb }, {}], 20 * gb)).toBeUndefined();
  expect(reasonToIsolate([{ memoryBytes: 4 * gb }, {}, {}], 20 * gb)).toContain('memory');
});
