import type { Spot } from './case-evidence.js';
import { type Answer, fromExecuted, type Question, versus } from './cause.js';

/** With the comparison, and the load of the length that mostly goes with it. */
const instructionsEach = 3;

/** An unsigned comparison that leads straight to a call which never returns. */
function isCheck({ instruction, body }: Spot): boolean {
  if (!body || !/^j(ae|be|a|b)$/.test(instruction?.mnemonic ?? '')) return false;
  const target = body.instructions.findIndex(({ offset }) => offset === instruction?.targets[0]);
  return body.instructions[target]?.mnemonic === 'call' && body.instructions[target + 1]?.mnemonic === 'int3';
}

export function boundsChecks(question: Question): Answer {
  const found = fromExecuted(question, isCheck, instructionsEach);
  if (!found || 'unchecked' in found) return found;
  return {
    ...found,
    measured: `It runs ${versus(question, found.countOf, 'bounds checks')}.`,
    inferred: `Each is taken to be ${instructionsEach} instructions of average cost.`,
    advice: "Copy the array or a slice to a local, and loop up to that local's Length.",
  };
}
