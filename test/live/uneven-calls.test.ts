import { expect, test } from 'vitest';
import { findValgrind } from '../../src/collectors/counting/callgrind.js';
import type { Summary } from '../../src/index.js';
import { fixture, jsonOf } from '../cli.js';

async function countsOf(methods: string[], env: Record<string, string>) {
  const filters = methods.map((method) => `*.${method}`);
  const { cases }: Summary = await jsonOf(
    ['count', fixture('Uneven.cs'), '--counters', 'instructions', '-f', ...filters],
    { env },
  );
  return methods.map((method) => {
    const summary = cases.find(({ name }) => name.endsWith(`.${method}`));
    const counter = summary?.counters?.instructions;
    if (!counter || !('value' in counter)) throw new Error(`${method} was not counted.`);
    return { ...counter, timed: summary?.examinedCalls?.timed };
  });
}

test('without valgrind, only calls that are all alike are exact', async () => {
  const [steady, flushes, wraps] = await countsOf(['Steady', 'Every100', 'Wraps'], { JITLENS_VALGRIND: '/absent' });
  expect([steady?.exact, flushes?.exact, wraps?.exact]).toEqual([true, false, false]);
  expect(steady?.timed).toBeGreaterThan(10_000);
  expect((flushes?.value ?? 0) - (steady?.value ?? 0)).toBeCloseTo(600, -1);
  expect(flushes?.spread?.max).toBeGreaterThan(10_000);
});

test.skipIf(!findValgrind().ok)('callgrind averages over rare and rotating costs', { tags: 'long' }, async () => {
  const [rare, rotates, random] = await countsOf(['Every10000', 'Rotates', 'AtRandom'], {});
  expect(rare?.value).toBeCloseTo(685, -1);
  expect(rotates?.value).toBeCloseTo(269, -1);
  expect((random?.value ?? 0) / 677).toBeCloseTo(1, 0);
  expect(random?.spread?.margin).toBeGreaterThan(0);
});
