// The engine against the real runtime. Times are only checked against bounds that the code itself guarantees.
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { benchJson, failuresOf, fixture, folderWith, kindsOf, sourceFile } from '../cli.js';

async function measure(className, args = [], options = {}) {
  const run = await benchJson(fixture('Engine.cs'), ['--filter', `${className}*`, ...args], options);
  expect(failuresOf(run)).toEqual([]);
  return run;
}
const thrice = ['--launchCount', '3'];

test('allocated bytes are exact, on all threads that work for the benchmark (#1542)', async () => {
  const { find } = await measure('Bytes');
  expect(['None', 'Array', 'PerOperation', 'EveryOther', 'LongLoop'].map((name) => find(name).allocatedBytes)).toEqual([
    0, 1024, 256, 12, 0,
  ]);
  // The array, and a task with perhaps an event to wait on.
  expect(find('OnThePool').allocatedBytes).toBeGreaterThan(50_024);
  expect(find('OnThePool').allocatedBytes).toBeLessThan(50_024 + 200);
  expect(find('FullCollection').gc.collections).toEqual([0, 0, 1]);
  expect(find('None').gc.collections).toEqual([0, 0, 0]);
});

test("a thread that allocates by itself is not the benchmark's (#2321)", async () => {
  const [quiet] = (await measure('Noise')).cases;
  expect(quiet.allocatedBytes).toBe(0);
  expect(kindsOf(quiet)).toContain('background-allocation');
});

test('sleeping, and waiting for another thread, count as elapsed time', async () => {
  const { cases } = await measure('Waits');
  expect(cases.map((each) => each.time.mean >= 1e6)).toEqual([true, true]);
});

test('fast, slow and slow-starting methods all reach the final tier (#837, performance#4736)', async () => {
  const cwd = folderWith();
  const { cases, find } = await measure('Tiers', ['--out', 'run.json'], { cwd });
  expect(cases.map((each) => each.allocatedBytes)).toEqual([0, 0, 0]);
  expect(cases.flatMap(kindsOf)).not.toContain('not-final-tier');
  expect(find('Slow').time.mean).toBeGreaterThanOrEqual(20e6);
  const slowStarter = JSON.parse(readFileSync(join(cwd, 'run.json'), 'utf8')).groups[0].cases[2];
  expect(Math.min(...slowStarter.launches[0].slices.calls)).toBeGreaterThan(100);

  // The evidence can fail: code that stays in the first tier does allocate the array.
  const stuck = await measure('Tiers.Fast', ['--envVars', 'DOTNET_TC_CallCounting:0']);
  expect(stuck.cases[0].allocatedBytes).toBe(32);
});

test('a cost that comes every hundredth call is in the mean, and does not blow up a slice', async () => {
  const [periodic] = (await measure('Periodic', ['--timeout', '5s', '--launchCount', '6'])).cases;
  // 10 ms over 100 calls is 100 µs, and a process sees only a few of them.
  expect(periodic.time.mean).toBeGreaterThan(40_000);
});

test('a method too slow to reach the final tier within the budget says so', async () => {
  const [slow] = (await measure('VerySlow', ['--budget', '1s', '--launchCount', '1'])).cases;
  expect(kindsOf(slow)).toContain('not-final-tier');
  expect(slow.time.mean).toBeGreaterThanOrEqual(300e6);
});

test('empty, drifting and lazy methods are flagged', async () => {
  const { find } = await measure('Flags.Empty', ['--filter', 'Flags.Grows', '--launchCount', '8']);
  expect(kindsOf(find('Empty'))).toContain('empty-method');
  expect(kindsOf(find('Grows'))).toContain('drift');
  expect(kindsOf(find('Grows'))).not.toContain('empty-method');
  const { cases } = await measure('Flags.Lazy', ['--filter', 'Flags.Forgotten']);
  expect(cases.map((each) => kindsOf(each).includes('deferred'))).toEqual([true, true]);
});

test('each process draws its own code alignment, so the order of methods cannot fix it (#2004)', async () => {
  const cwd = folderWith();
  await measure('Bytes.None', ['--launchCount', '16', '--out', 'run.json'], { cwd });
  const { launches } = JSON.parse(readFileSync(join(cwd, 'run.json'), 'utf8')).groups[0].cases[0];
  expect(new Set(launches.map((launch) => launch.codeOffset)).size).toBeGreaterThan(1);
});

test('one hook of each kind runs, awaited, after the parameters are set (#1738)', async () => {
  const { find } = await measure('Lifecycle');
  expect(find('A(Value: 7)').caveats).toContainEqual({
    kind: 'cleanup-failed',
    text: expect.stringContaining('cleanup after general7'),
  });
});

