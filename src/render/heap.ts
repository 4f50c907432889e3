import { notableSurvivors } from '../analysis/heap.js';
import { totalWeight } from '../analysis/profile.js';
import { hasCaveat } from '../model/caveats.js';
import { at, groupBy } from '../model/collections.js';
import type { Collection, Heap } from '../model/heap.js';
import type { Block } from '../model/page.js';
import type { Profile } from '../model/profile.js';
import type { CaseSummary } from '../model/summary.js';
import { sum } from '../stats/moments.js';
import { type LineRow, lineRows } from './line-rows.js';
import { grouped, shareText, significant, sizeText, timeText } from './words.js';

const mostRows = 8;
const mostPauses = 3;
const sparkWidth = 60;

export function heapHeading({ ns, operations, heaps }: Heap): string {
  return `${operations === 1 ? '' : `${grouped(operations)} operations in `}${timeText(ns)}${heaps > 1 ? `, server GC with ${heaps} heaps` : ''}`;
}

export function heapAnswer({ collections, operations }: Heap, { gc, caveats }: CaseSummary): string {
  const isPartial = hasCaveat(caveats, 'cut-off') || hasCaveat(caveats, 'lost-events');
  if (collections.length === 0)
    return isPartial ? 'No collection was recorded, but some events are lost.' : 'The garbage collector did not run.';
  const count = `${grouped(collections.length)} ${collections.length === 1 ? 'collection' : 'collections'}`;
  return `GC pauses take ${shareText(gc?.timeShare ?? 0)} of the time: ${timeText((gc?.pauseTime ?? 0) * operations)} in ${count}.`;
}

export function heapBlocks(heap: Heap, summary: CaseSummary, withSparkline = true): Block[] {
  const { gc, loops = [], findings = [] } = summary;
  const { collections, allocated, operations } = heap;
  const total = (figure: number | undefined) => (figure ?? 0) * operations;
  const background = collections.filter((each) => each.backgroundNs !== undefined).length;
  const facts: [string, string | false | undefined][] = [
    [
      'Allocated',
      allocated
        ? `${sizeText(allocated.bytes)}${allocated.counted ? '' : ' (sampled)'}${operations === 1 ? '' : `, ${significant(allocated.bytes / operations)} B per operation`}`
        : 'not in the trace',
    ],
    ['Large objects', Boolean(allocated?.largeBytes) && `${sizeText(allocated?.largeBytes ?? 0)} (sampled)`],
    [
      'Promoted',
      collections.length > 0 &&
        `${sizeText(total(gc?.promotedBytes))}${heap.isSgen ? ' by collections of generation 0' : ''}`,
    ],
    [
      'Held by older objects',
      collections.length > 0 &&
        !heap.isSgen &&
        `${sizeText(total(gc?.cardBytes))} survived because older objects refer to it. Looking for such references took ${timeText(total(gc?.cardTime))}.`,
    ],
    [
      'Background GC',
      background > 0 && `${background} ran concurrently with the program, for ${timeText(total(gc?.backgroundTime))}`,
    ],
    ['Longest pauses', collections.length > 0 && longestPauses(collections)],
    ['Heap after each GC', withSparkline && collections.length > 1 && sparkline(heap)],
  ];
  const known = facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
  return [
    [heapAnswer(heap, summary), ...findings.map(({ text }) => text)],
    loops.some(({ time }) => time !== null) ? loopTable(loops) : [],
    {
      columns: [
        { header: '', cells: known.map(([name]) => name) },
        { header: '', cells: known.map(([, text]) => text) },
      ],
    },
    collectionTable(heap),
    ...allocationTables(heap),
    ...survivorTable(heap),
  ];
}

export function loopTable(loops: NonNullable<CaseSummary['loops']>): Block {
  const column = (header: string, cell: (loop: (typeof loops)[number]) => string, right = true) => {
    return {
      header,
      cells: loops.map((loop) =>
        loop.time === null && header !== 'Lines' ? (header === 'Time' ? 'not seen' : '') : cell(loop),
      ),
      right,
    };
  };
  return {
    columns: [
      column(
        'Lines',
        ({ firstLine, lastLine }) => (firstLine === lastLine ? `${firstLine}` : `${firstLine}-${lastLine}`),
        false,
      ),
      column('Time', ({ time, longestTime }) => {
        const ends = longestTime ? [time ?? 0, longestTime] : [time ?? 0];
        return `${ends.map((ns) => grouped(ns / 1e6)).join('-')} ms`;
      }),
      column('In GC', ({ gc }) => `${Math.round(gc.timeShare * 100)}%`),
      column('Gen 0/1/2', ({ gc }) => gc.collections.join('/')),
      column(
        'Allocated',
        ({ gc: { allocatedBytes, types: [type] = [] } }) =>
          allocatedBytes
            ? `${sizeText(allocatedBytes)} ${type && type.bytes > allocatedBytes / 2 ? type.name : ''}`
            : 'none seen',
        false,
      ),
      column('Promoted', ({ gc }) => sizeText(gc.promotedBytes ?? 0)),
      column('Held by older', ({ gc }) => sizeText(gc.cardBytes ?? 0)),
      column('Scanning', ({ gc }) => `${grouped((gc.cardTime ?? 0) / 1e6)} ms`),
      ...(loops.some(({ pageFaults }) => pageFaults !== null)
        ? [column('Page faults', ({ pageFaults }) => grouped(pageFaults ?? 0))]
        : []),
    ],
  };
}

