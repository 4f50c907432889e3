import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const here = import.meta.dirname;
export const cli = join(here, '..', 'dist', 'cli', 'main.js');

/** Runs a whole command, and gives its output and its wall time. */
export function timed(file, args, options = {}) {
  const began = performance.now();
  const stdout = execFileSync(file, args, {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: ['ignore', 'pipe', 'ignore'],
    ...options,
  });
  return { stdout, seconds: (performance.now() - began) / 1000 };
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'jitlens-benchmarks-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function printTable(header, rows) {
  for (const cells of [header, header.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
  console.log();
}

/** A project as `dotnet new console` and `dotnet add package` make it. */
export function newProject(folder) {
  timed('dotnet', ['new', 'console', '--name', 'Suite', '--output', folder]);
  timed('dotnet', ['add', folder, 'package', 'BenchmarkDotNet', '--version', '0.15.8']);
  return folder;
}

/** For Node's --import: prints the peak memory in KB as the last line. */
export const reportPeak = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
