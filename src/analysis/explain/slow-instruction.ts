import { percent } from '../../model/percent.js';
import { type CaseEvidence, heaviestPlace, type Spot, weightOf } from './case-evidence.js';
import { type Answer, beyondWork, extra, type Question, stallTime, unsampled, versus } from './cause.js';
import { assumedCost } from './thresholds.js';

const isSlow = ({ instruction }: Spot) =>
  instruction?.operation === 'divide' || instruction?.operation === 'synchronize';
const sampled = (side: CaseEvidence) => weightOf(side.spots('code').filter(isSlow));
const counted = (side: CaseEvidence) => weightOf(side.executed.filter(isSlow));

/** Samples often land on what waits for the result, so counts are used as well. */
export function slowInstruction(question: Question): Answer {
  const { slow } = question;
  if (!slow.isSampled) return unsampled;
  const mostNsEach = assumedCost.slowInstructionNs;
  const bySamples = extra(question, sampled);
  const byCount = Math.min(beyondWork(question, counted) * mostNsEach, stallTime(question));
  const spots = (byCount > bySamples ? slow.executed : slow.spots('code'))
    .filter(isSlow)
    .sort((a, b) => b.weight - a.weight);
  const heaviest = spots[0]?.instruction;
  const runs = slow.executed.length > 0 ? `It runs ${versus(question, counted, 'slow instructions')}. ` : '';
  return {
    ns: Math.max(bySamples, byCount),
    place: heaviestPlace(spots),
    measured: `${runs}${percent(sampled(slow) / slow.ns)} of its samples are on slow instructions, mainly "${heaviest?.mnemonic ?? ''}".`,
    ...(byCount > bySamples && {
      inferred: `This estimate assumes that each slow instruction costs up to ${mostNsEach} ns.`,
    }),
    advice:
      heaviest?.operation === 'divide'
        ? 'Divide by a constant or a power of two, or multiply by the reciprocal. To avoid a square root, compare squares.'
        : 'Accumulate in a local variable, and update the shared value once at the end.',
  };
}
