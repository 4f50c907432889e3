// This file describes one method as source, IL and machine code, in terms that no runtime or file format shows through.

import { firstWhere } from './collections.js';
import type { Flow, InstructionText } from './instruction.js';

export interface SourceLine {
  file: string;
  line: number;
}

/** If a cost cannot be pinned to one line, it lies between `line` and `lastLine`. */
export interface LineRange extends SourceLine {
  lastLine?: number | undefined;
}

export const rangeKey = ({ file, line, lastLine = line }: LineRange) => `${line}-${lastLine} ${file}`;

/** The IL from this offset up to the next statement comes from these lines. Generated code has no place. */
export interface Statement {
  offset: number;
  place?: SourceLine & { endLine: number };
}

/** This is what the runtimes' different spellings of a method have in common. */
export interface MethodKey {
  /** This is the declaring type's own name, without namespace, outer types or arity. */
  type: string;
  name: string;
  /** Each parameter is its C# keyword, "T" for a type parameter, or "" for any other type. */
  parameters: string[];
}

export interface Callee extends MethodKey {
  shown: string;
  /** This says whether the object decides which method runs. */
  dispatched: boolean;
  /**
   * This is `intrinsic` if the JIT may replace it by instructions, and `opaque` for native code and calls through a
   * pointer.
   */
  nature: 'ordinary' | 'intrinsic' | 'opaque';
}

export interface IlInstruction {
  offset: number;
  name: string;
  operand: string;
  /** It may jump to these offsets. */
  targets: number[];
  callee?: Callee;
  /** `certain` is false where it depends on a type argument or on an override. */
  allocates?: { kind: 'allocation' | 'boxing'; type: string; certain: boolean };
}

export interface ExceptionRegion {
  /** A title is like "try", "finally" or "catch IOException". */
  title: string;
  start: number;
  end: number;
}

export interface MethodIl {
  /** This is the name that selects it alone. */
  name: string;
  key: MethodKey;
  declaration: string;
  /** This is absent where the method has no IL, and `absence` says why. */
  ilBytes?: number;
  absence?: string;
  locals: { type: string; names: string[] }[];
  instructions: IlInstruction[];
  regions: ExceptionRegion[];
  statements: Statement[];
}

/** This is the text of a source line, where it can be had and is the text that was compiled. */
export type SourceText = (place: SourceLine) => string | undefined;

export type HelperKind = 'allocation' | 'array-allocation' | 'write-barrier' | 'bounds-failure' | 'other';

/** This says how a virtual call finds its method. Calls with different slots are not the same call in the IL. */
export interface Dispatch {
  kind: 'interface' | 'vtable' | 'delegate';
  slot?: number | undefined;
}

/**
 * `dispatch` is given where the listing does not name the callee, and the code around the call shows its kind.
 * If the IL then leaves several choices, they are in `oneOf`.
 */
export type NativeCall =
  | { kind: 'direct' | 'virtual'; method?: MethodKey; dispatch?: Dispatch; oneOf?: MethodKey[] }
  | { kind: 'helper'; helper: HelperKind }
  | { kind: 'indirect' };

/** Its operands have names for what it calls, and labels for where it jumps. */
export interface NativeInstruction extends InstructionText {
  offset: number;
  flow: Flow;
  /** It may jump to these offsets within the method. */
  targets: number[];
  call?: NativeCall;
  /** The helper that it calls both allocates an object of this type and runs its constructor. */
  constructs?: string;
  /** This is a write barrier that is spelt out in place of a call. */
  marksCard?: boolean;
  /** This is the start of the IL that it was made from, as near as the JIT tells. */
  il?: number | 'prolog' | 'epilog' | undefined;
  /** This is set if it may also come from a later statement, up to this line. */
  lastLine?: number | undefined;
  /** This is the inlined method that it belongs to. Of several, it is the innermost that has source. */
  inlined?: { name: string; place?: LineRange } | undefined;
}

export const tiers = ['tier0', 'instrumented', 'osr', 'tier1', 'optimized'] as const;

/** `optimized` is code that was optimized at once, without tiers. */
export type Tier = (typeof tiers)[number];

/** This is one compilation of a method. */
export interface NativeBody {
  /** This is the CPU, such as "x64" or "arm64". */
  architecture: string;
  tier: Tier;
  /** This says whether it was optimized with a profile of the process. */
  profiled: boolean;
  /** An OSR body takes over at this IL offset. */
  entry?: number;
  /** Generic code has the runtime's name of its instantiation here. */
  instantiation?: string;
  codeBytes: number;
  instructions: NativeInstruction[];
  /** These are constants and jump tables, as text. */
  data: string[];
  /** This says what the JIT decided about the calls that the method itself makes. */
  inlining: { callee: MethodKey; refusal: string | undefined }[];
  /** This says whether the runtime's library says which methods are intrinsic. */
  declaresIntrinsics: boolean;
}

/** Returns the last of some items, sorted by offset, that starts at or before an offset. */
export function covering<T extends { offset: number }>(items: readonly T[], offset: number): T | undefined {
  return items[firstWhere(0, items.length, (i) => (items[i] as T).offset > offset) - 1];
}

/** Generated code, such as the rest of an await, goes to the written statement before it. */
export function placeOf(
  { statements }: Pick<MethodIl, 'statements'>,
  offset: NativeInstruction['il'],
): SourceLine | undefined {
  if (typeof offset !== 'number') return undefined;
  // The compiler's own code at the start of a method, such as the making of a closure, counts for the first line.
  const { place } =
    statements.findLast((each) => each.offset <= offset && each.place) ?? statements.find((each) => each.place) ?? {};
  return place && { file: place.file, line: place.line };
}

const hex = (offset: number) => offset.toString(16).padStart(4, '0');
export const ilLabel = (offset: number) => `IL_${hex(offset)}`;
export const nativeLabel = (offset: number) => `L${hex(offset)}`;

/** Returns the lines from the first to the last of these places. Those in another file than the first are left out. */
export function spanOf(places: SourceLine[]): LineRange | undefined {
  const sorted = places.toSorted((a, b) => a.line - b.line);
  const [first] = sorted;
  const lastLine = sorted.findLast(({ file }) => file === first?.file)?.line ?? 0;
  return first && { ...first, ...(lastLine > first.line && { lastLine }) };
}
