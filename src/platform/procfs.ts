// What Linux tells about processes and CPUs, through /proc and /sys.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout } from 'node:timers/promises';

export function ownPidNamespace(): string | undefined {
  const link = '/proc/self/ns/pid';
  return existsSync(link) ? readlinkSync(link) : undefined;
}

export function onlineCpus(): number[] {
  return readFileSync('/sys/devices/system/cpu/online', 'utf8')
    .split(',')
    .flatMap((range) => {
      const [first = 0, last = first] = range.split('-').map(Number);
      return Array.from({ length: last - first + 1 }, (_, i) => first + i);
    });
}

/** A stretch of executable memory. */
export interface MemoryMapping {
  start: number;
  size: number;
  fileOffset: number;
  path: string;
}

/** Waits until a process that was sent SIGSTOP has obeyed, and gives its threads by name and its code. */
export async function whenStopped(pid: number): Promise<{ threads: Map<number, string>; mappings: MemoryMapping[] }> {
  const read = (...parts: unknown[]) => readFileSync(['/proc', pid, ...parts].join('/'), 'utf8');
  const threads = () => readdirSync(`/proc/${pid}/task`).map(Number);
  const hasStopped = (thread: number) => /\) [TtZ] [^)]*$/.test(read('task', thread, 'stat'));
  for (let tries = 0; tries < 2000 && !threads().every(hasStopped); tries++) await setTimeout(1);
  return {
    threads: new Map(threads().map((thread) => [thread, read('task', thread, 'comm').trim()])),
    mappings: codeMappings(pid),
  };
}

function allMappings(pid: number): (MemoryMapping & { isCode: boolean })[] {
  return [...readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/^(\w+)-(\w+) (\S+) (\w+) \S+ \d+ *(.*)$/gm)].map(
    ([, ...fields]) => {
      const [start = 0, end = 0, , fileOffset = 0] = fields.map((field) => Number.parseInt(field, 16));
      return {
        start,
        size: end - start,
        fileOffset,
        path: fields[4] || '//anon',
        isCode: fields[2]?.includes('x') ?? false,
      };
    },
  );
}

export function codeMappings(pid: number): MemoryMapping[] {
  return allMappings(pid).filter(({ isCode }) => isCode);
}

/** For each file, the address of its first byte. */
export function loadAddresses(pid: number): Map<string, number> {
  const firsts = allMappings(pid).filter(({ fileOffset }) => fileOffset === 0);
  return new Map(firsts.toReversed().map(({ path, start }) => [path, start]));
}

/** On a CPU with several kinds of core, the numbers of their counting units. Otherwise none. */
export function hybridCores(): number[] {
  const files = ['cpu_core', 'cpu_atom', 'cpu_lowpower'].map((unit) => `/sys/bus/event_source/devices/${unit}/type`);
  return files.filter(existsSync).map((file) => Number(readFileSync(file, 'utf8')));
}

export function errorName(code: number): string {
  return Object.entries(constants.errno).find(([, value]) => value === code)?.[0] ?? `error ${code}`;
}
