// A full disk, a suspension or an empty profile is named for what it is.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { benchJson, folderWith, jitlens, jsonOf, kindsOf, start } from '../cli.js';
import { hasSmallDisk, onSmallDisk } from '../small-disk.js';

const cwd = folderWith({
  'input.txt': 'one\ntwo\n',
  'Suite.cs': `
    using BenchmarkDotNet.Attributes;
    public class Garbage { [Benchmark] public byte[] Make() => new byte[1000]; }
    public abstract class Pair { [Benchmark] public int A() => 1; [Benchmark] public int B() => 2; }
    public class Reads : Pair { [GlobalSetup] public void Setup() => File.ReadAllLines("input.txt"); }
    public class Writes : Pair { [GlobalSetup] public void Setup() => File.WriteAllText("/dev/shm/" + Environment.GetEnvironmentVariable("NAME"), "one short line"); }
    public class Early
    {
        [Params(10)] public int N;
        readonly int[] data;
        public Early() { data = new int[N]; data[0] = 1; }
        [Benchmark] public int Sum() => data.Sum();
    }
    public class Filled<T> { [Params(10)] public int N { get; set; } public T[] Data; public Filled() => Fill(); void Fill() => Data = new T[N]; }
    public class EarlyInBase : Filled<int> { [Benchmark] public int Sum() => Data.Sum(); }
    public class EarlyNot { [Params(10)] public int N = 3; Func<int> read; public EarlyNot() => read = () => N; [Benchmark] public int Sum() => read(); }
    public class Resource(string name) : IDisposable
    {
        public void Dispose() => File.AppendAllText("disposed.txt", name);
        public override string ToString() => name;
    }
    public class Disposes
    {
        public static IEnumerable<object[]> Rows() { var shared = new Resource("a"); return [[shared, 1], [shared, 2], [new Resource("b"), 3]]; }
        [Benchmark, ArgumentsSource(nameof(Rows))] public int Use(Resource resource, int i) => i;
    }
    public class Waits
    {
        [GlobalSetup] public void Setup() { File.WriteAllText("waiting", ""); while (!File.Exists("go")) Thread.Sleep(5); }
        [Benchmark] public int One() => 1;
    }`,
  'Program.cs': `
    if (args.Length == 0) return;
    File.AppendAllText("runs.txt", "x");
    if (File.ReadAllText("runs.txt") != "xx") return;
    File.WriteAllText("waiting", "");
    while (!File.Exists("go")) Thread.Sleep(5);`,
});
const bench = (filter, env = {}) => benchJson('Suite.cs', ['--filter', ...filter], { cwd, env });

test('listing disposes each parameter once', async () => {
  await jitlens(['bench', 'Suite.cs', '--list'], { cwd });
  expect(readFileSync(join(cwd, 'disposed.txt'), 'utf8')).toBe('ab');
});

test('a constructor that reads a parameter is told so, whether it throws or not', async () => {
  const { cases } = await bench(['Early*']);
  expect(cases.map((each) => [each.status, kindsOf(each).includes('parameter-not-set')])).toEqual([
    ['failed', true],
    ['ok', true],
    ['ok', false],
  ]);
});

test('a setup that reads a file runs beside others, and one that writes a line to tmpfs does not', async () => {
  const NAME = `jitlens-test-${process.pid}`;
  const { cases } = await bench(['Reads.*', 'Writes.*'], { NAME }).finally(() => rmSync(`/dev/shm/${NAME}`));
  expect(cases.map((each) => each.caveats.some(({ text }) => text.includes('writes files')))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test('a profile with no samples fails', async () => {
  const { code, cases } = await jsonOf(['profile', 'Program.cs', '--frequency', '1'], { cwd });
  expect([code, cases[0].message]).toEqual([1, expect.stringContaining('No samples were taken')]);
});

describe('Ctrl-Z', () => {
  /** The user's code goes on and finishes while jitlens is stopped. */
  async function suspended(args, pauseMs) {
    for (const name of ['waiting', 'go']) rmSync(join(cwd, name), { force: true });
    const { child, done } = start(['bench', '--json', '--launchCount', '1', ...args], { cwd });
    await vi.waitUntil(() => existsSync(join(cwd, 'waiting')), { timeout: 60_000, interval: 5 });
    child.kill('SIGSTOP');
    writeFileSync(join(cwd, 'go'), '');
    await setTimeout(pauseMs);
    child.kill('SIGCONT');
    return JSON.parse((await done).stdout).cases[0];
  }

  test('for longer than the timeout fails no case', { tags: ['long'] }, async () => {
    expect(await suspended(['Suite.cs', '--filter', 'Waits.*', '--timeout', '4s'], 5000)).toMatchObject({
      status: 'ok',
    });
  });

  test('has the timed run of a program repeated', async () => {
    const result = await suspended(['Program.cs', '--', 'wait'], 200);
    expect([result.launches, kindsOf(result), readFileSync(join(cwd, 'runs.txt'), 'utf8')]).toEqual([
      1,
      ['too-few-launches'],
      'xxx',
    ]);
  });
});

test('a cache with a colon in its path is refused', async () => {
  const { code, stderr } = await jitlens(['bench', 'Suite.cs'], { cwd, env: { JITLENS_CACHE: folderWith({}, 'a:b') } });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/Cannot use the cache[\s\S]*no colon/)]);
});

