import { hasCaveat } from '../../model/caveats.js';
import type { CaseEvidence } from './case-evidence.js';
import { type Answer, amount, type CauseRule, type Question } from './cause.js';
import { lineOfGain } from './difference.js';
import { hotLoop, hottest } from './loops.js';
import { whyUnmet } from './needs.js';
import { emptyMethod } from './thresholds.js';

/** The timing alone can show an empty method. Only counts can show that there is no dead code. */
export const deadCode: CauseRule = { needs: [], weigh };

function weigh({ slow, fast }: Question): Answer {
  const side = fast ?? slow;
  const seen = emptyMethodEvidence(side) ?? (fast && emptyLoopEvidence(slow) ? undefined : emptyLoopEvidence(side));
  const unchecked = whyUnmet(['hits'], { slow: side, fast: undefined });
  if (!seen) return unchecked ? { unchecked } : 'ruled-out';
  return {
    ns: slow.ns - (fast?.ns ?? 0),
    line: lineOfGain({ slow: side.executed, fast: [] }),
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

/** An empty loop steps counters and compares them, and does nothing else. */
function emptyLoopEvidence(side: CaseEvidence): string | undefined {
  const path = hotLoop(side)?.usualPath ?? [];
  const onlyCounts =
    path.length > 0 && path.every(({ operation, flow }) => /^(count|compare|branch)$/.test(operation ?? flow));
  return onlyCounts && path.filter(({ operation }) => operation === 'count').length === 1
    ? `runs ${amount(hottest(side))} iterations of an empty loop`
    : undefined;
}
