// The engine's long run and its other checks, against the real runtime. test/unit/rare-costs.test.ts has the rules.
import { expect, test } from 'vitest';
import { asm, bench, summarize } from '../../src/index.js';
import { fixture, kindsOf } from '../cli.js';

const target = fixture('Hidden.cs');

async function casesOf(type, options) {
  const { cases } = summarize(await bench({ target, filter: [`${type}.*`], ...options }));
  return Object.fromEntries(cases.map((each) => [each.name.split('.').at(-1), each]));
}

const namesWith = (cases, kind) => Object.keys(cases).filter((name) => kindsOf(cases[name]).includes(kind));

test('work that is left to the pool or to finalizers gets a caveat, and awaited work does not', async () => {
  const cases = await casesOf('Elsewhere', { launchCount: 3, budgetSeconds: 1 });
  expect(namesWith(cases, 'other-threads')).toEqual(['Queued', 'Finalized']);
  expect(cases.Queued.caveats.find(({ kind }) => kind === 'other-threads').text).toMatch(/\d \S?s of CPU time/);
});

test('a task or a query that nothing consumes gets a caveat, whatever type hides it', async () => {
  const cases = await casesOf('Unawaited', { launchCount: 1 });
  expect(namesWith(cases, 'deferred')).toEqual(['Nested', 'Several', 'AsObject', 'Query']);
});

test('bytes that come in rare bursts on another thread are counted, and endless growth is named', async () => {
  const { Flushes, Grows } = await casesOf('Amortized', { launchCount: 3 });
  expect(Flushes.allocatedBytes).toBeGreaterThanOrEqual(1000);
  expect(Flushes.allocatedBytes).toBeLessThan(1030);
  expect(Flushes.horizon.time).toBeGreaterThanOrEqual(0.5e9);
  expect(Grows.caveats).toContainEqual({ kind: 'rare-cost', text: expect.stringContaining('keeps growing') });
  expect([Flushes.retainedBytes, Grows.retainedBytes > 0]).toEqual([0, true]);
});

test("shared code is optimized for the benchmark's types, not for those of a short setup", async () => {
  const [{ text }] = (await asm({ target, method: 'Trained.Shared', filter: ['Trained.*'], run: true })).methods;
  expect(text).toContain('UsedInBenchmark');
  expect(text).not.toContain('UsedInSetup');
});

test('a method that fills a cache is optimized for its hits, also where it is not timed', async () => {
  const [{ text }] = (await asm({ target, method: 'Caching.Shared', filter: ['Caching.*'], run: true })).methods;
  expect(text).toContain('Found');
  expect(text).not.toContain('Missed');
});

test('a benchmark that its setup calls is still optimized with a profile', { tags: 'long' }, async () => {
  const run = await bench({ target, filter: ['CalledInSetup.*'], launchCount: 30 });
  const fastestSlices = run.groups[0].cases[0].launches.map(({ slices }) =>
    Math.min(...slices.wallNs.map((ns, i) => ns / slices.calls[i])),
  );
  // Without a profile the lambda is not inlined, and the method takes six times as long.
  const slow = fastestSlices.filter((ns) => ns > 4 * Math.min(...fastestSlices));
  // One is allowed, because the runtime's delay is a timer, and on a busy machine it can end at any moment.
  expect(slow.length).toBeLessThanOrEqual(1);
});
