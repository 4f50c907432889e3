// What the engine does with hooks, jobs, waiting and shared resources. None of it needs a quiet machine.

import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { benchJson, fixture, folderWith, kindsOf } from '../cli.js';
import { measureClass } from '../engine.js';

test('one hook of each kind runs, awaited, after the parameters are set (#1738)', async () => {
  const { find } = await measureClass('Lifecycle');
  expect(find('A(Value: 7)').caveats).toContainEqual({
    kind: 'cleanup-failed',
    text: expect.stringContaining('cleanup after general7'),
  });
});

test('MemoryRandomization cleans up and sets up again within a process', async () => {
  expect((await measureClass('Randomized')).cases[0].caveats).toContainEqual({
    kind: 'cleanup-failed',
    text: expect.stringContaining('2 setups'),
  });
});

test('a cold start is the first call of each process', async () => {
  expect((await measureClass('Cold', { launchCount: 3 })).cases).toMatchObject([
    { variant: 'net10.0 ColdStart', launches: 3 },
  ]);
});

test('GC settings reach the process', async () => {
  expect((await measureClass('Collector')).cases[0].variant).toBe('net10.0 Server=true Concurrent=false');
});

test('what BenchmarkDotNet refuses only because it generates code runs', async () => {
  expect((await measureClass('Unusual')).cases.map((each) => each.name)).toEqual([
    'Unusual+Hidden.Private(size: 4, Text: "x")',
    'Unusual.Static(Size: 3)',
  ]);
});

test("a thread that allocates by itself is not the benchmark's (#2321)", async () => {
  const [quiet] = (await measureClass('Noise')).cases;
  expect(quiet.allocatedBytes).toBe(0);
  expect(kindsOf(quiet)).toContain('background-allocation');
});

test('sleeping, and waiting for another thread, count as elapsed time', async () => {
  const { cases } = await measureClass('Waits');
  expect(cases.map((each) => each.time.mean >= 1e6)).toEqual([true, true]);
});

test('a cost that comes every hundredth call is in the mean, and does not blow up a slice', async () => {
  const [periodic] = (await measureClass('Periodic', { timeoutSeconds: 5, launchCount: 6 })).cases;
  // 10 ms over 100 calls is 100 µs, and a process sees only a few of them.
  expect(periodic.time.mean).toBeGreaterThan(40_000);
});

test('a method too slow to reach the final tier within the budget says so', async () => {
  const [slow] = (await measureClass('VerySlow', { budgetSeconds: 1 })).cases;
  expect(kindsOf(slow)).toContain('not-final-tier');
  expect(slow.time.mean).toBeGreaterThanOrEqual(300e6);
});

describe('processes side by side', () => {
  test('at most four live at once, and all but the measured one are frozen', async () => {
    const { cases } = await measureClass('Crowd');
    expect(cases.map((each) => each.versus?.name)).toEqual([undefined, ...new Array(5).fill('Crowd.A')]);
    expect(cases.flatMap(kindsOf)).not.toContain('isolated');
  });

  test('--isolate keeps them apart', async () => {
    const flags = ['--filter', 'Hermits.*', '--isolate', '--envVars', 'STRICT:1', '--launchCount', '3'];
    const { code, cases } = await benchJson(fixture('Engine.cs'), flags);
    expect(code).toBe(0);
    expect(cases.flatMap(kindsOf)).not.toContain('isolated');
    expect(cases[1].versus.low).toBeGreaterThan(0);
  });

  test('a fixed port is noticed', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await new Promise((resolve) => server.once('listening', resolve));
    const { port } = server.address();
    await new Promise((resolve) => server.close(resolve));
    const { cases } = await measureClass('Port', { launchCount: 3, envVars: { PORT: String(port) } });
    expect(cases[1]).toMatchObject({ launches: 3, versus: { name: 'Port.A' } });
    expect(cases[1].caveats).toContainEqual({ kind: 'isolated', text: expect.stringContaining('already in use') });
  });

  test.each([
    ['on disk', () => join(folderWith(), 'data.bin')],
    ['in memory', () => `/dev/shm/jitlens-test-${process.pid}`],
  ])('a fixed file %s is noticed, though nothing fails', async (_, path) => {
    const FILE = path();
    const { find } = await measureClass('SharedFile', { envVars: { FILE } });
    expect(find('Large').allocatedBytes - find('Small').allocatedBytes).toBe(8000);
    expect(kindsOf(find('Small'))).toContain('isolated');
    expect(existsSync(FILE)).toBe(false);
  });
});

test('a dear setup gets three longer processes, and still a verdict', { tags: 'long' }, async () => {
  const [, slower] = (await measureClass('SlowSetup', { budgetSeconds: 1, launchCount: undefined })).cases;
  expect(slower).toMatchObject({ launches: 3, versus: { verdict: 'slower' } });
});
