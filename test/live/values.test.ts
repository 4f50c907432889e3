// The numbers in the names are issues of dotnet/BenchmarkDotNet: faults that a new implementation could repeat.

import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { benchJson, failuresOf, fixture, folderWith, jitlens, kindsOf, sourceFile } from '../cli.js';
import { measure, namesIn, refusalOf, withEnv } from '../library.js';

const saved = join(folderWith(), 'run.json');
let run = { cases: [] };
const of = (prefix) => run.cases.filter((each) => each.name.startsWith(prefix));
const namesOf = (prefix) => of(prefix).map((each) => each.name.slice(prefix.length));

beforeAll(async () => {
  run = await withEnv({ LC_ALL: 'nl_NL.UTF-8' }, () => measure(fixture('Values.cs'), { out: saved }));
});

test('every value arrives as it was declared, and every signature can be called', () => {
  expect(failuresOf(run)).toEqual([]);
  expect(of('Returns.').map((each) => each.allocatedBytes)).toEqual([0, 0, 0, 0, 0]);
});

test('names use the invariant culture while the benchmark keeps its own (#116)', () => {
  expect(namesOf('Culture.Dutch').sort()).toEqual(
    ['1234.5', '2020-01-02T03:04:05.0000000', '<0.5; 1>'].map((value) => `(value: ${value}, Real: 1.5, Money: 2)`),
  );
});

test('extreme numbers keep their bits (#851)', () => {
  expect(namesOf('Extremes.All')).toEqual([
    "(a: NaN, b: -Infinity, c: 5E-324, d: -0, e: -9223372036854775808, f: 18446744073709551615, g: 3.4028235E+38, h: '\\ud800')",
  ]);
});

test('quotes, emoji and very long strings are named in full and shown short (#738, #1703, #1247)', async () => {
  const [quoted, emoji, long] = namesOf('Texts.Same');
  expect(quoted).toBe('(i: 0, text: "\\"q\\" \\\\ * $(x) `y`\\n\\0")');
  expect(emoji).toContain('😀'.repeat(100));
  expect(long.length).toBeGreaterThan(200_000);
  const { stdout } = await jitlens(['report', saved]);
  expect(stdout).toContain('a😀(...)😀😀 [201]');
  expect(stdout).toContain('xxx(...)xxx [200000]');
});

test('null runs, and differs from a question mark (#1809)', () => {
  expect(of('Nulls.').map((each) => [each.name, each.allocatedBytes])).toEqual([
    ['Nulls.A(text: null, Number: null)', 24],
    ['Nulls.A(text: "?", Number: null)', 32],
  ]);
});

test('an enum value with no name is shown as its number (#1020)', () => {
  expect(namesOf('Conversions.All')[0]).toContain('Day: -1');
});

test('values whose names are alike are grouped by what they hold (#2838, #791, #865)', () => {
  expect(of('Lookalikes.').map((each) => [each.name[11], each.allocatedBytes, each.versus !== undefined])).toEqual([
    ['A', 584, false],
    ['B', 584, true],
    ['A', 664, false],
    ['B', 664, true],
  ]);
});

test('a random source measures the constant that it shows, or says that it cannot', () => {
  const [constant] = of('Unseeded.Constant');
  expect(constant.allocatedBytes).toBe(Number(/\d+/.exec(constant.name)) + 24);
  expect(kindsOf(of('Unseeded.Rebuilt')[0])).toContain('unstable-values');
  expect(run.cases.filter((each) => kindsOf(each).includes('unstable-values'))).toHaveLength(1);
});

test('a pending ValueTask is waited for, with no allocation added (#1595, #1193)', () => {
  expect(run.find('Pooled').time.mean).toBeGreaterThanOrEqual(1e6);
  expect(run.find('Pooled').allocatedBytes).toBe(0);
});

test('a wrong declaration fails its own cases with the cause, and no others', async () => {
  const { code, find, notes } = await benchJson(
    sourceFile(`
public class Good { [Benchmark, STAThread] public int A() => 1; [GlobalSetup(Target = "a")] public void S() { } }
public class Methods {
  [Benchmark] public void NoArguments(int x) { }
  [Benchmark, Arguments(1, 2)] public void TooMany(int x) { }
  [Benchmark, Arguments(1.5)] public void Lossy(int x) { }
  [Benchmark, ArgumentsSource("Nope")] public void Missing(int x) { }
  [Benchmark, ArgumentsSource(nameof(Number))] public void NotEnumerable(int x) { }
  [Benchmark, ArgumentsSource(nameof(Broken))] public void Throwing(int x) { }
  [Benchmark, ArgumentsSource(nameof(Endless))] public void Unending(int x) { }
  [Benchmark] public void Generic<T>() { }
  public int Number => 1;
  public IEnumerable<int> Broken => throw new IOException("no data");
  public IEnumerable<int> Endless() { while (true) yield return 1; }
}
public class Baselines { [Benchmark(Baseline = true)] public void One() { } [Benchmark(Baseline = true)] public void Two() { } }
public class Hooks { [GlobalSetup] public void X() { } [GlobalSetup] public void Y() { } [Benchmark] public void Hooked() { } }
public class AllValues { [ParamsAllValues] public AttributeTargets T; [Benchmark] public void Flagged() { } }
public class Getter { [Params(1)] public int P => 0; [Benchmark] public void Unsettable() { } }
public struct Valued { [Benchmark] public void InStruct() { } }
public class Nothing { [Params(new object[0])] public int P; [Benchmark] public void A() { } }
[GenericTypeArguments(typeof(string))] public class Constrained<T> where T : struct { [Benchmark] public void A() { } }`),
  );
  expect(code).toBe(1);
  expect(find('Good.A').status).toBe('ok');
  const causes = {
    NoArguments: 'needs [Arguments]',
    TooMany: 'takes 1 argument, and is given 2',
    'Lossy(x: 1.5)': 'cannot take the Double',
    Missing: 'no method or property called Nope',
    NotEnumerable: 'must return an IEnumerable',
    Throwing: 'IOException: no data',
    Unending: 'more than the limit of 200000 values',
    Generic: 'cannot be generic',
    Two: 'One and Two',
    Hooked: 'X and Y',
    InStruct: 'is a struct',
    Flagged: 'without [Flags]',
    'Unsettable(P: 1)': 'no setter',
  };
  for (const [name, cause] of Object.entries(causes))
    expect(find(name)).toMatchObject({ status: 'failed', message: expect.stringContaining(cause) });
  for (const text of ['Constrained`1 could not be used', 'Nothing.P is given no values', 'targets "a"', '[STAThread]'])
    expect(notes.join('\n')).toContain(text);
});

test('a trillion combinations of parameters are refused before they are expanded', async () => {
  const fields = Array.from({ length: 12 }, (_, i) => `[Params(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)] public int P${i};`);
  const file = sourceFile(`public class T { ${fields.join('\n')} [Benchmark] public int A() => P0; }`);
  for (const command of [namesIn, measure])
    expect(await refusalOf(command(file))).toMatch(/1000000000000 cases of T[\s\S]*limit of 200000 cases/);
  expect(readdirSync(dirname(file))).toEqual(['Sample.cs']);
});
