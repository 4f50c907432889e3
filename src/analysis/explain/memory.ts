// Time in the allocator and the collector has one of four causes. The most specific that the evidence bears out gets it.
import { percent } from '../../model/percent.js';
import type { Cause } from '../../model/summary.js';
import { type CaseEvidence, heaviestPlace } from './case-evidence.js';
import { type Answer, extra, extraTime, type Question, unsampled, versus } from './cause.js';

export const boxedBytes = ({ heap }: CaseEvidence) =>
  (heap?.allocated?.types ?? []).reduce((all, { bytes, boxed }) => all + (boxed ? bytes : 0), 0) /
  (heap?.operations ?? 1);

function kindOf(question: Question): Cause {
  const { slow } = question;
  const isMostly = (figure: (side: CaseEvidence) => number | undefined) =>
    extra(question, figure) >
    0.5 *
      Math.max(
        1,
        extra(question, ({ bytes }) => bytes),
        0.5 * (figure(slow) ?? 0),
      );
  if (isMostly(({ gc }) => gc?.largeObjectBytes)) return 'large-objects';
  const survives = extra(question, ({ gc }) => gc?.promotedBytes) > 0.25 * slow.bytes;
  if (survives && extra(question, ({ gc, ns }) => (gc?.timeShare ?? 0) * ns) > 0.3 * extraTime(question, 'memory'))
    return 'gc-survival';
  return isMostly(boxedBytes) ? 'boxing' : 'allocation';
}

/** `detail` and `advice` are the cause's own words. */
export function fromMemory(question: Question, kind: Cause, detail: string, advice: string): Answer {
  const { slow, fast } = question;
  if (slow.bytes === 0) return undefined;
  if (!slow.isSampled) return unsampled;
  if (!slow.heap && kind !== 'allocation') return { unchecked: "The collector's events could not be recorded." };
  if (kindOf(question) !== kind) return undefined;
  // Fresh memory is cleared and faulted in wherever it is first touched.
  const ns = extraTime(question, 'memory') + (kind === 'large-objects' ? extraTime(question, 'kernel') : 0);
  const bytes = versus(question, (side) => side.bytes, 'bytes');
  const measured = `It allocates ${bytes}${detail}. ${percent(slow.time('memory') / slow.ns)} of its samples are in the allocator and the collector.`;
  const isSame = kind === 'allocation' && fast && slow.bytes <= fast.bytes;
  return isSame
    ? undefined
    : { ns, place: heaviestPlace(slow.allocations) ?? heaviestPlace(slow.spots('memory')), measured, advice };
}
