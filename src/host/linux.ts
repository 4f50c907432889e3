import { readFileSync } from 'node:fs';

/** Bytes that a process has written to files on disk. Undefined where the system does not tell; tmpfs does not count. */
export function bytesWritten(pid: number): number | undefined {
  try {
    return Number(/^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))?.[1]);
  } catch {
    return undefined;
  }
}
