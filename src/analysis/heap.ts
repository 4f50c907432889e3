// What the collections of a run add up to, and what that says about its loops.
import { at } from '../model/collections.js';
import type { Allocated, Collection, Heap } from '../model/heap.js';
import type { Finding, Gc } from '../model/summary.js';
import { sum } from '../stats/moments.js';

const total = (
  collections: Collection[],
  figure: 'pauseNs' | 'promotedBytes' | 'cardBytes' | 'cardNs' | 'backgroundNs',
) => sum(collections.map((each) => each[figure] ?? 0));

export function gcOf(collections: Collection[], allocated: Allocated | undefined, ns: number, operations = 1): Gc {
  const each = (figure: number) => figure / operations;
  const count = (generation: number) =>
    each(collections.filter((collection) => collection.generation === generation).length);
  return {
    collections: [count(0), count(1), count(2)],
    timeShare: Math.min(1, total(collections, 'pauseNs') / Math.max(1, ns)),
    pauseTime: each(total(collections, 'pauseNs')),
    backgroundTime: each(total(collections, 'backgroundNs')),
    promotedBytes: each(total(collections, 'promotedBytes')),
    cardBytes: each(total(collections, 'cardBytes')),
    cardTime: each(total(collections, 'cardNs')),
    ...(allocated && {
      allocatedBytes: each(allocated.bytes),
      largeObjectBytes: each(allocated.largeBytes),
      types: allocated.types.map(({ name, bytes }) => ({ name, bytes: each(bytes) })),
    }),
  };
}

export const collectionsIn = ({ collections }: Heap, loop: number) => collections.filter((each) => each.loop === loop);

const notableShare = 0.1;
const percent = (share: number) => `${Math.round(share * 100)}%`;
const milliseconds = (ns: number) => `${Math.round(ns / 1e6)} ms`;
const megabytes = (bytes: number) => `${Math.round(bytes / 1e6)} MB`;

/**
 * A survivor is copied twice, so the first two collections of a loop may still be moving the objects of the loop before.
 * They are, if they move far more than the loop's later collections do, and the earlier loop's objects did survive.
 */
function inheritedBy(heap: Heap, loop: number): { collections: Collection[]; from: number } | undefined {
  const own = collectionsIn(heap, loop);
  const earlier = heap.collections
    .slice(0, heap.collections.indexOf(own[0] as Collection))
    .findLast((each) => each.loop !== undefined);
  const later = own.slice(2).filter(({ generation }) => generation < 2);
  if (earlier?.loop === undefined || later.length === 0) return undefined;
  const usual = Math.max(1e5, total(later, 'promotedBytes') / later.length);
  const collections = own.slice(0, 2).filter(({ promotedBytes }) => promotedBytes > 10 * usual);
  return collections.length > 0 && earlier.promotedBytes > 10 * usual ? { collections, from: earlier.loop } : undefined;
}

/** Weightiest first. `lines` are those that allocate, heaviest first. */
export function heapFindings(heap: Heap, lines: { file: string; line: number }[]): Finding[] {
  const { loops = [] } = heap;
  const parts =
    loops.length > 0
      ? loops.map((loop, i) => ({ ...loop, loop: i, collections: collectionsIn(heap, i) }))
      : [{ ...heap, loop: -1 }];
  const findings = parts.flatMap(({ loop, collections, ns, allocated }): (Finding & { weight: number })[] => {
    const range = loops[loop];
    const within = lines.find(
      ({ file, line }) => !range || (file === range.file && line >= range.firstLine && line <= range.lastLine),
    );
    const place = within ?? (range && { file: range.file, line: range.firstLine });
    const subject = place ? `${place.file.replace(/.*[\\/]/, '')}:${place.line}` : 'It';
    const found = (kind: Finding['kind'], weight: number, text: string) =>
      weight > notableShare * ns && weight > 1e6
        ? [{ kind, text: `${subject} ${text}`, ...(place && { file: place.file, line: place.line }), weight }]
        : [];

    const inherited = range && inheritedBy(heap, loop);
    const own = collections.filter((each) => !inherited?.collections.includes(each));
    const [pauseNs, promoted, billNs] = [
      total(own, 'pauseNs'),
      total(own, 'promotedBytes'),
      total(inherited?.collections ?? [], 'pauseNs'),
    ];
    const source = inherited && at(loops, inherited.from);
    const bill = source
      ? found(
          'gc-survival',
          billNs,
          `pays for the survivors of the loop at line ${source.firstLine}: ${milliseconds(billNs)} of its ${milliseconds(billNs + pauseNs)} of pauses moved ${megabytes(total(inherited.collections, 'promotedBytes'))} of them.`,
        )
      : [];
    const pauses = `Pauses take ${percent(pauseNs / ns)} of its time.`;
    const large = own.filter(({ reason }) => reason.includes('large'));
    if (total(large, 'pauseNs') > pauseNs / 2)
      return [
        ...bill,
        ...found(
          'large-objects',
          pauseNs,
          `allocates large objects, and each few of those cost a full collection. ${pauses}`,
        ),
      ];
    const young = own.filter(({ generation }) => generation < 2);
    if (allocated && total(young, 'promotedBytes') > 0.25 * allocated.bytes) {
      const held = total(own, 'cardBytes') > total(young, 'promotedBytes') / 3 ? 'older objects hold them, so ' : '';
      return [
        ...bill,
        ...found(
          'gc-survival',
          pauseNs,
          `is slow because its objects survive: ${held}each collection has to keep them, ${megabytes(promoted)} in all. ${pauses}`,
        ),
      ];
    }
    if (total(own, 'cardNs') > pauseNs / 3) {
      const text = `is slow because older objects are written to, so each collection has to look through them: ${milliseconds(total(own, 'cardNs'))} in all. ${pauses}`;
      return [...bill, ...found('allocation', pauseNs, text)];
    }
    const forced =
      total(
        own.filter(({ reason }) => reason === 'GC.Collect'),
        'pauseNs',
      ) >
      pauseNs / 2;
    return [
      ...bill,
      ...(forced
        ? []
        : found(
            'allocation',
            pauseNs,
            `allocates so much that collections are frequent, though little survives. ${pauses}`,
          )),
    ];
  });
  return findings.sort((a, b) => b.weight - a.weight).map(({ weight: _, ...finding }) => finding);
}
