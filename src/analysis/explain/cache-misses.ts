import { type Answer, fromMisses, type Question, versus } from './cause.js';

const [l1MissNs, lastMissNs] = [4, 60];

export function cacheMisses(question: Question): Answer {
  const found = fromMisses(question, [
    ['l1Misses', l1MissNs],
    ['cacheMisses', lastMissNs],
  ]);
  if ('unchecked' in found) return found;
  const [first, last] = ['l1Misses', 'cacheMisses'].map((name) =>
    versus(question, (side) => side.count(name), 'times'),
  );
  return {
    ...found,
    measured: `It misses the L1 cache ${first}, and the last level ${last} (${found.source}).`,
    inferred: `A miss is taken to cost up to ${l1MissNs} ns, and ${lastMissNs} ns at the last level.`,
    advice: 'Go through the data in the order in which it lies in memory, or make it smaller.',
  };
}
