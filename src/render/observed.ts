// This file writes the cases of `profile` and `gc`, one after another.
import type { RowView } from '../analysis/view.js';
import { blockLines } from './columns.js';
import { countBlocks } from './counts.js';
import { heapBlocks, heapHeading } from './heap.js';
import { profileBlocks, profileHeading } from './profile.js';
import { caveatTexts, grouped, oneLine, type Paint, printable, timeText } from './words.js';

/** A case that `isAlone` gets more room. */
export function renderObserved(
  { result, summary }: RowView,
  annotate: string | undefined,
  isAlone: boolean,
  paint: Paint,
): string {
  const { profile, heap, counts, region, runtime, variant, name } = result;
  const details = [
    runtime,
    !/^(net[\d.]+|mono|)$/i.test(variant) && variant,
    profile && profileHeading(profile),
    heap && heapHeading(heap),
    counts && (result.method === 'Main' ? 'in total' : 'per operation'),
    region &&
      `entered ${region.entries === 1 ? 'once' : `${grouped(region.entries)} times`} for ${timeText(region.ns)}`,
  ];
  const blocks = [
    ...(profile ? profileBlocks(profile, annotate) : []),
    ...(heap ? heapBlocks(heap, summary) : []),
    ...(counts ? countBlocks(counts, isAlone, annotate) : []),
  ];
  const doubts = caveatTexts({ summary });
  return [
    `${paint('bold', oneLine(name))}    ${oneLine(details.filter(Boolean).join(', '))}`.trimEnd(),
    ...(doubts.length > 0 ? [doubts.map((text) => `${paint('yellow', '!')} ${printable(text)}`).join('\n')] : []),
    ...blocks
      .map(blockLines)
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.map((line) => oneLine(line)).join('\n')),
  ].join('\n\n');
}
