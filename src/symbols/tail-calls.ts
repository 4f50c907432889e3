// The JIT can turn a method's last call into a jump. That method is then missing from the stack, although the line with
// the call is its own. This file finds such methods from the IL.
import type { IlInstruction, MethodKey } from '../model/code.js';
import { mayBeSame } from '../model/method-key.js';
import type { IlOutline } from './il-outline.js';
import type { Library } from './library.js';

export interface TailCaller {
  outline: IlOutline;
  /** The method left through one of these calls. */
  calls: IlInstruction[];
}

/** A longer chain of tail calls is rare, and a recursive one would never end. */
const longestChain = 4;

/**
 * `call` is in `caller`, and a stack shows that it led straight to `seen`. This returns the user's methods in between,
 * outermost first. If it is not known what was inlined, a method counts only if its last call names `seen`.
 */
export function tailCallers(
  caller: IlOutline,
  call: IlInstruction,
  seen: MethodKey,
  knowsInlining: boolean,
  library: Library,
): TailCaller[] {
  const namesSeen = ({ callee }: IlInstruction) => callee !== undefined && mayBeSame(callee, seen, callee.dispatched);
  const follow = (from: IlOutline, next: IlInstruction, depth: number): TailCaller[] => {
    const outline = namesSeen(next) || next.callee?.dispatched ? undefined : from.calleeAt(next);
    if (!outline || !library.isUsers(outline.method.assembly.path) || depth === longestChain) return [];
    const all = outline.tailCalls();
    const named = all.filter(namesSeen);
    const calls = named.length > 0 || !knowsInlining ? named : all;
    const [first, second] = calls;
    return first ? [{ outline, calls }, ...(second ? [] : follow(outline, first, depth + 1))] : [];
  };
  return follow(caller, call, 0);
}
