import { type Answer, fromExecuted, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function notInlined(question: Question): Answer {
  const instructionsEach = assumedCost.callInstructions;
  const found = fromExecuted(question, ({ instruction }) => instruction?.flow === 'call', instructionsEach);
  if (!found || 'unchecked' in found) return found;
  const [callee] = (question.slow.counts?.calls ?? []).toSorted((a, b) => b.count - a.count);
  return {
    ...found,
    measured: `It makes ${versus(question, found.countOf, 'calls')}${callee && callee.count > 1 ? `. The method called most often is ${callee.name}` : ''}.`,
    inferred: `This estimate assumes that each call costs as much as ${instructionsEach} average instructions.`,
    advice:
      'Make the called method small and non-virtual, or mark it AggressiveInlining. "jitlens asm" shows why a call was not inlined.',
  };
}
