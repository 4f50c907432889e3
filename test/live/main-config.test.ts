// The config that a suite's Main gives to the real BenchmarkDotNet, and the sources of its version 0.16.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { viewOf } from '../../src/analysis/view.js';
import { listCases } from '../../src/index.js';
import { renderCsv } from '../../src/render/export-tables.js';
import { folderWith, sourceFile } from '../cli.js';
import { measure } from '../library.js';

describe("Main's config", { tags: ['long'] }, () => {
  const target = sourceFile(`using BenchmarkDotNet.Columns;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Filters;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Reports;
using BenchmarkDotNet.Running;

string log = Environment.GetEnvironmentVariable("LOG")!;
File.AppendAllText(log, "before ");
await Task.Yield();
if (Environment.GetEnvironmentVariable("ASKS") is not null) Console.ReadLine()!.Trim();
IConfig config = DefaultConfig.Instance.AddFilter(new NameFilter(name => name != "Dropped")).AddColumn(
  new TagColumn("Initial", name => name[..1]), new TagColumn("Broken", name => name[9..]), StatisticColumn.P95, new FileColumn());
foreach (string size in new[] { "76", "176" }) config = config.AddJob(Job.Default.WithEnvironmentVariable("SIZE", size).WithId(size));
try { BenchmarkSwitcher.FromAssembly(typeof(Sized).Assembly).Run(args, config); }
finally { File.AppendAllText(log, "after "); }

public class Sized {
  readonly int size = int.Parse(Environment.GetEnvironmentVariable("SIZE") ?? "0");
  [Benchmark] public byte[] Bytes() => new byte[size];
  [Benchmark] public void Dropped() { }
}

class FileColumn() : TagColumn("File", name => name), IColumn {
  string IColumn.GetValue(Summary summary, BenchmarkCase benchmark, SummaryStyle style) => File.Exists("size.txt") ? "1" : "0";
}`);
  const newLog = () => join(folderWith(), 'log.txt');

  test('is applied with its filters and columns, and Main runs once and no further than its call', async () => {
    const LOG = newLog();
    const { run, cases, notes } = await measure(target, { quick: true, envVars: { LOG } });
    expect(cases.map(({ variant, allocatedBytes }) => [variant, allocatedBytes]).sort()).toEqual([
      ['176', 200],
      ['76', 104],
    ]);
    expect([readFileSync(LOG, 'utf8'), run.groups[0].table.exporters]).toEqual(['before ', []]);
    expect(notes).toEqual([
      expect.stringContaining('jitlens ran Main'),
      expect.stringMatching(/columns.*: Broken, P95, File\.$/),
    ]);
    expect(cases[0].columns).toEqual([{ name: 'Initial', text: 'B' }]);
    expect(renderCsv(viewOf(run))).toMatch(/^Method,Job,Runtime,Initial,Mean.*\nBytes,\d+,[^,]+,B,/);
  });

  test('is left out with a note if Main fails, or may not run', async () => {
    const failed = await listCases({ target, envVars: { LOG: newLog(), ASKS: '1' } });
    expect([failed.cases.length, failed.notes]).toEqual([
      2,
      [expect.stringMatching(/could not get it.*NullReference/)],
    ]);
    const LOG = newLog();
    const refused = await listCases({ target, envVars: { LOG }, mainConfig: false });
    expect([refused.notes, existsSync(LOG)]).toEqual([[expect.stringContaining('did not run Main')], false]);
  });
});

test('a source may give tuples as rows, and may be asynchronous', async () => {
  const target = sourceFile(`public class Rows {
    public IEnumerable<(int, string)> Pairs() { yield return (76, "a"); }
    public async IAsyncEnumerable<int> Sizes() { await Task.Yield(); yield return 8; await Task.Delay(1); yield return 16; }
    [Benchmark, ArgumentsSource(nameof(Pairs))] public byte[] Split(int n, string s) => new byte[n];
    [Benchmark, ArgumentsSource(nameof(Pairs))] public byte[] Whole((int N, string) pair) => new byte[pair.N + 8];
    [Benchmark, ArgumentsSource(nameof(Sizes))] public byte[] Later(int n) => new byte[n];
  }`);
  const { cases } = await measure(target, { job: 'dry' });
  expect(Object.fromEntries(cases.map(({ name, allocatedBytes }) => [name, allocatedBytes]))).toEqual({
    'Rows.Split(n: 76, s: "a")': 104,
    'Rows.Whole(pair: (76, a))': 112,
    'Rows.Later(n: 8)': 32,
    'Rows.Later(n: 16)': 40,
  });
});