const project = {
  'App/App.csproj': `<Project Sdk="Microsoft.NET.Sdk">
    <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  </Project>`,
  'App/Main.cs': 'return 0;',
};

describe.skipIf(!hasSmallDisk)('a full disk (needs unshare)', () => {
  /** The builds are cached first. Each command's exit code follows what it printed. */
  async function withFullCache(free, commands) {
    const script = [
      `export JITLENS_CACHE=$PWD/small; cd "${cwd}"; j bench Suite.cs --list > /dev/null 2>&1; cd "$OLDPWD"`,
      `leave ${free}; cd "${cwd}"`,
      ...commands.map((command) => `j ${command} 2>&1; echo "exit $?"`),
    ];
    const { stdout } = await onSmallDisk('size=20m', script.join('\n'));
    return stdout.split(/(?<=^exit \d+\n)/m);
  }
  const refusal = expect.stringMatching(
    /Cannot write to the cache in .*: the disk is full\.\n.*JITLENS_CACHE.*\nexit 2\n$/,
  );
  const garbage = 'Suite.cs --filter "Garbage.*"';

  test('ends a recording with an error', async () => {
    expect(await withFullCache('300k', [`gc ${garbage} --duration 0.3s`])).toEqual([refusal]);
  });

  test('ends every command that needs the room', { tags: ['long'] }, async () => {
    const commands = [
      `profile ${garbage} --duration 0.3s`,
      `count ${garbage}`,
      'asm Suite.cs Make',
      'bench Program.cs',
    ];
    expect(await withFullCache('8k', commands)).toEqual(commands.map(() => refusal));
  });

  test('costs a timing only its journal, and a note says so', { tags: ['long'] }, async () => {
    const bench = 'j bench "$SUITE" --filter "Garbage.*" --launchCount 1';
    const { code, stdout } = await onSmallDisk(
      'size=4k',
      `export JITLENS_CACHE=$PWD/cache; leave 0; mkdir cache; ln -s ../small cache/journals; ${bench}`,
      { env: { SUITE: join(cwd, 'Suite.cs') } },
    );
    expect([code, stdout]).toEqual([0, expect.stringMatching(/Note: Cannot write the journal.*the disk is full/)]);
  });

  test("under a project is named, and the project's next build is whole", { tags: ['long'] }, async () => {
    const bench = 'j bench small/App --launchCount 1 2>&1; echo "exit $?"';
    const { stdout } = await onSmallDisk(
      'size=2m',
      `cp -r App small; leave 100k; ${bench}; rm small/filler; ${bench}`,
      {
        cwd: folderWith(project),
      },
    );
    expect(stdout).toMatch(
      /The disk is full, so App.csproj could not be built\.\n.*small\/App\.\nexit 2\n[\s\S]*exit 0\n$/,
    );
  });
});

test('two commands with caches of their own build one project in turn', { tags: ['long'] }, async () => {
  const folder = folderWith(project);
  const run = () =>
    jitlens(['bench', 'App', '--launchCount', '1'], { cwd: folder, env: { JITLENS_CACHE: folderWith() } });
  expect(await Promise.all([run(), run()])).toMatchObject([{ code: 0 }, { code: 0 }]);
});
