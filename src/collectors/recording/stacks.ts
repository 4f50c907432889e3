// This file leads from a stack of addresses to the frames that a user should see.

import type { DecodedInstruction } from '../../isa/cpu.js';
import { syntaxOf } from '../../isa/cpus.js';
import { covering } from '../../model/code.js';
import { managedCategory } from '../../model/frame-category.js';
import { type Clue, unnamedMathFunction } from '../../symbols/clues.js';
import { type Body, type Frame, type ProcessSymbols, rowFrame } from '../../symbols/process-symbols.js';
import { beforeSkid, gaps } from './unwind.js';

export const rows = {
  gc: rowFrame('gc'),
  backgroundGc: rowFrame('background-gc'),
  jit: rowFrame('jit'),
  kernel: rowFrame('kernel'),
  waiting: rowFrame('waiting'),
  outside: rowFrame('native-or-waiting'),
  children: rowFrame('child-processes'),
  allocation: rowFrame('allocation'),
  writeBarrier: rowFrame('write-barrier'),
  runtime: rowFrame('runtime'),
  stub: rowFrame('stub'),
  unknown: rowFrame('unknown'),
  missingCaller: rowFrame('missing-caller'),
  cut: rowFrame('cut-off'),
};

const runtimeLibraries = /^((lib)?(coreclr|clrgc\w*|hostfxr|hostpolicy)\.(so|dll)|dotnet(\.exe)?)$/i;
const jitLibrary = /^(libclrjit\.so|clrjit\.dll)$/i;
const monoCollector = /^(sgen_(perform_collection|gc_collect)|major_|collect_nursery)/;

/** The first address of a stack is where a timer fired, or the very instruction that ran, or where a call returns. */
export type Leaf = 'timer' | 'exact' | 'return';

export class Stacks {
  private readonly natives = new Map<string, Frame>();
  /**
   * Unoptimized code handed over to an OSR body at these addresses. It stays on the stack there, whatever runs later.
   */
  private readonly patchpoints = new Set<number>();
  private readonly allocators = new Set<number>();
  private readonly allocatorCalls = new Map<Body, DecodedInstruction[]>();
  /** Each of these calls was last seen with this callee. */
  private readonly callees = new Map<DecodedInstruction, Clue>();

  /**
   * The stacks of a service are deep, and pass through thousands of methods. With `isBrief`, a caller that is not the user's
   * is only named, and its machine code is not read.
   */
  constructor(
    readonly symbols: ProcessSymbols,
    readonly isBrief = false,
  ) {}

  /** `addresses` are innermost first, and the frames outermost first. `seen` is what an event tells of the innermost. */
  frames(addresses: readonly number[], timeNs: number, leaf: Leaf, seen?: Clue): Frame[] {
    const frames: Frame[] = [];
    let inner: Body | undefined;
    for (const [i, address] of addresses.entries()) {
      const at = i === 0 && leaf !== 'return' ? address : address - 1;
      const body = address < 0 ? undefined : this.symbols.bodyAt(at, timeNs);
      if (!body) {
        const frame = address < 0 ? (address === gaps.caller ? rows.missingCaller : rows.cut) : this.native(at);
        if (frame !== frames.at(-1) && !(frame === rows.unknown && i > 0)) frames.push(frame);
      } else if (inner?.tier === 'osr' && inner.name === body.name && body.tier !== 'osr')
        this.patchpoints.add(address);
      else if (this.patchpoints.has(address))
        frames.push({ name: body.name, kind: body.kind, category: body.category });
      else if (this.isBrief && !body.mayHaveLines && (leaf === 'return' || frames.some(isManaged)))
        frames.push(this.symbols.plainFrame(body));
      else {
        const reported = at - body.code.start;
        const isSkidded = i === 0 && leaf === 'timer';
        const offset = isSkidded ? beforeSkid(body, reported, syntaxOf(this.symbols.architecture)) : reported;
        if (i > 0 && !frames.some(isManaged) && this.callsAllocator(body, offset)) frames.splice(0, i, rows.allocation);
        const clueOf = () => this.improved(frames.some(isManaged) || !seen ? clueFrom(frames) : seen, body, offset);
        frames.push(...this.symbols.framesAt(body, offset, body.mayHaveLines ? clueOf() : undefined).toReversed());
      }
      inner = body ?? (address < 0 ? inner : undefined);
    }
    return tidied(frames.reverse());
  }

  /** A stack that ends deep in native code can lack the callee, so what an earlier stack showed of the call is used. */
  private improved(clue: Clue | undefined, body: Body, offset: number): Clue | undefined {
    const call = clue && covering(body.decoded, offset);
    if (!call) return clue;
    if (clue.kind === 'allocation' && clue.type === undefined) {
      const all =
        this.allocatorCalls.get(body) ?? body.decoded.filter((each) => this.callsAllocator(body, each.offset));
      this.allocatorCalls.set(body, all);
      return { ...clue, allocatorCalls: all.map((each) => each.offset) };
    }
    const isManagedCall = call.target === undefined || this.symbols.bodyAt(call.target, body.code.timeNs)?.key;
    if (clue.kind === 'call' && (clue.callee || (clue.inRuntime && !isManagedCall))) {
      this.callees.set(call, { ...clue, isDirect: false });
      return clue;
    }
    const mayLackCallee = clue.kind === 'call' || (clue.kind === 'write-barrier' && isManagedCall);
    const earlier = mayLackCallee ? this.callees.get(call) : undefined;
    // The runtime also interrupts a math function to stop its thread, which does not make that a call of the runtime.
    const isMath = clue.kind === 'call' && clue.symbol?.endsWith('(libm.so.6)');
    return !earlier || (isMath && earlier.kind === 'call' && earlier.inRuntime) ? clue : earlier;
  }

