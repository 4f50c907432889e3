// A clue is what is known of a machine instruction apart from the runtime's map: whom it calls, what it allocates, or
// what it computes. This file says which IL instructions fit a clue.
import { arithmeticOf } from '../isa/classify.js';
import type { Syntax } from '../isa/cpu.js';
import type { IlInstruction, MethodKey, NativeInstruction } from '../model/code.js';
import type { Arithmetic } from '../model/instruction.js';
import { mayBeSame } from '../model/method-key.js';
import type { IlOutline } from './il-outline.js';

export type Clue =
  /**
   * The callee is a managed method, a native function, a nameless one in the runtime, or unknown. With `isDirect`, a stack
   * had it right beneath the call, with no gap between. If the callee is the body of an async method, that method is `starts`.
   */
  | {
      kind: 'call';
      callee?: MethodKey | undefined;
      starts?: MethodKey | undefined;
      symbol?: string;
      inRuntime?: true;
      isDirect?: boolean;
    }
  /** The type is spelt as C# spells it. `allocatorCalls` has the offset of each of the body's calls to an allocator. */
  | { kind: 'allocation'; type?: string | undefined; allocatorCalls?: number[] }
  | { kind: 'write-barrier' }
  | { kind: 'arithmetic'; operation: Arithmetic };

export const allocatorCallsIn = (clue: Clue) => (clue.kind === 'allocation' && clue.allocatorCalls) || [];

/** A `possible` instruction fits any call, so it says something only where the map already points. */
export type Fit = 'exact' | 'likely' | 'possible';

/** Returns what the instruction's own text tells. */
export function clueIn(instruction: NativeInstruction, syntax: Syntax): Clue | undefined {
  const { call, flow } = instruction;
  if (call?.kind === 'helper' && call.helper.endsWith('allocation')) return { kind: 'allocation' };
  if (call?.kind === 'helper' && call.helper === 'write-barrier') return { kind: 'write-barrier' };
  if (call?.kind === 'helper') return undefined;
  if (call || flow === 'call') return { kind: 'call', callee: call && 'method' in call ? call.method : undefined };
  const operation = arithmeticOf(instruction, syntax);
  return operation && { kind: 'arithmetic', operation };
}

/** The JIT also divides by a constant with a multiplication and shifts, and multiplies by shifting. */
const arithmeticIl: Record<Arithmetic, RegExp> = {
  divide: /^(div|rem)|DivRem$/,
  root: /Sqrt$/,
  atomic: /^Interlocked\./,
  multiply: /^(mul|div|rem)|BigMul$/,
  shift: /^(sh[lr]|mul|div|rem)|Rotate/,
  xor: /^xor/,
  'add-floats': /^(add|sub)/,
  branch: /^(b(eq|ne|[gl][et]|rtrue|rfalse)|switch)/,
};

/** The JIT adds such instructions of its own only rarely, so they may be looked for far from where the map points. */
export const isTelling = (clue: Clue) => clue.kind !== 'arithmetic' || /^(divide|root|atomic)$/.test(clue.operation);

/** These methods of the runtime do the work of an IL instruction that is no call. */
const helpers: [callee: RegExp, il: RegExp][] = [
  [/^CastHelpers\.IsInstanceOf/, /^isinst/],
  [/^CastHelpers\.ChkCast/, /^(castclass|unbox\.any)/],
  [/^CastHelpers\.Unbox/, /^unbox/],
  [/^CastHelpers\.Box/, /^box/],
  [/^CastHelpers\.(Stelem|Ldelema)/, /^(stelem|ldelema)/],
  [/^StaticsHelpers\./, /^(ld|st)sfld/],
  [/^EH\./, /^(re)?throw/],
];

/** The C library has a version of each math function for each CPU, and those versions have no symbols. */
export const unnamedMathFunction = 'a math function (libm.so.6)';
const mathFunctions = /^MathF?\.(Pow|Exp|Log\d*|Cbrt|SinCos|Atan2|A?([Ss]in|[Cc]os|[Tt]an)h?)$/;

const suspending = /^(Await(Unsafe)?OnCompleted|UnsafeOnCompletedInternal|OutputWaitEtwEvents|GetStateMachineBox)$/;

/** A callee is looked for this many calls down, because a method that ends in a call leaves no frame. */
const deepestTailCall = 2;

