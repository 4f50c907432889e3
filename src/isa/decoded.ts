import { type NativeInstruction, nativeLabel } from '../model/code.js';
import type { DecodedInstruction } from './x64/decoder.js';

/** A decoded instruction of a body at `start`, with a label for a jump within the body. Calls are still unnamed. */
export function withLabels(decoded: DecodedInstruction, start: number, size: number): NativeInstruction {
  const { offset, mnemonic, operands, flow, target = -1 } = decoded;
  const continues = flow === 'next' || flow === 'branch' || flow === 'call';
  if (target < start || target >= start + size) return { offset, mnemonic, operands, continues, targets: [] };
  return {
    offset,
    mnemonic,
    operands: nativeLabel(target - start),
    continues,
    targets: flow === 'call' ? [] : [target - start],
  };
}
