// This file writes the runtimeconfig.json that the probe is started with: the target's own, tied to the chosen runtime.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, digest } from '../../host/cache.js';
import { type Installation, majorOf, versionsIn } from '../../host/dotnet.js';
import { readText } from '../../host/files.js';
import { UserError } from '../../model/errors.js';
import type { Build } from '../runtime.js';

interface RuntimeOptions {
  tfm?: string;
  rollForward?: string;
  framework?: { name: string };
  frameworks?: { name: string }[];
  includedFrameworks?: { name: string; version: string }[];
  configProperties?: Record<string, unknown>;
}

/** Returns the runtimeconfig.json or deps.json beside an assembly, if it has one. */
export function sidecar(assembly: string, kind: 'runtimeconfig' | 'deps'): string | undefined {
  const file = assembly.replace(/\.(dll|exe)$/i, `.${kind}.json`);
  return existsSync(file) ? file : undefined;
}

export async function runtimeOptionsOf(assembly: string): Promise<RuntimeOptions> {
  const file = sidecar(assembly, 'runtimeconfig');
  if (!file) return {};
  const text = await readText(file);
  try {
    return JSON.parse(text).runtimeOptions ?? {};
  } catch (cause) {
    throw new UserError(`${file} is not valid JSON: ${(cause as Error).message}`, { cause });
  }
}

/**
 * Returns the version of the runtime that a self-contained build holds. The host prefers it to any that is installed.
 */
export async function bundledVersion({ assembly }: Build): Promise<string | undefined> {
  const { includedFrameworks } = await runtimeOptionsOf(assembly);
  return includedFrameworks?.find(({ name }) => name === 'Microsoft.NETCore.App')?.version;
}

export async function hostConfig(
  build: Build | undefined,
  version: string,
  installation: Installation,
): Promise<string> {
  const own = build ? await runtimeOptionsOf(build.assembly) : {};
  const core = 'Microsoft.NETCore.App';
  const others = (own.frameworks ?? own.includedFrameworks ?? [own.framework ?? { name: core }])
    .filter(({ name }) => name !== core)
    .map(({ name }) => {
      const installed = versionsIn(join(installation.root, 'shared', name), `${name}.deps.json`);
      const match = installed.find((each) => majorOf(each) === majorOf(version));
      if (match) return { name, version: match };
      throw new UserError(`The target needs ${name} ${majorOf(version)}, which ${installation.root} does not have.`, {
        code: 'unavailable',
        remedy: 'Install that runtime from https://dotnet.microsoft.com/download.',
      });
    });
  const runtimeOptions = {
    frameworks: [{ name: core, version }, ...others],
    configProperties: {
      ...own.configProperties,
      // PublishAot switches this off even for a JIT build, and the timed loop is dynamic code.
      'System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported': true,
      // Trimming switches this off, and a plain program is watched through a hook.
      'System.StartupHookProvider.IsSupported': true,
    },
  };
  const name = 'probe.runtimeconfig.json';
  const text = JSON.stringify({ runtimeOptions });
  return join(await cached('hosts', digest(text), (folder) => writeFile(join(folder, name), text)), name);
}
