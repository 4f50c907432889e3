import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../model/errors.js';
import { platform } from '../platform/current.js';
import { cacheFolder, withLock, withScratch } from './cache.js';
import { inspect, onPath, ownSdk, rootInPrefix } from './dotnet.js';
import { type Command, run } from './processes.js';

const channel = '10.0';
const remedy = 'Install the .NET SDK yourself from https://dotnet.microsoft.com/download, or put micromamba on PATH.';

/**
 * Installs an SDK into the cache and returns its root. A conda environment cannot be moved once it is made,
 * so it is built in place, and counts only when the marker has been written.
 */
export async function installOwnSdk(signal?: AbortSignal): Promise<string> {
  const { prefix, marker } = ownSdk();
  const root = rootInPrefix(prefix);
  await withLock(await cacheFolder('sdk-installer'), async () => {
    if (existsSync(marker) && (await hasSdk(root))) return;
    await rm(prefix, { recursive: true, force: true });
    const { ok, output } = await withScratch(async (scratch) =>
      run(condaCommand(prefix, `dotnet-sdk=${channel}`) ?? (await scriptCommand(root, scratch, signal)), signal),
    );
    if (!ok || !(await hasSdk(root))) {
      await rm(prefix, { recursive: true, force: true });
      throw new UserError(`The .NET SDK could not be installed.\n${output.trim().slice(-2000)}`, {
        code: 'unavailable',
        remedy,
      });
    }
    await writeFile(marker, '');
  });
  return root;
}

async function hasSdk(root: string): Promise<boolean> {
  return Boolean((await inspect({ source: '', path: root }))?.sdks.length);
}

/** Makes an environment with one conda-forge package, if the machine has a conda client. */
export function condaCommand(prefix: string, specification: string): Command | undefined {
  const file = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  return file ? { file, args: [...args, specification] } : undefined;
}

/** Returns the command that runs Microsoft's own installer, which needs no administrator. */
async function scriptCommand(root: string, scratch: string, signal?: AbortSignal): Promise<Command> {
  const { script: name, shell, shellArguments } = platform.sdkInstaller;
  const url = process.env.JITLENS_INSTALL_SCRIPT || `https://dot.net/v1/${name}`;
  const response = await fetch(url, { signal: signal ?? null }).catch(() => undefined);
  signal?.throwIfAborted();
  if (!response?.ok) throw new UserError(`Cannot download ${url}.`, { code: 'unavailable', remedy });
  const script = join(scratch, name);
  await writeFile(script, await response.text());
  return { file: shell, args: [...shellArguments, script, '-Channel', channel, '-InstallDir', root, '-NoPath'] };
}
