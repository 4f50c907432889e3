// The time and memory that listing a large suite takes once it is built.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, newProject, printTable, reportPeak, scratchFolder, timed } from './harness.js';

const casesPerClass = 100;

function suiteOf(cases) {
  const methods = Array.from({ length: 10 }, (_, i) => `[Benchmark] public int Method${i}() => Size + ${i};`).join(
    '\n',
  );
  const body = `{ [Params(1, 2, 3, 4, 5)] public int Size; [Params("a", "b")] public string Text = ""; ${methods} }`;
  const classes = Array.from(
    { length: cases / casesPerClass },
    (_, i) => `[MemoryDiagnoser] public class Class${i} ${body}`,
  );
  return ['using BenchmarkDotNet.Attributes;', 'return;', ...classes].join('\n');
}

export function listing() {
  const project = newProject(scratchFolder());
  const rows = [5000, 15_000, 50_000].map((cases) => {
    writeFileSync(join(project, 'Program.cs'), suiteOf(cases));
    const list = () => timed(process.execPath, ['--import', reportPeak, cli, 'bench', project, '--list']);
    list();
    const runs = [list(), list(), list()];
    const lines = runs[0].stdout.trim().split('\n');
    return [
      lines.length - 1,
      runs.map(({ seconds }) => seconds.toFixed(2)).join(' / '),
      Math.round(lines.at(-1) / 1024),
    ];
  });
  printTable(['Cases listed', 'Seconds (each run)', "jitlens's peak memory, MB"], rows);
}
