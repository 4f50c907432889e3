// These causes share the time in the allocator and the collector. They form a chain, such as boxing, so allocation, so
// survival. The most telling link gets the time, and names the others.
import { typeInWords } from '../../model/generated-names.js';
import { percent } from '../../model/percent.js';
import type { Cause } from '../../model/summary.js';
import { sum } from '../../stats/moments.js';
import type { CaseEvidence } from './case-evidence.js';
import {
  amount,
  type CauseRule,
  extra,
  extraTime,
  located,
  type Question,
  sampledIn,
  sampleShare,
  sidesOf,
  versus,
} from './cause.js';
import type { Sides } from './difference.js';
import { type CollectorLoad, collectorLoad, loadBeyond, whyCollectionsAreSlow } from './slow-collections.js';
import { type Spot, weightOf } from './spots.js';
import { collecting, ranking } from './thresholds.js';

type MemoryCause = Extract<Cause, 'large-objects' | 'gc-survival' | 'boxing' | 'allocation'>;

const boxedTypes = ({ heap }: CaseEvidence) => heap?.allocated?.types.filter(({ boxed }) => boxed) ?? [];
const boxedBytes = (side: CaseEvidence) =>
  sum(boxedTypes(side).map(({ bytes }) => bytes)) / (side.heap?.operations ?? 1);

/** The bytes are those that were counted during the timing. */
function loadOf({ heap, bytes }: CaseEvidence): CollectorLoad {
  return { ...collectorLoad(heap?.collections ?? [], heap?.allocated, heap?.operations), allocatedBytes: bytes };
}

const extraLoad = ({ slow, fast }: Question) => (fast ? loadBeyond(loadOf(slow), loadOf(fast)) : loadOf(slow));
const extraPauseNs = (question: Question) => extra(question, ({ gc, ns }) => (gc?.timeShare ?? 0) * ns);

function areExtraBytesBoxes(question: Question): boolean {
  const extraBoxed = extra(question, boxedBytes);
  const extraBytes = extra(question, ({ bytes }) => bytes);
  return (
    extraBoxed > collecting.majority * Math.max(1, extraBytes) &&
    extraBoxed > collecting.leastExtraBoxedShare * boxedBytes(question.slow)
  );
}

/** Returns the links from the first to the last, and the one that gets the time. */
function chainOf(question: Question): { links: MemoryCause[]; leading: MemoryCause | undefined } {
  const why = question.slow.heap && whyCollectionsAreSlow(extraLoad(question));
  const collector = why === 'large-objects' ? why : why === 'survivors' ? 'gc-survival' : undefined;
  const boxes = areExtraBytesBoxes(question);
  const allocatesMore = extra(question, ({ bytes }) => bytes) > collecting.leastExtraBytesShare * question.slow.bytes;
  const links: (MemoryCause | false | undefined)[] = [boxes && 'boxing', allocatesMore && 'allocation', collector];
  const pausesMatter = extraPauseNs(question) > collecting.pausedShareOfMemoryTime * extraTime(question, 'memory');
  // Objects that the faster case does not make at all are the first link, whatever then becomes of them.
  const allocatesFarMore =
    question.fast && extra(question, ({ bytes }) => bytes) > collecting.majority * question.slow.bytes;
  const leaders: typeof links = [
    boxes && 'boxing',
    (collector === 'large-objects' || (pausesMatter && !allocatesFarMore)) && collector,
    allocatesMore && 'allocation',
    collector,
  ];
  return { links: links.flatMap((link) => link || []), leading: leaders.find(Boolean) || undefined };
}

export const leadingMemoryCause = (question: Question) => chainOf(question).leading;

interface Description {
  detail(question: Question): string;
  advice: string | ((question: Question) => string);
  /** Picks the allocations that show the cause, if not all do. */
  shows?(spot: Spot, side: CaseEvidence): boolean;
  /** Returns how many more of its objects the slower case has. */
  extraBytes(question: Question): number;
}

function allocatedText(question: Question): string {
  return question.slow.areBytesSampled
    ? `It allocates about ${versus(question, ({ bytes }) => Number(bytes.toPrecision(2)), 'bytes')}.`
    : `It allocates ${versus(question, ({ bytes }) => bytes, 'bytes')}.`;
}

