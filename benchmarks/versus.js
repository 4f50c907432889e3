// Beside BenchmarkDotNet: the whole command's wall time, and how often it calls the same code different.
// Every run starts from an unbuilt project whose packages are restored, and jitlens from an empty cache.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { cli, conditions, here, newProject, printTable, scratchFolder, timed, under } from './harness.js';

const rivals = {
  '0.15.8, short job': ['0.15.8', ['--job', 'short']],
  '0.16.0-preview.2, short job': ['0.16.0-preview.2', ['--job', 'short']],
  '0.15.8, default job': ['0.15.8', []],
  '0.16.0-preview.2, default job': ['0.16.0-preview.2', []],
};

/** RIVALS is a pattern that selects BenchmarkDotNet's versions and jobs. QUIET=1 leaves out the busy machine. */
const chosenRivals = Object.keys(rivals).filter((name) => new RegExp(process.env.RIVALS ?? '').test(name));
const chosenConditions = process.env.QUIET ? ['quiet'] : conditions;

function projectOf(source, version) {
  const folder = newProject(scratchFolder(), version);
  writeFileSync(join(folder, 'Program.cs'), readFileSync(join(here, source)));
  return folder;
}

/** Gives its time, and its tables' rows. */
async function runRival(rival, condition, cwd, args) {
  const command = ['run', '--configuration', 'Release', '--disable-build-servers', '--', ...rivals[rival][1], ...args];
  const { seconds } = await under(condition, () =>
    timed('dotnet', [...command, '--exporters', 'json', 'csv'], { cwd }),
  );
  timed('dotnet', ['build-server', 'shutdown']);
  const folder = join(cwd, 'BenchmarkDotNet.Artifacts', 'results');
  const texts = (ending) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(ending))
      .map((name) => readFileSync(join(folder, name), 'utf8'));
  return {
    seconds,
    reports: texts('.json').map((text) => JSON.parse(text).Benchmarks),
    tables: texts('report.csv').map((text) => parse(text, { columns: true, bom: true })),
  };
}

/** Gives the seconds, and each case's mean. */
async function race(source, tool, condition) {
  const project = projectOf(source, rivals[tool]?.[0]);
  if (tool in rivals) {
    const { seconds, reports } = await runRival(tool, condition, project, ['--filter', '*']);
    return { seconds, means: Object.fromEntries(reports.flat().map((each) => [each.FullName, each.Statistics.Mean])) };
  }
  const env = { ...process.env, JITLENS_CACHE: scratchFolder() };
  const { seconds, stdout } = await under(condition, () =>
    timed(process.execPath, [cli, 'bench', project, '--json'], { env }),
  );
  return { seconds, means: Object.fromEntries(JSON.parse(stdout).cases.map(({ name, time }) => [name, time.mean])) };
}

async function printRaces(source, tools, machineConditions) {
  for (const condition of machineConditions) {
    const runs = [];
    for (const tool of [...tools, 'jitlens', 'jitlens', 'jitlens'])
      runs.push({ tool, ...(await race(source, tool, condition)) });
    const ns = (value) => Number(value.toPrecision(3)).toLocaleString('en');
    printTable(
      [`Machine ${condition}`, ...runs.map(({ tool }) => tool)],
      [
        ['Seconds in all', ...runs.map(({ seconds }) => seconds.toFixed(1))],
        ...Object.keys(runs[0].means).map((name) => [`${name}, ns`, ...runs.map(({ means }) => ns(means[name]))]),
      ],
    );
  }
}

export const versus = () => printRaces('Suite.cs', chosenRivals, chosenConditions);

export const sixCases = () => printRaces('Six.cs', ['0.15.8, default job'], ['quiet']);

/** One A/A pair of each kind. BenchmarkDotNet gives no verdict unasked, so it is read in three ways. */
async function rivalAlarms(rival, condition) {
  const project = projectOf('Kinds.cs', rivals[rival][0]);
  writeFileSync(
    join(project, 'Main.cs'),
    'BenchmarkDotNet.Running.BenchmarkSwitcher.FromAssembly(typeof(Kind).Assembly).Run(args);',
  );
  const { reports, tables } = await runRival(rival, condition, project, [
    '--filter',
    '*.Reference',
    '*.Same',
    '--statisticalTest',
    '1%',
  ]);
  const pairs = reports.map((pair) => pair.map(({ Statistics }) => Statistics));
  const areApart = ([{ ConfidenceInterval: a }, { ConfidenceInterval: b }]) => a.Lower > b.Upper || b.Lower > a.Upper;
  return [
    `${rival}, ${condition}`,
    pairs.length,
    tables.filter(([, same]) => Object.values(same).some((cell) => /^(Faster|Slower)$/.test(cell))).length,
    pairs.filter(areApart).length,
    pairs.filter(([a, b]) => Math.abs(b.Mean / a.Mean - 1) > 0.03).length,
  ];
}

/** Returns the ratio of B to A in some classes of truth/Pairs.cs, by BenchmarkDotNet's short job. */
export async function theirRatios(pairs) {
  const rival = '0.15.8, short job';
  const project = projectOf(join('truth', 'Pairs.cs'), rivals[rival][0]);
  const main = 'BenchmarkDotNet.Running.BenchmarkSwitcher.FromAssembly(typeof(Data).Assembly).Run(args);';
  writeFileSync(join(project, 'Main.cs'), main);
  const { reports } = await runRival(rival, 'quiet', project, ['--filter', ...pairs.map((pair) => `${pair}.*`)]);
  return new Map(reports.map(([a, b]) => [a.Type, b.Statistics.Mean / a.Statistics.Mean]));
}

export async function theirAlarms() {
  // A default job takes half an hour, so each job's table is printed as soon as it is known.
  for (const rival of chosenRivals) {
    const rows = [];
    for (const condition of chosenConditions) rows.push(await rivalAlarms(rival, condition));
    printTable(
      ['BenchmarkDotNet', 'A/A pairs', 'Different by --statisticalTest 1%', 'Error bars apart', 'Ratio off by over 3%'],
      rows,
    );
  }
}
