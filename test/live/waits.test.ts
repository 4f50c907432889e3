// Elapsed time in programs and benchmarks, against waits of known lengths.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { explain, profile } from '../../src/index.js';
import { dotnet, fixture, folderWith, lineIn, withNet8 } from '../cli.js';
import { casesOf, resultsOf, withEnv } from '../library.js';
import { expectNear } from '../near.js';

const target = fixture('Waits.cs');
const line = (text) => lineIn(target, text);
const program = (...args) => ({ target, program: true, args });

function expectWaits({ waits }, expected) {
  for (const [kind, text, ms] of expected) {
    const wait = waits.find((each) => each.line === line(text) && each.kind === kind);
    expect(wait, `${kind} at ${text} in ${JSON.stringify(waits)}`).toBeDefined();
    expectNear(wait.time / 1e6, ms, 0.25, 2);
  }
}

const eachKind = [
  ['await', 'Task.Delay(75)', 300],
  ['task', 'Fetch().Result', 150],
  ['sleep', 'Thread.Sleep(300)', 300],
  ['sleep', 'Thread.Sleep(Settings', 100],
  ['io', 'ReadByte', 200],
];

test('each kind of wait has its line and its length, and stacks are joined across awaits', async () => {
  const { run, cases } = await resultsOf(profile({ ...program('each'), wall: true }));
  expectWaits(cases[0], eachKind);
  // The delay beneath .Result is the same time, and must not count twice.
  expect(cases[0].waits.filter((wait) => wait.line === line('Task.Delay(150)') && wait.time > 10e6)).toEqual([]);
  const { ns, profile: stacks } = run.groups[0].cases[0].wall;
  const totalMs = (name) => (cases[0].methods.find((method) => method.name === name).total * ns) / 1e6;
  expectNear(totalMs('Waits.LoadAll()'), 300, 0.25);
  expectNear(totalMs('Waits.Compute()'), 200, 0.25);
  expect(totalMs('Waits.Main(string[])')).toBeGreaterThan(1200);
  expectNear(
    stacks.stacks.weight.reduce((a, b) => a + b),
    ns,
    0.02,
  );
});

test.skipIf(!withNet8)('.NET 8 shows the same waits', { tags: ['long'] }, async () => {
  const [each] = await withEnv(withNet8, () =>
    casesOf(profile({ ...program('each'), wall: true, runtimes: ['net8.0'] })),
  );
  expectWaits(each, eachKind);
});

test("a benchmark's waits are per operation", async () => {
  const [{ waits }] = await casesOf(profile({ target, wall: true, durationSeconds: 0.4 }));
  expect(waits.slice(0, 2)).toMatchObject([
    { kind: 'await', line: line('Task.Delay(20)') },
    { kind: 'sleep', line: line('Thread.Sleep(10)') },
  ]);
  expectNear(waits[1].time, 10e6, 0.25);
});

test('explain gives the line of a wait, also in a static initializer', async () => {
  const [{ findings }] = await casesOf(explain(program('settings')));
  expect(findings[0]).toMatchObject({
    kind: 'waiting',
    line: line('Thread.Sleep(300)'),
    text: expect.stringContaining('asleep'),
  });
});

test('a wait for other work counts only while that work is not seen, and has its own kind', async () => {
  const [{ waits }] = await casesOf(profile({ ...program('join'), wall: true }));
  expectWaits({ waits }, [
    ['other', 'helper.Join()', 250],
    ['await', 'Task.Delay(350)', 350],
    ['sleep', 'Thread.Sleep(220)', 220],
  ]);
  expect(waits.filter((wait) => wait.line === line('await earlier') && wait.time > 100e6)).toEqual([]);
});

test('the waits within an async iterator and within Parallel.For get all the time', async () => {
  const [{ waits }] = await casesOf(profile({ ...program('stream'), wall: true }));
  expectWaits({ waits }, [
    ['await', 'Task.Delay(80)', 400],
    ['sleep', 'Thread.Sleep(330)', 330],
  ]);
});

test('explain sees every phase of a program with many threads, and says what share its line has', async () => {
  const [{ findings }] = await casesOf(explain(program('phases')));
  const at = (text) => `Waits.cs:${line(text)}`;
  expect(findings[0]).toMatchObject({ kind: 'waiting', line: line('Thread.Sleep(900)') });
  expect(findings[0].text).toContain(`${at('Thread.Sleep(900)')} has only`);
  expect(findings[0].text).toContain(`${at('Thread.Sleep(500)')} has `);
});

test("a program's last wait gets none of the time that the runtime takes to shut down", async () => {
  const { run, cases } = await resultsOf(profile({ ...program('settings'), wall: true }));
  const { ns } = run.groups[0].cases[0].wall;
  expect(cases[0].waits[0]).toMatchObject({ kind: 'sleep', line: line('Thread.Sleep(300)') });
  expect(cases[0].waits.reduce((total, { time }) => total + time, 0)).toBeLessThanOrEqual(ns);
});

test('explain gives the line at which a benchmark waits', { tags: ['long'] }, async () => {
  const [{ findings }] = await casesOf(explain({ target, launchCount: 1 }));
  expect(findings[0]).toMatchObject({ kind: 'waiting', line: line('Task.Delay(20)') });
});

test('explain says where the holder of a lock is', async () => {
  const [{ findings, waits }] = await casesOf(explain(program('lock', '25')));
  expect(findings[0]).toMatchObject({ kind: 'lock-contention', line: line('lock (Gate)') });
  expect(findings[0].text).toContain(`Waits.cs:${line('Thread.Sleep(5)')}`);
  // The main thread only waits for its workers.
  expect(waits.filter((wait) => wait.line === line('thread.Join') && wait.time > 50e6)).toEqual([]);
});

test('a ReadyToRun program is seen from its start, and its await does not get the line of another', {
  tags: ['long'],
}, async () => {
  const code = `using var output = new MemoryStream();
    for (int i = 0; i < 4; i++)
    {
        await output.FlushAsync();
        await output.CopyToAsync(Stream.Null);
        await Task.Delay(100);
    }`;
  const properties = '<OutputType>Exe</OutputType><PublishReadyToRun>true</PublishReadyToRun>';
  const folder = folderWith({
    'Ticker.csproj': `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>
      <ImplicitUsings>enable</ImplicitUsings>${properties}</PropertyGroup></Project>`,
    'Program.cs': code,
  });
  dotnet(['publish', '--use-current-runtime', '-o', 'out'], folder);
  const [{ waits }] = await casesOf(profile({ target: join(folder, 'out', 'Ticker.dll'), wall: true }));
  expect(waits[0]).toMatchObject({ kind: 'await', line: 4, lastLine: 6 });
  expectNear(waits[0].time / 1e6, 400, 0.2);
});
