// The whole command's wall time beside BenchmarkDotNet 0.15.8's default job. Both start from an unbuilt project
// whose packages are restored, and jitlens from an empty cache.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, here, newProject, printTable, scratchFolder, timed } from './harness.js';

const jitlensRuns = 3;

export function versus() {
  const scratch = scratchFolder();
  const project = (name) => {
    const folder = newProject(join(scratch, name));
    copyFileSync(join(here, 'Suite.cs'), join(folder, 'Program.cs'));
    return folder;
  };
  const theirs = project('theirs');
  const build = ['run', '--configuration', 'Release', '--disable-build-servers'];
  const reference = timed('dotnet', [...build, '--', '--filter', '*', '--exporters', 'json'], { cwd: theirs });
  timed('dotnet', ['build-server', 'shutdown']);
  const results = join(theirs, 'BenchmarkDotNet.Artifacts', 'results');
  const benchmarks = readdirSync(results)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => JSON.parse(readFileSync(join(results, name), 'utf8')).Benchmarks);

  const runs = Array.from({ length: jitlensRuns }, (_, i) => {
    const env = { ...process.env, JITLENS_CACHE: join(scratch, `cache${i}`) };
    return timed(process.execPath, [cli, 'bench', project(`ours${i}`), '--json'], { env });
  });
  printTable(
    ['Tool', 'Seconds', 'Times sooner'],
    [
      ['BenchmarkDotNet', reference.seconds.toFixed(0), ''],
      ...runs.map(({ seconds }, i) => [
        `jitlens, run ${i + 1}`,
        seconds.toFixed(1),
        (reference.seconds / seconds).toFixed(1),
      ]),
    ],
  );
  const ours = runs.map(({ stdout }) => new Map(JSON.parse(stdout).cases.map((each) => [each.name, each])));
  const ns = (value) => Number(value.toPrecision(3)).toLocaleString('en');
  printTable(
    ['Case', 'BenchmarkDotNet, ns', 'jitlens, ns (each run)', 'Bytes: theirs, ours'],
    benchmarks.map(({ FullName, Statistics, Memory }) => [
      FullName,
      ns(Statistics.Mean),
      ours.map((cases) => ns(cases.get(FullName).time.mean)).join(' / '),
      `${Memory.BytesAllocatedPerOperation}, ${ours[0].get(FullName).allocatedBytes}`,
    ]),
  );
}
