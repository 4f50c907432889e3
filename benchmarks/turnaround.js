// How long a user waits for the answers that are asked for again and again. Each time is that of a whole command.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, gitIn, here, newProject, printTable, scratchFolder, timed } from './harness.js';

const jitlens = (args, options) => timed(process.execPath, [cli, ...args], options);
const inTenths = (seconds) => seconds.toFixed(1);

/** Gives the seconds until `explain` prints its verdict, and until it ends. */
async function timeExplain(args) {
  const began = performance.now();
  const elapsed = () => (performance.now() - began) / 1000;
  const child = spawn(process.execPath, [cli, 'explain', ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
  let verdict = Number.NaN;
  child.stderr.on('data', (text) => {
    if (Number.isNaN(verdict) && / against /.test(text)) verdict = elapsed();
  });
  await once(child, 'close');
  return { verdict, all: elapsed() };
}

export async function explainCost() {
  const file = join(here, 'Fresh.cs');
  jitlens(['bench', file, '--list']);
  const rows = [];
  for (const [, name] of readFileSync(file, 'utf8').matchAll(/^public (?:unsafe )?class (\w+)/gm)) {
    const args = [file, '--filter', `${name}.*`];
    const { seconds } = jitlens(['bench', ...args]);
    const { verdict, all } = await timeExplain(args);
    rows.push([name, ...[seconds, verdict, all, all / seconds].map(inTenths)]);
  }
  printTable(['Pair', 'bench, s', 'Verdict of explain, s', 'All of explain, s', 'Times bench'], rows);
}

const libraryFile = (number, limit) => `namespace Library;

public sealed record Item${number}(int Id, string Name, decimal Price);

public static class Part${number}
{
    public static List<Item${number}> Load(IEnumerable<string> lines) =>
        lines.Select(line => line.Split(',')).Select(cells => new Item${number}(int.Parse(cells[0]), cells[1], decimal.Parse(cells[2]))).ToList();

    public static int Count(int[] values)
    {
        int count = 0;
        foreach (int value in values)
            if (value % 7 < ${limit}) count++;
        return count;
    }
}
`;

const librarySuite = `using BenchmarkDotNet.Attributes;
public class Counting
{
    readonly int[] values = Enumerable.Range(0, 1000).ToArray();
    [Benchmark] public int Count() => Library.Part0.Count(values);
    static void Main() { }
}
`;

/** Compares a library of 300 files with its last commit, after each of several edits to one file. */
export function afterEdit() {
  const cwd = scratchFolder();
  const git = gitIn(cwd);
  const write = (number, limit) => writeFileSync(join(cwd, 'Library', `Part${number}.cs`), libraryFile(number, limit));
  mkdirSync(join(cwd, 'Suite'));
  timed('dotnet', ['new', 'classlib', '--output', 'Library'], { cwd });
  for (let number = 0; number < 300; number++) write(number, 1);
  newProject(join(cwd, 'Suite'));
  timed('dotnet', ['add', 'Suite', 'reference', 'Library'], { cwd });
  writeFileSync(join(cwd, 'Suite', 'Program.cs'), librarySuite);
  writeFileSync(join(cwd, '.gitignore'), 'bin\nobj\n');
  git('init');
  git('add', '.');
  git('commit', '-m', 'Start');

  const compare = () => jitlens(['compare', 'HEAD', '--target', 'Suite'], { cwd }).seconds;
  const first = compare();
  const rows = [2, 4, 6].map((limit) => {
    write(0, limit);
    const flags = [
      '--configuration',
      'Release',
      '--disable-build-servers',
      '-consoleLoggerParameters:PerformanceSummary',
    ];
    const build = timed('dotnet', ['build', 'Suite', '--tl:off', ...flags], { cwd });
    const compilerSeconds = Number(/(\d+) ms\s+Csc\s/.exec(build.stdout)?.[1]) / 1000;
    write(0, limit + 1);
    return [compilerSeconds, build.seconds, compare()].map(inTenths);
  });
  printTable(['The compiler, s', 'dotnet build, s', 'jitlens compare, s'], rows);
  console.log(`The first comparison took ${inTenths(first)} s.\n`);
}

export function shortCommands() {
  const lookups = [join(here, '..', 'test', 'fixtures', 'Counted.cs'), '--filter', '*Lookups'];
  const setup = ['--setup', 'var words = Enumerable.Range(0, 100).Select(i => i.ToString()).ToArray();'];
  // Each round has an expression that was not compiled before.
  const expressions = (round) => ['--code', `string.Join("${round}", words)`, '--code', 'string.Concat(words)'];
  const equal = (round) => Array(2).fill(`words.Count(word => word.EndsWith('${round}'))`);
  const commands = {
    'count, with misses': () => ['count', ...lookups],
    'bench, two expressions': (round) => ['bench', ...setup, ...expressions(round)],
    'bench, two equal expressions': (round) => ['bench', ...setup, '--code', ...equal(round)],
  };
  const env = { ...process.env, JITLENS_CACHE: scratchFolder() };
  const rows = Object.entries(commands).map(([name, argsOf]) => {
    const [, ...warm] = Array.from({ length: 6 }, (_, round) => jitlens(argsOf(round), { env }).seconds);
    return [name, warm.map(inTenths).join(' / ')];
  });
  printTable(['Command', 'Five runs on a warm cache, s'], rows);
}