export function fitOf(instruction: IlInstruction, clue: Clue, outline: IlOutline): Fit | undefined {
  const { name, callee, allocates } = instruction;
  switch (clue.kind) {
    case 'arithmetic':
      return arithmeticIl[clue.operation].test(callee ? `${callee.type}.${callee.name}` : name) ? 'likely' : undefined;
    case 'write-barrier':
      return /^st(s?fld|elem(\.ref)?|ind\.ref|obj)$/.test(name) ? 'possible' : undefined;
    case 'allocation':
      if (allocates) return typeFit(allocates.type, clue.type);
      // The runtime itself allocates strings, and some arrays.
      if (callee?.type === 'String' && callee.name === '.ctor') return typeFit('string', clue.type);
      if (callee?.name === 'FastAllocateString') return typeFit('string', clue.type);
      return callee && (/^(Fast|Internal)?Allocate/.test(callee.name) ? 'likely' : 'possible');
    case 'call':
      return callFit(instruction, clue, outline);
  }
}

function typeFit(inIl: string, allocated: string | undefined): Fit {
  if (allocated === undefined) return inIl.endsWith('Exception') ? 'possible' : 'likely';
  const plain = (type: string) => type.replace(/(?<=\w)<.*>/, '').replace(/.*\./, '');
  if (plain(inIl) === plain(allocated)) return 'exact';
  const isParameter = /^T([A-Z]\w*)?(\[\])?$/.test(inIl) && inIl.endsWith(']') === allocated.endsWith(']');
  return isParameter ? 'likely' : 'possible';
}

function callFit(instruction: IlInstruction, clue: Clue & { kind: 'call' }, outline: IlOutline): Fit | undefined {
  const { name, callee, allocates } = instruction;
  const { callee: seen, symbol } = clue;
  const isHelper = seen && helpers.some(([helper, il]) => helper.test(`${seen.type}.${seen.name}`) && il.test(name));
  if (isHelper) return 'likely';
  if (seen?.name === 'CreateInstanceMDArray') return allocates?.type.endsWith(',]') ? 'likely' : undefined;
  if (!callee) return !seen && (allocates || name === 'throw') ? 'possible' : undefined;
  if (symbol === unnamedMathFunction)
    return mathFunctions.test(`${callee.type}.${callee.name}`) ? 'likely' : 'possible';
  if (symbol && callee.name.length > 2 && symbol.toLowerCase().includes(callee.name.toLowerCase())) return 'likely';
  // The runtime itself implements the methods that have no IL.
  if (clue.inRuntime && !callee.dispatched && outline.calleeAt(instruction)?.il.instructions.length === 0)
    return 'exact';
  if (!seen) return 'possible';
  // An async method has no other way to suspend, whatever of the framework's code for that was inlined.
  if (suspending.test(seen.name)) return /^Await(Unsafe)?OnCompleted$/.test(callee.name) ? 'exact' : undefined;
  if (clue.starts && mayBeSame(callee, clue.starts, callee.dispatched)) return 'likely';
  // The body of an async method is called MoveNext too, but a `foreach` does not run it.
  if (clue.starts && callee.name === 'MoveNext' && /Enumerator/.test(callee.type)) return undefined;
  if (mayBeSame(callee, seen, false)) return 'exact';
  if (callee.type === 'String' && callee.name === '.ctor' && seen.name === 'Ctor') return 'exact';
  if (mayBeSame(callee, seen, callee.dispatched)) return 'likely';
  const target = outline.calleeAt(instruction);
  if (endsInCallTo(target, seen, deepestTailCall)) return 'likely';
  // The stub that starts an async method is mostly inlined.
  const startsAsync = (key: MethodKey | undefined) => key?.name === 'Start' && key.type.startsWith('Async');
  if (startsAsync(seen) && target?.il.instructions.some((each) => startsAsync(each.callee))) return 'likely';
  // A `foreach` reads its element with no further call.
  return callee.name === 'get_Current' && !callee.dispatched ? undefined : 'possible';
}

/** The callee of a short method may have been inlined into it too, so each call of such a method counts as its last. */
function endsInCallTo(outline: IlOutline | undefined, seen: MethodKey, depth: number): boolean {
  const instructions = outline?.il.instructions ?? [];
  return instructions.some((instruction, i) => {
    const { callee } = instruction;
    const isLast = instructions[i + 1]?.name === 'ret' || instructions.length < 12;
    if (!callee || !isLast) return false;
    if (mayBeSame(callee, seen, callee.dispatched)) return true;
    return depth > 1 && endsInCallTo(outline?.calleeAt(instruction), seen, depth - 1);
  });
}

/** An event that tells of a wait for a lock was raised beneath such a call. */
export const enteringLock = (): Clue => ({ kind: 'call', symbol: 'Enter' });
