import { percent } from '../../model/percent.js';
import { type CaseEvidence, heaviestPlace } from './case-evidence.js';
import { type Answer, extra, extraTime, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function pageFaults(question: Question): Answer {
  const { slow } = question;
  const faults = (side: CaseEvidence) => side.count('pageFaults');
  if (faults(slow) === undefined) return { unchecked: slow.whyNot('pageFaults') };
  return {
    ns: Math.min(extraTime(question, 'kernel'), extra(question, faults) * assumedCost.pageFaultNs),
    place: heaviestPlace(slow.spots('kernel')),
    measured: `It has ${versus(question, faults, 'page faults')}. ${percent(slow.time('kernel') / slow.ns)} of its samples are in the kernel.`,
    inferred: "The kernel's time is taken to be for those faults.",
    advice: 'Keep the memory and reuse it, since each fresh page is mapped and cleared on first touch.',
  };
}
