import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { benchJson, failuresOf, folderWith, jitlens, sourceFile, withNet8 } from '../cli.js';

/** With this, a restore would fail. */
const offline = { env: { NUGET_PACKAGES: '/dev/null/packages' } };
const names = async (file, options) => {
  const { stdout, stderr } = await jitlens(['bench', file, '--list'], options);
  return stdout.trim() || stderr;
};
const one = 'public class T { [Benchmark] public int A() => 1; }';

test('it means what it would in a new project, with no package', async () => {
  const file = sourceFile(`using BenchmarkDotNet.Running;
using System.Runtime.InteropServices;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
BenchmarkSwitcher.FromAssembly(typeof(Tests).Assembly).Run(args);
throw new Exception("Main ran");

[MemoryDiagnoser(false), HideColumns("Job", "Error")]
public partial class Tests {
#if NET8_0_OR_GREATER && NETCOREAPP3_1_OR_GREATER && RELEASE && !DEBUG
  [Benchmark] public unsafe int Pointer() { int x = 1; return *&x; }
#endif
  [GeneratedRegex("a+b")] private static partial Regex Pattern();
  [LibraryImport("libc")] private static partial int getpid();
  [Benchmark] public int Generated() => Pattern().IsMatch("aab") && Context.Default.Int32 != null ? getpid() : throw new();
  [Benchmark] public int Beside() => File.Exists("Sample.cs") ? new List<int> { 1 }.Sum() : throw new();
}
[JsonSerializable(typeof(int))] partial class Context : JsonSerializerContext;`);
  const run = await benchJson(file, [], offline);
  expect(run.cases.map((each) => each.name)).toEqual(['Tests.Pointer', 'Tests.Generated', 'Tests.Beside']);
  expect(failuresOf(run)).toEqual([]);
});

test.each([
  ['a Main', `class P { static void Main() => BenchmarkDotNet.Running.BenchmarkRunner.Run<T>(); } ${one}`],
  ['a Main in a comment', `// static void Main() { }\n${one}`],
  ['other top-level statements', `Console.WriteLine();\n${one}`],
])('it builds with %s', async (_, code) => {
  expect(await names(sourceFile(code), offline)).toBe('T.A');
});

test('a snippet gets the usings that it lacks, with a note', async () => {
  const code =
    'public class T { [Benchmark] public int A() => new StringBuilder().Length + new[] { 1 }.ToFrozenSet().Count + Vector<int>.Count; }';
  const { notes, code: exit } = await benchJson(join(folderWith({ 'S.cs': code }), 'S.cs'), [], offline);
  expect(exit).toBe(0);
  expect(notes.map((note) => /using (.*);/.exec(note)[1]).sort()).toEqual([
    'BenchmarkDotNet.Attributes',
    'System.Collections.Frozen',
    'System.Numerics',
    'System.Text',
  ]);
});

test('a name that two namespaces have is left to the user, and errors give file and line', async () => {
  const file = sourceFile(
    'public class T {\n  [Benchmark] public bool A() => Aes.IsSupported;\n  int B() => "text";\n}',
    'My $& file, é.cs',
  );
  const { code, stderr } = await jitlens(['bench', file], offline);
  expect(code).toBe(2);
  expect(stderr).toContain(`${file}(3,34): error CS0103: The name 'Aes'`);
  expect(stderr).toContain(`${file}(4,14): error CS0029`);
});

test('encodings and line endings change nothing', async () => {
  const text =
    'using BenchmarkDotNet.Attributes;\r\npublic partial class T { [Params("é")] public string P = ""; [Benchmark] public bool A() => R().IsMatch(P);\r\n[System.Text.RegularExpressions.GeneratedRegex("a")] private static partial System.Text.RegularExpressions.Regex R(); }';
  const folder = folderWith(
    { 'Bom.cs': `\uFEFF${text}`, 'Wide.cs': Buffer.from(`\uFEFF${text}`, 'utf16le') },
    'a, b=c é',
  );
  for (const name of readdirSync(folder)) expect(await names(join(folder, name), offline)).toBe('T.A(P: "é")');
});

test('an edit is measured, and an unchanged file is not compiled again', async () => {
  const file = sourceFile('public class T { [Benchmark] public byte[] A() => new byte[1000]; }');
  expect((await benchJson(file)).cases[0].allocatedBytes).toBe(1024);
  expect((await benchJson(file)).stderr).not.toContain('Building');
  writeFileSync(
    file,
    'using BenchmarkDotNet.Attributes; public class T { [Benchmark] public byte[] A() => new byte[2000]; }',
  );
  expect((await benchJson(file)).cases[0].allocatedBytes).toBe(2024);
});

describe('through the SDK', () => {
  const needsPackage = `using BenchmarkDotNet.Configs; using BenchmarkDotNet.Jobs;
    class Mine : ManualConfig { public Mine() => AddJob(Job.Default.WithEnvironmentVariable("MODE", "on").WithId("On")); }
    [Config(typeof(Mine))] public class T { [Benchmark] public int A() => Environment.GetEnvironmentVariable("MODE") == "on" ? 1 : throw new(); }`;

  test('a type that we do not declare brings the real package, and leaves nothing beside the file', async () => {
    const file = sourceFile(needsPackage, "It's 100%; real.cs");
    expect((await benchJson(file)).cases).toMatchObject([{ name: 'T.A', variant: 'On', status: 'ok' }]);
    expect((await benchJson(file)).stderr).not.toContain('Building');
    expect(readdirSync(join(file, '..'))).toHaveLength(1);
  });

  test('#: lines are honoured', async () => {
    const code = `#:package Newtonsoft.Json@13.0.4
using BenchmarkDotNet.Attributes;
public class T { [Benchmark] public string A() => Newtonsoft.Json.JsonConvert.ToString(1); }`;
    const folder = folderWith({ 'app.cs': code });
    expect((await benchJson(join(folder, 'app.cs'))).cases).toMatchObject([{ name: 'T.A', status: 'ok' }]);
    expect(readdirSync(folder)).toEqual(['app.cs']);
  });
});

describe('runtimes', () => {
  test.skipIf(!withNet8)(
    'each runs its own build, interleaved, with the first as baseline (needs .NET 8)',
    async () => {
      const file = sourceFile(`public class T {
#if NET10_0_OR_GREATER
      [Benchmark] public int New() => 1;
#endif
      readonly int major = Environment.Version.Major;
      [Benchmark] public byte[] A() => new byte[major * 8];
    }`);
      const { find, cases } = await benchJson(file, ['--runtimes', 'net8.0', 'net10.0'], {
        env: { ...withNet8, ...offline.env },
      });
      expect(cases).toHaveLength(3);
      expect(find('A', 'net8.0').allocatedBytes).toBe(88);
      expect(find('A', 'net10.0')).toMatchObject({ allocatedBytes: 104, versus: { name: 'T.A', variant: 'net8.0' } });
      expect(find('New').variant).toBe('net10.0');
    },
  );

  test('one that is not installed is skipped with the remedy', async () => {
    const { code, find } = await benchJson(sourceFile(one), ['--runtimes', 'net42.0', 'net48', 'net10.0']);
    expect(code).toBe(0);
    expect(find('A', 'net42.0')).toMatchObject({
      status: 'skipped',
      message: expect.stringContaining('Install it from'),
    });
    expect([find('A', 'net48').status, find('A', 'net10.0').status]).toEqual(['skipped', 'ok']);
  });
});
