// jitlens on the real .NET runtime for Windows, under Wine.
import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { failuresOf, fixture, folderWith, kindsOf, lineIn, main, marked } from '../cli.js';
import { hasWine, jitlensOnWindows, jsonOnWindows, runInWine, startOnWindows, windowsPath } from '../wine.js';

const withCrlf = (name) => readFileSync(fixture('windows', name), 'utf8').replaceAll('\n', '\r\n');
const eventually = (check) => vi.waitFor(check, { timeout: 300_000, interval: 100 });
/** Wine's own services keep the environment of the program that started them. */
const programsWith = (mark) => marked(mark).filter(({ line }) => /(node|dotnet)(\.exe)?\0/.test(line));

describe.skipIf(!hasWine)('under Wine', { tags: ['long'] }, () => {
  let cwd: string;
  beforeAll(() => {
    const sums = withCrlf('Sums.cs');
    const files = {
      'Sums.cs': sums,
      'Larger.cs': sums.replace('int[4]', 'int[8]'),
      'Server.cs': withCrlf('Server.cs'),
    };
    cwd = folderWith(files, "Zoë's Work");
  });

  test('a process is frozen, thawed and ended together with its children', async () => {
    const { stdout, stderr } = await runInWine('node', [windowsPath(fixture('windows', 'trees.mjs'))]);
    expect(stderr).toBe('');
    const { ticksWhileFrozen, ...rest } = JSON.parse(stdout);
    // One write may have been under way.
    expect(ticksWhileFrozen).toBeLessThanOrEqual(1);
    expect(rest).toEqual({ thaws: true, endsWithChild: true, isSpared: true, isKilledFrozen: true });
  });

  test('compare takes paths with a drive, a space and another letter case, and prints a command for PowerShell', async () => {
    const old = windowsPath(join(cwd, 'Sums.cs')).toLowerCase();
    const args = ['compare', old, '.\\LARGER.CS', '--filter', '*Allocates', '--launchCount', '1', '--out', 'run.json'];
    const { stdout, stderr, code } = await jitlensOnWindows(args, { cwd });
    expect(code, stderr).toBe(0);
    // An array has 24 bytes besides its elements.
    expect(stdout).toMatch(/40 B[\s\S]*56 B/);
    expect(stdout).toContain(` "${old}" `);
    // Wine has no clock for a thread, so none may be saved as if it had read zero.
    expect(readFileSync(join(cwd, 'run.json'), 'utf8')).not.toContain('"cpuNs"');
  });

  test('a call of over a millisecond reaches the final tier, and its lines are shown without their CR', async () => {
    const { stdout } = await jitlensOnWindows(['asm', 'Sums.cs', 'Slow'], { cwd });
    expect(stdout).toMatch(/^Sums\.Slow\(\) +\d+ bytes, Tier-1/);
    expect(stdout).toContain(
      `Sums.cs:${lineIn(fixture('windows', 'Sums.cs'), 'foreach')}  foreach (int number in numbers) sum += number % 7;\n`,
    );
  });

  test('il shows the IL under its source line', async () => {
    const { stdout, code } = await jitlensOnWindows(['il', 'Sums.cs', 'Allocates'], { cwd });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/new int\[4\][^\r]*newarr/)]);
  });

  // Under Wine, explain fails in about one run of a hundred, for a reason that is not known.
  test('explain finds the line that allocates', { retry: 1 }, async () => {
    const { cases } = await jsonOnWindows(['explain', 'Sums.cs', '--filter', '*Allocates', '--launchCount', '1'], {
      cwd,
    });
    const line = lineIn(fixture('windows', 'Sums.cs'), 'new int[4]');
    expect(cases[0].findings).toContainEqual(expect.objectContaining({ kind: 'allocation', line }));
  });

  test('doctor says that the clock of a thread is unavailable', async () => {
    const { checks } = await jsonOnWindows(['doctor']);
    const named = Object.fromEntries(checks.map((check) => [check.name, check]));
    expect(named.Preemption).toMatchObject({ ok: false, detail: expect.stringContaining('unavailable') });
    expect([named['Warm-up'].ok, named['Idle processes'].ok]).toEqual([true, true]);
  });

  describe('an interrupt', () => {
    function interrupted(args, env = {}) {
      rmSync(join(cwd, 'serving'), { force: true });
      const preload = ['--require', windowsPath(fixture('windows', 'press-ctrl-c.cjs'))];
      return runInWine('node', [...preload, windowsPath(main), ...args], { cwd, env });
    }

    test('lets the runtime finish its trace, and leaves no child of the program', async () => {
      const MARK = randomUUID();
      const { stdout, code } = await interrupted(['gc', 'Server.cs', '--json', '--', 'has-child'], { MARK });
      const [summary] = JSON.parse(stdout).cases;
      expect(code).toBe(130);
      expect(kindsOf(summary)).toContain('stopped');
      expect(kindsOf(summary)).not.toContain('cut-off');
      expect(summary.allocatedBytes).toBeGreaterThan(1000 * 8000);
      await eventually(() => expect(programsWith(MARK)).toEqual([]));
    });

    test("runs the program's own handler", async () => {
      const { stdout, stderr } = await interrupted(['bench', 'Server.cs', '--', 'handles-ctrl-c']);
      expect(stdout + stderr).toContain('Closed in order.');
    });
  });

  describe('a running program', () => {
    const MARK = randomUUID();
    let owner: ReturnType<typeof startOnWindows>;
    afterAll(() => owner?.kill());

    test('is listed, can be attached to, and ends with its child when jitlens is killed', async () => {
      owner = startOnWindows(['bench', 'Server.cs', '--', 'has-child'], { cwd, env: { MARK } });
      const pid = await eventually(() => Number(/Serving as (\d+)/.exec(owner.output.stdout + owner.output.stderr)[1]));
      // A process that is starved may miss the second that it has for its answer.
      const listed = expect.objectContaining({ pid, runtime: expect.stringMatching(/^\.NET 10\./) });
      await eventually(async () => expect((await jsonOnWindows(['ps'])).processes).toContainEqual(listed));

      // This stops several sessions at once, which a named pipe does not survive unless they take turns.
      const waited = await jsonOnWindows(['profile', `pid:${pid}`, '--wall', '--duration', '1']);
      expect(failuresOf(waited)).toEqual([]);

      const { types } = (await jsonOnWindows(['memory', `pid:${pid}`])).cases[0].memory;
      expect(types).toContainEqual(expect.objectContaining({ name: 'Session', count: 1000 }));

      // These are the launcher, jitlens, the program and its child.
      expect(programsWith(MARK).length).toBeGreaterThanOrEqual(4);
      await owner.kill();
      owner = undefined;
      await eventually(() => expect(programsWith(MARK)).toEqual([]));
    });
  });
});
