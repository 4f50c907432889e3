import { readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { benchJson, dotnet, failuresOf, folderWith, kindsOf, projectText, withNet8 } from '../cli.js';
import { measure, namesIn, refusalOf, wouldBuild } from '../library.js';
import { framework } from '../sdk.js';

const sized = (size) => `using BenchmarkDotNet.Attributes;
BenchmarkDotNet.Running.BenchmarkRunner.Run<T>();
public class T { [Benchmark] public byte[] A() => new byte[${size}]; }`;

describe('a project as the SDK makes it', () => {
  const folder = folderWith();
  const program = join(folder, 'Program.cs');
  beforeAll(async () => {
    dotnet(['new', 'console', '--no-restore'], folder);
    dotnet(['add', 'package', 'BenchmarkDotNet', '--version', '0.15.8', '--no-restore'], folder);
    writeFileSync(program, sized(1000));
    await namesIn(folder);
  });

  test('runs unchanged, and so does its dll', async () => {
    for (const target of [folder, join(folder, 'bin', 'Release', 'net10.0', 'work.dll')])
      expect(await measure(target)).toMatchObject({ notes: [], cases: [{ name: 'T.A', allocatedBytes: 1024 }] });
  });

  test('a Debug build is refused with the remedy, unless a flag allows it', { tags: 'long' }, async () => {
    dotnet(['build', '--no-restore'], folder);
    const debug = join(folder, 'bin', 'Debug', 'net10.0', 'work.dll');
    expect(await refusalOf(measure(debug))).toContain('dotnet build -c Release');
    expect(kindsOf((await benchJson(debug, ['--allow-unoptimized'])).cases[0])).toContain('unoptimized');
  });

  test("a compile error shows the compiler's message, not the last good build", async ({ onTestFinished }) => {
    onTestFinished(() => writeFileSync(program, sized(1000)));
    writeFileSync(program, sized('oops'));
    expect(await refusalOf(measure(folder))).toMatch(/Program\.cs\(3,60\): error CS0103.*context$/);
  });
});

test('a project is restored again once its packages or its references have changed', { tags: 'long' }, async () => {
  const source = (statement) => `namespace BenchmarkDotNet.Attributes { class BenchmarkAttribute : Attribute; }
public class T { [BenchmarkDotNet.Attributes.Benchmark] public void A() { ${statement} } static void Main() { } }`;
  const project = (items) => projectText({ items }).replace(/<PackageReference Include="BenchmarkDotNet".*?>/, '');
  const folder = folderWith({ 'P.csproj': project(''), 'Program.cs': source('') });
  const packages = join(folderWith(), 'packages');
  const namesAfterEdit = (statement) => {
    writeFileSync(join(folder, 'Program.cs'), source(statement));
    return namesIn(folder, { packages });
  };
  expect(await namesIn(folder, { packages })).toEqual(['T.A']);

  writeFileSync(join(folder, 'P.csproj'), project('<PackageReference Include="Newtonsoft.Json" Version="13.0.3" />'));
  expect(await namesAfterEdit('Newtonsoft.Json.JsonConvert.SerializeObject(1);')).toEqual(['T.A']);
  rmSync(packages, { recursive: true });
  expect(await namesAfterEdit('Newtonsoft.Json.JsonConvert.SerializeObject(2);')).toEqual(['T.A']);
});

test('a global.json that cannot be met is named', async () => {
  const folder = folderWith({ 'P.csproj': projectText(), 'global.json': '{ "sdk": { "version": "42.0.100" } }' });
  expect(await refusalOf(measure(folder))).toMatch(
    /global.json asks for an SDK.*\n.*set "version" in that file to "\d/,
  );
});

describe('a repository (#1457, #1795, #2213, #498, #212)', () => {
  const library = (size) => `public static class Lib { public static int Size() => ${size}; }`;
  const settings = (constant) =>
    `<Project><PropertyGroup><DefineConstants>${constant}</DefineConstants></PropertyGroup></Project>`;
  const repository = folderWith(
    {
      'global.json': '{ "sdk": { "version": "10.0.100", "rollForward": "latestFeature" } }',
      // The library does not import the settings, so a change to them is no reason to compile it again.
      'Directory.Build.props': `<Project><Import Project="eng/Settings.props" Condition="'$(MSBuildProjectName)' == 'Bench'" />
        <PropertyGroup><TargetFramework>net10.0</TargetFramework><UseArtifactsOutput>true</UseArtifactsOutput></PropertyGroup></Project>`,
      'eng/Settings.props': settings('OLD'),
      'Directory.Packages.props': `<Project><PropertyGroup><ManagePackageVersionsCentrally>true</ManagePackageVersionsCentrally></PropertyGroup><ItemGroup>
        <PackageVersion Include="BenchmarkDotNet" Version="0.15.8" /><PackageVersion Include="SQLitePCLRaw.lib.e_sqlite3" Version="3.53.3" /></ItemGroup></Project>`,
      'lib/Lib.csproj': '<Project Sdk="Microsoft.NET.Sdk" />',
      'lib/Lib.cs': library(800),
      'bench/Bench.csproj': projectText({
        version: '',
        properties: '<AssemblyName>Other.Name</AssemblyName><ServerGarbageCollection>true</ServerGarbageCollection>',
        items: `<ProjectReference Include="../lib/Lib.csproj" /><FrameworkReference Include="Microsoft.AspNetCore.App" />
          <PackageReference Include="SQLitePCLRaw.lib.e_sqlite3" /><None Update="data.txt;libcopied.so" CopyToOutputDirectory="PreserveNewest" />`,
      }),
      'bench/data.txt': '80',
      'bench/libcopied.so': readFileSync(join(framework, 'libSystem.Native.so')),
      'bench/Program.cs': `using System.Runtime.InteropServices; using BenchmarkDotNet.Attributes;
return;
public class Surroundings {
  [DllImport("copied")] static extern int SystemNative_GetPid();
  [DllImport("e_sqlite3")] static extern int sqlite3_libversion_number();
  [Benchmark] public int Native() => SystemNative_GetPid() + sqlite3_libversion_number();
  [Benchmark] public int Entry() => System.Reflection.Assembly.GetEntryAssembly() == GetType().Assembly ? 1 : throw new();
  [Benchmark] public object Web() => new Microsoft.AspNetCore.Http.DefaultHttpContext();
  [Benchmark] public bool Config() => System.Runtime.GCSettings.IsServerGC && File.Exists(AppContext.BaseDirectory + "data.txt") ? true : throw new();
}
public class Inputs {
#if NEW
  const int Extra = 80000;
#else
  const int Extra = 0;
#endif
  readonly int size = Lib.Size() + int.Parse(File.ReadAllText("data.txt")) + Extra;
  [Benchmark] public byte[] Sized() => new byte[size];
}`,
    },
    'my répo',
  );
  const target = join(repository, 'bench');
  let first = {};
  // Each test that changes a file builds again, and so leaves the repository up to date for the next.
  beforeAll(async () => {
    first = await measure(target);
  });

  test('finds its references, native libraries, data and settings', () => {
    expect(failuresOf(first)).toEqual([]);
    expect(first.find('Sized').allocatedBytes).toBe(904);
  });

  test('is not built again while nothing changes', async () => expect(await wouldBuild(target)).toBe(false));

  test('sees a change to an imported file, and files put back with old dates, which MSBuild alone would miss', async () => {
    writeFileSync(join(repository, 'eng', 'Settings.props'), settings('NEW'));
    expect(await wouldBuild(target)).toBe(true);
    for (const [path, text] of [
      ['lib/Lib.cs', library(880)],
      ['bench/data.txt', '88'],
    ]) {
      writeFileSync(join(repository, path), text);
      utimesSync(join(repository, path), new Date('2020-01-01'), new Date('2020-01-01'));
    }
    const { find } = await measure(target, { filter: ['Inputs.*'] });
    expect(find('Sized').allocatedBytes - 24).toBe(80_000 + 880 + 88);
  });

  test('sees a new source file', { tags: 'long' }, async () => {
    writeFileSync(
      join(target, 'More.cs'),
      'public class More { [BenchmarkDotNet.Attributes.Benchmark] public void A() { } }',
    );
    expect(await namesIn(target)).toContain('More.A');
  });
});

test.skipIf(!withNet8)(
  'a multi-targeting library runs its newest framework, or each one asked for (needs .NET 8)',
  { tags: 'long' },
  async () => {
    const folder = folderWith({
      'Multi.csproj': projectText({
        type: 'Library',
        properties: '<TargetFrameworks>net472;net8.0;net10.0</TargetFrameworks>',
      }),
      'T.cs': `public class T { [BenchmarkDotNet.Attributes.Benchmark] public byte[] A() => new byte[
#if NET8_0
80
#else
800
#endif
+ major * 8]; readonly int major = Environment.Version.Major; }`,
    });
    const bytes = async (args) =>
      (await benchJson(folder, args, { env: withNet8 })).cases
        .map((each) => [each.variant, each.allocatedBytes])
        .sort();
    expect(await bytes([])).toEqual([['net10.0', 904]]);
    expect(await bytes(['-r', 'net8.0', 'net10.0'])).toEqual([
      ['net10.0', 904],
      ['net8.0', 168],
    ]);
  },
);

test.for(['0.13.1', '0.13.12', '0.14.0', '0.16.0-preview.2'])(
  'a project on BenchmarkDotNet %s',
  { tags: 'long' },
  async (version) => {
    const folder = folderWith({
      'Old.csproj': projectText({ version }),
      'Program.cs':
        `using BenchmarkDotNet.Attributes; using BenchmarkDotNet.Configs; using BenchmarkDotNet.Filters; using BenchmarkDotNet.Jobs;
return;
class Mine : ManualConfig { public Mine() { AddJob(Job.Default.WithEnvironmentVariable("SIZE", "80").WithId("J")); AddFilter(new NameFilter(name => name != "Off")); } }
[Config(typeof(Mine)), MemoryDiagnoser, HideColumns("Error")]
public class T {
  int size;
  [Params(8)] public int N;
  [GlobalSetup(Target = "On")] public void Setup() => size = N + int.Parse(Environment.GetEnvironmentVariable("SIZE"));
  [Benchmark, Arguments(800)] public byte[] On(int more) => new byte[size + more];
  [Benchmark] public void Off() { }
}`.replace(version === '0.13.1' ? ', HideColumns("Error")' : '', ''),
    });
    expect(await measure(folder)).toMatchObject({
      notes: [],
      cases: [{ name: 'T.On(more: 800, N: 8)', variant: 'J', allocatedBytes: 912 }],
    });
  },
);

test('an F# project', { tags: 'long' }, async () => {
  const folder = folderWith({
    'Sharp.fsproj': projectText({ items: '<Compile Include="Program.fs" />' }),
    'Program.fs': `module Sharp
open System
open BenchmarkDotNet.Attributes

type Tests() =
    [<Params(DayOfWeek.Friday)>]
    member val Day = DayOfWeek.Sunday with get, set
    [<Benchmark>]
    member this.\`\`an array\`\`() : byte[] = Array.zeroCreate (int this.Day * 8)

[<EntryPoint>]
let main _ = 0
`,
  });
  expect((await measure(folder)).cases).toMatchObject([
    { name: 'Sharp+Tests.an array(Day: Friday)', allocatedBytes: 64 },
  ]);
});
