// Lays out a .NET installation from the runtime packs on NuGet, which has versions that conda-forge lacks.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

/** They share one installation, so that the host could roll forward from one to the other. */
const packVersions = ['9.0.20', '11.0.0'];

const project = `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup>
    <PackageDownload Include="Microsoft.NETCore.App.Runtime.$(NETCoreSdkPortableRuntimeIdentifier)"
      Version="${packVersions.map((version) => `[${version}]`).join(';')}" />
  </ItemGroup>
</Project>`;

const onlyEntryOf = (folder) => join(folder, readdirSync(folder)[0]);

/** `env` has the SDK first on its PATH. The folder `root` appears only when it is complete. */
export async function installRuntimePacks(root, env) {
  if (existsSync(root)) return;
  console.error(`Installing .NET ${packVersions.join(' and ')} for the tests.`);
  const host = join(env.PATH.split(delimiter)[0], 'dotnet');
  const work = `${root}.${process.pid}`;
  const draft = join(work, 'dotnet');
  try {
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(work, 'packs.csproj'), project);
    await promisify(execFile)(host, ['restore', '--packages', 'packages', '--disable-build-servers'], {
      cwd: work,
      env,
    });
    for (const version of packVersions) {
      const pack = onlyEntryOf(join(onlyEntryOf(join(work, 'packages')), version, 'runtimes'));
      const native = join(pack, 'native');
      for (const files of [onlyEntryOf(join(pack, 'lib')), native])
        cpSync(files, join(draft, 'shared', 'Microsoft.NETCore.App', version), { recursive: true });
      const resolver = readdirSync(native).find((name) => name.includes('hostfxr'));
      cpSync(join(native, resolver), join(draft, 'host', 'fxr', version, resolver));
    }
    // A pack has no executable. The SDK's does nothing but load the newest resolver beside it.
    cpSync(host, join(draft, 'dotnet'), { dereference: true });
    renameSync(draft, root);
  } catch (error) {
    console.error(`.NET ${packVersions.join(' and ')} could not be installed. ${error.stdout || error.message}`);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
