import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import {
  benchJson,
  fixture,
  folderWith,
  jitlens,
  kindsOf,
  lineIn,
  marked,
  sourceFile,
  start,
  withOwnCompiler,
} from '../cli.js';

const file = fixture('Failures.cs');
const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

test('a case that throws, exits, crashes, hangs or floods does not stop the others (#1629, #1661, #2776)', async () => {
  const FOLDER = folderWith();
  const flags = ['--filter', 'Calls.*', 'Hooks.*', '--timeout', '3s'];
  const { code, find, stderr } = await benchJson(file, flags, { env: { FOLDER } });
  expect(code).toBe(1);
  const causes = {
    Throws: `System.InvalidOperationException: broken\nat Calls.Throws() in ${file}:line ${lineIn(file, 'broken')}`,
    ThrowsLater: 'worn out',
    ThrowsAsync: 'later',
    Exits: 'exited with code 0',
    Overflows: 'Stack overflow',
    Violates: 'AccessViolationException',
    Hangs: 'Timed out after 3 s',
    SetUp: 'while running [GlobalSetup]',
  };
  for (const [name, cause] of Object.entries(causes)) {
    expect(find(`.${name}`)).toMatchObject({ status: 'failed', message: expect.stringContaining(cause) });
    expect(find(`.${name}`).time).toBeUndefined();
  }
  expect(find('Fine').versus).toBeUndefined();
  for (const name of ['Floods', 'Reads'])
    expect(find(name)).toMatchObject({ status: 'ok', versus: { name: 'Calls.Fine' } });
  expect(kindsOf(find('Fine'))).not.toContain('isolated');
  expect(existsSync(join(FOLDER, 'cleaned'))).toBe(true);
  expect(stderr.length).toBeLessThan(2000);

  const stopped = await benchJson(file, ['--filter', '*.Throws', 'Hooks.*', '--stopOnFirstError']);
  expect(stopped.cases.map((each) => each.status)).toEqual(['failed', 'skipped', 'skipped']);
});

describe('a run that is cut short', () => {
  /** The second class is held up in its setup. The folder is among the options, so no test resumes another's run. */
  const suite = () => {
    const cwd = folderWith({ hold: '' });
    return {
      cwd,
      args: ['bench', file, '--json', '--filter', 'Resumed*', '--envVars', `FOLDER:${cwd}`, '--launchCount', '1'],
      held: () => until(() => expect(existsSync(join(cwd, 'held'))).toBe(true)),
    };
  };

  async function resume({ args, cwd }, extra, env) {
    rmSync(join(cwd, 'hold'));
    const { code, stdout } = await jitlens([...args, ...extra, '--resume'], { cwd, env });
    const { cases, notes } = JSON.parse(stdout);
    expect({ code, statuses: cases.map((each) => each.status) }).toEqual({ code: 0, statuses: ['ok', 'ok', 'ok'] });
    expect(notes).toEqual(['Resumed: 1 of 2 groups were measured by the earlier run.']);
    return cases;
  }

  test('Ctrl-C shows and saves what was measured, and --resume goes on from the saved run', async () => {
    const setting = suite();
    const running = start([...setting.args, '--out', 'run.json'], setting);
    await setting.held();
    running.child.kill('SIGINT');
    const { code, stdout } = await running.done;
    const { cases } = JSON.parse(stdout);
    expect(code).toBe(130);
    expect(cases.map((each) => each.status)).toEqual(['ok', 'ok', 'skipped']);
    const resumed = await resume(setting, ['--out', 'run.json'], { JITLENS_CACHE: folderWith() });
    expect(resumed.slice(0, 2)).toEqual(cases.slice(0, 2));
  });

  test('--resume goes on after SIGKILL', async () => {
    const setting = suite();
    const running = start(setting.args, setting);
    await setting.held();
    running.child.kill('SIGKILL');
    await running.done;
    await resume(setting, []);
  });

  test('Ctrl-C within a group keeps its finished waves', async () => {
    const running = start(['bench', file, '--filter', '*.One', '--json', '--launchCount', '1000']);
    await until(() => expect(running.output.stderr).toContain('left'));
    running.child.kill('SIGINT');
    const [only] = JSON.parse((await running.done).stdout).cases;
    expect(only.time.mean).toBeGreaterThan(0);
    expect(kindsOf(only)).toContain('interrupted');
  });
});

describe('no process outlives jitlens', () => {
  test('after a run that ends by itself', async () => {
    await benchJson(file, ['--filter', '*Frozen'], { env: { MARK: `end${process.pid}` } });
    await until(() => expect(marked(`end${process.pid}`)).toEqual([]));
  });

  test.each([
    [
      'frozen and spinning cases and their children',
      [file, '--filter', 'Spawning.*'],
      (lines) => lines.filter((line) => line.startsWith('sleep') || line.includes('/sleep')).length === 2,
    ],
    ['the compiler', [sourceFile('class Fresh { }')], (lines) => lines.some((line) => line.includes('csc.dll'))],
  ])('after SIGKILL: %s', async (what, args, isUnderWay) => {
    const MARK = `${what.length}kill${process.pid}`;
    const running = start(['bench', ...args], { env: { MARK, ...withOwnCompiler } });
    await until(() => expect(isUnderWay(marked(MARK).map(({ line }) => line))).toBe(true));
    running.child.kill('SIGKILL');
    await vi.waitFor(() => expect(marked(MARK)).toEqual([]), { timeout: 5000 });
  });
});
