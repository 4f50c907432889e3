import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { exportRun } from '../../src/index.js';
import { folderWith } from '../cli.js';
import { caseOf, launchOf, runOf, steady } from '../runs.js';

const all = ['json', 'fulljson', 'briefjson', 'csvmeasurements'];

async function exported(run, options = { exporters: all }) {
  const { files, notes } = await exportRun(run, { artifacts: folderWith(), ...options });
  return {
    files,
    notes,
    read: (suffix) =>
      readFileSync(
        files.find((file) => file.endsWith(suffix)),
        'utf8',
      ),
  };
}

test('statistics agree with arithmetic, and collections are cumulative', async () => {
  const launches = [10, 20, 30, 40].map((ns, wave) =>
    launchOf(wave, ns, { collections: [3, 2, 1], ownBytes: 6000 * 24 }),
  );
  const { read } = await exported(runOf([caseOf('A', launches)]));
  const [{ Statistics, Memory, Measurements, Metrics }] = JSON.parse(read('-full.json')).Benchmarks;
  expect(Statistics).toMatchObject({
    OriginalValues: [10, 20, 30, 40],
    N: 4,
    Mean: 25,
    Median: 25,
    Q1: 17.5,
    InterquartileRange: 15,
  });
  expect(Statistics.StandardDeviation).toBeCloseTo(Math.sqrt(500 / 3));
  expect(Statistics.ConfidenceInterval.Margin).toBeCloseTo((12.924 * Math.sqrt(500 / 3)) / 2, 1);
  expect(Memory).toEqual({
    Gen0Collections: 24,
    Gen1Collections: 12,
    Gen2Collections: 4,
    TotalOperations: 24_000,
    BytesAllocatedPerOperation: 24,
  });
  expect(
    Measurements.filter((row) => row.IterationStage === 'Result').map((row) => row.Nanoseconds / row.Operations),
  ).toEqual([10, 20, 30, 40]);
  expect(Metrics.find((metric) => metric.Descriptor.Id === 'Gen0Collects').Value).toBe(1);
  expect(JSON.parse(read('-brief.json')).Benchmarks[0]).not.toHaveProperty('Measurements');
  expect(JSON.parse(read('-compressed.json'))).toEqual(JSON.parse(read('-full.json')));
});

test("the JSON avoids each consumer's traps: no null statistics, no NaN, 32-bit counts, a plain version (#1242)", async () => {
  const many = steady('Many', [1], { operationsPerInvoke: 2e9 });
  const text = (await exported(runOf([many, caseOf('Broken', [], { status: 'failed', message: 'x' })]))).read(
    '-full.json',
  );
  const { HostEnvironmentInfo, Benchmarks } = JSON.parse(text);
  expect(HostEnvironmentInfo.BenchmarkDotNetVersion).toMatch(/^\d+\.\d+\.\d+$/);
  expect(Benchmarks.map((each) => each.FullName)).toEqual(['Ns.Type.Many']);
  expect(Benchmarks[0].Statistics).toMatchObject({ StandardDeviation: 0, InterquartileRange: 0, Skewness: '' });
  for (const value of Object.values(Benchmarks[0].Memory)) expect(value >>> 0).toBe(value);
});

test("a noisy baseline's own ratio is exactly 1 (#2648)", async () => {
  const { read } = await exported(runOf([steady('A', [10, 40, 15, 90]), steady('B', [20, 80, 30, 180])]));
  expect(parse(read('-report.csv'), { columns: true }).map((row) => row.Ratio)).toEqual(['1.00', '2.00']);
});

test("users' text stays text in CSV and markdown", async () => {
  const texts = ['=1+1', '@cmd', '-5', '-2+3', 'a,"b"', 'x|y', '<img src=x>', '**b** [l](u) `c` _i_'];
  const { read } = await exported(
    runOf(texts.map((text) => steady('A', [1, 2, 3], { title: '=Title', parameters: [{ name: 'P', text }] }))),
  );
  const rows = parse(read('-report.csv'), { columns: true });
  expect(rows.map((row) => row.P)).toEqual(["'=1+1", "'@cmd", '-5', "'-2+3", ...texts.slice(4)]);
  expect(parse(read('-measurements.csv'), { columns: true })[0].Target_Method).toBe("'=Title");

  const table = read('-github.md')
    .split('\n')
    .filter((line) => line.startsWith('|'));
  expect(new Set(table.map((line) => line.split('|').length)).size).toBe(1);
  const cells = table.slice(2).map((line) => line.split('|')[2].trim().slice(2, -2));
  expect(cells.join('')).not.toMatch(/[<>*`[_@]/);
  const named = { lt: '<', gt: '>', quot: '"' };
  expect(
    cells.map((cell) => cell.replace(/&#?(\w+);/g, (_, name) => named[name] ?? String.fromCharCode(name))),
  ).toEqual(texts);
});

test('hidden columns leave the markdown and stay in the CSV', async () => {
  const { read } = await exported(runOf([steady('A', [1, 2, 3])], { hidden: ['Error', 'StdDev'] }));
  expect(read('-github.md')).toMatch(/^\| Method \| +Mean \| Allocated \|$/m);
  expect(read('-report.csv')).toMatch(/^Method,Job,Runtime,Mean,Error,StdDev,Allocated/);
});

test('file names are safe and short, whatever a run says (#2093)', async () => {
  for (const stem of ['../../escape', 'é'.repeat(400)]) {
    const artifacts = folderWith();
    const { files } = await exportRun(runOf([steady('A', [1])], { stem }), { artifacts });
    expect(readdirSync(join(artifacts, 'results')).sort()).toEqual(files.map((file) => basename(file)).sort());
  }
});

test('--join and --noOverwrite name their files after the time', async () => {
  const { files } = await exported(runOf([steady('A', [1])]), { join: true, noOverwrite: true });
  expect(files[0]).toMatch(/20260102-030405\/results\/BenchmarkRun-joined-2026-01-02-03-04-05-report\.csv$/);
});

test('nothing is written unasked, and a format that jitlens lacks is named', async () => {
  expect(await exportRun(runOf([steady('A', [1])]))).toEqual({ files: [], notes: [] });
  expect((await exported(runOf([steady('A', [1])], { exporters: ['RPlotExporter'] }))).notes.join()).toContain(
    'RPlotExporter',
  );
});

test('bytes that were not counted are left out, not written as 0', async () => {
  const { read } = await exported(runOf([caseOf('A', [launchOf(0, 10)], { program: { ns: 10 } })]));
  expect(JSON.parse(read('-full.json')).Benchmarks[0]).not.toHaveProperty('Memory');
  expect(read('-report.csv') + read('-github.md')).not.toContain('Allocated');
  expect(parse(read('-measurements.csv'), { columns: true })[0].Allocated_Bytes).toBe('');
});
