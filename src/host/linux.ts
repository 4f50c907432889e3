import { readFileSync } from 'node:fs';

/** What a process has written: to files on disk, and to anything at all. Zeros where the system does not tell. */
export function bytesWritten(pid: number): { toDisk: number; inAll: number } {
  let text = '';
  try {
    text = readFileSync(`/proc/${pid}/io`, 'utf8');
  } catch {
    // Not Linux, or the process has gone.
  }
  const field = (name: string) => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(text)?.[1] ?? 0);
  return { toDisk: field('write_bytes'), inAll: field('wchar') };
}
