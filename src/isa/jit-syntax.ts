// This file says how RyuJIT writes jumps and calls in its own listing, on x64 and on arm64. No mnemonic has two
// meanings between them.
import type { Flow } from '../model/instruction.js';
import { x64Flow } from './x64/syntax.js';

const arm64Flows: [RegExp, Flow][] = [
  [/^(bl|blr)$/, 'call'],
  [/^(b|br)$/, 'jump'],
  [/^(b\.?(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)|[ct]bn?z)$/, 'branch'],
  [/^(brk\w*|bkpt)$/, 'stop'],
];

export function listedFlow(mnemonic: string): Flow {
  return arm64Flows.find(([pattern]) => pattern.test(mnemonic))?.[1] ?? x64Flow(mnemonic);
}

/**
 * The JIT has mnemonics of its own for a jump that takes the place of a call. Any other jump may stay in the method.
 */
export function isTailCall(mnemonic: string): boolean {
  return mnemonic === 'tail.jmp' || mnemonic === 'rex.jmp';
}

/** On arm64 a callee's address is built in a register first, and the comment there names it. */
export function preparedCallee(operands: string): string | undefined {
  return /\/\/ code for (.+)/.exec(operands)?.[1];
}

/**
 * Splits the operands of a call into the callee's name and, for a virtual call, the slot that it goes through.
 * `prepared` is the last callee that `preparedCallee` found.
 */
export function listedCallee(operands: string, prepared: string | undefined): { name: string; slot?: string } {
  if (prepared !== undefined && /^x\w+$/.test(operands)) return { name: prepared };
  const [, through, name] = /^(\[(?:r\w+|x\d+)[^\]]*\]|r\w+ ;)\s*(.*)$/.exec(operands) ?? [];
  if (through === undefined || name === undefined) return { name: operands.replace(/^\[(.*)\]$/, '$1') };
  return through.startsWith('[') ? { name, slot: through } : { name };
}
