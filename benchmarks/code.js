// `il` beside ilspycmd and ildasm, and `asm` on a built assembly. Each is a whole command, with warm disk and caches.
import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, printTable, scratchFolder, timed } from './harness.js';

const rounds = 7;

function fetchIldasm(folder) {
  const [name, version] = [`runtime.linux-${process.arch}.microsoft.netcore.ildasm`, '10.0.12'];
  const properties = '<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>';
  const items = `<ItemGroup><PackageDownload Include="${name}" Version="[${version}]" /></ItemGroup>`;
  writeFileSync(join(folder, 'Fetch.csproj'), `<Project Sdk="Microsoft.NET.Sdk">${properties}${items}</Project>`);
  timed('dotnet', ['restore', join(folder, 'Fetch.csproj'), '--packages', folder]);
  const file = join(folder, name, version, 'runtimes', `linux-${process.arch}`, 'native', 'ildasm');
  chmodSync(file, 0o755);
  return file;
}

export function code() {
  const folder = scratchFolder();
  timed('dotnet', ['tool', 'install', '--tool-path', folder, 'ilspycmd', '--version', '11.0.0.9375']);
  const shared = /^Microsoft.NETCore.App \S+ \[(.*)\]/m.exec(timed('dotnet', ['--list-runtimes']).stdout)[1];
  const core = join(shared, readdirSync(shared).sort().at(-1), 'System.Private.CoreLib.dll');
  const project = join(folder, 'App');
  timed('dotnet', ['new', 'classlib', '--output', project]);
  const body = 'int sum = 0; foreach (int value in values) sum += Math.Abs(value); return sum;';
  writeFileSync(join(project, 'Class1.cs'), `public class Sums { public int Total(List<int> values) { ${body} } }`);
  timed('dotnet', [
    'build',
    project,
    '--configuration',
    'Release',
    '--output',
    join(project, 'out'),
    '--disable-build-servers',
  ]);

  const ildasm = fetchIldasm(folder);
  const commands = {
    '`jitlens il`, one method of System.Private.CoreLib': [
      process.execPath,
      [cli, 'il', core, 'String.Concat(string,string)'],
    ],
    'ilspycmd, the same method as C# (`-m`; its `-il` prints the whole assembly)': [
      join(folder, 'ilspycmd'),
      ['--disable-updatecheck', '-m', 'M:System.String.Concat(System.String,System.String)', core],
    ],
    'ildasm, the same method (`-item`)': [ildasm, [core, '-item=System.String::Concat(string(string,string))']],
    '`jitlens asm`, one method of a built dll': [
      process.execPath,
      [cli, 'asm', join(project, 'out', 'App.dll'), 'Total'],
    ],
    '`jitlens asm`, one method of the framework': [process.execPath, [cli, 'asm', 'String.Concat(string,string)']],
  };
  const rows = Object.entries(commands).map(([name, command]) => ({
    name,
    command,
    seconds: [],
    lines: timed(...command).stdout.split('\n').length,
  }));
  for (let round = 0; round < rounds; round++) for (const row of rows) row.seconds.push(timed(...row.command).seconds);
  printTable(
    ['Command', 'Lines printed', 'Median, s', 'Each run, s'],
    rows.map(({ name, lines, seconds }) => [
      name,
      lines,
      seconds.toSorted((a, b) => a - b)[rounds >> 1].toFixed(2),
      seconds.map((each) => each.toFixed(2)).join(' / '),
    ]),
  );
}
