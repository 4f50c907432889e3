import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bench, report } from '../../src/index.js';
import { benchJson, example, fixture, folderWith, jitlens, sourceFile } from '../cli.js';
import { measure, namesIn, refusalOf } from '../library.js';

const joining = example('Join.cs');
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
  const first = await jitlens(['bench', joining, '--filter', '*Plus*100)', '*Concat*100)', '--out', 'runs/a.json'], {
    cwd,
  });
  expect(first.code).toBe(0);
  expect(first.stdout).toMatch(/^Join +\.NET \d+\.\d+\.\d+, .*processes each/);
  expect(first.stdout).toMatch(/Concat +100 +[\d.]+ [nμ]s ± [\d.]+ +[\d.]+x faster \([\d.]+-[\d.]+x\) +1208 B/);
  expect(first.stdout).toMatch(/jitlens report runs\/a\.json\n$/);
  expect(first.stderr).toMatch(/^Measuring Join Count=100: 0 of 2 cases done, about .* left$/m);
  expect(first.stdout + first.stderr).not.toMatch(/[^\P{Cc}\n]/u);
  expect(readdirSync(cwd)).toEqual(['runs']);

  const again = await jitlens(['report', 'runs/a.json'], { cwd, env: { PATH: '', JITLENS_DOTNET: cwd } });
  expect(again.code).toBe(0);
  expect(first.stdout).toContain(again.stdout.trim());
});

const pair = ['--filter', '*Plus(Count: 10)', '*Builder(Count: 10)'];

test('--quick takes six processes, and --precision says when its budget ran out', async () => {
  const [quick] = (await benchJson(tagged, ['--quick', '--budget', '8s', '--filter', '*Pay'])).cases;
  expect(quick).toMatchObject({ launches: 6, allocatedBytes: 0 });
  expect(readdirSync(dirname(tagged))).toEqual(['Sample.cs']);
  const [strict] = (await benchJson(tagged, ['--precision', '0.0001%', '--budget', '100ms', '-f', '*Pay'])).cases;
  expect(strict).toMatchObject({
    launches: 3,
    caveats: expect.arrayContaining([expect.objectContaining({ kind: 'precision-not-reached' })]),
  });
});

test('a loose --precision takes twelve processes', { tags: 'long' }, async () => {
  const [, loose] = (await benchJson(joining, ['--precision', '90%', ...pair])).cases;
  expect(loose.launches).toBe(12);
  expect(loose.versus.high / loose.versus.ratio).toBeLessThan(1.9);
});

describe('selecting cases', () => {
  test.each([
    [{ filter: ['shop.cart.add'] }, 3],
    [{ filter: ['*(N: ?)', '*Pay'] }, 7],
    [{ anyCategories: ['FAST'] }, 4],
    [{ allCategories: ['fast', 'cart'], filter: ['*2)'] }, 1],
    [{ attribute: ['obsolete'] }, 3],
  ])('%j selects %i', async (selection, count) => {
    expect(await namesIn(tagged, selection)).toHaveLength(count);
  });

  test.each([
    [['--anyCategories', 'FAST', '--', '--FILTER=*(N: 2)'], ['Add(N: 2)']],
    [['--allCategories', 'cart', '-f', '*2)', '*Pay', '--attribute', 'obsolete'], ['Remove(N: 2)']],
  ])('%j selects %j', async (args, names) => {
    expect(await listed(tagged, '--list', 'flat', ...args)).toEqual(names.map((name) => `Shop.Cart.${name}`));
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
  expect(stdout).toMatch(/^ +Method +Time$/m);
});

describe('bad input is refused with the reason', () => {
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

  const at = (name) => join(cwd, name);

  test.for([
    ['Give a .cs file', { target: at('notes.txt') }],
    ['is not a .NET assembly', { target: at('Native.dll') }],
    ['has no benchmarks', { target: at('Plain.cs') }],
    [/A\.csproj, .*B\.csproj/, { target: at('two') }],
    ['Did you mean "Shop.Cart.Remove"', { filter: ['*Remoev*'] }],
    ['Did you mean "Shop.Till.Pay"', { filter: ['Pay'] }],
    ['Cart, Fast', { anyCategories: ['Slow'] }],
    ['The .NET 42 runtime is not installed.', { runtimes: ['net42.0'] }],
    ['will not be overwritten', { out: tagged }],
    ['part of the path is a file', { out: at('notes.txt/run.json') }],
  ])('bench: %s', async ([message, options]) => {
    expect(await refusalOf(bench({ target: tagged, ...options }))).toMatch(message);
  });

  test.for([
    ['cut.json', 'JSON is incomplete or invalid'],
    ['summary.json', 'the summary that --json prints'],
    ['newer.json', 'newer jitlens'],
    ['damaged.json', 'damaged at groups.0.cases.0.launches.0.slices'],
  ])('report: %s', async ([name, message]) => {
    expect(await refusalOf(report({ runs: [at(name)] }))).toContain(message);
  });

  test.each([
    [['bench', 'Missing.cs'], 'Cannot open Missing.cs: there is no such file.'],
    [['bench', 'Plain.cs', '--fliter', 'x'], 'Did you mean --filter'],
    [['bench', 'Plain.cs', '--precision', '1'], 'with the % sign'],
    [['bench', 'Plain.cs', '--launchCount', '0'], '1 or more'],
    [['bench', 'Plain.cs', '--shard', '3/2'], 'no shard 3/2'],
    [['bench', 'Plain.cs', '--exporters', 'jsno'], 'no exporter "jsno"'],
    [['bench', 'Plain.cs', '--dotnet', 'two'], 'No .NET SDK (version 8 or later) was found at two.'],
    [['report', '--html', 'cut.json', 'newer.json'], 'looks like a saved run'],
    [['report', 'cut.json', '--speedscope', './cut.json'], 'named twice'],
    [['frobnicate'], 'unknown command'],
  ])('the command exits with 2: %j', async (args, message) => {
    const { code, stdout, stderr } = await jitlens(args, { cwd });
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^ +at /m);
  });
});

test('the library reports its progress, and with one process gives no interval and no verdict', async () => {
  const phases = new Set();
  const onProgress = ({ phase }) => phases.add(phase);
  const { cases } = await measure(joining, { filter: ['*Plus(Count: 10)', '*Builder(Count: 10)'], onProgress });
  expect(cases).toMatchObject([
    { name: 'Join.Plus(Count: 10)', status: 'ok' },
    { time: { low: null, high: null }, versus: { verdict: 'unclear', low: null, high: null } },
  ]);
  expect(phases).toContain('measuring');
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
