// What `explain` found, in words.
import type { RowView } from '../analysis/view.js';
import { groupBy } from '../model/collections.js';
import type { Finding } from '../model/summary.js';
import { loopTable } from './heap.js';
import { placeText } from './il.js';
import type { Paint } from './terminal.js';
import { oneLine, verdictText } from './words.js';

const spoken = (kind: string) => kind.replaceAll('-', ' ').replace(/^(gc|jit)\b/, (word) => word.toUpperCase());
const percent = (share: number) => `${Math.round(share * 20) * 5}%`;

export function explanationBlocks(rows: RowView[], paint: Paint): string[] {
  return rows.flatMap(({ result, summary, versus, explanation }) => {
    const other = versus?.reference.result;
    const nameOf = ({ title, variant, parameters }: RowView['result']) =>
      [
        title,
        ...parameters.map(({ name, text }) => `${name}=${text}`),
        ...(other && other.variant !== result.variant ? [`(${variant})`] : []),
      ].join(' ');
    if (!explanation) return [];
    const { findings, unexplained, ruledOut, unchecked, price } = explanation;
    const slower = other && nameOf(versus.verdict === 'slower' ? result : other);
    const heading = other
      ? `${nameOf(result)} is ${verdictText(versus).replace(' (', ` than ${nameOf(other)} (`)}. Why ${slower} takes longer:`
      : `Where the time of ${nameOf(result)} goes:`;
    const lines = [
      ...findings.flatMap(findingLines),
      ...(unexplained > 0.3
        ? [`The evidence does not account for ${findings.length > 0 ? `about ${percent(unexplained)} of ` : ''}it.`]
        : []),
      ...(price ? [`The price of the faster: ${price}.`] : []),
      ...(ruledOut.length > 0 ? [`Not the cause: ${ruledOut.map(spoken).join(', ')}.`] : []),
      ...[...groupBy(unchecked, ({ reason }) => reason)].map(
        ([reason, all]) => `Not checked: ${all.map(({ kind }) => spoken(kind)).join(', ')}. ${reason}`,
      ),
    ];
    const loops = summary.loops?.some(({ time }) => time !== null)
      ? [loopTable(summary.loops).map(oneLine).join('\n')]
      : [];
    return [...loops, [paint('bold', oneLine(heading)), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n')];
  });
}

function findingLines({ kind, text, file, line, share, inferred, advice }: Finding): string[] {
  // What is said of one loop names its own line.
  if (share === undefined) return [text];
  return [
    `${spoken(kind).replace(/^./, (first) => first.toUpperCase())}, about ${percent(share)}${file && line ? `, at ${placeText({ file, line })}` : ''}`,
    `  Measured: ${text}`,
    ...(inferred ? [`  Inferred: ${inferred}`] : []),
    `  Try: ${advice}`,
  ];
}
