// This file puts what `explain` found into words.
import type { RowView } from '../analysis/view.js';
import { groupBy } from '../model/collections.js';
import type { Finding } from '../model/summary.js';
import { blockLines } from './columns.js';
import { loopTable } from './heap.js';
import { placeText } from './il.js';
import { oneLine, type Paint, verdictText } from './words.js';

const spoken = (kind: string) => kind.replaceAll('-', ' ').replace(/^(gc|jit)\b/, (word) => word.toUpperCase());
const roughly = (share: number) => `${Math.round(share * 20) * 5}%`;

type Result = RowView['result'];

/** When two programs are compared by path, each variant is that path, so it already contains the title. */
export function isNamedByVariant({ side, method, title, variant }: Result): boolean {
  return side !== undefined && method === 'Main' && variant.includes(title);
}

/** The title includes the variant, if that tells the case from the other. */
export function caseTitle(result: Result, other?: Result): string {
  const { title, variant, parameters } = result;
  if (isNamedByVariant(result)) return variant;
  const own = other && other.variant !== variant ? [`(${variant})`] : [];
  return [title, ...parameters.map(({ name, text }) => `${name}=${text}`), ...own].join(' ');
}

export function explanationBlocks(rows: RowView[], paint: Paint): string[] {
  return rows.flatMap(({ result, summary, versus, explanation }) => {
    if (!explanation) return [];
    const other = versus?.reference.result;
    const own = caseTitle(result, other);
    const its = other && caseTitle(other, result);
    const heading = versus
      ? `${own} is ${verdictText(versus).replace(' (', () => ` than ${its} (`)}. Why ${versus.verdict === 'slower' ? own : its} takes longer:`
      : `Where the time of ${own} goes:`;
    const lines = [
      ...explanation.findings
        .map(findingWords)
        .flatMap(({ title, points }) => [title, ...points.map(([label, text]) => `  ${label}: ${text}`)]),
      ...explanationRemarks(explanation),
    ];
    const loops = summary.loops?.some(({ time }) => time !== null)
      ? [blockLines(loopTable(summary.loops)).map(oneLine).join('\n')]
      : [];
    return [...loops, [paint('bold', oneLine(heading)), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n')];
  });
}

export function explanationRemarks(explanation: NonNullable<RowView['explanation']>): string[] {
  const { findings, unexplained, ruledOut, unchecked, price } = explanation;
  return [
    ...(unexplained > 0.3
      ? [`jitlens found no cause for ${findings.length > 0 ? `about ${roughly(unexplained)} of ` : ''}this time.`]
      : []),
    ...(price ? [`The faster case has a cost: ${price}.`] : []),
    ...(ruledOut.length > 0 ? [`Not the cause: ${ruledOut.map(spoken).join(', ')}.`] : []),
    ...[...groupBy(unchecked, ({ reason }) => reason)].map(
      ([reason, all]) => `Not checked: ${all.map(({ kind }) => spoken(kind)).join(', ')}. ${reason}`,
    ),
  ];
}

export function findingWords({ kind, text, file, line, share, inferred, advice = '' }: Finding) {
  // What is said of one loop names its own line.
  if (share === undefined) return { title: text, points: [] };
  const points: [label: string, text: string][] = [
    ['Measured', text],
    ['Inferred', inferred ?? ''],
    ['Try', advice],
  ];
  return {
    title: `${spoken(kind).replace(/^./, (first) => first.toUpperCase())}, about ${roughly(share)}${file && line ? `, at ${placeText({ file, line })}` : ''}`,
    points: points.filter(([, words]) => words),
  };
}
