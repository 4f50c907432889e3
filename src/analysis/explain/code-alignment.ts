import { hasCaveat } from '../../model/caveats.js';
import type { CaseEvidence } from './case-evidence.js';
import { type Answer, type CauseRule, type Question, sampledIn, versus } from './cause.js';
import { lineOfGain } from './difference.js';
import { hotLoop } from './loops.js';
import { ownCodeTimes } from './own-code.js';
import { alignment } from './thresholds.js';

const { blockBytes } = alignment;

/** Returns the mnemonics of the hot loop as one string, and the number of blocks that it touches. */
function loopLayout(side: CaseEvidence): { shape: string; blocks: number } {
  const { usualPath = [], code = [] } = hotLoop(side) ?? {};
  const first = usualPath[0]?.offset ?? 0;
  const last = usualPath.at(-1)?.offset ?? 0;
  const end = code.find(({ offset }) => offset > last)?.offset ?? last + 1;
  return {
    shape: usualPath.map(({ mnemonic }) => mnemonic).join(),
    blocks: Math.ceil(end / blockBytes) - Math.floor(first / blockBytes),
  };
}

export const codeAlignment: CauseRule = { needs: ['pair', 'samples', 'hits'], weigh };

function weigh(question: Question): Answer {
  const { slow, fast } = question;
  const own = slow.count('instructions');
  const other = fast?.count('instructions');
  if (!fast || !own || !other) return { unchecked: 'This check needs the instruction counts of two cases.' };
  if (Math.abs(own / other - 1) > alignment.sameInstructionsShare) return 'ruled-out';
  if (slow.ns > alignment.mostSlowdown * fast.ns) return 'ruled-out';
  const ours = loopLayout(slow);
  const theirs = loopLayout(fast);
  // The same loop may also be slower for its data, so its place is blamed only once the misses are known.
  const straddles =
    ours.shape !== '' &&
    ours.shape === theirs.shape &&
    ours.blocks > theirs.blocks &&
    slow.count('branchMisses') !== undefined;
  const varies = [slow, fast].some(({ summary }) => hasCaveat(summary.caveats, 'code-alignment'));
  if (!varies && !straddles)
    return { unchecked: 'No effect was seen, but the code may have had the same alignment in every process.' };
  const evidence = [
    `It runs ${versus(question, (side) => side.count('instructions'), 'instructions')}.`,
    straddles && `The same loop spans ${ours.blocks} blocks of ${blockBytes} bytes instead of ${theirs.blocks}.`,
    varies && 'The same code takes longer at some addresses than at others.',
  ];
  return {
    ns: ownCodeTimes(question).stalled,
    line: lineOfGain(sampledIn(question, 'code')),
    measured: evidence.filter(Boolean).join(' '),
    inferred: 'This estimate assumes that the difference comes from the address of the machine code.',
    advice: 'Ignore this difference when you choose between them. Any edit can move the code and reverse it.',
  };
}
