import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { cached, digest } from '../host/cache.js';
import { compile } from '../host/csc.js';
import { type Installation, majorOf, oldestSupported, type Sdk, versionsIn } from '../host/dotnet.js';
import { packaged } from '../host/package.js';
import type { GcSettings } from '../model/case.js';
import { type Capability, UserError } from '../model/errors.js';
import { hostConfig, sidecar } from './host-config.js';
import type { Build, Runtime, Tiering } from './runtime.js';

/** The major version of a .NET (Core) target framework; undefined for any other. */
export function frameworkMajor(framework: string): number | undefined {
  const major = /^net(?:coreapp)?(\d+)\.\d+/i.exec(framework)?.[1];
  return major ? Number(major) : undefined;
}

export function findCoreClr(
  framework: string,
  installations: Installation[],
  sdk: Sdk,
  signal?: AbortSignal,
): Capability<Runtime> {
  const major = frameworkMajor(framework) ?? 0;
  const instead = `use --runtimes net${sdk.major}.0`;
  if (major < oldestSupported) {
    return {
      ok: false,
      reason: `jitlens cannot run ${framework}.`,
      remedy: `It runs .NET ${oldestSupported} and later on CoreCLR: ${instead}.`,
    };
  }
  for (const installation of [sdk.installation, ...installations]) {
    const version = installation.runtimes.find((each) => majorOf(each) === major);
    if (version) return { ok: true, value: coreClr(installation, version, sdk, signal) };
  }
  return {
    ok: false,
    reason: `The .NET ${major} runtime is not installed.`,
    remedy: `Install it from https://dotnet.microsoft.com/download/dotnet/${major}.0, or ${instead}.`,
  };
}

const promptTiering = {
  // The default delay of 100 ms is most of an ordinary warm-up. Zero would also optimize start-up code.
  DOTNET_TC_CallCountingDelayMs: '1',
  DOTNET_TC_BackgroundWorkerTimeoutMs: '0',
};

const tieringVariables: Record<Tiering, Record<string, string>> = {
  prompt: promptTiering,
  eager: { ...promptTiering, DOTNET_TC_CallCountThreshold: '2' },
  untouched: {},
};

const gcVariables: Record<keyof GcSettings, string> = {
  Server: 'DOTNET_gcServer',
  Concurrent: 'DOTNET_gcConcurrent',
  CpuGroups: 'DOTNET_GCCpuGroup',
  RetainVm: 'DOTNET_GCRetainVM',
  NoAffinitize: 'DOTNET_GCNoAffinitize',
  HeapAffinitizeMask: 'DOTNET_GCHeapAffinitizeMask',
  HeapCount: 'DOTNET_GCHeapCount',
};

function coreClr(installation: Installation, version: string, sdk: Sdk, signal?: AbortSignal): Runtime {
  const major = majorOf(version);
  const folder = join(installation.root, 'shared', 'Microsoft.NETCore.App', version);
  let probe: Promise<string> | undefined;
  const prepare = () => {
    probe ??= compileProbe(sdk, folder, major, signal);
    return probe;
  };
  return {
    framework: `net${major}.0`,
    description: `.NET ${version}`,
    promotionCalls: (tiering) => (tiering === 'eager' ? 2 : 30),
    prepare,

    compilerInputs() {
      const packs = join(sdk.installation.root, 'packs', 'Microsoft.NETCore.App.Ref');
      const versions = versionsIn(packs, 'ref');
      const own = versions.find((each) => majorOf(each) === major);
      const generators = own ?? versions[0];
      return {
        // An SDK has a reference pack for its own version only. For another, the runtime's assemblies serve.
        references: own ? filesIn(join(packs, own, 'ref', `net${major}.0`), '.dll') : runtimeAssemblies(folder),
        symbols: symbolsFor(major),
        generators: generators && join(packs, generators, 'analyzers', 'dotnet', 'cs'),
      };
    },

    async launcher(build?: Build) {
      const args = ['exec', '--runtimeconfig', await hostConfig(build, version, installation)];
      const deps = build && sidecar(build.assembly, 'deps');
      const packages = build?.packages ?? process.env.NUGET_PACKAGES ?? join(homedir(), '.nuget', 'packages');
      if (deps) args.push('--depsfile', deps, '--additionalprobingpath', packages);
      args.push(await prepare());
      return ({ tiering, gc, environment }) => {
        const env: Record<string, string> = { DOTNET_ROOT: installation.root, DOTNET_EnableDiagnostics: '0' };
        // The runtime reads these as hexadecimal.
        for (const [name, value] of Object.entries(gc))
          env[gcVariables[name as keyof GcSettings]] = Number(value).toString(16);
        return {
          file: installation.host,
          args,
          cwd: build?.folder,
          env: { ...env, ...tieringVariables[tiering], ...environment },
        };
      };
    },
  };
}

/** The probe references the core library alone, so that it loads nothing else into the measured process. */
async function compileProbe(sdk: Sdk, runtimeFolder: string, major: number, signal?: AbortSignal): Promise<string> {
  const output = 'jitlens.probe.dll';
  const texts = await Promise.all(filesIn(packaged('probe'), '.cs').map((file) => readFile(file)));
  const folder = await cached('probes', digest(sdk.version, runtimeFolder, ...texts), async (folder) => {
    const sources = texts.map((_, i) => `${i}.cs`);
    await Promise.all(texts.map((text, i) => writeFile(join(folder, `${i}.cs`), text)));
    const references = [join(runtimeFolder, 'System.Private.CoreLib.dll')];
    const flags = [`-define:${symbolsFor(major).join(';')}`];
    const result = await compile(sdk, { folder, sources, output, executable: true, references, flags }, signal);
    if (!result.ok) throw new UserError(`The SDK ${sdk.version} could not compile the probe.\n${result.output.trim()}`);
  });
  return join(folder, output);
}

function filesIn(folder: string, extension: string): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(extension));
  return names.sort().map((name) => join(folder, name));
}

/** The managed ones, as the runtime's own manifest lists them. */
function runtimeAssemblies(folder: string): string[] {
  const deps = JSON.parse(readFileSync(join(folder, 'Microsoft.NETCore.App.deps.json'), 'utf8'));
  const packs: { runtime?: object }[] = Object.values(deps.targets[deps.runtimeTarget.name]);
  const names = new Set(['System.Private.CoreLib.dll', ...packs.flatMap((pack) => Object.keys(pack.runtime ?? {}))]);
  return [...names].map((name) => join(folder, name)).filter((file) => existsSync(file));
}

/** The preprocessor symbols that the SDK defines for a target framework. */
function symbolsFor(major: number): string[] {
  const core = ['1_0', '1_1', '2_0', '2_1', '2_2', '3_0', '3_1'].map((version) => `NETCOREAPP${version}_OR_GREATER`);
  const net = Array.from({ length: major - 4 }, (_, i) => `NET${i + 5}_0_OR_GREATER`);
  return ['NET', 'NETCOREAPP', `NET${major}_0`, ...net, ...core];
}
