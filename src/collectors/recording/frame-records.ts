// A native library such as OpenSSL uses the frame pointer's register for other things, so the kernel finds no caller
// beneath it. But each managed method has left a frame record on the stack: its caller's frame pointer, and above that
// the return address. This file finds those records in the top of the stack, which comes with each sample.
import type { Body } from '../../symbols/process-symbols.js';

export interface StackTop {
  /** These are the addresses of all its words, the lowest first. */
  slots: number[];
  /** Returns undefined beyond the top. */
  wordAt(address: number): number | undefined;
  /** Returns the managed code that an address returns into, if it can be a return address. */
  callerAt(address: number): Body | undefined;
  isNative(address: number): boolean;
}

/** No frame is larger than this, whatever it takes with `stackalloc`. */
const largestFrameBytes = 1 << 20;

/** Returns the innermost frame pointer and the return addresses from there on, or undefined if there are none. */
export function findFrameRecords(top: StackTop): { bp: number; returns: number[] } | undefined {
  // One record that no frame's shape confirms could be any two pointers.
  const isTelling = (returns: number[]) =>
    returns.length > 1 || returns.some((address) => top.callerAt(address)?.shape);
  const chains = top.slots.map((bp) => ({ bp, ...chainFrom(bp, top) })).filter(({ returns }) => isTelling(returns));
  // Records of calls that have ended lie about too, but they seldom lead on as far as the live ones.
  const [longest] = chains.toSorted((a, b) => b.returns.length - a.returns.length);
  // Those in the memory of a `stackalloc` do lead on to the live ones. The live call lies below that memory.
  const lowest = chains.find(({ end }) => end === longest?.end);
  return lowest && { bp: lowest.bp, returns: lowest.returns };
}

/**
 * Follows the records as far as they go, and `end` is the address where they stop. The first two must fit their methods'
 * frames, or there are no `returns`. Later ones need not, since OSR code and native code have frames of other shapes.
 */
function chainFrom(first: number, { wordAt, callerAt, isNative }: StackTop): { returns: number[]; end: number } {
  const returns: number[] = [];
  for (let bp = first; ; ) {
    const [saved, address] = [wordAt(bp), wordAt(bp + 8)];
    if (saved === undefined || address === undefined) return { returns, end: bp };
    const leadsOn = saved > bp && saved < bp + largestFrameBytes;
    if (returns.length < 2) {
      const caller = leadsOn ? callerAt(address) : undefined;
      if (!caller || !fitsFrame(caller, saved - (bp + 16))) return { returns: [], end: bp };
    } else if (!callerAt(address) && !isNative(address)) {
      // Beyond native code the records may end. Managed code always leads on, so such a chain is of calls that have ended.
      return { returns: isNative(returns.at(-1) ?? 0) ? returns : [], end: bp };
    }
    returns.push(address);
    if (!leadsOn) return { returns, end: bp };
    bp = saved;
  }
}

/** `aboveSp` is the distance from a method's stack pointer to its frame pointer. Code without its bytes has no shape. */
function fitsFrame({ shape }: Body, aboveSp: number): boolean {
  if (!shape) return true;
  const usual = shape.framePointer?.aboveSp;
  return usual !== undefined && (shape.grows ? aboveSp >= usual : aboveSp === usual);
}
