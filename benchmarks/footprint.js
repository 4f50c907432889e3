// What jitlens itself costs: the time to its help, and its memory.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, printTable, reportPeak, scratchFolder, timed } from './harness.js';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function footprint() {
  const [empty, suite, saved] = ['empty.mjs', 'Many.cs', 'run.json'].map((name) => join(scratchFolder(), name));
  writeFileSync(empty, '');
  const pairs = Array.from({ length: 21 }, () =>
    [[empty], [cli, '--help']].map((args) => 1000 * timed(process.execPath, args).seconds),
  );
  const [bare, help] = [0, 1].map((i) => median(pairs.map((pair) => pair[i])));

  // Half of the pairs differ plainly, and half not at all, which takes more processes.
  const values = Array.from({ length: 500 }, (_, i) => i + 1);
  writeFileSync(
    suite,
    `using BenchmarkDotNet.Attributes;
    public class Many { [Params(${values})] public int N; [Benchmark] public long Short() => Work(100); [Benchmark] public long Other() => Work(N % 2 == 0 ? 100 : 200);
      long Work(int rounds) { long x = N; for (int i = 0; i < rounds; i++) x *= x + 3; return x; } }`,
  );
  const peakOf = (...args) =>
    Math.round(
      timed(process.execPath, ['--import', reportPeak, cli, ...args])
        .stdout.trim()
        .split('\n')
        .at(-1) / 1024,
    );
  printTable(
    ['Measure', 'Result'],
    [
      [
        '--help over an empty Node program, median of 21',
        `${(help - bare).toFixed(0)} ms (${help.toFixed(0)} against ${bare.toFixed(0)})`,
      ],
      ['Peak memory, 1,000 cases', `${peakOf('bench', suite, '--out', saved)} MB`],
    ],
  );
}
