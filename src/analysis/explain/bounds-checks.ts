import { type Answer, fromExecuted, type Question, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

export function boundsChecks(question: Question): Answer {
  const instructionsEach = assumedCost.boundsCheckInstructions;
  const found = fromExecuted(question, ({ instruction }) => instruction?.boundsCheck === true, instructionsEach);
  if (!found || 'unchecked' in found) return found;
  return {
    ...found,
    measured: `It runs ${versus(question, found.countOf, 'bounds checks')}.`,
    inferred: `Each is taken to be ${instructionsEach} instructions of average cost.`,
    advice: "Copy the array or a slice to a local, and loop up to that local's Length.",
  };
}
