// This file says what the text of one x64 instruction says. The JIT's listing and decoder.ts write the same Intel
// syntax. This file does not load the decoder, so a saved run can be read without it.
import type { Arithmetic, Flow, InstructionText, OperationKind } from '../../model/instruction.js';

const flowPatterns: [RegExp, Flow][] = [
  [/\bcall$/, 'call'],
  [/\bjmp$/, 'jump'],
  [/\b(j[a-z]+|loop[a-z]*)$/, 'branch'],
  [/\bret$/, 'return'],
  [/^(int[13]?|ud[012]|db)$/, 'stop'],
];

/** The mnemonic may have a prefix, as in the JIT's "tail.jmp". */
export function x64Flow(mnemonic: string): Flow {
  return flowPatterns.find(([pattern]) => pattern.test(mnemonic))?.[1] ?? 'next';
}

export function x64Operation({ mnemonic, operands }: InstructionText): OperationKind | undefined {
  const touchesMemory = operands.includes('[');
  if (/^(i?div|v?(div|sqrt)[sp][sd])$/.test(mnemonic)) return 'divide';
  if (/^(lock\b.*|[ms]fence|pause|cpuid|rdtscp?)$/.test(mnemonic)) return 'synchronize';
  // An exchange with memory locks the cache line even without the prefix.
  if (mnemonic === 'xchg' && touchesMemory) return 'synchronize';
  if (touchesMemory) return undefined;
  if (/^(inc|dec)$/.test(mnemonic) || (/^(add|sub)$/.test(mnemonic) && /, -?(0x[\dA-F]+|\d+)$/.test(operands)))
    return 'count';
  if (mnemonic === 'cmp' || mnemonic === 'test') return 'compare';
  return undefined;
}

const arithmeticPatterns: [RegExp, Arithmetic][] = [
  [/^(i?div|v?div[sp][sd])$/, 'divide'],
  [/^v?sqrt/, 'root'],
  [/^lock\b/, 'atomic'],
  [/^(i?mulx?|v?mul[sp][sd])$/, 'multiply'],
  [/^(s[ah][lr]x?|ro[lr]x?)$/, 'shift'],
  [/^xor$/, 'xor'],
  [/^v?(add|sub)s[sd]$/, 'add-floats'],
];

export function x64Arithmetic({ mnemonic, operands }: InstructionText): Arithmetic | undefined {
  // A register is cleared by combining it with itself.
  if (/^(\w+), \1$/.test(operands) && mnemonic === 'xor') return undefined;
  return arithmeticPatterns.find(([pattern]) => pattern.test(mnemonic))?.[1];
}

export function usesPointer({ operands }: InstructionText): boolean {
  return /\[r(?!ip|sp|bp)\w{1,2}\b/.test(operands);
}

export function x64WritesThroughPointer({ mnemonic, operands }: InstructionText): boolean {
  const [target = ''] = operands.split(', ');
  return (
    !/^(cmp|test|call|jmp|push|i?div|i?mul|nop|prefetch.*)$/.test(mnemonic) &&
    usesPointer({ mnemonic, operands: target })
  );
}

export interface VectorUse {
  bits: number;
  /** The instruction either works on all the elements of a register, or only loads or stores them. */
  kind: 'computes' | 'moves';
}

/** Scalar floating point uses the same registers, one element at a time, and does not count. */
export function vectorUse(instruction: InstructionText): VectorUse | undefined {
  const { mnemonic, operands } = instruction;
  const bits = widestVectorRegister(operands);
  if (bits === 0) return undefined;
  if (/^v?mov([au]p[sd]|dq[au]\d*|nt(dqa?|p[sd]))$/.test(mnemonic))
    return usesPointer(instruction) ? { bits, kind: 'moves' } : undefined;

  const isPacked = /^v?p(?!xor|insr|extr)|p[sd]$|^vbroadcast|^vperm|^v(extract|insert)[fi]/.test(mnemonic);
  const movesOrClears = /^v?(mov|xorp)/.test(mnemonic);
  // Math.Abs, Math.Max and the like apply bit operations to the smallest registers.
  const servesScalarCode = bits === 128 && /^v?(andn?p|orp|blendvp|pternlog|rangep)/.test(mnemonic);
  return isPacked && !movesOrClears && !servesScalarCode ? { bits, kind: 'computes' } : undefined;
}

function widestVectorRegister(operands: string): number {
  if (/\bzmm/.test(operands)) return 512;
  if (/\bymm/.test(operands)) return 256;
  return /\bxmm/.test(operands) ? 128 : 0;
}

/**
 * An index is tested against a length without sign, and is out of range if the two are equal.
 * Returns the way that such a branch goes for equal values, or undefined for any other branch.
 */
export function outOfRangeEdge(mnemonic: string): 'taken' | 'not-taken' | undefined {
  if (mnemonic === 'jae' || mnemonic === 'jbe') return 'taken';
  if (mnemonic === 'jb' || mnemonic === 'ja') return 'not-taken';
  return undefined;
}

/** Says whether the code before index `branch` loads an address into a register and compares with that register. */
export function comparesWithAddress(code: readonly InstructionText[], branch: number): boolean {
  const before = code.slice(Math.max(0, branch - 4), branch);
  const comparison = before.findLast(({ mnemonic }) => mnemonic === 'cmp');
  const register = /, (\w+)$/.exec(comparison?.operands ?? '')?.[1];
  return before.some(
    ({ mnemonic, operands }) =>
      /^(mov|lea)$/.test(mnemonic) && operands.startsWith(`${register}, `) && /0x\w{9}|reloc/.test(operands),
  );
}

export function isPadding({ mnemonic }: InstructionText): boolean {
  return mnemonic === 'nop';
}

/** Such an instruction does none of the work that the source asks for. */
export function isHousekeeping(instruction: InstructionText): boolean {
  return isPadding(instruction) || instruction.mnemonic === 'mov' || instruction.mnemonic === 'vzeroupper';
}

/** Mono reaches a callee that is far away through this register. The operands then read "r11 Callee". */
export const farCallRegister = 'r11';

export function withoutFarCallRegister(operands: string): string {
  return operands.startsWith(`${farCallRegister} `) ? operands.slice(farCallRegister.length + 1) : operands;
}

/** Returns the operands with "ADDRESS" for each address, since addresses differ from process to process. */
export function maskAddresses({ operands }: InstructionText, next: InstructionText | undefined): string {
  const loadsCallee = next?.operands.startsWith(`${farCallRegister} `) ?? false;
  const isAddress = (value: number) => loadsCallee || (value >= 2 ** 40 && value < 2 ** 48);
  return operands
    .replace(/0x[0-9A-F]+/g, (number) => (isAddress(Number(number)) ? 'ADDRESS' : number))
    .replace(/\[(reloc @\w+|0x[0-9A-F]{8,})\]/g, '[ADDRESS]');
}
