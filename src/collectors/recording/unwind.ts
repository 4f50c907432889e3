// The kernel follows frame pointers, and so misses the caller of any code that keeps none: small methods, stubs and
// much of libc. The top of the stack comes with each sample, and the prologs say where the return addresses are in it.

import type { PerfSample } from '../../formats/perf-records.js';
import type { Decoder, ReturnSlot, Syntax } from '../../isa/cpu.js';
import { covering, type NativeInstruction } from '../../model/code.js';
import { canContinue } from '../../model/instruction.js';
import type { Body, ProcessSymbols } from '../../symbols/process-symbols.js';
import { findFrameRecords } from './frame-records.js';

/** These stand in a stack for one caller that is missing, and for all the rest. */
export const gaps = { caller: -1, rest: -2 };

/** This is the default of kernel.perf_event_max_stack. */
const longestChain = 127;

/** Methods without a frame pointer are small, and nearly always among so many at the top of a stack. */
const topFrames = 3;

/** Returns the addresses of a sample's stack, innermost first. With `isBrief`, only its top is checked for missing callers. */
export function unwind(sample: PerfSample, symbols: ProcessSymbols, isBrief = false): number[] {
  const { chain, top, link, timeNs } = sample;
  const bodyAt = (address: number) => symbols.bodyAt(address, timeNs);
  const wordAt = (address: number | undefined) =>
    top && address !== undefined && address >= top.sp && address + 8 <= top.sp + top.bytes.left
      ? top.bytes.from(address - top.sp).u64()
      : undefined;
  const returnsInto = (address: number | undefined) => {
    const body = address === undefined ? undefined : bodyAt(address - 1);
    const call = body && address !== undefined ? covering(body.decoded, address - 1 - body.code.start) : undefined;
    return body && call?.flow === 'call' && body.code.start + call.offset + call.bytes === address ? body : undefined;
  };
  /** The machine code of a running process is not all known, so any address in such code may be a return address. */
  const callerAt = (address: number) => {
    const body = bodyAt(address - 1);
    return body?.kind !== 'overhead' && body?.decoded.length === 0 ? body : returnsInto(address);
  };
  const isNative = (address: number) => !bodyAt(address) && symbols.natives.find(address) !== undefined;
  /** The frame at the frame pointer is taken for a managed method's, unless its caller is native or calls native code. */
  const isManagedFrame = () => {
    const address = chain[next] ?? 0;
    const caller = returnsInto(address);
    const target = caller && covering(caller.decoded, address - 1 - caller.code.start)?.target;
    return caller !== undefined && (target === undefined || bodyAt(target) !== undefined);
  };
  /** Says whether a return address at this slot fits the frame pointer. Dead ones lie about on a stack. */
  const isLive = (slot: number, bp: number): boolean => {
    const shape = returnsInto(wordAt(slot))?.shape;
    return shape?.framePointer
      ? slot + 8 + shape.framePointer.aboveSp === bp
      : shape !== undefined && isLive(slot + 8 + shape.depth, bp);
  };
  /** The size of a frame with `stackalloc` is not known, so its return address can only be plausible. */
  const mayBeLive = (slot: number, bp: number): boolean => {
    const { shape, kind } = returnsInto(wordAt(slot)) ?? {};
    const fits = shape?.grows === true && slot + 8 + (shape.framePointer?.aboveSp ?? 0) < bp;
    return fits && kind !== 'harness' && isManagedFrame();
  };
  const slotsBetween = (from: number, to: number) => {
    const end = top && from >= top.sp ? Math.min(to, top.sp + top.bytes.left) : from;
    return Array.from({ length: Math.max(0, Math.floor((end - from) / 8)) }, (_, i) => from + 8 * i);
  };

  const [ip = 0] = chain;
  const stack = [ip];
  if (link !== undefined) {
    // Native code and stubs may or may not have a frame. If they have, the chain already holds their caller.
    const leaf = bodyAt(ip);
    const isManaged = leaf !== undefined && leaf.kind !== 'overhead';
    const isMissing = isManaged
      ? slotOf(leaf, ip, symbols.decoder?.frames) === 'register'
      : link !== chain[1] && returnsInto(link) !== undefined;
    if (isMissing) stack.push(link);
  }
  let sp = top?.sp;
  let bp = top?.bp;
  let next = 1;
  for (;;) {
    const address = stack.at(-1) ?? 0;
    const body = bodyAt(stack.length === 1 ? address : address - 1);
    if (isBrief && body && stack.length > topFrames) {
      stack.push(...chain.slice(next));
      break;
    }
    // Native code that sets up no frame of its own hides the method that called it. The allocator's slow path is such code.
    const mayHideCaller = (!body || body.kind === 'overhead') && (stack.length === 1 || isManagedFrame());
    if (mayHideCaller && sp !== undefined && bp !== undefined) {
      const framePointer = bp;
      const slots = slotsBetween(sp, bp);
      const live =
        slots.find((slot) => isLive(slot, framePointer)) ?? slots.find((slot) => mayBeLive(slot, framePointer));
      if (live !== undefined) {
        stack.push(wordAt(live) ?? 0);
        sp = live + 8;
        continue;
      }
      // Native code has used the frame pointer for something else, and the chain is worthless.
      const isLost = stack.length === 1 && !chain.slice(1).some((address) => bodyAt(address - 1));
      const allSlots = isLost ? slotsBetween(sp, Number.POSITIVE_INFINITY) : [];
      const records = findFrameRecords({ slots: allSlots, wordAt, callerAt, isNative });
      if (top && records)
        return unwind(
          { ...sample, chain: [ip, ...records.returns], top: { ...top, bp: records.bp } },
          symbols,
          isBrief,
        );
      const stray = allSlots.find((slot) => returnsInto(wordAt(slot)));
      if (stray !== undefined) return [ip, wordAt(stray) ?? 0, gaps.rest];
    }
    // On x64 an OSR body takes over the frame pointer of the code that it replaces, whose frame stays on the stack.
    const isReplaced = body?.tier !== 'osr' && stack.length > 1 && bodyAt((stack.at(-2) ?? 0) - 1)?.tier === 'osr';
    const slot =
      isReplaced && body?.shape?.depth
        ? body.shape.depth
        : slotOf(body, stack.length === 1 ? address : undefined, symbols.decoder?.frames);
    const found = typeof slot !== 'number' || sp === undefined ? undefined : wordAt(sp + slot);
    if (typeof slot === 'number' && sp !== undefined && found && (returnsInto(found) || symbols.natives.find(found))) {
      stack.push(found);
      sp += slot + 8;
      continue;
    }
    if (slot !== 'frame-pointer') stack.push(gaps.caller);
    const caller = chain[next++];
    if (!caller) break;
    stack.push(caller);
    sp = bp === undefined ? undefined : bp + 16;
    bp = wordAt(bp);
  }
  // A thread starts in native code, so a chain that ends in managed code is not whole.
  const isCut = chain.length >= longestChain - 1 || (chain.length > 1 && bodyAt(chain.at(-1) ?? 0) !== undefined);
  return isCut ? [...stack, gaps.rest] : stack;
}

