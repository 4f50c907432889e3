import { type Answer, fromMisses, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function branchMisses(question: Question): Answer {
  const found = fromMisses(question, [['branchMisses', assumedCost.branchMissNs]]);
  if ('unchecked' in found) return found;
  return {
    ...found,
    measured: `It has ${versus(question, (side) => side.count('branchMisses'), 'mispredicted branches')} (${found.source}).`,
    inferred: `Each is taken to cost up to ${assumedCost.branchMissNs} ns.`,
    advice: 'Sort or group the data, or put arithmetic or a table in the place of the branch.',
  };
}
