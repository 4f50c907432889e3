import { type Answer, fromExecuted, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function boundsChecks(question: Question): Answer {
  const instructionsEach = assumedCost.boundsCheckInstructions;
  const found = fromExecuted(question, ({ instruction }) => instruction?.boundsCheck === true, instructionsEach);
  if (!found || 'unchecked' in found) return found;
  return {
    ...found,
    measured: `It runs ${versus(question, found.countOf, 'bounds checks')}.`,
    inferred: `This estimate assumes that each bounds check costs as much as ${instructionsEach} average instructions.`,
    advice: "Put the array or a span of it in a local variable, and loop up to that variable's Length.",
  };
}
