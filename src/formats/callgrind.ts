// This file reads Callgrind's format, version 1 (the "Callgrind Format Specification" in valgrind's manual), as it is
// written with --dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no. It records pairs of caller and
// callee, not stacks, so only each instruction's own cost is taken.
import { UserError } from '../model/errors.js';

export interface CallgrindCost {
  /**
   * The addresses are those of this file. Code that is in no ELF file has none, and its addresses are the process's.
   */
  object: string | undefined;
  address: number;
  /** The keys are the names of events, such as "Ir". */
  events: Record<string, number>;
}

export function readCallgrind(text: string, file: string): CallgrindCost[] {
  const names = /^events: *(.*)$/m.exec(text)?.[1]?.trim().split(' ');
  if (!names || !/^totals:/m.test(text)) throw new UserError(`${file} is cut off, or is not callgrind's output.`);
  const costs: CallgrindCost[] = [];
  let object: string | undefined;
  let isInclusive = false;
  for (const line of text.split('\n')) {
    if (line.startsWith('ob=')) object = line === 'ob=???' ? undefined : line.slice('ob='.length);
    if (line.startsWith('0x') && !isInclusive) {
      const [address = 0, ...counts] = line.trim().split(' ').map(Number);
      costs.push({ object, address, events: Object.fromEntries(names.map((name, i) => [name, counts[i] ?? 0])) });
    }
    isInclusive = line.startsWith('calls=');
  }
  return costs;
}
