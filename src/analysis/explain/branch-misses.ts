import { type Answer, fromMisses, type Question, versus } from './cause.js';

const missNs = 6;

export function branchMisses(question: Question): Answer {
  const found = fromMisses(question, [['branchMisses', missNs]]);
  if ('unchecked' in found) return found;
  return {
    ...found,
    measured: `It has ${versus(question, (side) => side.count('branchMisses'), 'mispredicted branches')} (${found.source}).`,
    inferred: `Each is taken to cost up to ${missNs} ns.`,
    advice: 'Sort or group the data, or put arithmetic or a table in the place of the branch.',
  };
}
