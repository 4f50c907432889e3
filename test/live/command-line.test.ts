import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as library from '../../src/index.js';
import { benchJson, fixture, folderWith, jitlens, root, sourceFile } from '../cli.js';

const example = join(root, 'examples', 'Join.cs');
const tagged = sourceFile(`
namespace Shop;
[BenchmarkCategory("Cart")]
public class Cart {
  [Params(1, 2, 3)] public int N;
  [Benchmark, BenchmarkCategory("Fast")] public int Add() => N;
  [Benchmark, Obsolete] public int Remove() => N;
}
public class Till { [Benchmark, BenchmarkCategory("fast")] public int Pay() => 1; }`);
const listed = async (...args) => (await jitlens(['bench', ...args])).stdout.trim().split('\n');

test('a run is shown, saved, and shown again alike with no .NET', async () => {
  const cwd = folderWith();
  const first = await jitlens(['bench', example, '--filter', '*(Count: 100)', '--out', 'runs/a.json'], { cwd });
  expect(first.code).toBe(0);
  expect(first.stdout).toMatch(/^Join +\.NET \d+\.\d+\.\d+, .*processes each/);
  expect(first.stdout).toMatch(/Concat +100 +[\d.]+ [nμ]s ± [\d.]+ +[\d.]+x faster \([\d.]+-[\d.]+x\) +1208 B/);
  expect(first.stdout).toMatch(/jitlens report runs\/a\.json\n$/);
  expect(first.stderr).toMatch(/^Measuring Join Count=100: 0 of 3 cases done, about .* left$/m);
  expect(first.stdout + first.stderr).not.toMatch(/[^\P{Cc}\n]/u);
  expect(readdirSync(cwd)).toEqual(['runs']);

  const again = await jitlens(['report', 'runs/a.json'], { cwd, env: { PATH: '', JITLENS_DOTNET: cwd } });
  expect(again.code).toBe(0);
  expect(first.stdout).toContain(again.stdout.trim());
});

const pair = ['--filter', '*Plus(Count: 10)', '*Builder(Count: 10)'];

test('--quick takes six processes, and --precision says when its budget ran out', async () => {
  expect((await benchJson(example, ['--quick', '--budget', '1m', ...pair])).cases.map((each) => each.launches)).toEqual(
    [6, 6],
  );
  const [, strict] = (await benchJson(example, ['--precision', '0.0001%', '--budget', '100ms', ...pair])).cases;
  expect(strict).toMatchObject({
    launches: 3,
    caveats: expect.arrayContaining([expect.objectContaining({ kind: 'precision-not-reached' })]),
  });
});

test('a loose --precision takes twelve processes', { tags: 'long' }, async () => {
  const [, loose] = (await benchJson(example, ['--precision', '90%', ...pair])).cases;
  expect(loose.launches).toBe(12);
  expect(loose.versus.high / loose.versus.ratio).toBeLessThan(1.9);
});

test('with one process there is no interval, and the verdict is unclear', async () => {
  const { find } = await benchJson(example, ['--launchCount', '1', '--filter', '*100)']);
  expect(find('Concat(Count: 100)')).toMatchObject({
    time: { low: null, high: null },
    versus: { verdict: 'unclear', low: null, high: null },
  });
});

describe('selecting cases', () => {
  test.each([
    [['--filter', 'shop.cart.add'], 3],
    [['--filter', '*(N: ?)', '*Pay'], 7],
    [['--anyCategories', 'FAST'], 4],
    [['--allCategories', 'fast', 'cart', '-f', '*2)'], 1],
    [['--attribute', 'obsolete'], 3],
    [['--', '--FILTER=*Pay'], 1],
  ])('%j selects %i', async (args, count) => {
    expect(await listed(tagged, '--list', 'flat', ...args)).toHaveLength(count);
  });

  test('the target may follow a flag that takes several values', async () => {
    expect(await listed('--list', '--filter', '*Pay', tagged)).toEqual(['Shop.Till.Pay']);
    expect(await listed('--filter', '*Pay', '--list', tagged)).toEqual(['Shop.Till.Pay']);
  });

  test('--list tree nests the names', async () => {
    expect(await listed(tagged, '--list', 'tree', '-f', '*Add(N: 1)', '*Pay')).toEqual([
      '└─Shop',
      '  ├─Cart',
      '  │ └─Add',
      '  │   └─(N: 1)',
      '  └─Till',
      '    └─Pay',
    ]);
  });
});

test('shards keep groups together, and report puts them back in order', { tags: 'long' }, async () => {
  const cwd = folderWith();
  for (const index of [1, 2]) {
    const { cases } = await benchJson(tagged, ['--shard', `${index}/2`, '--out', `${index}.json`], { cwd });
    expect(cases.filter((each) => each.name.includes('Remove')).every((each) => each.versus)).toBe(true);
  }
  const merged = await jitlens(['report', '2.json', '1.json', '--json', '--exporters', 'json'], { cwd });
  expect(JSON.parse(merged.stdout).cases.map((each) => each.name)).toEqual(await listed(tagged, '--list'));
  const file = join(cwd, 'BenchmarkDotNet.Artifacts', 'results', 'Shop.Cart-report-full-compressed.json');
  expect(JSON.parse(readFileSync(file, 'utf8')).Benchmarks).toHaveLength(6);
  expect(await benchJson(tagged, ['--shard', '9/9'])).toMatchObject({ code: 0, cases: [] });
});

