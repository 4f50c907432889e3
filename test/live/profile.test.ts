import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Profile as Pprof } from 'pprof-format';
import { beforeAll, describe, expect, test } from 'vitest';
import { annotate, rankMethods, weightedStacks } from '../../src/analysis/profile.js';
import { readPerfData } from '../../src/formats/perf-records.js';
import { profile } from '../../src/index.js';
import {
  dotnet,
  fixture,
  folderWith,
  hasMono,
  jitlens,
  jsonOf,
  kindsOf,
  lineIn,
  main,
  samples,
  sourceFile,
  startProcess,
  withNet8,
} from '../cli.js';
import { damaged, survives } from '../damage.js';
import { casesOf, refusalOf, withEnv } from '../library.js';
import { expectNear } from '../near.js';
import { csc } from '../sdk.js';

const split = fixture('Split.cs');
const behaviours = fixture('Behaviours.cs');
const lineOf = (text, nth) => lineIn(split, text, nth);
const profileOf = async (target, options) => (await casesOf(profile({ target, ...options })))[0];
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
    [summary] = (await jsonOf(['profile', split, ...files, '--', '4000'], { cwd })).cases;
  });

  test('reads so, each method on its line', () => expectSplit(summary));

  test('callers that keep no frame pointer are in the stacks', () => {
    const saved = profileIn(join(cwd, 'run.json'));
    const stacks = [...weightedStacks(saved)].map(({ sites, weight }) => ({
      weight,
      path: sites.map(({ method }) => saved.methods[method].name).join(' '),
    }));
    const weightOf = (pattern) => stacks.reduce((sum, { path, weight }) => sum + (pattern.test(path) ? weight : 0), 0);
    expect(
      weightOf(/^Program.Main\S+ Work.Outer\S+ Work.Middle\S+ Work.Large\S+$/) / weightOf(/Work.Large\S+$/),
    ).toBeGreaterThan(0.98);
  });

  test('the division has the samples, not the instruction after it', () => {
    const saved = profileIn(join(cwd, 'run.json'));
    const [{ body, instructions }] = annotate(saved, rankMethods(saved)[0]).bodies;
    const [[hottest]] = [...instructions].sort(([, a], [, b]) => b.self - a.self);
    expect(body.instructions.find(({ offset }) => offset === hottest).mnemonic).toBe('idiv');
  });

  test('the saved run shows source, IL and machine code without .NET', async () => {
    const { stdout } = await jitlens(['report', 'run.json', '--annotate', 'Small'], { cwd, env: { PATH: '' } });
    expect(stdout).toMatch(
      /Work.Small\(long\): shares of all samples, not execution counts[\s\S]*; +IL_\w+ +div\n[\s\S]*% +L\w+ +idiv/,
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
  const summary = await profileOf(split, { sampler: 'eventpipe', args: ['3000'] });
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
    '3000',
  ]).done;
  expectSplit(JSON.parse(stdout).cases[0]);
});

test.skipIf(!withNet8)(
  'so does .NET 8, where diagnostics are switched off as in many containers',
  { tags: 'long' },
  async () => {
    const env = { ...withNet8, DOTNET_EnableDiagnostics: '0' };
    expectSplit(await withEnv(env, () => profileOf(split, { runtimes: ['net8.0'], args: ['3000'] })));
  },
);

test.skipIf(!hasMono)('so does Mono, by method', { tags: 'long' }, async () => {
  expectSplit(await profileOf(split, { runtimes: ['mono'], args: ['3000'] }), false);
});

