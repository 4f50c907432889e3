// This file tells whether a disk is full. The runtime, valgrind and Mono say nothing when one of their writes fails, so
// the disk itself has to be asked.
import { existsSync, statfsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { UserError } from '../model/errors.js';

/** A write that fails has first used up the disk, all but a few blocks. */
const leastFreeBytes = 64 * 1024;

/** Node has no name for the error of an exhausted quota, and gives only its number. */
export function isOutOfSpace(error: unknown): boolean {
  const { code, errno, cause } = (error ?? {}) as NodeJS.ErrnoException;
  if (code === 'ENOSPC' || code === 'EDQUOT' || errno === -constants.errno.EDQUOT) return true;
  return cause !== undefined && isOutOfSpace(cause);
}

/**
 * Makes a folder and its parents. Node reports a full or read-only disk as a missing folder, so the real cause is
 * sought.
 */
export async function makeFolder(folder: string, mode?: number): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode });
  } catch (error) {
    let outermost = folder;
    while (!existsSync(dirname(outermost)) && dirname(outermost) !== outermost) outermost = dirname(outermost);
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') await mkdir(outermost, { mode });
    throw error;
  }
}

/** Tells whether a tool's output has the system's words for a full disk. */
export function mentionsFullDisk(output: string): boolean {
  return /No space left on device|not enough space on the disk|Dis[kc] quota exceeded/i.test(output);
}

/** Tries to write a file in a folder of ours. Unlike the disk's figures, that also finds a quota. */
export async function refusesWrites(folder: string): Promise<boolean> {
  const file = join(folder, '.room');
  try {
    await writeFile(file, Buffer.alloc(leastFreeBytes));
    return false;
  } catch (error) {
    return isOutOfSpace(error);
  } finally {
    await rm(file, { force: true }).catch(() => {});
  }
}

/** The result is infinite if the folder is missing, or if its file system does not tell. */
export function freeBytesIn(folder: string): number {
  try {
    const { blocks, bavail, bsize, files, ffree } = statfsSync(folder);
    if (files > 0 && ffree === 0) return 0;
    return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

export function isFull(folder: string): boolean {
  return freeBytesIn(folder) < leastFreeBytes;
}

/** `consequence` completes the words "The disk is full, so ...". */
export function diskFull(folder: string, consequence: string): UserError {
  return new UserError(`The disk is full, so ${consequence}.`, {
    code: 'file-error',
    remedy: `Free some space on the disk that holds ${folder}.`,
  });
}
