// This file recognises the sequences of x64 instructions that the runtimes emit for one purpose. They follow the System
// V convention.
import type { DecodedInstruction } from './decoder.js';
import { farCallRegister } from './syntax.js';

/** Returns the constant that the call at index `call` is given as its first argument, if that is a pointer. */
export function pointerArgument(code: readonly DecodedInstruction[], call: number): number | undefined {
  const before = code.slice(0, call);
  const lastWriteTo = (register: string) => before.findLast(({ operands }) => operands.startsWith(`${register}, `));
  const load = lastWriteTo('rdi');
  if (!load) return undefined;
  // In a loop the constant is kept in another register.
  const constant = load.constant ?? lastWriteTo(load.operands.slice('rdi, '.length))?.constant;
  return constant !== undefined && constant > 2 ** 32 ? constant : undefined;
}

/** Returns the 32-bit constant that is loaded as the first argument just before the call at index `call`. */
export function integerArgument(code: readonly DecodedInstruction[], call: number): number | undefined {
  const before = code.slice(Math.max(0, call - 4), call);
  return before.findLast(({ operands }) => operands.startsWith('edi,'))?.constant;
}

export function isFarCall({ operands }: DecodedInstruction): boolean {
  return operands === farCallRegister;
}

/** Returns the address that the call or jump at index `i` goes to, if the code states it. */
export function destinationAt(code: readonly DecodedInstruction[], i: number): number | undefined {
  const instruction = code[i];
  if (instruction?.flow !== 'call' && instruction?.flow !== 'jump') return undefined;
  return isFarCall(instruction) ? code[i - 1]?.constant : instruction.target;
}

export function callsThroughMemory({ flow, operands }: DecodedInstruction): boolean {
  return flow === 'call' && operands.includes('[');
}

/** Mono spells out its write barrier: it shifts the address to find the card, and stores 1 there. */
export function marksCardAt(code: readonly DecodedInstruction[], i: number): boolean {
  const storesOne = /^byte ptr \[\w+\], 1$/.test(code[i]?.operands ?? '');
  const before = code.slice(Math.max(0, i - 5), i);
  return storesOne && before.some(({ mnemonic, operands }) => mnemonic === 'shr' && operands.endsWith(', 9'));
}

/** Mono pads with instructions that change nothing. This writes each of them as `nop`. */
export function withPlainPadding(instruction: DecodedInstruction): DecodedInstruction {
  const text = `${instruction.mnemonic} ${instruction.operands}`;
  const isPadding = /^(xchg ax, ax|mov (r\w\w), \2|lea (r\w\w), \[\3\])$/.test(text);
  return isPadding ? { ...instruction, mnemonic: 'nop', operands: '' } : instruction;
}

/** Mono puts constants and padding after the code, and counts them in its size. This leaves them out. */
export function withoutTrailingData(decoded: DecodedInstruction[], start: number): DecodedInstruction[] {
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