  private native(address: number): Frame {
    const { library, symbol, isManaged, isWriteBarrier } = this.symbols.natives.find(address) ?? {};
    if (!library) return rows.unknown;
    if (isWriteBarrier) return rows.writeBarrier;
    if (jitLibrary.test(library) || symbol === 'mini_method_compile') return rows.jit;
    if (runtimeLibraries.test(library)) return rows.runtime;
    if (/doublemapper|^anon$/.test(library)) return rows.stub;
    if (library.startsWith('mono') && monoCollector.test(symbol ?? '')) return rows.gc;
    const name = library === '[vdso]' ? 'reading the clock (vdso)' : nativeName(library, symbol);
    // Mono keeps precompiled managed code in ordinary libraries.
    const kind = isManaged || library.endsWith('.dll.so') ? 'framework' : 'native';
    const frame = this.natives.get(name) ?? { name, kind, category: managedCategory(name) };
    this.natives.set(name, frame);
    return frame;
  }

  /**
   * The runtime has no symbols. What a method that allocates calls in it, with a constant type as the first argument,
   * is its allocator.
   */
  private callsAllocator(body: Body, offset: number): boolean {
    const { decoded, method } = body;
    const call = covering(decoded, offset);
    if (call?.flow !== 'call' || call.target === undefined || this.native(call.target) !== rows.runtime) return false;
    if (this.allocators.has(call.target)) return true;
    const operations = method?.assembly.body(method.token)?.operations ?? [];
    const allocates = () =>
      body.origins?.mayAllocate ?? operations.some(({ name }) => /^(newobj|newarr|box)$/.test(name));
    const isWindows = /\.dll$/i.test(this.symbols.natives.find(call.target)?.library ?? '');
    const type = this.symbols.decoder?.pointerArgument?.(decoded, decoded.indexOf(call), isWindows);
    if (type !== undefined && allocates()) this.allocators.add(call.target);
    return this.allocators.has(call.target);
  }
}

function nativeName(library: string, symbol: string | undefined): string {
  if (symbol) return `${symbol} (${library})`;
  return library === 'libm.so.6' ? unnamedMathFunction : `[${library}]`;
}

/** Returns what the frames beneath a call tell of it. They are innermost first, and stubs are looked through. */
function clueFrom(beneath: Frame[]): Clue | undefined {
  const isStub = ({ category }: Frame) => /^(stub|virtual-stub|missing-caller)$/.test(category ?? '');
  const callee = beneath.findLast((frame) => !isStub(frame));
  if (!callee) return beneath.length > 0 ? { kind: 'call' } : undefined;
  if (callee.category === 'allocation' || callee.category === 'write-barrier') return { kind: callee.category };
  if (callee.category === 'runtime') return { kind: 'call', inRuntime: true };
  if (callee.kind === 'native') return { kind: 'call', symbol: callee.name };
  return {
    kind: 'call',
    callee: callee.body?.key,
    starts: callee.body?.asyncMethod,
    isDirect: callee === beneath.at(-1),
  };
}

/**
 * The allocator's slow path keeps no frame pointer, so the method that called it is missing from a stack that ends deep
 * in the runtime. This returns a function that puts in the last allocation which was seen beneath the same call.
 */
export function allocatorRepair(): (frames: Frame[]) => Frame[] {
  const beneath = new Map<Body | undefined, Map<number | undefined, Frame[]>>();
  return (frames) => {
    const known = frames.findLastIndex(isManaged) + 1;
    const innermost = frames[known - 1];
    if (frames[known] === rows.allocation) {
      // A recursive method is its own caller, so the offsets tell the two apart.
      const isCaller = ({ body, offset }: Frame) => body !== innermost?.body || offset !== innermost?.offset;
      const own = frames.slice(0, known).findLastIndex(isCaller) + 1;
      const { body, offset } = frames[own - 1] ?? {};
      beneath.set(body, (beneath.get(body) ?? new Map()).set(offset, frames.slice(own, known + 1)));
    }
    if (frames[known] !== rows.runtime || !innermost) return frames;
    // An OSR body leaves a frame without a body, where the method that it replaced stood.
    const callers = frames.slice(0, innermost.body ? known : known - 1);
    const missing = beneath.get(callers.at(-1)?.body)?.get(callers.at(-1)?.offset);
    return missing && (innermost.body || innermost.name === missing[0]?.name) ? [...callers, ...missing] : frames;
  };
}

export const isManaged = ({ kind }: Frame) => kind === 'user' || kind === 'framework' || kind === 'harness';

/** What starts a thread is of no interest, and neither is what the JIT or the collector call. */
function tidied(frames: Frame[]): Frame[] {
  const first = frames.findIndex(isManaged);
  const own = first < 0 ? frames.slice(Math.max(0, frames.indexOf(rows.runtime))) : frames.slice(first);
  const whole = frames[0] === rows.cut && first > 0 ? [rows.cut, ...own] : own;
  const service = whole.findLast((frame) => frame === rows.jit || frame === rows.gc || isManaged(frame));
  return service && !isManaged(service) ? charged(whole, service) : whole;
}

/** Returns the managed part of a stack, with one row in the place of all that it called. */
export function charged(frames: Frame[], row: Frame): Frame[] {
  return [...frames.slice(0, frames.findLastIndex(isManaged) + 1), row];
}