/** `ip` is given for the innermost frame, which may be in its prolog or epilog. */
function slotOf(body: Body | undefined, ip: number | undefined, frames: Decoder['frames']): ReturnSlot {
  if (!frames || !body?.shape || body.kind === 'overhead') return 'frame-pointer';
  if (ip === undefined) return body.shape.framePointer ? 'frame-pointer' : body.shape.depth;
  const instruction = covering(body.decoded, ip - body.code.start);
  return frames.returnSlotAt(body.decoded, body.shape, instruction ? body.decoded.indexOf(instruction) : 0);
}

const predecessors = new WeakMap<Body, Map<number, number>>();

/**
 * A timer interrupts after the instruction that was holding things up, and reports the next one. This gives the one
 * before: at the head of a loop its closing jump, and otherwise the one above or a jump that leads here.
 */
export function beforeSkid(body: Body, offset: number, syntax: Syntax): number {
  let before = predecessors.get(body);
  if (!before) {
    before = new Map();
    const code = body.decoded.length > 0 ? body.instructions : [];
    for (const { offset, targets } of code) for (const target of targets) before.set(target, offset);
    for (const [i, own] of code.entries()) {
      const above = code[i - 1];
      if (above && canContinue(above.flow) && (before.get(own.offset) ?? -1) < own.offset)
        before.set(own.offset, keepsItsSamples(own, above, syntax) ? own.offset : above.offset);
    }
    predecessors.set(body, before);
  }
  return before.get(offset) ?? offset;
}

/** Some CPUs report a division itself. That is what happened if the instruction above it cannot be slow. */
function keepsItsSamples(own: NativeInstruction, above: NativeInstruction, syntax: Syntax): boolean {
  const mayBeSlow = above.flow === 'call' || syntax.usesPointer(above) || syntax.arithmetic(above) === 'divide';
  return syntax.arithmetic(own) === 'divide' && !mayBeSlow;
}