function longestPauses(collections: Collection[]): string {
  const longest = collections.toSorted((a, b) => b.pauseNs - a.pauseNs).slice(0, mostPauses);
  return longest
    .map(({ pauseNs, generation, atNs }) => `${timeText(pauseNs)} (gen ${generation}, at ${timeText(atNs)})`)
    .join(', ');
}

/** Draws the heap's size over time, from 0 to the largest size. */
function sparkline({ collections, ns }: Heap): string {
  const sizes = collections
    .filter(({ heapBytes }) => heapBytes.length > 0)
    .map(({ atNs, heapBytes }) => ({ atNs, bytes: sum(heapBytes) }));
  const peak = sizes.reduce((most, { bytes }) => Math.max(most, bytes), 1);
  const end = Math.max(ns, sizes.at(-1)?.atNs ?? 0);
  const bars = Array.from({ length: sparkWidth }, (_, i) => {
    const { bytes } = sizes.findLast(({ atNs }) => atNs <= ((i + 1) * end) / sparkWidth) ?? {};
    return bytes === undefined ? ' ' : '▁▂▃▄▅▆▇█'.charAt(Math.min(7, Math.floor((8 * bytes) / peak)));
  });
  return `${bars.join('')}  up to ${sizeText(peak)}`;
}

function collectionTable({ collections, isSgen }: Heap): Block {
  const kindOf = ({ generation, backgroundNs }: Collection) =>
    `${generation}${backgroundNs === undefined ? '' : ', background'}`;
  const kinds = [...groupBy(collections, (each) => `${kindOf(each)} ${each.reason}`)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, all]) => all);
  return {
    columns: [
      { header: 'Generation', cells: kinds.map(([first]) => kindOf(first)) },
      { header: 'Reason', cells: kinds.map(([{ reason }]) => reason) },
      { header: 'Count', cells: kinds.map(({ length }) => grouped(length)), right: true },
      { header: 'Paused', cells: kinds.map((all) => timeText(sum(all.map(({ pauseNs }) => pauseNs)))), right: true },
      {
        header: 'Promoted',
        cells: kinds.map((all) =>
          isSgen && all[0].generation > 0 ? 'unknown' : sizeText(sum(all.map(({ promotedBytes }) => promotedBytes))),
        ),
        right: true,
      },
    ],
  };
}

const amountColumns = (shares: number[], whole: number) => [
  { header: 'Share', cells: shares.map(shareText), right: true },
  { header: 'Estimated size', cells: shares.map((share) => sizeText(share * whole)), right: true },
];

function allocationTables({ allocated, allocations }: Heap): Block[] {
  if (!allocated || allocations.samples === 0) return [];
  const whole = sum(allocated.types.map(({ bytes }) => bytes));
  const types = allocated.types.slice(0, mostRows).filter(({ bytes }) => bytes >= 0.005 * whole);
  const shares = types.map(({ bytes }) => bytes / whole);
  return [
    [`What was allocated, from ${grouped(allocations.samples)} samples:`],
    { columns: [...amountColumns(shares, whole), { header: 'Type', cells: types.map(({ name }) => name) }] },
    lineTable(allocations, whole),
  ];
}

function survivorTable(heap: Heap): Block[] {
  const survivors = notableSurvivors(heap);
  if (!survivors) return [];
  return [
    [`What survived a collection, from ${grouped(survivors.samples)} samples:`],
    lineTable(survivors, totalWeight(survivors)),
  ];
}

function lineTable(profile: Profile, whole: number): Block {
  const lines = lineRows(profile, mostRows);
  const typesAt = ({ line }: LineRow) =>
    [...(line?.leaves.keys() ?? [])]
      .slice(0, 2)
      .map((leaf) => at(profile.methods, leaf).name)
      .join(', ');
  return {
    columns: [
      ...amountColumns(
        lines.map(({ share }) => share),
        whole,
      ),
      { header: 'Line', cells: lines.map(({ place }) => place) },
      { header: 'Mostly', cells: lines.map(typesAt) },
      { header: '', cells: lines.map(({ text }) => text) },
    ],
  };
}
