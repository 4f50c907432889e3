import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Profile as Pprof } from 'pprof-format';
import { beforeAll, describe, expect, test } from 'vitest';
import { annotate, rankMethods, weightedStacks } from '../../src/analysis/profile.js';
import { readPerfData } from '../../src/formats/perf-records.js';
import {
  dotnet,
  fixture,
  folderWith,
  hasMono,
  jitlens,
  jsonOf,
  kindsOf,
  main,
  sourceFile,
  startProcess,
  withNet8,
} from '../cli.js';
import { damaged, survives } from '../damage.js';
import { csc } from '../sdk.js';

const split = fixture('Split.cs');
const behaviours = fixture('Behaviours.cs');
const lineOf = (text, nth = 0) =>
  readFileSync(split, 'utf8')
    .split('\n')
    .flatMap((line, i) => (line.includes(text) ? i + 1 : []))[nth];
const shareOf = ({ methods }, name, figure = 'self') =>
  methods.find((each) => each.name.startsWith(name))?.[figure] ?? 0;
const profileIn = (file) => JSON.parse(readFileSync(file, 'utf8')).groups[0].cases[0].profile;

/** With n samples the share has a standard deviation of 0.43 / sqrt(n). Four of those are allowed; benchmarks/ holds it to 3 points. */
function expectSplit(summary, withLines = true) {
  const [large, small] = [shareOf(summary, 'Work.Large'), shareOf(summary, 'Work.Small')];
  expect(large + small).toBeGreaterThan(0.7);
  expect(Math.abs(large / (large + small) - 0.75)).toBeLessThan(1.8 / Math.sqrt(summary.samples));
  expect(shareOf(summary, '[unknown]')).toBeLessThan(0.01);
  if (withLines)
    expect(summary.lines.slice(0, 2).map(({ line }) => line)).toEqual([
      lineOf('long.MaxValue'),
      lineOf('long.MaxValue', 1),
    ]);
}

