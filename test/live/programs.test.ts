// A plain program must behave as it does without jitlens, and still yield what was recorded.

import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { gc, profile } from '../../src/index.js';
import {
  benchJson,
  example,
  fixture,
  folderWith,
  jitlens,
  jsonOf,
  kindsOf,
  main,
  marked,
  sourceFile,
  start,
} from '../cli.js';
import { casesOf, measure, refusalOf } from '../library.js';
import { csc } from '../sdk.js';

const program = fixture('Behaviours.cs');
const totalOf = ({ methods }, name) => methods.find((each) => each.name.startsWith(name))?.total ?? 0;

test.each([
  ['profile', []],
  ['gc', []],
  ['explain', []],
  ['bench', ['--launchCount', '3']],
])('%s passes on input, arguments and the working directory', (command, flags) => {
  const cwd = folderWith();
  const args = [main, command, program, ...flags, '--', 'input', '--filter', 'a b'];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, input: 'hello', encoding: 'utf8' });
  // The program fails unless it reads the five bytes, in each of the runs.
  expect([status, stdout.split('\n')[0]]).toEqual([0, `read 5 in ${cwd}, then --filter|a b`]);
});

test("a flag of bench after -- is a program's own", async () => {
  const { stdout } = await jitlens(['bench', program, '--launchCount', '1', '--', '--filter', 'x']);
  expect(stdout).toMatch(/^--filter\|x\n/);
});

test("children see none of jitlens's variables, count as a row, and may outlive it", async () => {
  const cwd = folderWith();
  const { cases, stderr } = await jsonOf(['profile', program, '--envVars', 'MINE:1', '--', 'child'], {
    cwd,
    env: { DOTNET_EventPipeRundown: '7' },
  });
  expect(stderr.match(/^(MINE|JITLENS_(HOOK|OLD)\w*|DOTNET_(Event|Perf|Enable|Rich|STARTUP)\w*)=.*/gm).sort()).toEqual([
    'DOTNET_EventPipeRundown=7',
    'MINE=1',
  ]);
  expect(totalOf(cases[0], '[child processes]')).toBeGreaterThan(0.3);
  await vi.waitFor(() => expect(existsSync(join(cwd, 'outlived'))).toBe(true), 10_000);
});

test('a crash fails the case, and keeps the profile and the collections', async () => {
  const profiled = await jsonOf(['profile', program, '--', 'crash']);
  expect(profiled).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('on purpose'),
    cases: [{ status: 'failed', message: expect.stringContaining('SIGABRT') }],
  });
  expect(totalOf(profiled.cases[0], 'Busy.Spin')).toBeGreaterThan(0.4);
  const [collected] = await casesOf(gc({ target: program, args: ['crash'] }));
  expect([collected.gc.collections[0] > 0, collected.gc.types[0].name, kindsOf(collected)]).toEqual([
    true,
    'byte[]',
    ['cut-off'],
  ]);
});

test('--duration and Ctrl-C stop it, and keep the profile', async () => {
  const timed = await jsonOf(['profile', program, '--duration', '1', '--', 'forever']);
  expect([timed.code, kindsOf(timed.cases[0]).includes('stopped')]).toEqual([0, true]);
  const { child, output, done } = start(['profile', program, '--json', '--', 'forever']);
  await vi.waitFor(() => expect(output.stderr).toContain('started'), 30_000);
  setTimeout(() => child.kill('SIGINT'), 600);
  const { code, stdout } = await done;
  expect(code).toBe(130);
  for (const summary of [timed.cases[0], JSON.parse(stdout).cases[0]])
    expect(totalOf(summary, 'Busy.Spin')).toBeGreaterThan(0.4);
});

test.for(['the program', 'jitlens'])("when %s is killed, the runtime's pipes are removed", async (victim) => {
  const env = { TMPDIR: folderWith() };
  const { child, output, done } = start(['bench', program, '--', 'forever'], { env });
  await vi.waitFor(() => expect(output.stdout).toContain('started'), 30_000);
  const [, pid] = /clr-debug-pipe-(\d+)/.exec(readdirSync(env.TMPDIR).join());
  process.kill(victim === 'jitlens' ? child.pid : Number(pid), 'SIGKILL');
  await done;
  await vi.waitFor(() => expect(readdirSync(env.TMPDIR)).toEqual([]), 10_000);
});

test('a sampler that dies gives an error, not a profile that ends early', async () => {
  const MARK = `sampler${process.pid}`;
  const { output, done } = start(['profile', program, '--duration', '3', '--', 'forever'], { env: { MARK } });
  await vi.waitFor(() => expect(output.stdout).toContain('started'), 30_000);
  process.kill(Number(marked(MARK).find(({ line }) => line.includes('jitlens.probe.dll')).pid), 'SIGKILL');
  expect(await done).toMatchObject({ code: 2, stderr: expect.stringContaining('The sampler failed') });
});

test('bench gives the time, the memory and the shares of a whole program', async () => {
  const [summary] = (await measure(program, { launchCount: 3, args: ['memory'] })).cases;
  expect(summary).toMatchObject({ name: 'Behaviours.cs', launches: 3, time: { low: expect.any(Number) } });
  expect(summary.allocatedBytes / 1e6).toBeCloseTo(100, 0);
  expect(summary.program.peakBytes).toBeGreaterThan(100e6);
  expect(summary.program.peakBytes).toBeLessThan(170e6);
  for (const share of [summary.program.startUpShare, summary.program.jitShare])
    expect(share > 0 && share < 1).toBe(true);
  const failed = await measure(program, { args: ['input'] });
  expect(failed).toMatchObject({
    cases: [{ status: 'failed', message: expect.stringContaining('exited with code 3') }],
  });
});

test('a Debug build is refused, and so are arguments for benchmarks', async () => {
  const debug = csc('Debug', [program], ['-target:exe', '-optimize-', '-debug:portable']);
  expect(await refusalOf(profile({ target: debug, args: ['sleep'] }))).toContain('without optimization');
  expect(await refusalOf(gc({ target: example('Fill.cs'), args: ['5'] }))).toContain('add --program');
});

test('--first-call names the methods that the first call compiled', async () => {
  const statements = Array.from({ length: 1500 }, (_, i) => `if (x == ${i}) x += Environment.TickCount;`).join('\n');
  const file = sourceFile(
    `public class T { [Benchmark] public int A() => Long(-1) + Short(); static int Short() => 1; static int Long(int x) { ${statements} return x; } }`,
  );
  const { firstCall, time } = (await benchJson(file, ['--first-call'])).find('T.A');
  expect(firstCall.methods.map(({ name }) => name).sort()).toEqual(['T.A()', 'T.Long(int)', 'T.Short()']);
  expect(firstCall.methods[0].name).toBe('T.Long(int)');
  expect(firstCall.jitTime).toBeGreaterThan(firstCall.first / 2);
  expect(firstCall.first).toBeGreaterThan(10 * Math.max(firstCall.second, time.mean));
});
