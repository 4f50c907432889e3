// Jobs that need a build of their own: with MSBuild arguments, a package, a configuration or NativeAOT.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { profile } from '../../src/index.js';
import { folderWith, kindsOf, projectText } from '../cli.js';
import { casesOf, measure } from '../library.js';

const long = { tags: ['long'] };
const usings = ['Attributes', 'Configs', 'Jobs'].map((name) => `using BenchmarkDotNet.${name};`).join('');

test("each job runs its own build, and the project's output stays the ordinary one", long, async () => {
  const folder = folderWith({
    'Suite.csproj': projectText({
      properties: `<TargetFramework>net10.0</TargetFramework><DefineConstants Condition="'$(Size)' == 'very big'">BIG</DefineConstants>`,
      items: '<PackageReference Include="Newtonsoft.Json" Version="13.0.3" />',
    }),
    'Program.cs': `${usings} return;
class Jobs : ManualConfig {
  public Jobs() {
    AddJob(Job.Dry.WithId("Plain"), Job.Dry.WithMsBuildArguments("/p:LangVersion=none").WithId("Broken"));
    AddJob(Job.Dry.WithMsBuildArguments("/p:Size=\\"very big\\"").WithNuGet("Newtonsoft.Json", "13.0.1").WithCustomBuildConfiguration("Debug").WithId("Own"));
  }
}
[Config(typeof(Jobs))] public class Sized {
  readonly int patch = System.Diagnostics.FileVersionInfo.GetVersionInfo(typeof(Newtonsoft.Json.JsonConvert).Assembly.Location).FileBuildPart;
#if BIG
  [Benchmark] public byte[] Bytes() => new byte[8000 + 80 * patch];
#else
  [Benchmark] public byte[] Bytes() => new byte[80 * patch];
#endif
}`,
  });
  const { find } = await measure(folder);
  expect(['Plain', 'Own'].map((job) => find('Bytes', job).allocatedBytes)).toEqual([264, 8104]);
  expect(['Plain', 'Own'].map((job) => kindsOf(find('Bytes', job)).includes('unoptimized'))).toEqual([false, true]);
  expect(find('Bytes', 'Broken')).toMatchObject({ status: 'failed', message: expect.stringContaining('CS1617') });
  expect(readdirSync(join(folder, 'bin'))).toEqual(['Release']);
});

test('a NativeAOT job runs native code, with its parameters, arguments and setup', long, async () => {
  const folder = folderWith({
    'Suite.csproj': projectText(),
    'Program.cs': `${usings} BenchmarkDotNet.Running.BenchmarkRunner.Run<Sized>();
public enum Size { Large = 80 }
[DryJob(RuntimeMoniker.Net10_0), DryJob(RuntimeMoniker.NativeAot10_0)] public class Sized {
  int size;
  [ParamsAllValues] public Size Size { get; set; }
  public static IEnumerable<int[]> Rows => [new int[8]];
  [GlobalSetup] public async ValueTask Setup() { await Task.Yield(); size = (int)Size + (System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeCompiled ? 0 : 800); }
  [Benchmark, ArgumentsSource(nameof(Rows))] public byte[] Bytes(Span<int> more) => new byte[size + more.Length];
}`,
  });
  const { cases } = await measure(folder);
  expect(cases.map(({ allocatedBytes }) => allocatedBytes)).toEqual([112, 912]);
});

test('a program with PublishAot is timed natively on request, and cannot be profiled so', long, async () => {
  const target = folderWith({
    'Tool.csproj': `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
      <TargetFramework>net10.0</TargetFramework><PublishAot>true</PublishAot></PropertyGroup></Project>`,
    'Program.cs': 'return System.Reflection.Assembly.GetEntryAssembly().Location == "" ? 0 : 7;',
  });
  const onJit = await measure(target);
  expect([onJit.cases[0].message, onJit.notes]).toEqual([
    expect.stringContaining('code 7'),
    [expect.stringContaining('--runtimes nativeaot10.0')],
  ]);
  const runtimes = ['nativeaot10.0'];
  expect((await measure(target, { runtimes })).cases).toMatchObject([{ status: 'ok', variant: 'nativeaot10.0' }]);
  expect(await casesOf(profile({ target, runtimes }))).toMatchObject([
    { status: 'skipped', message: expect.stringContaining('give --runtimes net10.0') },
  ]);
});
