import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { benchJson, folderWith, jitlens, kindsOf, marked, sourceFile, start } from '../cli.js';

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

test('a case that throws, exits, crashes, hangs or floods does not stop the others (#1629, #1661, #2776)', async () => {
  const file = sourceFile(`public class T {
  int calls;
  [Benchmark] public void Throws() => throw new InvalidOperationException("broken");
  [Benchmark] public int Fine() => 1;
  [Benchmark] public void ThrowsLater() { if (++calls > 100_000) throw new Exception("worn out"); }
  [Benchmark] public async Task ThrowsAsync() { await Task.Yield(); throw new Exception("later"); }
  [Benchmark] public void Exits() => Environment.Exit(0);
  [Benchmark] public int Overflows() => Overflows() + 1;
  [Benchmark] public unsafe void Violates() => *(int*)0x7000_0000_0000 = 1;
  [Benchmark] public void Hangs() { while (true) { } }
  [Benchmark] public void Floods() { Console.WriteLine(new string('o', 100_000)); Console.Error.WriteLine(new string('e', 100_000)); }
  [Benchmark] public string? Reads() => Console.ReadLine();
}
public class U {
  [GlobalSetup(Target = "SetUp")] public void Setup() => throw new Exception("no setup");
  [GlobalCleanup(Target = "CleanedUp")] public void Cleanup() => File.WriteAllText("cleaned", "");
  [Benchmark] public void SetUp() { }
  [Benchmark] public void CleanedUp() => throw new Exception();
}`);
  const { code, find, stderr } = await benchJson(file, ['--timeout', '3s']);
  expect(code).toBe(1);
  const causes = {
    Throws: `System.InvalidOperationException: broken\nat T.Throws() in ${file}:line 4`,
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
    expect(find(name)).toMatchObject({ status: 'ok', versus: { name: 'T.Fine' } });
  expect(kindsOf(find('Fine'))).not.toContain('isolated');
  expect(existsSync(join(dirname(file), 'cleaned'))).toBe(true);
  expect(stderr.length).toBeLessThan(2000);

  const stopped = await benchJson(file, ['--filter', '*.Throws', 'U.*', '--stopOnFirstError']);
  expect(stopped.cases.map((each) => each.status)).toEqual(['failed', 'skipped', 'skipped']);
});

describe('a run that is cut short', () => {
  /** Class B waits, in its setup, for as long as the file "hold" exists. */
  const suite = () => {
    const file = sourceFile(`
public class A { [Benchmark] public int One() => 1; [Benchmark] public int Two() => 2; }
public class B {
  [GlobalSetup] public void Setup() { while (File.Exists("hold")) { File.WriteAllText("held", ""); Thread.Sleep(20); } }
  [Benchmark] public int Three() => 3;
}`);
    const cwd = dirname(file);
    writeFileSync(join(cwd, 'hold'), '');
    return {
      cwd,
      args: ['bench', file, '--json', '--launchCount', '3'],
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
    const running = start([
      'bench',
      sourceFile('public class T { [Benchmark] public int A() => 1; }'),
      '--json',
      '--launchCount',
      '1000',
    ]);
    await until(() => expect(running.output.stderr).toContain('left'));
    running.child.kill('SIGINT');
    const [only] = JSON.parse((await running.done).stdout).cases;
    expect(only.time.mean).toBeGreaterThan(0);
    expect(kindsOf(only)).toContain('interrupted');
  });
});

describe('no process outlives jitlens', () => {
  const spawning = sourceFile(`public class T {
  [GlobalSetup] public void Setup() => System.Diagnostics.Process.Start("sleep", "600");
  [Benchmark] public int Frozen() => 1;
  [Benchmark] public void Spins() { while (true) { } }
}`);

  test('after a run that ends by itself', async () => {
    await benchJson(spawning, ['--filter', '*Frozen'], { env: { MARK: `end${process.pid}` } });
    await until(() => expect(marked(`end${process.pid}`)).toEqual([]));
  });

  test.each([
    [
      'frozen and spinning cases and their children',
      spawning,
      (lines) => lines.filter((line) => line.startsWith('sleep') || line.includes('/sleep')).length === 2,
    ],
    ['the compiler', sourceFile('class Fresh { }'), (lines) => lines.some((line) => line.includes('csc.dll'))],
  ])('after SIGKILL: %s', async (what, file, isUnderWay) => {
    const MARK = `${what.length}kill${process.pid}`;
    const running = start(['bench', file], { env: { MARK } });
    await until(() => expect(isUnderWay(marked(MARK).map(({ line }) => line))).toBe(true));
    running.child.kill('SIGKILL');
    await vi.waitFor(() => expect(marked(MARK)).toEqual([]), { timeout: 5000 });
  });
});
