import { type Answer, fromMisses, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function branchMisses(question: Question): Answer {
  const found = fromMisses(question, [['branchMisses', assumedCost.branchMissNs]]);
  if ('unchecked' in found) return found;
  return {
    ...found,
    measured: `It has ${versus(question, (side) => side.count('branchMisses'), 'mispredicted branches')}. ${found.source}`,
    inferred: `This estimate assumes that each mispredicted branch costs up to ${assumedCost.branchMissNs} ns.`,
    advice: 'Sort or group the data, or replace the branch with arithmetic or a lookup table.',
  };
}
