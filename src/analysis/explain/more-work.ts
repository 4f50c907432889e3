import { type CaseEvidence, heaviestMethod, heaviestPlace } from './case-evidence.js';
import { type Answer, extra, extraTime, type Question, versus } from './cause.js';
import { counting } from './thresholds.js';

export function moreWork(question: Question): Answer {
  const { slow, fast } = question;
  const instructions = (side: CaseEvidence) => side.count('instructions');
  const lacking = [slow, fast].find((side) => side && instructions(side) === undefined);
  if (lacking && fast) return { unchecked: lacking.whyNot('instructions') };
  const paceOf = (side: CaseEvidence) => side.time('code') / Math.max(1, instructions(side) ?? 1);
  const ns = fast
    ? extra(question, instructions) * Math.min(paceOf(slow), counting.slowestOrdinaryPace * paceOf(fast))
    : slow.time('code');
  const counter = slow.counts?.counters.instructions;
  const counted = `It runs ${versus(question, instructions, 'instructions')}${counter && 'exact' in counter && counter.exact ? ', counted exactly' : ''}. `;
  return {
    ns: Math.min(ns, extraTime(question, 'code')),
    place: heaviestPlace(slow.spots('code')),
    measured: `${lacking ? '' : counted}Most of its own time is in ${heaviestMethod(slow.spots('code'))}.`,
    ...(fast && { inferred: 'This estimate assumes that all instructions take equally long.' }),
    advice: 'Use a better algorithm, cache the result, or batch the work.',
  };
}
