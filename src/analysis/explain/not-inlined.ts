import { type Answer, fromExecuted, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function notInlined(question: Question): Answer {
  const instructionsEach = assumedCost.callInstructions;
  const found = fromExecuted(question, ({ instruction }) => instruction?.flow === 'call', instructionsEach);
  if (!found || 'unchecked' in found) return found;
  const [callee] = (question.slow.counts?.calls ?? []).toSorted((a, b) => b.count - a.count);
  return {
    ...found,
    measured: `It makes ${versus(question, found.countOf, 'calls')}${callee && callee.count > 1 ? `, most of all to ${callee.name}` : ''}.`,
    inferred: `Each is taken to be ${instructionsEach} instructions of average cost.`,
    advice:
      '"jitlens asm" gives the reason for each call. Make the callee small and not virtual, or mark it AggressiveInlining.',
  };
}
