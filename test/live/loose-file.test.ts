import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { benchJson, failuresOf, folderWith, samples, sourceFile, withNet8 } from '../cli.js';
import { measure, namesIn, refusalOf, withEnv, wouldBuild } from '../library.js';

/** Does the work where a restore would fail. */
const offline = (work) => withEnv({ NUGET_PACKAGES: '/dev/null/packages' }, work);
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
  const run = await offline(() => measure(file));
  expect(run.cases.map((each) => each.name)).toEqual(['Tests.Pointer', 'Tests.Generated', 'Tests.Beside']);
  expect(failuresOf(run)).toEqual([]);
});

test.each([
  ['a Main', `class P { static void Main() => BenchmarkDotNet.Running.BenchmarkRunner.Run<T>(); } ${one}`],
  ['a Main in a comment', `// static void Main() { }\n${one}`],
  ['other top-level statements', `Console.WriteLine();\n${one}`],
])('it builds with %s', async (_, code) => {
  expect(await offline(() => namesIn(sourceFile(code)))).toEqual(['T.A']);
});

test('a snippet gets the usings that it lacks, with a note', async () => {
  const code =
    'public class T { [Benchmark] public int A() => new StringBuilder().Length + new[] { 1 }.ToFrozenSet().Count + Vector<int>.Count; }';
  const { notes, cases } = await offline(() => measure(join(folderWith({ 'S.cs': code }), 'S.cs')));
  expect(cases).toMatchObject([{ name: 'T.A', status: 'ok' }]);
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
  const refusal = await refusalOf(offline(() => measure(file)));
  expect(refusal).toContain(`${file}(3,34): error CS0103: The name 'Aes'`);
  expect(refusal).toContain(`${file}(4,14): error CS0029`);
});

test('encodings and line endings change nothing', async () => {
  const text =
    'using BenchmarkDotNet.Attributes;\r\npublic partial class T { [Params("é")] public string P = ""; [Benchmark] public bool A() => R().IsMatch(P);\r\n[System.Text.RegularExpressions.GeneratedRegex("a")] private static partial System.Text.RegularExpressions.Regex R(); }';
  const folder = folderWith(
    { 'Bom.cs': `\uFEFF${text}`, 'Wide.cs': Buffer.from(`\uFEFF${text}`, 'utf16le') },
    'a, b=c é',
  );
  for (const name of readdirSync(folder))
    expect(await offline(() => namesIn(join(folder, name)))).toEqual(['T.A(P: "é")']);
});

test('an edit is measured, and an unchanged file is not compiled again', async () => {
  const file = sourceFile('public class T { [Benchmark] public byte[] A() => new byte[1000]; }');
  expect((await measure(file)).cases[0].allocatedBytes).toBe(1024);
  expect(await wouldBuild(file)).toBe(false);
  writeFileSync(
    file,
    'using BenchmarkDotNet.Attributes; public class T { [Benchmark] public byte[] A() => new byte[2000]; }',
  );
  expect(await wouldBuild(file)).toBe(true);
  expect((await measure(file)).cases[0].allocatedBytes).toBe(2024);
});

describe('through the SDK', () => {
  const needsPackage = `using BenchmarkDotNet.Configs; using BenchmarkDotNet.Jobs;
    class Mine : ManualConfig { public Mine() => AddJob(Job.Default.WithEnvironmentVariable("MODE", "on").WithId("On")); }
    [Config(typeof(Mine))] public class T { [Benchmark] public int A() => Environment.GetEnvironmentVariable("MODE") == "on" ? 1 : throw new(); }`;

  test('a type that we do not declare brings the real package, and leaves nothing beside the file', async () => {
    const file = sourceFile(needsPackage, "It's 100%; real.cs");
    expect((await measure(file)).cases).toMatchObject([{ name: 'T.A', variant: 'On', status: 'ok' }]);
    expect(await wouldBuild(file)).toBe(false);
    expect(readdirSync(join(file, '..'))).toHaveLength(1);
  });

  test('#: lines are honoured', async () => {
    const code = `#:package Newtonsoft.Json@13.0.4
using BenchmarkDotNet.Attributes;
public class T { [Benchmark] public string A() => Newtonsoft.Json.JsonConvert.ToString(1); }`;
    const folder = folderWith({ 'app.cs': code });
    expect((await measure(join(folder, 'app.cs'))).cases).toMatchObject([{ name: 'T.A', status: 'ok' }]);
    expect(readdirSync(folder)).toEqual(['app.cs']);
  });
});

describe('runtimes', () => {
  test.skipIf(!withNet8)(
    'each runs its own build, interleaved, with the first as baseline (needs .NET 8)',
    async () => {
      const flags = ['--filter', 'Versions.*', '--runtimes', 'net8.0', 'net10.0'];
      const env = { ...withNet8, NUGET_PACKAGES: '/dev/null/packages' };
      const { find, cases } = await benchJson(samples, flags, { env });
      expect(cases).toHaveLength(3);
      expect(find('A', 'net8.0').allocatedBytes).toBe(88);
      expect(find('A', 'net10.0')).toMatchObject({
        allocatedBytes: 104,
        versus: { name: 'Versions.A', variant: 'net8.0' },
      });
      expect(find('New').variant).toBe('net10.0');
    },
  );

  test('one that is not installed is skipped with the remedy', async () => {
    const { code, find } = await benchJson(samples, [
      '--filter',
      'Versions.A',
      '--runtimes',
      'net42.0',
      'net48',
      'net10.0',
    ]);
    expect(code).toBe(0);
    expect(find('A', 'net42.0')).toMatchObject({
      status: 'skipped',
      message: expect.stringContaining('Install it from'),
    });
    expect([find('A', 'net48').status, find('A', 'net10.0').status]).toEqual(['skipped', 'ok']);
  });
});
