// How often `profile` and `gc` put the dear line of a method first. lines/Methods.cs marks those lines.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gc, profile, summarize } from '../dist/index.js';
import { here, printTable } from './harness.js';

const target = join(here, 'lines', 'Methods.cs');

const marks = readFileSync(target, 'utf8')
  .split('\n')
  .flatMap((text, i) => {
    const [, kind, method] = /\/\/ (dear|slow): (\w+)$/.exec(text) ?? [];
    return method ? [{ method, line: i + 1, allocates: kind === 'dear' }] : [];
  });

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
