// Whether counts repeat, alone and beside two spinning processes, and how long the whole command takes for one case.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { cli, here, printTable, timed } from './harness.js';

function countOnce(source) {
  const file = join(here, '..', 'test', 'fixtures', 'Counted.cs');
  const { stdout, seconds } = timed(process.execPath, [
    cli,
    'count',
    file,
    '-f',
    '*Lookups',
    '--source',
    source,
    '--json',
  ]);
  const { instructions, branches, loads, stores } = JSON.parse(stdout).cases[0].counters;
  return { counts: [instructions, branches, loads, stores].map(({ value }) => value).join(' / '), seconds };
}

export function counting() {
  countOnce('stepped');
  const rows = [];
  for (const [source, neighbours, rounds] of [
    ['stepped', 0, 10],
    ['stepped', 2, 10],
    ['callgrind', 0, 10],
    ['callgrind', 2, 3],
  ]) {
    const spinners = Array.from({ length: neighbours }, () => spawn(process.execPath, ['-e', 'for (;;);']));
    try {
      const runs = Array.from({ length: rounds }, () => countOnce(source));
      const seen = [...new Set(runs.map(({ counts }) => counts))];
      rows.push([source, neighbours, seen.join(', '), runs.map(({ seconds }) => seconds.toFixed(1)).join(' ')]);
    } finally {
      for (const spinner of spinners) spinner.kill();
    }
  }
  printTable(['Source', 'Busy neighbours', 'Instructions / branches / loads / stores seen', 'Each run, s'], rows);
}
