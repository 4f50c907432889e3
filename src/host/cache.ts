import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import lockfile from 'proper-lockfile';
import { UserError } from '../model/errors.js';

export function cacheRoot(): string {
  return resolve(process.env.JITLENS_CACHE || envPaths('jitlens', { suffix: '' }).cache);
}

export function digest(...parts: unknown[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part instanceof Uint8Array ? part : JSON.stringify([part]));
  return hash.digest('hex').slice(0, 24);
}

/** A folder in the cache that only this user can read. */
export async function cacheFolder(...parts: string[]): Promise<string> {
  const folder = join(cacheRoot(), ...parts);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new UserError(`Cannot create the cache folder ${folder}: ${(cause as Error).message}`, {
      remedy: 'Set JITLENS_CACHE to a folder that you can write to.',
      cause,
    });
  }
  return folder;
}

/** The folder for a key, filled on first use. It appears whole or not at all, so two runs at once need no lock. */
export async function cached(kind: string, key: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(cacheRoot(), kind, key);
  if (existsSync(folder)) return folder;
  await withScratch(async (draft) => {
    await fill(draft);
    await cacheFolder(kind);
    await rename(draft, folder).catch((error) => {
      if (!existsSync(folder)) throw error;
    });
  });
  return folder;
}

export async function withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(await cacheFolder('scratch'), `${process.pid}-`));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Waits until no other jitlens works in the folder. A killed one's lock lapses after five seconds. */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const release = await lockfile.lock(folder, {
    stale: 5000,
    retries: { retries: 7200, factor: 1, minTimeout: 250 },
    // A suspended machine lets the lock lapse. Finishing the work is better than dying in the middle of it.
    onCompromised: () => {},
  });
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}
