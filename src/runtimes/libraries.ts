// This file finds where the runtimes keep their class libraries. Reading those needs no SDK.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Installation, majorOf, onPath } from '../host/dotnet.js';
import type { Capability } from '../model/errors.js';
import type { Runtime } from './runtime.js';

type Libraries = Runtime['libraries'];

export const isMono = (name: string | undefined) => name?.toLowerCase() === 'mono';

/** Returns the libraries of the named runtime, or else of the newest .NET. */
export function findLibraries(
  name: string | undefined,
  installations: Installation[],
  monoPath?: string,
): Capability<Libraries> {
  if (isMono(name)) {
    const mono = findMonoFiles(monoPath);
    return mono.ok ? { ok: true, value: mono.value.libraries } : mono;
  }
  for (const installation of installations) {
    const version = installation.runtimes.find(
      (each) => name === undefined || name.toLowerCase() === `net${majorOf(each)}.0`,
    );
    if (version) return { ok: true, value: librariesOf(installation, version) };
  }
  const reason = `${name ?? '.NET'} is not installed, so its methods cannot be read.`;
  const install = name ? 'install it from https://dotnet.microsoft.com/download.' : 'run: jitlens doctor --install-sdk';
  return { ok: false, reason, remedy: `Give a .dll before the method, or ${install}` };
}

export function librariesOf(installation: Installation, version: string): Libraries {
  const folder = join(installation.root, 'shared', 'Microsoft.NETCore.App', version);
  return { folder, core: join(folder, 'System.Private.CoreLib.dll') };
}

export function findMonoFiles(chosen = process.env.JITLENS_MONO): Capability<{ host: string; libraries: Libraries }> {
  const found = chosen || onPath('mono');
  const host = found && existsSync(found) ? realpathSync(found) : undefined;
  const folder = join(dirname(dirname(host ?? '')), 'lib', 'mono', '4.5');
  const core = join(folder, 'mscorlib.dll');
  if (host && existsSync(core)) return { ok: true, value: { host, libraries: { folder, core } } };
  return {
    ok: false,
    reason: `Mono was not found${chosen ? ` at ${chosen}` : ''}.`,
    remedy: chosen
      ? 'Install it there, or correct that path.'
      : "Install it (apt install mono-devel, or conda-forge's mono), and put it on PATH or give --monoPath.",
  };
}

/** The .exe of a .NET program is a native launcher for the .dll beside it. */
export function managedFile(path: string): string {
  const managed = path.replace(/\.exe$/i, '.dll');
  return existsSync(managed) ? managed : path;
}
