import { hasCaveat } from '../../model/caveats.js';
import { type CaseEvidence, heaviestPlace } from './case-evidence.js';
import { type Answer, amount, hotLoop, hottest, type Question } from './cause.js';

export function deadCode({ slow, fast }: Question): Answer {
  const side = fast ?? slow;
  const seen = emptyMethod(side) ?? (fast && emptyLoop(slow) ? undefined : emptyLoop(side));
  if (!seen) return undefined;
  return {
    ns: slow.ns - (fast?.ns ?? 0),
    place: heaviestPlace(side.executed),
    measured: `${fast ? 'The faster case' : 'It'} ${seen}.`,
    inferred: 'If its source does more than that, the JIT has removed the work or worked out the result beforehand.',
    advice: 'Return the result, and take the inputs from fields.',
  };
}

function emptyMethod({ summary, count, bytes, executed }: CaseEvidence): string | undefined {
  const instructions = count('instructions');
  // The JIT may keep one read, as a check for null. More than that, a constant and the return is work, however cheap.
  if (executed.filter(({ instruction }) => /\[r(?!ip|sp|bp)/.test(instruction?.operands ?? '')).length > 1)
    return undefined;
  if (!hasCaveat(summary.caveats, 'empty-method') || (instructions ?? 0) > 4 || bytes > 0) return undefined;
  return `cannot be told from an empty method${instructions === undefined ? '' : `, and runs ${amount(instructions)} instructions`}`;
}

/** One step of a counter, perhaps a comparison, and the jump back. */
function emptyLoop(side: CaseEvidence): string | undefined {
  const text = hotLoop(side)
    .map(({ instruction }) => `${instruction?.mnemonic} ${instruction?.operands};`)
    .join('');
  const onlyCounts = /^(inc|dec) \w+;((cmp|test) [^;[]+;)?j\w+ \w+;$/.test(text);
  return onlyCounts ? `goes ${amount(hottest(side))} times round a loop that does nothing but count` : undefined;
}
