// This file defines what is known of one machine instruction, in terms that hold for every CPU. src/isa/ works it out.

export interface InstructionText {
  mnemonic: string;
  operands: string;
}

/** A `jump` is always taken, and a `branch` is conditional. A `stop` is a trap, or bytes that are no instruction. */
export const flows = ['next', 'jump', 'branch', 'call', 'return', 'stop'] as const;
export type Flow = (typeof flows)[number];

/**
 * These are the operations that an analysis asks about.
 * - `divide` is a division or a square root.
 * - `synchronize` is an atomic operation, a fence, or another instruction that drains the pipeline.
 * - `count` steps a register by a constant.
 * - `compare` compares registers or constants, and reads no memory.
 */
export const operationKinds = ['divide', 'synchronize', 'count', 'compare'] as const;
export type OperationKind = (typeof operationKinds)[number];

/** These operations are recognised in both machine code and IL, so that the one can be found in the other. */
export type Arithmetic = 'divide' | 'root' | 'atomic' | 'multiply' | 'shift' | 'xor' | 'add-floats' | 'branch';

export interface InstructionClass {
  flow: Flow;
  operation?: OperationKind;
  /** A vector instruction has its width here. */
  vectorBits?: number;
  /** This is set on the branch of a bounds check. */
  boundsCheck?: boolean;
  /** This is set if it addresses memory other than the stack and the method's constants. */
  usesPointer?: boolean;
}

export function canContinue(flow: Flow): boolean {
  return flow === 'next' || flow === 'branch' || flow === 'call';
}
