import { expect, test } from 'vitest';
import { wroteFiles } from '../../src/platform/file-writes.js';

const before = {
  diskBytes: 0,
  bytes: 0,
  writes: 0,
  reads: 0,
  threads: new Map([['1', '']]),
  hasWritableMapping: false,
  isBusy: false,
};
/** A setup that reads a file, while the JIT's thread starts and ends so many times. */
const reading = (starts: number) => ({ ...before, diskBytes: 4096, reads: 5, bytes: 16 * starts, writes: 2 * starts });
const writing = (bytes: number, diskBytes: number) => ({ ...reading(3), diskBytes, bytes: 48 + bytes, writes: 7 });

test.for([
  ['a read that updates the access time', reading(3), false],
  ['a long setup that only reads', reading(200), false],
  [
    'a read on the thread pool',
    { ...reading(1), bytes: 32, writes: 5, threads: new Map([...before.threads, ['2', '.NET TP Worker'], ['3', '']]) },
    false,
  ],
  ['one byte to a disk', writing(1, 4096), true],
  ['as many bytes as a thread start, to a disk', writing(16, 4096), true],
  ['a line to tmpfs', writing(20, 0), true],
  ['a megabyte to tmpfs', writing(2 ** 20, 0), true],
  ['a write through a mapping that is still open', { ...reading(3), hasWritableMapping: true }, true],
  ['a megabyte through a mapping that was closed', { ...reading(3), diskBytes: 2 ** 20 }, true],
] as const)('%s', ([, after, isWrite]) => expect(wroteFiles(before, after)).toBe(isWrite));
