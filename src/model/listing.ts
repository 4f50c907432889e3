// This file defines what `il` and `asm` give, and print with `--json`.
import type { MethodIl, NativeBody, SourceLine, Tier } from './code.js';

export interface CallOutcome extends Partial<SourceLine> {
  callee: string;
  outcome: 'instruction' | 'inlined' | 'called' | 'removed';
  /** This is the instruction that it became, or why it is still called. */
  reason?: string;
  ilOffset: number;
}

export type MarkKind =
  | 'bounds-check'
  | 'allocation'
  | 'boxing'
  | 'write-barrier'
  | 'virtual-call'
  | 'guarded-devirtualization'
  | 'vector'
  | 'removed-allocation';

export interface Mark extends Partial<SourceLine> {
  kind: MarkKind;
  text: string;
  /** This is the offset of its instruction. An allocation that was removed has none. */
  offset?: number;
  inLoop?: boolean;
  /** This is set on a bounds check in the copy of a cloned loop that runs only if the checks before the loop fail. */
  slowCopy?: boolean;
  /** A vector instruction has its width here. */
  bits?: number;
}

export interface ListedMethod {
  /** This is the name that selects it alone. */
  name: string;
  text: string;
  ilBytes?: number;
  /** The rest is given by `asm`. */
  runtime?: string;
  tier?: Tier;
  /** This says whether this is code that ran, and not code that was only compiled. */
  ran?: boolean;
  codeBytes?: number;
  calls?: CallOutcome[];
  marks?: Mark[];
}

export interface Listing {
  version: 1;
  notes: string[];
  methods: ListedMethod[];
  /** With `diff`, this sets the second method against the first. */
  diff?: { text: string; codeBytesChange: number; same: boolean };
}

/** This is one body of machine code, with all that is shown beside it. */
export interface AsmView {
  il: MethodIl;
  body: NativeBody;
  runtime: string;
  /** These are sentences about where the code comes from. */
  remarks: string[];
  calls: CallOutcome[];
  marks: Mark[];
}
