// How well absolute times agree with BenchmarkDotNet's. The tools take turns on each of the thirty cases of Ordinary.cs,
// and the one that goes first changes in each round. ROUNDS sets the number of rounds, and FILTER selects cases.
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bench, summarize } from '../dist/index.js';
import { mean, median } from '../dist/stats/moments.js';
import { here, newProject, printTable, scratchFolder, timed } from './harness.js';

/** BenchmarkDotNet's default job would take an hour. This one warms up for a second, and measures for another. */
const theirJob = ['--iterationTime', '200', '--warmupCount', '5', '--iterationCount', '5'];
const notable = 0.1;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const signed = (share) => `${share > 0 ? '+' : ''}${percent(share)}`;

/**
 * Has BenchmarkDotNet build its program once. Returns the command that it ran for each case, so that the case can be run
 * again without another build.
 */
function theirCommands(project, filter) {
  const output = join(project, 'bin', 'Release');
  const suite = join(output, readdirSync(output)[0], 'Suite.dll');
  const { stdout } = timed('dotnet', [suite, ...theirJob, '--keepFiles', '--filter', ...filter], { cwd: project });
  timed('dotnet', ['build-server', 'shutdown']);
  const executed = /^\/\/ Execute: dotnet (\S+) .* --benchmarkName (\S+) .* --benchmarkId (\d+) in (.*)$/gm;
  return [...stdout.matchAll(executed)].map(([, program, name, id, cwd]) => ({
    name,
    args: [program, '--benchmarkName', name, '--benchmarkId', id],
    cwd,
  }));
}

/** The result lines are those from which BenchmarkDotNet takes its mean: without overhead and outliers. */
function theirMean({ args, cwd }) {
  const { stdout } = timed('dotnet', args, { cwd });
  const results = [...stdout.matchAll(/^WorkloadResult +\d+: (\d+) op, ([\d.]+) ns/gm)];
  return mean(results.map(([, operations, ns]) => ns / operations));
}

async function ourMean(project, { name }) {
  return summarize(await bench({ target: project, filter: [name] })).cases[0].time.mean;
}

/** The machine's noise only ever adds time, so the fastest round is the least disturbed one. */
const statistics = { 'The median round': median, 'The fastest round': (times) => Math.min(...times) };

function printAgreement(cases) {
  const times = (means) => means.map((ns) => Number(ns.toPrecision(3)).toLocaleString('en')).join(' / ');
  const difference = ({ theirs, ours }, statistic) => statistic(ours) / statistic(theirs) - 1;
  printTable(
    ['Case', 'BenchmarkDotNet 0.15.8, ns in each round', 'jitlens, ns in each round', ...Object.keys(statistics)],
    cases.map((each) => [
      each.name,
      times(each.theirs),
      times(each.ours),
      ...Object.values(statistics).map((statistic) => signed(difference(each, statistic))),
    ]),
  );
  printTable(
    ['Of each tool', 'Median difference', 'Median with its sign', `Over ${100 * notable}%`],
    Object.entries(statistics).map(([label, statistic]) => {
      const differences = cases.map((each) => difference(each, statistic));
      const far = cases.filter((_, i) => Math.abs(differences[i]) > notable).map(({ name }) => name);
      return [label, percent(median(differences.map(Math.abs))), signed(median(differences)), far.join(', ') || 'none'];
    }),
  );
  const steps = (tool) => cases.flatMap((each) => each[tool].slice(1).map((ns, i) => Math.abs(ns / each[tool][i] - 1)));
  printTable(
    ['Tool', 'Median difference from its own last round'],
    [
      ['BenchmarkDotNet', percent(median(steps('theirs')))],
      ['jitlens', percent(median(steps('ours')))],
    ],
  );
}

export async function agreement() {
  const rounds = Number(process.env.ROUNDS ?? 5);
  if (!Number.isInteger(rounds) || rounds < 2) throw new RangeError('ROUNDS must be a whole number, and at least 2.');
  const project = newProject(scratchFolder());
  copyFileSync(join(here, 'Ordinary.cs'), join(project, 'Program.cs'));
  timed('dotnet', ['build', project, '--configuration', 'Release', '--disable-build-servers']);
  const commands = theirCommands(project, (process.env.FILTER ?? '*').split(' '));
  const cases = commands.map((command) => ({ ...command, theirs: [], ours: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const each of cases) {
      if (round % 2 === 0) each.theirs.push(theirMean(each));
      each.ours.push(await ourMean(project, each));
      if (round % 2 === 1) each.theirs.push(theirMean(each));
    }
  }
  printAgreement(cases);
}
