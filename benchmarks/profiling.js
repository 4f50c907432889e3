// `profile` and `gc` against known answers, beside perf and dotnet-trace, and on a large trace.
import { spawnSync } from 'node:child_process';
import { copyFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readNettrace } from '../dist/formats/nettrace.js';
import { chunksOf } from '../dist/host/files.js';
import { recordingVariables } from '../dist/runtimes/coreclr/event-pipe.js';
import { cli, here, printTable, reportPeak, scratchFolder, timed } from './harness.js';

const rounds = 5;
const split = join(here, '..', 'test', 'fixtures', 'Split.cs');
const list = (values, digits = 1) => values.map((value) => value.toFixed(digits)).join(' / ');
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function json(...args) {
  const { stdout, stderr } = spawnSync(process.execPath, [cli, args[0], '--json', ...args.slice(1)], {
    encoding: 'utf8',
  });
  return { summary: JSON.parse(stdout).cases[0], printed: stderr };
}

function build(folder, addSource) {
  timed('dotnet', ['new', 'console', '--name', 'App', '--output', folder]);
  addSource(join(folder, 'Program.cs'));
  timed('dotnet', [
    'build',
    folder,
    '--configuration',
    'Release',
    '--output',
    join(folder, 'out'),
    '--disable-build-servers',
  ]);
  return join(folder, 'out', 'App.dll');
}

export function attribution() {
  const profiles = Array.from({ length: rounds }, () => json('profile', split, '--', '12000').summary);
  const shares = (name) =>
    list(profiles.map(({ methods }) => 100 * (methods.find((each) => each.name === name)?.self ?? 0)));
  const runs = Array.from({ length: rounds }, () => json('gc', join(here, '..', 'examples', 'Loops.cs')));
  const errors = (figure) => list(runs.map((run) => 100 * (figure(run) - 1)));
  const ownTime = (printed, i) => 1e6 * /Loops: (.*) ms/.exec(printed)[1].split(' ')[i];
  printTable(
    ['Figure', 'Each run, %'],
    [
      ['The 75% method', shares('Work.Large(long)')],
      ['The 25% method', shares('Work.Small(long)')],
      ['Samples without a name', shares('[unknown]')],
      ...[0, 1, 2, 3, 4].map((i) => [
        `Error in the time of loop ${i + 1}`,
        errors(({ summary, printed }) => summary.loops[i].time / ownTime(printed, i)),
      ]),
      [
        'Error in the total pause',
        errors(({ summary, printed }) => summary.gc.pauseTime / 1e6 / /Paused: (\d+)/.exec(printed)[1]),
      ],
      ...[0, 1, 3, 4].map((i) => [
        `Error in the bytes of loop ${i + 1}`,
        errors(({ summary }) => summary.loops[i].gc.allocatedBytes / 240e6),
      ]),
    ],
  );
}

export function profilers() {
  const folder = scratchFolder();
  const app = build(join(folder, 'App'), (file) => copyFileSync(split, file));
  timed('dotnet', ['tool', 'install', 'dotnet-trace', '--version', '10.0.750501', '--tool-path', folder]);
  const env = {
    ...process.env,
    DOTNET_PerfMapEnabled: '1',
    DOTNET_PerfMapStubGranularity: '2',
    DOTNET_PerfMapJitDumpPath: folder,
  };
  const perf = (...args) => timed('perf', ['--buildid-dir', join(folder, 'ids'), ...args], { cwd: folder, env });
  const trace = (...args) => timed(join(folder, 'dotnet-trace'), args, { cwd: folder });
  const tools = {
    'No tool': (work) => [timed('dotnet', [app, work])],
    '`jitlens profile`': (work) => [timed(process.execPath, [cli, 'profile', app, '--', work])],
    'perf record, inject, report and annotate': (work) => [
      perf('record', '-k', '1', '-g', '-F', '997', 'dotnet', app, work),
      perf('inject', '--jit', '-i', 'perf.data', '-o', 'jit.data'),
      perf('report', '-i', 'jit.data', '--stdio'),
      perf('annotate', '-i', 'jit.data', '--stdio'),
    ],
    'dotnet-trace collect and report (no annotation)': (work) => [
      trace('collect', '--show-child-io', '--output', 'a.nettrace', '--', 'dotnet', app, work),
      trace('report', 'a.nettrace', 'topN'),
    ],
  };
  const rows = Object.entries(tools).map(([name, run]) => ({ name, run, whole: [], steady: [], idle: [] }));
  const total = (steps) => steps.reduce((sum, { seconds }) => sum + seconds, 0);
  for (const { run } of rows) run('1');
  for (let round = 0; round < rounds; round++) {
    for (const row of rows) {
      const steps = row.run('12000');
      row.whole.push(total(steps));
      row.steady.push(Number(/done in (\d+) ms/.exec(steps[0].stdout)[1]));
      row.idle.push(total(row.run('1')));
    }
  }
  printTable(
    ['Tool', 'To the answer, s', "Slowdown by the program's own clock, %", 'For a program that ends at once, median s'],
    rows.map(({ name, whole, steady, idle }) => [
      name,
      list(whole),
      list(
        steady.map((ms, i) => 100 * (ms / rows[0].steady[i] - 1)),
        0,
      ),
      median(idle).toFixed(2),
    ]),
  );
}

export function traces() {
  const folder = scratchFolder();
  const app = build(join(folder, 'App'), (file) =>
    writeFileSync(
      file,
      'for (long i = long.Parse(args[0]); i > 0; i--) GC.KeepAlive(GC.AllocateUninitializedArray<byte>(80_000));',
    ),
  );
  const rows = [2e6, 4e6, 8e6].map((arrays) => {
    const own = scratchFolder();
    timed('dotnet', [app, String(arrays)], {
      env: { ...process.env, ...recordingVariables(own, { allocations: true, ownSampler: false }) },
    });
    const file = join(
      own,
      readdirSync(own).find((name) => name.endsWith('.nettrace')),
    );
    let events = 0;
    readNettrace(chunksOf(file), file, () => events++);
    const runs = [0, 1].map(() => timed(process.execPath, ['--import', reportPeak, cli, 'gc', file]));
    const peak = Math.max(...runs.map(({ stdout }) => stdout.trim().split('\n').at(-1) / 1024));
    return [
      events.toLocaleString('en'),
      Math.round(statSync(file).size / 1e6),
      list(runs.map(({ seconds }) => seconds)),
      Math.round(peak),
    ];
  });
  printTable(['Events', 'File, MB', '`jitlens gc FILE`, s', 'Peak memory, MB'], rows);
}