test("BenchmarkDotNet's flags are accepted, each with a note if it does nothing", async () => {
  const flags = [
    '-m',
    '-i',
    '--iterationTime',
    '250',
    '--warmupCount',
    '3',
    '--logBuildOutput',
    '-h',
    'Allocated',
    '--job',
    'Short',
  ];
  const { code, stdout, stderr } = await jitlens(['bench', tagged, '-f', '*Pay', ...flags, '--launchCount', '1']);
  expect(code).toBe(0);
  expect(stderr.match(/^Note: --\w+/gm)).toEqual([
    'Note: --iterationTime',
    'Note: --inProcess',
    'Note: --logBuildOutput',
  ]);
  expect(stdout).toContain('does not apply: WarmupCount');
  expect(stdout).not.toContain('Allocated');
});

describe('bad input exits with 2 and says why', () => {
  const saved = readFileSync(fixture('run-format-1.json'), 'utf8');
  const cwd = folderWith({
    'notes.txt': '',
    'Native.dll': 'MZ and nothing else',
    'Plain.cs': 'public class Plain { }',
    'two/A.csproj': '',
    'two/B.csproj': '',
    'cut.json': saved.slice(0, 500),
    'summary.json': '{"version":1,"cases":[]}',
    'newer.json': saved.replace('"version":1', '"version":2'),
    'damaged.json': saved.replace('"wallNs":[', '"wallNs":[1,'),
  });

  test.each([
    [['bench', 'Missing.cs'], 'Cannot open Missing.cs: there is no such file.'],
    [['bench', 'notes.txt'], 'Give a .cs file'],
    [['bench', 'Native.dll'], 'is not a .NET assembly'],
    [['bench', 'Plain.cs'], 'has no benchmarks'],
    [['bench', 'two'], 'A.csproj, B.csproj'],
    [['bench', tagged, '--filter', '*Remoev*'], 'Did you mean "Shop.Cart.Remove"'],
    [['bench', tagged, '--filter', 'Pay'], 'Did you mean "Shop.Till.Pay"'],
    [['bench', tagged, '--anyCategories', 'Slow'], 'Cart, Fast'],
    [['bench', tagged, '--fliter', 'x'], 'Did you mean --filter'],
    [['bench', tagged, '--precision', '1'], 'with its sign'],
    [['bench', tagged, '--launchCount', '0'], '1 or more'],
    [['bench', tagged, '--shard', '3/2'], 'no shard 3/2'],
    [['bench', tagged, '--exporters', 'jsno'], 'no exporter "jsno"'],
    [['bench', tagged, '--runtimes', 'net42.0'], 'The .NET 42 runtime is not installed.'],
    [['bench', tagged, '--out', tagged], 'will not be overwritten'],
    [['bench', tagged, '--out', 'notes.txt/run.json'], 'part of the path is a file'],
    [['bench', tagged, '--dotnet', 'two'], 'No .NET SDK (version 8 or later) was found at two.'],
    [['report', 'cut.json'], 'not whole, valid JSON'],
    [['report', 'summary.json'], 'the summary that --json prints'],
    [['report', 'newer.json'], 'newer jitlens'],
    [['report', 'damaged.json'], 'damaged at groups.0.cases.0.launches.0.slices'],
    [['report', '--html', 'cut.json', 'newer.json'], 'looks like a run'],
    [['report', 'cut.json', '--speedscope', './cut.json'], 'named twice'],
    [['frobnicate'], 'unknown command'],
  ])('%j', async (args, message) => {
    const { code, stdout, stderr } = await jitlens(args, { cwd });
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^ +at /m);
  });
});

test('the library measures, and its exports stay', async () => {
  expect(Object.keys(library).sort()).toEqual([
    'UserError',
    'asm',
    'bench',
    'compare',
    'count',
    'doctor',
    'explain',
    'exportHtml',
    'exportProfiles',
    'exportRun',
    'gate',
    'gc',
    'il',
    'listCases',
    'listCounters',
    'profile',
    'report',
    'summarize',
  ]);
  const phases = new Set();
  const run = await library.bench({
    target: tagged,
    filter: ['*Pay'],
    launchCount: 1,
    onProgress: ({ phase }) => phases.add(phase),
  });
  expect(library.summarize(run).cases).toMatchObject([{ name: 'Shop.Till.Pay', status: 'ok', allocatedBytes: 0 }]);
  expect(phases).toContain('measuring');
  await expect(library.bench({ target: 'Missing.cs' })).rejects.toBeInstanceOf(library.UserError);
  expect(existsSync(join(dirname(tagged), 'obj'))).toBe(false);
});

test('doctor says what it found, and what to do when it finds nothing', async () => {
  expect(await jitlens(['doctor'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +SDK +\d+\./) });
  const { code, stdout } = await jitlens(['doctor', '--json', '--dotnet', folderWith()]);
  expect(code).toBe(2);
  expect(JSON.parse(stdout).checks[0]).toMatchObject({
    name: 'SDK',
    ok: false,
    remedy: expect.stringContaining('--dotnet'),
  });
});
