// This file turns the bytes of a method into instructions. Loading this file loads the decoder, which takes some time.
import { type NativeInstruction, nativeLabel } from '../model/code.js';
import { type DecodedInstruction, decodeX64 } from './x64/decoder.js';

/** The keys are the CPUs as Node names them. */
const decoders: Record<string, (code: Buffer, address: number) => DecodedInstruction[]> = { x64: decodeX64 };

export function canDecode(architecture: string): boolean {
  return architecture in decoders;
}

/** Returns no instructions for a CPU that has no decoder. */
export function decodeCode(architecture: string, code: Buffer, address: number): DecodedInstruction[] {
  return decoders[architecture]?.(code, address) ?? [];
}

/** Gives a jump within the body at `start` a label for its operand. Calls are still unnamed. */
export function withLabels(decoded: DecodedInstruction, start: number, size: number): NativeInstruction {
  const { offset, mnemonic, operands, flow, target = -1 } = decoded;
  if (target < start || target >= start + size) return { offset, mnemonic, operands, flow, targets: [] };
  return {
    offset,
    mnemonic,
    operands: nativeLabel(target - start),
    flow,
    targets: flow === 'call' ? [] : [target - start],
  };
}
