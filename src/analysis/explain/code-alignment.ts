import { hasCaveat } from '../../model/caveats.js';
import { type CaseEvidence, heaviestPlace } from './case-evidence.js';
import { type Answer, hotLoop, type Question, stallTime, versus } from './cause.js';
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

export function codeAlignment(question: Question): Answer {
  const { slow, fast } = question;
  const own = slow.count('instructions');
  const other = fast?.count('instructions');
  if (!fast || !own || !other) return { unchecked: 'It needs the instruction counts of two cases.' };
  if (Math.abs(own / other - 1) > alignment.sameInstructionsShare) return undefined;
  if (slow.ns > alignment.mostSlowdown * fast.ns) return undefined;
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
    return { unchecked: 'The processes did not show it, but their code may all have been aligned alike.' };
  const evidence = [
    `It runs ${versus(question, (side) => side.count('instructions'), 'instructions')}.`,
    straddles && `The same loop lies in ${ours.blocks} blocks of ${blockBytes} bytes instead of ${theirs.blocks}.`,
    varies && 'The same code takes longer at some addresses than at others.',
  ];
  return {
    ns: stallTime(question),
    place: heaviestPlace(slow.spots('code')),
    measured: evidence.filter(Boolean).join(' '),
    inferred: 'The difference is put down to where the code lies.',
    advice: 'Do not choose between them by this. Any edit can turn it around.',
  };
}
