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
    inferred: 'This estimate assumes that the time in the kernel is spent on those page faults.',
    advice: 'Reuse the memory. The OS has to map and clear each new page when it is first used.',
  };
}
