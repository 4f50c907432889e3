// A process that jitlens did not start does not say what the JIT has inlined. But a stack can show a line in a method that
// the line does not call. If it calls a method of the user's that does, that one was inlined. This file finds it from the IL.
import type { IlInstruction } from '../model/code.js';
import { type Clue, fitOf } from './clues.js';
import { type IlOutline, outlineOf } from './il-outline.js';
import type { Library } from './library.js';

export interface InlinedMethod {
  outline: IlOutline;
  /** The stack goes on from one of these. */
  instructions: IlInstruction[];
}

/** The search ends here, so that a recursive method cannot make it endless. */
const deepestInlining = 3;

/**
 * The clue is of one of these `instructions` of `caller`. This returns the user's methods beneath it that lead to the clue,
 * outermost first. It returns none unless there is just one way.
 */
export function inlinedMethods(caller: InlinedMethod, clue: Clue, library: Library): InlinedMethod[] {
  const isTelling = clue.kind === 'allocation' ? clue.type : clue.kind === 'call' && (clue.callee ?? clue.symbol);
  const fitting = ({ outline, instructions }: InlinedMethod) =>
    instructions.filter((each) => /exact|likely/.test(fitOf(each, clue, outline) ?? ''));
  if (!isTelling || fitting(caller).length > 0) return [];

  const waysFrom = ({ outline, instructions }: InlinedMethod, depth: number) =>
    instructions.flatMap((call) =>
      targetsOf(call, outline, library).flatMap((target) => waysThrough(target, depth).map((way) => ({ call, way }))),
    );
  const waysThrough = (outline: IlOutline, depth: number): InlinedMethod[][] => {
    const whole = { outline, instructions: outline.il.instructions };
    const instructions = fitting(whole);
    if (instructions.length > 0) return [[{ outline, instructions }]];
    if (depth === deepestInlining) return [];
    return waysFrom(whole, depth + 1).map(({ call, way }) => [{ outline, instructions: [call] }, ...way]);
  };
  const [only, other] = waysFrom(caller, 1);
  return only && !other ? only.way : [];
}

/** Returns the user's methods that a call can end in. The JIT also inlines a virtual call that usually has one target. */
function targetsOf(call: IlInstruction, caller: IlOutline, library: Library): IlOutline[] {
  const declared = caller.calleeAt(call);
  if (!declared || !library.isUsers(declared.method.assembly.path)) return [];
  if (!call.callee?.dispatched) return [declared];
  const { name, parameters } = declared.il.key;
  return [...new Set([caller.method.assembly, declared.method.assembly])].flatMap((assembly) =>
    library
      .methodsCalled(assembly, name)
      .map((method) => outlineOf(method, library))
      .filter(({ il }) => il.key.parameters.join() === parameters.join()),
  );
}
