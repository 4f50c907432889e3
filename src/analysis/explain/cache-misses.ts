import { type Answer, fromMisses, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function cacheMisses(question: Question): Answer {
  const { l1MissNs, lastLevelMissNs } = assumedCost;
  const found = fromMisses(question, [
    ['l1Misses', l1MissNs],
    ['cacheMisses', lastLevelMissNs],
  ]);
  if ('unchecked' in found) return found;
  const first = versus(question, (side) => side.count('l1Misses'), 'times');
  const last = versus(question, (side) => side.count('cacheMisses'), 'times');
  return {
    ...found,
    measured: `It misses the L1 cache ${first}, and the last level ${last} (${found.source}).`,
    inferred: `A miss is taken to cost up to ${l1MissNs} ns, and ${lastLevelMissNs} ns at the last level.`,
    advice: 'Go through the data in the order in which it lies in memory, or make it smaller.',
  };
}
