// Time in the allocator and the collector has one of four causes. The most specific that the evidence bears out gets
// it.
import { percent } from '../../model/percent.js';
import type { Cause } from '../../model/summary.js';
import { sum } from '../../stats/moments.js';
import { type CaseEvidence, heaviestPlace } from './case-evidence.js';
import { type Answer, extra, extraTime, type Question, unsampled, versus } from './cause.js';
import { type CollectorLoad, collectorLoad, loadBeyond, whyCollectionsAreSlow } from './slow-collections.js';
import { collecting } from './thresholds.js';

type MemoryCause = Extract<Cause, 'large-objects' | 'gc-survival' | 'boxing' | 'allocation'>;

export function boxedBytes({ heap }: CaseEvidence): number {
  const boxes = heap?.allocated?.types.filter(({ boxed }) => boxed) ?? [];
  return sum(boxes.map(({ bytes }) => bytes)) / (heap?.operations ?? 1);
}

/** The bytes are those that were counted during the timing. */
function loadOf({ heap, bytes }: CaseEvidence): CollectorLoad {
  return { ...collectorLoad(heap?.collections ?? [], heap?.allocated, heap?.operations), allocatedBytes: bytes };
}

function memoryCause(question: Question): MemoryCause {
  const { slow, fast } = question;
  const cause = whyCollectionsAreSlow(fast ? loadBeyond(loadOf(slow), loadOf(fast)) : loadOf(slow));
  if (cause === 'large-objects') return 'large-objects';
  const extraPauseNs = extra(question, ({ gc, ns }) => (gc?.timeShare ?? 0) * ns);
  if (cause === 'survivors' && extraPauseNs > collecting.pausedShareOfMemoryTime * extraTime(question, 'memory'))
    return 'gc-survival';
  return areExtraBytesBoxes(question) ? 'boxing' : 'allocation';
}

function areExtraBytesBoxes(question: Question): boolean {
  const extraBoxed = extra(question, boxedBytes);
  const extraBytes = extra(question, ({ bytes }) => bytes);
  return (
    extraBoxed > collecting.majority * Math.max(1, extraBytes) &&
    extraBoxed > collecting.leastExtraBoxedShare * boxedBytes(question.slow)
  );
}

/** `detail` and `advice` are the cause's own sentences. `detail` may be empty. */
export function fromMemory(question: Question, kind: MemoryCause, detail: string, advice: string): Answer {
  const { slow, fast } = question;
  if (slow.bytes === 0) return undefined;
  if (!slow.isSampled) return unsampled;
  if (!slow.heap && kind !== 'allocation') return { unchecked: 'GC events could not be recorded.' };
  if (memoryCause(question) !== kind) return undefined;
  if (kind === 'allocation' && fast && slow.bytes <= fast.bytes) return undefined;
  // Fresh memory is cleared and faulted in wherever it is first touched.
  const ns = extraTime(question, 'memory') + (kind === 'large-objects' ? extraTime(question, 'kernel') : 0);
  const bytes = versus(question, (side) => side.bytes, 'bytes');
  const share = percent(slow.time('memory') / slow.ns);
  const sentences = [`It allocates ${bytes}.`, detail, `${share} of its samples are in the allocator and the GC.`];
  const measured = sentences.filter(Boolean).join(' ');
  return { ns, place: heaviestPlace(slow.allocations) ?? heaviestPlace(slow.spots('memory')), measured, advice };
}
