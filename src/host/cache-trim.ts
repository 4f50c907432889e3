// This file keeps the cache within its limit, and removes what killed runs left behind.

import { lstatSync, readdirSync, statSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../model/errors.js';
import { cacheKinds, cacheRoot, discard, machineKey, ownScratch, ownScratchName } from './cache.js';
import { isOutOfSpace } from './disk.js';

const usualMegabytes = 2000;
const trimEveryMs = 600_000;
const dayMs = 86_400_000;
/** JITLENS_CACHE may name a folder that holds other things too. Only what is named like ours is ever removed. */
const entryName = /^[\da-f]{24}(\.|$)/;
const scratchName = /^([\da-f]{8})-(\d+)-(\d+)$/;

export function cacheLimit(): number {
  const text = process.env.JITLENS_CACHE_MB || `${usualMegabytes}`;
  if (!/^\d+$/.test(text))
    throw new UserError(`JITLENS_CACHE_MB must be a whole number, not "${text}".`, { code: 'bad-option' });
  return Number(text) * 1e6;
}

/** Another run may remove anything at any moment. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function bytesIn(path: string): number {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.isDirectory()
    ? namesIn(path).reduce((all, name) => all + bytesIn(join(path, name)), 0)
    : (found?.size ?? 0);
}

function entries() {
  return cacheKinds.flatMap((kind) =>
    namesIn(join(cacheRoot(), kind))
      .filter((name) => entryName.test(name))
      .map((name) => join(cacheRoot(), kind, name))
      .map((path) => ({
        path,
        bytes: bytesIn(path),
        usedMs: lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0,
      })),
  );
}

export const cacheBytes = () => entries().reduce((all, { bytes }) => all + bytes, 0);

function isRunning(pid: number, startMs: number): boolean {
  // Our own id is that of another thread of ours, or of a process from before we started.
  if (pid === process.pid) return startMs > Date.now() - 1000 * (process.uptime() + 1);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * Removes the scratch folders of dead runs, and returns when the oldest other live run started. A run on another
 * machine counts as alive for a day.
 */
async function sweepScratch(own: string): Promise<number> {
  let oldestMs = Number.POSITIVE_INFINITY;
  for (const name of namesIn(dirname(own))) {
    const path = join(dirname(own), name);
    const [, machine, pid, startMs] = scratchName.exec(name) ?? [];
    if (!machine || path === own) continue;
    const isAlive =
      machine === machineKey ? isRunning(Number(pid), Number(startMs)) : Date.now() - Number(startMs) < dayMs;
    if (isAlive) oldestMs = Math.min(oldestMs, Number(startMs));
    else await rm(path, { recursive: true, force: true }).catch(() => {});
  }
  return oldestMs;
}

/** The entries that were used longest ago go first. What a running jitlens may be using stays. */
async function trimTo(limit: number, inUseSinceMs: number): Promise<void> {
  const all = entries().sort((a, b) => a.usedMs - b.usedMs);
  let bytes = all.reduce((total, entry) => total + entry.bytes, 0);
  for (const entry of all.filter(({ usedMs }) => usedMs < inUseSinceMs)) {
    if (bytes <= limit) return;
    await discard(entry.path);
    bytes -= entry.bytes;
  }
}

/** This runs before a command starts to use the cache, and so before anything is timed. */
export async function tidyCache(): Promise<void> {
  const limit = cacheLimit();
  const own = await ownScratch();
  const othersMs = await sweepScratch(own);
  const stamp = join(dirname(own), `trimmed-to-${limit}`);
  if (Date.now() - (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0) < trimEveryMs) return;
  await trimTo(limit, Math.min(othersMs, performance.timeOrigin));
  // Without the stamp, the next command only trims again.
  await writeFile(stamp, '').catch(() => {});
}

/** This needs no free space. */
export async function clearCache(): Promise<void> {
  await ownScratch().catch((error) => {
    if (!isOutOfSpace(error)) throw error;
  });
  await trimTo(-1, await sweepScratch(join(cacheRoot(), 'scratch', ownScratchName)));
}