describe('what other tools recorded', () => {
  let program = '';
  beforeAll(() => {
    program = csc('Split', [split], ['-target:exe', '-debug:portable']);
  });

  test('a .nettrace from dotnet-trace', { tags: 'long' }, async () => {
    const cwd = folderWith();
    dotnet(['tool', 'install', 'dotnet-trace', '--version', '10.0.750501', '--tool-path', cwd]);
    execFileSync(join(cwd, 'dotnet-trace'), ['collect', '--output', 'a.nettrace', '--', 'dotnet', program, '3000'], {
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
    perf('record', '-k', '1', '-g', '-F', '999', '--no-buildid-cache', 'dotnet', program, '3000');
    const summary = await profileOf(join(cwd, 'perf.data'));
    expectSplit(summary, false);
    // A sample now and then falls on the runtime's diagnostics thread, which jitlens leaves out.
    const [, ownThread] = /\.NET EventPipe:\d+\/(\d+)/.exec(perf('script', '-G', '-F', 'tid', '--show-task-events'));
    const threads = perf('script', '-G', '-F', 'tid').trim().split(/\s+/);
    expect(summary.samples).toBe(threads.filter((thread) => thread !== ownThread).length);
    survives(damaged(readFileSync(join(cwd, 'perf.data'))), (copy) => readPerfData([copy], 'Input', () => {}), 100);
    perf('record', '-e', 'cpu-clock', '-e', 'page-faults', '--no-buildid-cache', '-o', 'two.data', 'true');
    expect(await refusalOf(profileOf(join(cwd, 'two.data')))).toContain('several events');
    rmSync(
      join(
        cwd,
        readdirSync(cwd).find((name) => name.endsWith('.dump')),
      ),
    );
    expect(await refusalOf(profileOf(join(cwd, 'perf.data')))).toMatch(/no jitdump[\s\S]*Put jit-\d+.dump beside/);
  });
});

test("a benchmark's profile has its own calls only, with inlined code on its own line", async () => {
  const cases = await casesOf(profile({ target: samples, filter: ['Profiled.*'], durationSeconds: 0.7 }));
  const [divide, store, json] = cases;
  expect(shareOf(divide, 'Profiled.Step')).toBeGreaterThan(0.8);
  expect(divide.lines[0].line).toBe(lineIn(samples, 'y = long.MaxValue / y'));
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

test('the counters of instrumented code are not taken for allocations', async () => {
  const target = sourceFile(`public class Search {
    readonly int[] values = Enumerable.Range(0, 1000).ToArray();
    [Benchmark] public object Odd() {
      int found = 0;
      foreach (int value in values) if (value % 3 == 1) found++; else if (value % 7 == 2) found--;
      return found < 0 ? new object() : this;
    }
  }
  static class Program { static void Main() { var search = new Search(); for (int i = 0; i < 20_000; i++) search.Odd(); } }`);
  const envVars = {
    DOTNET_TC_CallCounting: '0',
    DOTNET_TieredPGO_InstrumentOnlyHotCode: '0',
    DOTNET_OSR_HitLimit: '7fffffff',
  };
  const summary = await profileOf(target, { program: true, envVars });
  expect(shareOf(summary, '[runtime]')).toBeGreaterThan(0.1);
  expect(shareOf(summary, '[allocation]')).toBeLessThan(0.01);
});

test('waiting is a row, and a stack that is too deep is marked', async () => {
  const { cases, stderr } = await jsonOf(['profile', behaviours, '--', 'sleep']);
  // It sleeps for three quarters of its time. On a busy machine it also waits for a core, so it gives its own figure.
  const waited = Number(/waited (\d+)%/.exec(stderr)[1]) / 100;
  expect(waited).toBeGreaterThan(0.6);
  expectNear(shareOf(cases[0], '[waiting]'), waited, 0.12);
  const deep = await profileOf(behaviours, { args: ['deep'] });
  expect(shareOf(deep, '[stack cut off]', 'total')).toBeGreaterThan(0.7);
});

test.skipIf(process.arch !== 'x64')('time in a native library without frame pointers has its line', async () => {
  const login = fixture('Login.cs');
  const [hottest] = (await profileOf(login, { durationSeconds: 0.4 })).lines;
  expect(hottest.line).toBe(lineIn(login, 'Pbkdf2'));
  expect(hottest.share).toBeGreaterThan(0.7);
});

test("the harness stays hidden where the allocator's native code has lost the benchmark's frame", async () => {
  const { methods } = await profileOf(samples, { filter: ['Allocator.*'], durationSeconds: 0.3 });
  expect(methods.map(({ name }) => name).filter((name) => /Jitlens|Allocator\./.test(name))).toEqual([
    'Allocator.New()',
  ]);
});