describe('a program whose time splits 75 to 25', () => {
  const cwd = folderWith();
  let summary = {};
  beforeAll(async () => {
    const files = ['--out', 'run.json', '--folded', 'folded.txt', '--pprof', 'cpu.pb.gz', '--speedscope', 'scope.json'];
    [summary] = (await jsonOf(['profile', split, ...files, '--', '12000'], { cwd })).cases;
  });

  test('reads so, each method on its line', () => expectSplit(summary));

  test('callers that keep no frame pointer are in the stacks', () => {
    const profile = profileIn(join(cwd, 'run.json'));
    const stacks = [...weightedStacks(profile)].map(({ sites, weight }) => ({
      weight,
      path: sites.map(({ method }) => profile.methods[method].name).join(' '),
    }));
    const weightOf = (pattern) => stacks.reduce((sum, { path, weight }) => sum + (pattern.test(path) ? weight : 0), 0);
    expect(
      weightOf(/^Program.Main\S+ Work.Outer\S+ Work.Middle\S+ Work.Large\S+$/) / weightOf(/Work.Large\S+$/),
    ).toBeGreaterThan(0.98);
  });

  test('the division has the samples, not the instruction after it', () => {
    const profile = profileIn(join(cwd, 'run.json'));
    const [{ body, instructions }] = annotate(profile, rankMethods(profile)[0]).bodies;
    const [[hottest]] = [...instructions].sort(([, a], [, b]) => b.self - a.self);
    expect(body.instructions.find(({ offset }) => offset === hottest).mnemonic).toBe('idiv');
  });

  test('the saved run shows source, IL and machine code without .NET', async () => {
    const { stdout } = await jitlens(['report', 'run.json', '--annotate', 'Small'], { cwd, env: { PATH: '' } });
    expect(stdout).toMatch(
      /Work.Small\(long\): shares of all samples, not counts[\s\S]*; +IL_\w+ +div\n[\s\S]*% +L\w+ +idiv/,
    );
  });

  test('the exports add up to the same shares', () => {
    const folded = readFileSync(join(cwd, 'folded.txt'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => [line.replace(/.*;| \d+$/g, ''), Number(/\d+$/.exec(line))]);
    const pprof = Pprof.decode(gunzipSync(readFileSync(join(cwd, 'cpu.pb.gz'))));
    const leafOf = ({ locationId: [id] }) =>
      pprof.function.find((each) => each.id === pprof.location.find((place) => place.id === id).line[0].functionId);
    const { shared, profiles } = JSON.parse(readFileSync(join(cwd, 'scope.json'), 'utf8'));
    const all = [
      folded,
      pprof.sample.map((sample) => [pprof.stringTable.strings[leafOf(sample).name], Number(sample.value[0])]),
      profiles[0].samples.map((stack, i) => [shared.frames[stack.at(-1)].name, profiles[0].weights[i]]),
    ];
    const weightOf = (pairs) => pairs.reduce((sum, [, weight]) => sum + weight, 0);
    for (const pairs of all)
      expect(weightOf(pairs.filter(([name]) => name === 'Work.Large(long)')) / weightOf(pairs)).toBeCloseTo(
        shareOf(summary, 'Work.Large'),
        4,
      );
  });
});

test('EventPipe gives the split too, and states its bias', async () => {
  const [summary] = (await jsonOf(['profile', split, '--sampler', 'eventpipe', '--', '6000'])).cases;
  expectSplit(summary);
  expect(kindsOf(summary)).toContain('safepoint-bias');
});

test('so does the kernel, to a user who may not sample the kernel itself', async () => {
  const { stdout } = await startProcess('unshare', [
    '-r',
    process.execPath,
    main,
    'profile',
    split,
    '--json',
    '--',
    '6000',
  ]).done;
  expectSplit(JSON.parse(stdout).cases[0]);
});

test.skipIf(!withNet8)(
  'so does .NET 8, where diagnostics are switched off as in many containers',
  { tags: 'long' },
  async () => {
    const env = { ...withNet8, DOTNET_EnableDiagnostics: '0' };
    expectSplit((await jsonOf(['profile', split, '--runtimes', 'net8.0', '--', '6000'], { env })).cases[0]);
  },
);

test.skipIf(!hasMono)('so does Mono, by method', { tags: 'long' }, async () => {
  expectSplit((await jsonOf(['profile', split, '--runtimes', 'mono', '--', '6000'])).cases[0], false);
});

describe('what other tools recorded', () => {
  let program = '';
  beforeAll(() => {
    program = csc('Split', [split], ['-target:exe', '-debug:portable']);
  });

  test('a .nettrace from dotnet-trace', { tags: 'long' }, async () => {
    const cwd = folderWith();
    dotnet(['tool', 'install', 'dotnet-trace', '--version', '10.0.750501', '--tool-path', cwd]);
    execFileSync(join(cwd, 'dotnet-trace'), ['collect', '--output', 'a.nettrace', '--', 'dotnet', program, '6000'], {
      cwd,
    });
    expectSplit((await jsonOf(['profile', 'a.nettrace'], { cwd })).cases[0]);
  });

  test.skipIf(!process.env.JITLENS_TEST_PERF)('a perf.data with its jitdump', async () => {
    const cwd = folderWith();
    const env = {
      ...process.env,
      DOTNET_PerfMapEnabled: '2',
      DOTNET_PerfMapStubGranularity: '2',
      DOTNET_PerfMapJitDumpPath: cwd,
    };
    const perf = (...args) =>
      execFileSync(process.env.JITLENS_TEST_PERF, args, {
        cwd,
        env,
        encoding: 'utf8',
        stdio: 'pipe',
        maxBuffer: 2 ** 26,
      });
    perf('record', '-k', '1', '-g', '-F', '999', '--no-buildid-cache', 'dotnet', program, '6000');
    const [summary] = (await jsonOf(['profile', 'perf.data'], { cwd })).cases;
    expectSplit(summary, false);
    expect(summary.samples).toBe(perf('script', '-G', '-F', 'tid').trim().split('\n').length);
    survives(damaged(readFileSync(join(cwd, 'perf.data'))), (copy) => readPerfData([copy], 'Input', () => {}), 100);
    perf('record', '-e', 'cpu-clock', '-e', 'page-faults', '--no-buildid-cache', '-o', 'two.data', 'true');
    expect((await jitlens(['profile', 'two.data'], { cwd })).stderr).toContain('several events');
    rmSync(
      join(
        cwd,
        readdirSync(cwd).find((name) => name.endsWith('.dump')),
      ),
    );
    expect(await jitlens(['profile', 'perf.data'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/no jitdump[\s\S]*Put jit-\d+.dump beside/),
    });
  });
});

test("a benchmark's profile has its own calls only, with inlined code on its own line", async () => {
  const file = sourceFile(`public class T {
    private long x = 7;
    private readonly object[] slots = new object[1000];
    [GlobalSetup] public void Setup() => Thread.SpinWait(3_000_000);
    [IterationSetup(Target = nameof(Divide))] public void Before() { for (int i = 0; i < 20_000; i++) x = long.MaxValue / (x | 5); }
    [Benchmark] public void Divide() { long y = x; for (int i = 0; i < 100_000; i++) Step(ref y); x = y; }
    private static void Step(ref long y) {
      y |= 3;
      y = long.MaxValue / y;
    }
    [Benchmark] public void Store() { for (int i = 0; i < slots.Length; i++) slots[i] = new object(); }
    [Benchmark] public int Precompiled() => System.Text.Json.JsonSerializer.Serialize(new int[500]).Length;
  }`);
  const { cases } = await jsonOf(['profile', file, '--duration', '0.7']);
  const [divide, store, json] = cases;
  expect(shareOf(divide, 'T.Step')).toBeGreaterThan(0.8);
  expect(divide.lines[0].line).toBe(10);
  expect(shareOf(store, '[allocation]')).toBeGreaterThan(0.1);
  expect(shareOf(store, '[write barrier]')).toBeGreaterThan(0.02);
  expect(shareOf(store, '[GC]')).toBeGreaterThan(0);
  expect(shareOf(json, 'System.Text.Json.', 'total')).toBeGreaterThan(0);
  for (const each of cases) {
    expect(each.methods.filter(({ name }) => /\.(Setup|Before)|Jitlens|Meter/.test(name))).toEqual([]);
    expect(shareOf(each, each.name, 'total')).toBeGreaterThan(0.85);
    expect(shareOf(each, '[unknown]')).toBeLessThan(0.01);
  }
});

test('waiting is a row, and a stack that is too deep is marked', async () => {
  const [sleeping] = (await jsonOf(['profile', behaviours, '--', 'sleep'])).cases;
  expect(shareOf(sleeping, '[waiting]')).toBeGreaterThan(0.6);
  expect(shareOf(sleeping, '[waiting]')).toBeLessThan(0.78);
  const [deep] = (await jsonOf(['profile', behaviours, '--', 'deep'])).cases;
  expect(shareOf(deep, '[stack cut off]', 'total')).toBeGreaterThan(0.7);
});

test("the harness stays hidden where the allocator's native code has lost the benchmark's frame", async () => {
  const file = sourceFile('public class T { byte[]? kept; [Benchmark] public void New() => kept = new byte[512]; }');
  const [{ methods }] = (await jsonOf(['profile', file, '--duration', '0.3'])).cases;
  expect(methods.map(({ name }) => name).filter((name) => /Jitlens|T\.New/.test(name))).toEqual(['T.New()']);
});