function memoryRule(kind: MemoryCause, { detail, advice, shows, extraBytes }: Description): CauseRule {
  return {
    needs: kind === 'allocation' ? ['samples'] : ['samples', 'heap'],
    weigh(question) {
      const { slow } = question;
      if (!slow.knowsBytes) return { unchecked: 'The allocations were not counted.' };
      const { links, leading } = slow.bytes > 0 ? chainOf(question) : { links: [], leading: undefined };
      if (!links.includes(kind) && !(extraBytes(question) > collecting.presentShare * slow.bytes)) return 'ruled-out';
      // The line that allocates most is often not the one whose objects survive.
      const bySurvivors = kind === 'gc-survival' && slow.survivors !== undefined;
      const made = sidesOf(question, (side) =>
        bySurvivors ? (side.survivors ?? []) : side.allocations.filter((spot) => shows?.(spot, side) ?? true),
      );
      const timed = sampledIn(question, 'memory');
      const hasLines = (sides: Sides) => sides.slow.some(({ users }) => users.length > 0);
      // In a program, the line with the most bytes is often not the one whose objects cost the most time.
      const sides = !hasLines(made) || (slow.isProgram && !shows && !bySurvivors && hasLines(timed)) ? timed : made;
      const sentences = [
        allocatedText(question),
        detail(question),
        kind === leading && sampleShare(question, 'memory', 'in making objects and collecting them'),
      ];
      const toTry = typeof advice === 'string' ? advice : advice(question);
      const found = { ...located(sides, 'allocation', sentences.filter(Boolean).join(' '), toTry), isPresent: true };
      if (kind === leading) {
        // Fresh memory is cleared and faulted in wherever it is first touched.
        const ns = extraTime(question, 'memory') + (kind === 'large-objects' ? extraTime(question, 'kernel') : 0);
        return {
          ...found,
          ns,
          leadsTo: links.slice(links.indexOf(kind) + 1).filter((link) => link !== 'allocation' || links.length > 2),
        };
      }
      // A later link is reported too, with the pauses that it causes.
      const isCollectors = links.includes(kind) && (kind === 'gc-survival' || kind === 'large-objects');
      return { ...found, ns: isCollectors ? extraPauseNs(question) : 0, ...(leading && { partOf: leading }) };
    },
  };
}

export const allocation = memoryRule('allocation', {
  detail(question) {
    const gained = (name: string) => extra(question, ({ gc }) => gc?.types?.find((each) => each.name === name)?.bytes);
    const [type] = (question.slow.gc?.types ?? []).toSorted((a, b) => gained(b.name) - gained(a.name));
    return type ? `The type with the most ${question.fast ? 'extra ' : ''}bytes is ${typeInWords(type.name)}.` : '';
  },
  advice: 'Reuse objects and buffers, or use spans and structs instead.',
  extraBytes: (question) => extra(question, ({ bytes }) => bytes),
});

export const boxing = memoryRule('boxing', {
  detail: ({ slow }) =>
    `${percent(Math.min(1, boxedBytes(slow) / slow.bytes))} of the sampled bytes are boxed values such as ${boxedTypes(slow)[0]?.name}.`,
  advice: 'Use a generic type or method, so that the value is not converted to object or to an interface.',
  shows: ({ method }, side) => boxedTypes(side).some(({ name }) => name === method),
  extraBytes: (question) => extra(question, boxedBytes),
});

const finalizerTime = (side: CaseEvidence) =>
  weightOf(
    [...side.spots('code'), ...side.spots('memory')].filter(({ stack }) =>
      stack.some(({ name }) => name.startsWith('System.GC.RunFinalizers(')),
    ),
  );

export const gcSurvival = memoryRule('gc-survival', {
  detail: (question) =>
    `Its objects survive collections, so the GC promotes ${versus(question, ({ gc }) => gc?.promotedBytes, 'bytes')}.`,
  advice: (question) =>
    extra(question, finalizerTime) > ranking.negligibleShare * question.slow.ns
      ? 'An object with a finalizer always survives a collection. Remove the finalizer, or call GC.SuppressFinalize in Dispose.'
      : 'Release the objects sooner, reuse them, or keep the data in arrays of structs.',
  extraBytes: (question) => extraLoad(question).promotedBytes,
});

export const largeObjects = memoryRule('large-objects', {
  detail: ({ slow }) =>
    `About ${amount(slow.gc?.largeObjectBytes ?? 0)} bytes go to the large object heap, which only a full collection frees.`,
  advice: ({ slow }) =>
    `Rent the buffer from ArrayPool, or keep each object below ${slow.heap?.isSgen ? '8,000' : '85,000'} bytes.`,
  extraBytes: (question) => extraLoad(question).largeBytes,
});
