// The engine against the real runtime. Times are only checked against bounds that the code itself guarantees.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, kindsOf } from '../cli.js';
import { measureClass } from '../engine.js';

const launchesOf = ({ run }, index = 0) => run.groups[0].cases[index].launches;

test('allocated bytes are exact, on all threads that work for the benchmark (#1542)', async () => {
  const { find } = await measureClass('Bytes');
  expect(['None', 'Array', 'PerOperation', 'EveryOther', 'LongLoop'].map((name) => find(name).allocatedBytes)).toEqual([
    0, 1024, 256, 12, 0,
  ]);
  // The array, and a task with perhaps an event to wait on.
  expect(find('OnThePool').allocatedBytes).toBeGreaterThan(50_024);
  expect(find('OnThePool').allocatedBytes).toBeLessThan(50_024 + 200);
  expect(find('FullCollection').gc.collections).toEqual([0, 0, 1]);
  expect(find('None').gc.collections).toEqual([0, 0, 0]);
});

test('fast, slow and slow-starting methods all reach the final tier (#837, performance#4736)', async () => {
  const results = await measureClass('Tiers');
  const { cases, find } = results;
  expect(cases.map((each) => each.allocatedBytes)).toEqual([0, 0, 0]);
  expect(cases.flatMap(kindsOf)).not.toContain('not-final-tier');
  expect(find('Slow').time.mean).toBeGreaterThanOrEqual(20e6);
  expect(Math.min(...launchesOf(results, 2)[0].slices.calls)).toBeGreaterThan(100);

  // The evidence can fail: code that stays in the first tier does allocate the array.
  const stuck = await measureClass('Tiers.Fast', { envVars: { DOTNET_TC_CallCounting: '0' } });
  expect(stuck.cases[0].allocatedBytes).toBe(32);
});

test('empty, drifting and lazy methods are flagged', async () => {
  const { find } = await measureClass('Flags', {
    filter: ['Flags.Empty', 'Flags.Grows'],
    launchCount: 3,
  });
  expect(kindsOf(find('Empty'))).toContain('empty-method');
  expect(kindsOf(find('Grows'))).toEqual(expect.arrayContaining(['rare-cost', 'drift']));
  expect(kindsOf(find('Grows'))).not.toContain('empty-method');
  const { cases } = await measureClass('Flags', { filter: ['Flags.Lazy', 'Flags.Forgotten'] });
  expect(cases.map((each) => kindsOf(each).includes('deferred'))).toEqual([true, true]);
});

test('each process draws its own code alignment, so the order of methods cannot fix it (#2004)', async () => {
  const launches = launchesOf(await measureClass('Bytes.None', { launchCount: 16 }));
  expect(new Set(launches.map((launch) => launch.codeOffset)).size).toBeGreaterThan(1);
});

test('iteration hooks wrap exactly the calls asked for, and their time and bytes stay out (#2582)', async () => {
  const { cases } = await measureClass('Iterations');
  expect(cases.map((each) => each.allocatedBytes)).toEqual([0, 0]);
  expect(cases.map((each) => each.time.mean < 4e6)).toEqual([true, true]);
});

test('exceptions and work items are counted per operation', async () => {
  const { find } = await measureClass('Counts');
  expect(find('Throws')).toMatchObject({ exceptions: 2, threading: { completedWorkItems: 0, lockContentions: 0 } });
  expect(find('Queues').exceptions).toBe(0);
  expect(find('Queues').threading.completedWorkItems).toBeCloseTo(1, 1);
});

test('counting exceptions does not make a plain case look like one with threads', async () => {
  const [{ slices }] = launchesOf(await measureClass('Bytes.None', { exceptions: true }));
  // A case with threads gets three long turns.
  expect(slices.calls.length).toBeGreaterThanOrEqual(8);
});

test('a case gets the tiering of a reference that is as fast, but whose first calls were slow by accident', async () => {
  const FILE = join(folderWith(), 'thresholds');
  await measureClass('Stumbling', { launchCount: 2, envVars: { FILE } });
  expect(readFileSync(FILE, 'utf8').trim().split(' ').slice(-4)).toEqual(['2', '2', '2', '2']);
});
