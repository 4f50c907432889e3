import { type IlInstruction, ilLabel, type LineRange, type MethodIl, type SourceText } from '../model/code.js';
import { grouped, oneLine } from './words.js';

const longestStatement = 4;

const fileName = (path: string) => path.replace(/.*[\\/]/, '');
export const placeText = ({ file, line, lastLine }: LineRange) =>
  `${fileName(file)}:${line}${lastLine === undefined ? '' : `-${lastLine}`}`;

/** Returns the text of a line for a table. A range shows its first and its last line. */
export function rangeText({ file, line, lastLine }: LineRange, source: SourceText): string {
  const texts = [line, lastLine ?? []].flat().flatMap((each) => source({ file, line: each })?.trim() ?? []);
  return texts.map((text) => text.slice(0, 100 / texts.length)).join(' ... ');
}

/** Returns the lines of a statement, each as "; File.cs:9  text". */
export function sourceLines(place: LineRange & { endLine?: number }, source: SourceText): string[] {
  if (place.lastLine !== undefined) return [`; ${placeText(place)}  ${rangeText(place, source)}`.trimEnd()];
  const { file, line: first, endLine = first } = place;
  const count = source(place) === undefined ? 1 : Math.max(1, Math.min(endLine - first + 1, longestStatement));
  return Array.from({ length: count }, (_, i) => {
    const each = { file, line: first + i };
    const text = [...(source(each) ?? '').trim().replaceAll('\t', ' ')];
    return `; ${placeText(each)}  ${text.slice(0, 160).join('')}${text.length > 160 ? '...' : ''}`.trimEnd();
  });
}

export function ilText({ offset, name, operand }: Pick<IlInstruction, 'offset' | 'name' | 'operand'>): string {
  return `${ilLabel(offset)}  ${name.padEnd(12)} ${operand}`.trimEnd();
}

export function renderIl(il: MethodIl, remarks: string[], source: SourceText): string {
  const size = il.ilBytes === undefined ? `no IL: ${il.absence}` : `${grouped(il.ilBytes)} bytes of IL`;
  const locals = il.locals.map(({ type, names }, i) => `  local ${i}: ${type} ${names.join(' / ')}`.trimEnd());
  const lines = [`${il.name}    ${size}`, ...remarks.map((remark) => `  ${remark}`), `  ${il.declaration}`, ...locals];
  const targets = new Set(il.instructions.flatMap((instruction) => instruction.targets));
  const statements = new Map(il.statements.map(({ offset, place }) => [offset, place]));
  const ends: number[] = [];
  const add = (text: string, margin = ' ') => lines.push(`${margin} ${'  '.repeat(ends.length)}${text}`);
  const closeUpTo = (offset: number) => {
    while (ends.length > 0 && (ends.at(-1) ?? 0) <= offset) {
      ends.pop();
      add('}');
    }
  };
  let shown = '';
  if (il.instructions.length > 0) lines.push('');
  for (const instruction of il.instructions) {
    closeUpTo(instruction.offset);
    for (const { title, end } of il.regions.filter(({ start }) => start === instruction.offset)) {
      add(`${title} {`);
      ends.push(end);
    }
    const place = statements.get(instruction.offset);
    const texts = place ? sourceLines(place, source) : [];
    if (place && texts.join() !== shown) for (const text of texts) add(text);
    shown = place ? texts.join() : shown;
    add(ilText(instruction), targets.has(instruction.offset) ? '>' : ' ');
  }
  closeUpTo(Number.POSITIVE_INFINITY);
  return lines.map((line) => oneLine(line)).join('\n');
}