test('iteration hooks wrap exactly the calls asked for, and their time and bytes stay out (#2582)', async () => {
  const { cases } = await measure('Iterations');
  expect(cases.map((each) => each.allocatedBytes)).toEqual([0, 0]);
  expect(cases.map((each) => each.time.mean < 4e6)).toEqual([true, true]);
});

test('MemoryRandomization cleans up and sets up again within a process', async () => {
  expect((await measure('Randomized')).cases[0].caveats).toContainEqual({
    kind: 'cleanup-failed',
    text: expect.stringContaining('2 setups'),
  });
});

test('a cold start is the first call of each process', async () => {
  expect((await measure('Cold', thrice)).cases).toMatchObject([{ variant: 'net10.0 ColdStart', launches: 3 }]);
});

test('GC settings reach the process', async () => {
  expect((await measure('Collector')).cases[0].variant).toBe('net10.0 Server=true Concurrent=false');
});

test('exceptions and work items are counted per operation', async () => {
  const { find } = await measure('Counts');
  expect(find('Throws')).toMatchObject({ exceptions: 2, threading: { completedWorkItems: 0, lockContentions: 0 } });
  expect(find('Queues').exceptions).toBe(0);
  expect(find('Queues').threading.completedWorkItems).toBeCloseTo(1, 1);
});

test('counting exceptions does not make a plain case look like one with threads', async () => {
  const cwd = folderWith();
  await measure('Bytes.None', ['--exceptions', '--out', 'run.json'], { cwd });
  const [{ slices }] = JSON.parse(readFileSync(join(cwd, 'run.json'), 'utf8')).groups[0].cases[0].launches;
  // A case with threads gets three long turns.
  expect(slices.calls.length).toBeGreaterThanOrEqual(8);
});

test('what BenchmarkDotNet refuses only because it generates code runs', async () => {
  expect((await measure('Unusual')).cases.map((each) => each.name)).toEqual([
    'Unusual+Hidden.Private(size: 4, Text: "x")',
    'Unusual.Static(Size: 3)',
  ]);
});

describe('processes side by side', () => {
  test('at most four live at once, and all but the measured one are frozen', async () => {
    const { cases } = await measure('Crowd');
    expect(cases.map((each) => each.versus?.name)).toEqual([undefined, ...new Array(5).fill('Crowd.A')]);
    expect(cases.flatMap(kindsOf)).not.toContain('isolated');
  });

  test('--isolate keeps them apart', async () => {
    const { cases } = await measure('Hermits', ['--isolate', '--envVars', 'STRICT:1', ...thrice]);
    expect(cases.flatMap(kindsOf)).not.toContain('isolated');
    expect(cases[1].versus.low).not.toBeNull();
  });

  test('a fixed port is noticed', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await new Promise((resolve) => server.once('listening', resolve));
    const { port } = server.address();
    await new Promise((resolve) => server.close(resolve));
    const { cases } = await measure('Port', thrice, { env: { PORT: String(port) } });
    expect(cases[1]).toMatchObject({ launches: 3, versus: { name: 'Port.A' } });
    expect(cases[1].caveats).toContainEqual({ kind: 'isolated', text: expect.stringContaining('already in use') });
  });

  test.each([
    ['on disk', () => join(folderWith(), 'data.bin')],
    ['in memory', () => `/dev/shm/jitlens-test-${process.pid}`],
  ])('a fixed file %s is noticed, though nothing fails', async (_, path) => {
    const FILE = path();
    const { find } = await measure('SharedFile', thrice, { env: { FILE } });
    expect(find('Large').allocatedBytes - find('Small').allocatedBytes).toBe(8000);
    expect(kindsOf(find('Small'))).toContain('isolated');
    expect(existsSync(FILE)).toBe(false);
  });
});

test('a dear setup gets three longer processes, and still a verdict', async () => {
  const [, slower] = (await measure('SlowSetup', ['--budget', '1s'])).cases;
  expect(slower).toMatchObject({ launches: 3, versus: { verdict: 'slower' } });
});

test('a case whose first calls are slow by accident gets the tiering of a reference that is as fast', async () => {
  const file = sourceFile(`public class T {
    int calls, slowCalls = File.Exists("thresholds") ? 0 : 12;
    [Benchmark] public int Stumbles() { if (++calls < slowCalls) Thread.Sleep(4); return calls; }
    [Benchmark] public int Steady() { if (++calls == 1) Note(); return calls; }
    [GlobalCleanup(Target = "Stumbles")] public void Note() => File.AppendAllText("thresholds", $"{Environment.GetEnvironmentVariable("DOTNET_TC_CallCountThreshold") ?? "usual"} ");
  }`);
  await benchJson(file, ['--launchCount', '2']);
  expect(
    readFileSync(join(dirname(file), 'thresholds'), 'utf8')
      .trim()
      .split(' ')
      .slice(-4),
  ).toEqual(['2', '2', '2', '2']);
});
