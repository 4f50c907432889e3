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
    measured: `It misses the L1 cache ${first}, and the last-level cache ${last}. ${found.source}`,
    inferred: `This estimate assumes that an L1 miss costs up to ${l1MissNs} ns, and a last-level miss up to ${lastLevelMissNs} ns.`,
    advice: 'Access the data in the order in which it is stored in memory, or make it smaller.',
  };
}
