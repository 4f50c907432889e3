import { hasCaveat } from '../../model/caveats.js';
import { type CaseEvidence, heaviestPlace } from './case-evidence.js';
import { type Answer, amount, hotLoop, hottest, type Question } from './cause.js';
import { emptyMethod } from './thresholds.js';

export function deadCode({ slow, fast }: Question): Answer {
  const side = fast ?? slow;
  const seen = emptyMethodEvidence(side) ?? (fast && emptyLoopEvidence(slow) ? undefined : emptyLoopEvidence(side));
  if (!seen) return undefined;
  return {
    ns: slow.ns - (fast?.ns ?? 0),
    place: heaviestPlace(side.executed),
    measured: `${fast ? 'The faster case' : 'It'} ${seen}.`,
    inferred: 'If the source code does more than that, the JIT removed the work or folded it into a constant.',
    advice: 'Return the result, and read the inputs from fields instead of constants.',
  };
}

function emptyMethodEvidence({ summary, count, bytes, executed }: CaseEvidence): string | undefined {
  const instructions = count('instructions');
  const pointerUses = executed.filter(({ instruction }) => instruction?.usesPointer).length;
  const doesWork =
    pointerUses > emptyMethod.mostPointerUses || (instructions ?? 0) > emptyMethod.mostInstructions || bytes > 0;
  if (doesWork || !hasCaveat(summary.caveats, 'empty-method')) return undefined;
  return `is about as fast as an empty method${instructions === undefined ? '' : `, and runs ${amount(instructions)} instructions`}`;
}

/** An empty loop is one step of a counter, perhaps a comparison, and the jump back. */
function emptyLoopEvidence(side: CaseEvidence): string | undefined {
  const steps = hotLoop(side)?.usualPath.map(({ operation, flow }) => operation ?? flow) ?? [];
  const onlyCounts = ['count branch', 'count compare branch'].includes(steps.join(' '));
  return onlyCounts ? `runs ${amount(hottest(side))} iterations of an empty loop` : undefined;
}
