// One method as source, IL and machine code, in terms that no runtime or file format shows through.

import { firstWhere } from './collections.js';
import type { Flow, InstructionText } from './instruction.js';

export interface SourceLine {
  file: string;
  line: number;
}

/** The IL from this offset up to the next statement comes from these lines. Generated code has no place. */
export interface Statement {
  offset: number;
  place?: SourceLine & { endLine: number };
}

/** What the runtimes' different spellings of a method have in common. */
export interface MethodKey {
  /** The declaring type's own name, without namespace, outer types or arity. */
  type: string;
  name: string;
  /** For each parameter its C# keyword; "T" for a type parameter, and "" for any other type. */
  parameters: string[];
}

export interface Callee extends MethodKey {
  shown: string;
  /** Whether the object decides which method runs. */
  dispatched: boolean;
  /** `intrinsic` if the JIT may replace it by instructions; `opaque` for native code and calls through a pointer. */
  nature: 'ordinary' | 'intrinsic' | 'opaque';
}

export interface IlInstruction {
  offset: number;
  name: string;
  operand: string;
  /** The offsets that it may jump to. */
  targets: number[];
  callee?: Callee;
  /** `certain` is false where it depends on a type argument or on an override. */
  allocates?: { kind: 'allocation' | 'boxing'; type: string; certain: boolean };
}

export interface ExceptionRegion {
  /** Such as "try", "finally" or "catch IOException". */
  title: string;
  start: number;
  end: number;
}

export interface MethodIl {
  /** The name that selects it alone. */
  name: string;
  key: MethodKey;
  declaration: string;
  /** Absent where it has no IL, and `absence` says why. */
  ilBytes?: number;
  absence?: string;
  locals: { type: string; names: string[] }[];
  instructions: IlInstruction[];
  regions: ExceptionRegion[];
  statements: Statement[];
}

/** The text of a source line, where it can be had and is the text that was compiled. */
export type SourceText = (place: SourceLine) => string | undefined;

export type HelperKind = 'allocation' | 'array-allocation' | 'write-barrier' | 'bounds-failure' | 'other';

export type NativeCall =
  { kind: 'direct' | 'virtual'; method?: MethodKey } | { kind: 'helper'; helper: HelperKind } | { kind: 'indirect' };

/** Its operands have names for what it calls, and labels for where it jumps. */
export interface NativeInstruction extends InstructionText {
  offset: number;
  flow: Flow;
  /** It may jump to these offsets within the method. */
  targets: number[];
  call?: NativeCall;
  /** A write barrier that is spelt out in place of a call. */
  marksCard?: boolean;
  /** The start of the IL that it was made from, as near as the JIT tells. */
  il?: number | 'prolog' | 'epilog';
  /** The inlined method that it belongs to, where the runtime tells. */
  inlined?: { name: string; place?: SourceLine };
}

export const tiers = ['tier0', 'instrumented', 'osr', 'tier1', 'optimized'] as const;

/** `optimized` is code that was optimized at once, without tiers. */
export type Tier = (typeof tiers)[number];

/** One compilation of a method. */
export interface NativeBody {
  tier: Tier;
  /** Whether it was optimized with a profile of the process. */
  profiled: boolean;
  /** For an OSR body, the IL offset at which it takes over. */
  entry?: number;
  /** For generic code, the runtime's name of this instantiation. */
  instantiation?: string;
  codeBytes: number;
  instructions: NativeInstruction[];
  /** Constants and jump tables, as text. */
  data: string[];
  /** What the JIT decided about the calls that the method itself makes. */
  inlining: { callee: MethodKey; refusal: string | undefined }[];
  /** Whether the runtime's library says which methods are intrinsic. */
  declaresIntrinsics: boolean;
}

/** The last of some items, sorted by offset, that starts at or before an offset. */
export function covering<T extends { offset: number }>(items: readonly T[], offset: number): T | undefined {
  return items[firstWhere(0, items.length, (i) => (items[i] as T).offset > offset) - 1];
}

/** Generated code, such as the rest of an await, goes to the written statement before it. */
export function placeOf(
  { statements }: Pick<MethodIl, 'statements'>,
  offset: NativeInstruction['il'],
): SourceLine | undefined {
  if (typeof offset !== 'number') return undefined;
  const place =
    covering(statements, offset)?.place ?? statements.findLast((each) => each.offset < offset && each.place)?.place;
  return place && { file: place.file, line: place.line };
}

const hex = (offset: number) => offset.toString(16).padStart(4, '0');
export const ilLabel = (offset: number) => `IL_${hex(offset)}`;
export const nativeLabel = (offset: number) => `L${hex(offset)}`;
