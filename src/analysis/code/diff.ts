import { diffArrays } from 'diff';
import { isPadding, maskAddresses } from '../../isa/x64/syntax.js';
import type { InstructionText } from '../../model/instruction.js';

export interface DiffLine {
  change: ' ' | '-' | '+';
  text: string;
}

/** Beyond this many edits the two have little in common, and finding the fewest would take minutes. */
const mostEdits = 4000;

type Body = { instructions: InstructionText[] };

/** An address differs from process to process, and a label moves with every instruction before it. */
function masked(instruction: InstructionText, next: InstructionText | undefined): string {
  const operands = maskAddresses(instruction, next).replace(/\bL[0-9a-f]{4,}\b/g, 'LABEL');
  return `${instruction.mnemonic.padEnd(9)} ${operands}`.trimEnd();
}

/** Padding is left out, since it comes and goes with the addresses. */
export function diffBodies(before: Body, after: Body): DiffLine[] {
  const linesOf = ({ instructions }: Body) =>
    instructions.flatMap((each, i) => (isPadding(each) ? [] : [masked(each, instructions[i + 1])]));
  return diffLines(linesOf(before), linesOf(after));
}

export function diffLines(old: string[], current: string[]): DiffLine[] {
  const parts = diffArrays(old, current, { maxEditLength: mostEdits }) ?? [
    { value: old, removed: true, added: false },
    { value: current, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value.map((text): DiffLine => ({ change: added ? '+' : removed ? '-' : ' ', text })),
  );
}
