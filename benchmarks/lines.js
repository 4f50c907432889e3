// How often `profile` and `gc` put the dear line of a method first. lines/Methods.cs marks those lines.
import { spawn } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gc, profile, summarize } from '../dist/index.js';
import { here, newProject, printTable, scratchFolder, timed } from './harness.js';

const target = join(here, 'lines', 'Methods.cs');

const allMarks = readFileSync(target, 'utf8')
  .split('\n')
  .flatMap((text, i) => {
    const [, kind, method] = /\/\/ (dear|slow|calls): (\w+)$/.exec(text) ?? [];
    return method ? [{ method, kind, line: i + 1, allocates: kind === 'dear' }] : [];
  });
const marks = allMarks.filter(({ kind }) => kind !== 'calls');

async function score(command, runtime) {
  const wanted = marks.filter(({ allocates }) => allocates || command === profile);
  const filter = wanted.map(({ method }) => `*.${method}`);
  const { cases } = summarize(await command({ target, filter, runtimes: [runtime], durationSeconds: 0.3 }));
  const misses = wanted.flatMap(({ method, line }) => {
    const { lines: [top] = [], message } = cases.find(({ name }) => name.endsWith(`.${method}`));
    // A range is honest, but it does not count as right.
    const isRight = top?.line === line && top.lastLine === undefined;
    const found = top ? [top.line, top.lastLine ?? []].flat().join('-') : (message ?? 'none');
    return isRight ? [] : [`${method} (${found}, not ${line})`];
  });
  return [runtime, command.name, `${wanted.length - misses.length} of ${wanted.length}`, misses.join(', ')];
}

/** .NET 8 must be installed, or lie in the folder that DOTNET_ROOT names. */
export async function lines() {
  const rows = [];
  for (const runtime of ['net8.0', 'net10.0'])
    for (const command of [profile, gc]) rows.push(await score(command, runtime));
  printTable(['Runtime', 'Command', 'Top line right', 'Misses'], rows);
}

const outcomes = ['That line', 'The line that calls it', 'A range with one of those', 'Another line'];

function outcomeOf(top, { method, line }) {
  const accepted = allMarks.filter((mark) => mark.method === method).map((mark) => mark.line);
  const holds =
    top?.file.endsWith('Methods.cs') && accepted.some((each) => each >= top.line && each <= (top.lastLine ?? top.line));
  if (!holds) return outcomes[3];
  if (top.lastLine) return outcomes[2];
  return top.line === line ? outcomes[0] : outcomes[1];
}

/** The same methods run in a process that jitlens attaches to. Such a process does not say what the JIT has inlined. */
export async function attachedLines() {
  const project = newProject(scratchFolder());
  copyFileSync(join(here, 'lines', 'Runner.cs'), join(project, 'Program.cs'));
  copyFileSync(target, join(project, 'Methods.cs'));
  timed('dotnet', ['build', project, '-c', 'Release', '--disable-build-servers', '--output', join(project, 'out')]);
  const runner = spawn('dotnet', [join(project, 'out', 'Suite.dll')], { stdio: ['pipe', 'inherit', 'inherit'] });
  const results = [];
  for (const mark of marks) {
    runner.stdin.write(`${mark.method}\n`);
    await setTimeout(900);
    for (const command of mark.allocates ? [profile, gc] : [profile]) {
      const run = await command({ target: `pid:${runner.pid}`, durationSeconds: command === gc ? 0.2 : 0.6 });
      results.push({ command, method: mark.method, outcome: outcomeOf(summarize(run).cases[0].lines?.[0], mark) });
    }
  }
  runner.kill();
  const methodsWith = (command, outcome) =>
    results.filter((each) => each.command === command && each.outcome === outcome).map(({ method }) => method);
  printTable(
    ['Command', ...outcomes, 'Misses'],
    [profile, gc].map((command) => [
      command.name,
      ...outcomes.map((outcome) => methodsWith(command, outcome).length),
      methodsWith(command, outcomes[3]).join(', '),
    ]),
  );
}
