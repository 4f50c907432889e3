import { diffArrays } from 'diff';
import type { NativeInstruction } from '../../model/code.js';

export interface DiffLine {
  change: ' ' | '-' | '+';
  text: string;
}

/** Beyond this many edits the two have little in common, and finding the fewest would take minutes. */
const mostEdits = 4000;

type Instruction = Pick<NativeInstruction, 'mnemonic' | 'operands' | 'call'>;
type Body = { instructions: Instruction[] };

/** An address differs from process to process, and a label with every instruction before it. */
function masked({ mnemonic, operands }: Instruction, next: Instruction | undefined): string {
  const loadsCallee = next?.call && next.operands.startsWith('r11 ');
  const text = operands
    .replace(/0x[0-9A-F]+/g, (number) =>
      loadsCallee || (Number(number) >= 2 ** 40 && Number(number) < 2 ** 48) ? 'ADDRESS' : number,
    )
    .replace(/\[(reloc @\w+|0x[0-9A-F]{8,})\]/g, '[ADDRESS]')
    .replace(/\bL[0-9a-f]{4,}\b/g, 'LABEL');
  return `${mnemonic.padEnd(9)} ${text}`.trimEnd();
}

/** Padding is left out, since it comes and goes with the addresses. */
export function diffBodies(before: Body, after: Body): DiffLine[] {
  const linesOf = ({ instructions }: Body) =>
    instructions.flatMap((each, i) => (each.mnemonic === 'nop' ? [] : [masked(each, instructions[i + 1])]));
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
