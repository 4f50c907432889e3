// This file recognises the sequences of x64 instructions that the runtimes emit for one purpose. Unless told
// otherwise, they follow the System V convention.
import type { DecodedInstruction, MonoIdioms } from '../cpu.js';
import { farCallRegister } from './syntax.js';

export function pointerArgument(
  code: readonly DecodedInstruction[],
  call: number,
  isWindows = false,
): number | undefined {
  const before = code.slice(0, call);
  const lastWriteTo = (register: string) => before.findLast(({ operands }) => operands.startsWith(`${register}, `));
  const load = lastWriteTo(isWindows ? 'rcx' : 'rdi');
  if (!load || !usesResult(code, call)) return undefined;
  // In a loop the constant is kept in another register.
  const constant = load.constant ?? lastWriteTo(load.operands.slice('rdi, '.length))?.constant;
  return constant !== undefined && constant > 2 ** 32 ? constant : undefined;
}

/** Instrumented code passes a constant pointer to the runtime too, when it counts a branch. Such a call has no result. */
function usesResult(code: readonly DecodedInstruction[], call: number): boolean {
  // A bounds check can come between a new array and its first use, so the search goes on past a branch.
  const next = code
    .slice(call + 1)
    .find(({ flow, operands }) => (flow !== 'next' && flow !== 'branch') || /\b[er]ax\b/.test(operands));
  // Instrumented code has several counters, so a call that is the only one of its kind returns what the method does.
  if (next?.flow === 'return') return code.filter(({ target }) => target === code[call]?.target).length === 1;
  return /\[rax|, rax$/.test(next?.operands ?? '');
}

function integerArgument(code: readonly DecodedInstruction[], call: number): number | undefined {
  const before = code.slice(Math.max(0, call - 4), call);
  return before.findLast(({ operands }) => operands.startsWith('edi,'))?.constant;
}

function isFarCall({ operands }: DecodedInstruction): boolean {
  return operands === farCallRegister;
}

function destinationAt(code: readonly DecodedInstruction[], i: number): number | undefined {
  const instruction = code[i];
  if (instruction?.flow !== 'call' && instruction?.flow !== 'jump') return undefined;
  return isFarCall(instruction) ? code[i - 1]?.constant : instruction.target;
}

/** Mono spells out its write barrier: it shifts the address to find the card, and stores 1 there. */
function marksCardAt(code: readonly DecodedInstruction[], i: number): boolean {
  const storesOne = /^byte ptr \[\w+\], 1$/.test(code[i]?.operands ?? '');
  const before = code.slice(Math.max(0, i - 5), i);
  return storesOne && before.some(({ mnemonic, operands }) => mnemonic === 'shr' && operands.endsWith(', 9'));
}

/** Mono pads with instructions that change nothing. This writes each of them as `nop`. */
function withPlainPadding(instruction: DecodedInstruction): DecodedInstruction {
  const text = `${instruction.mnemonic} ${instruction.operands}`;
  const isPadding = /^(xchg ax, ax|mov (r\w\w), \2|lea (r\w\w), \[\3\])$/.test(text);
  return isPadding ? { ...instruction, mnemonic: 'nop', operands: '' } : instruction;
}

/** Mono puts constants and padding after the code, and counts them in its size. This leaves them out. */
function withoutTrailingData(decoded: DecodedInstruction[], start: number): DecodedInstruction[] {
  const code: DecodedInstruction[] = [];
  let dataOffset = Number.POSITIVE_INFINITY;
  for (const instruction of decoded) {
    const { offset, bytes, memory = 0, mnemonic } = instruction;
    if (offset + bytes > dataOffset) break;
    if (memory - start > offset && mnemonic !== 'lea') dataOffset = Math.min(dataOffset, memory - start);
    code.push(instruction);
  }
  const last = code.findLastIndex(({ flow }) => flow === 'return' || flow === 'jump' || flow === 'call');
  return code.slice(0, last + 1);
}

export const x64MonoIdioms: MonoIdioms = {
  codeIn: (decoded, start) => withoutTrailingData(decoded, start).map(withPlainPadding),
  destinationAt,
  integerArgument,
  isFarCall,
  isVirtualCall: (code, call) => code[call]?.operands.includes('[') ?? false,
  marksCardAt,
};
