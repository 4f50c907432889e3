// This file classifies the instructions of a method. `asm` marks what this file finds, and `explain` counts the same
// things. Only x64 is recognised. On another CPU an instruction has the flow that its reader gave it, and nothing more.
import type { NativeCall } from '../model/code.js';
import { at } from '../model/collections.js';
import type { Arithmetic, InstructionClass, InstructionText } from '../model/instruction.js';
import type { ProfiledBody } from '../model/profile.js';
import { type FlowStep, innermostLoops, successorsOf } from './control-flow.js';
import { x64CarriedCycles } from './x64/dependencies.js';
import {
  comparesWithAddress,
  outOfRangeEdge,
  usesPointer,
  vectorUse,
  x64Arithmetic,
  x64Flow,
  x64Operation,
  x64WritesThroughPointer,
} from './x64/syntax.js';

/** `call` is absent where the reader could not name the callee. */
type Instruction = InstructionText & FlowStep & { call?: NativeCall };

/** The path from a check to the call that throws holds a few instructions at most, which load the arguments. */
const longestPathToCall = 12;

/** Returns the class of each instruction of one method. */
export function classifyCode(code: readonly Instruction[]): InstructionClass[] {
  const successors = successorsOf(code);
  const loops = innermostLoops(successors);
  return code.map((instruction, i) => {
    const found: InstructionClass = { flow: instruction.flow };
    const operation = x64Operation(instruction);
    const bits = vectorBits(instruction, loops.has(i));
    if (operation) found.operation = operation;
    if (bits) found.vectorBits = bits;
    if (isBoundsCheck(code, successors, i)) found.boundsCheck = true;
    if (usesPointer(instruction)) found.usesPointer = true;
    return found;
  });
}

export function arithmeticOf(instruction: Instruction): Arithmetic | undefined {
  return instruction.flow === 'branch' ? 'branch' : x64Arithmetic(instruction);
}

/** Tells whether an instruction writes to memory other than the stack. */
export const writesThroughPointer = x64WritesThroughPointer;

/** Estimates for how many cycles each round of a loop waits for the round before. */
export const carriedCycles = x64CarriedCycles;

export type ClassifiedInstruction = ProfiledBody['instructions'][number] & InstructionClass;

/**
 * Returns the instructions of a saved method with their classes. Release 0.1.0 saved only their text, which was x64.
 */
export function classifiedInstructions({ instructions }: ProfiledBody): ClassifiedInstruction[] {
  const code = instructions.map((saved) => ({ ...saved, flow: saved.flow ?? x64Flow(saved.mnemonic) }));
  if (instructions.some(({ flow }) => flow !== undefined)) return code;
  const classes = classifyCode(code);
  return code.map((instruction, i) => ({ ...instruction, ...at(classes, i) }));
}

/**
 * A vector instruction computes on several elements at once, or loads or stores them in a loop.
 * Outside a loop, a wide move only copies or clears a struct.
 */
function vectorBits(instruction: InstructionText, inLoop: boolean): number | undefined {
  const use = vectorUse(instruction);
  return use && (use.kind === 'computes' || inLoop) ? use.bits : undefined;
}

/**
 * A bounds check is a branch that leads straight to the call which reports an index out of range.
 * In a profile that call has no name, because it goes through a stub and never ran. It is then known by its shape:
 * an index test leads to it, it takes no arguments, and it does not return.
 */
function isBoundsCheck(code: readonly Instruction[], successors: number[][], branch: number): boolean {
  if (at(code, branch).flow !== 'branch') return false;
  const calls = callsAfterBranch(code, successors, branch);
  if (calls.some((call) => call.kind === 'helper' && call.helper === 'bounds-failure')) return true;

  const edge = outOfRangeEdge(at(code, branch).mnemonic);
  const [taken, notTaken] = at(successors, branch);
  const failure = edge === 'taken' ? taken : notTaken;
  if (!edge || failure === undefined || notTaken === undefined) return false;
  const { flow, call } = at(code, failure);
  return flow === 'call' && call === undefined && code[failure + 1]?.flow === 'stop';
}

/**
 * The guard of a devirtualized call compares with the address of the usual type or method, and else calls virtually.
 */
export function isDevirtualizationGuard(code: readonly Instruction[], successors: number[][], branch: number): boolean {
  return (
    callsAfterBranch(code, successors, branch).some((call) => call.kind === 'virtual') &&
    comparesWithAddress(code, branch)
  );
}

/** Returns the first named call on each of the two paths from a branch, unless another branch comes before it. */
function callsAfterBranch(code: readonly Instruction[], successors: number[][], branch: number): NativeCall[] {
  const paths = at(successors, branch);
  if (paths.length !== 2) return [];
  return paths.flatMap((start) => {
    let i = start;
    for (let steps = 0; steps < longestPathToCall; steps++) {
      const { call } = at(code, i);
      if (call) return [call];
      const following = at(successors, i);
      if (following.length !== 1) break;
      i = at(following, 0);
    }
    return [];
  });
}
