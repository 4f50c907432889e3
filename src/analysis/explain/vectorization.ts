import { percent } from '../../model/percent.js';
import { sum } from '../../stats/moments.js';
import { type CaseEvidence, heaviestPlace, weightOf } from './case-evidence.js';
import { type Answer, extraTime, hottest, type Question, unsampled } from './cause.js';
import { vectorizing } from './thresholds.js';

interface VectorUsage {
  count: number;
  share: number;
  meanBits: number;
}

/** Counts are used where there are any, and else samples. */
function vectorUsage(side: CaseEvidence): VectorUsage {
  const spots = side.executed.length > 0 ? side.executed : side.spots('code');
  const count = weightOf(spots.filter(({ instruction }) => instruction?.vectorBits));
  const bits = sum(spots.map(({ weight, instruction }) => weight * (instruction?.vectorBits ?? 0)));
  return { count, share: count / (weightOf(spots) || 1), meanBits: bits / (count || 1) };
}

function usageText({ share, meanBits }: VectorUsage): string {
  if (share <= vectorizing.leastShareForWidth) return percent(share);
  return `${percent(share)} (about ${2 ** Math.round(Math.log2(meanBits))} bits wide)`;
}

export function vectorization(question: Question): Answer {
  const { slow, fast } = question;
  if (!fast) return { unchecked: 'This check needs a faster case to compare with.' };
  if (!slow.isSampled) return unsampled;
  const own = vectorUsage(slow);
  const other = vectorUsage(fast);
  if (other.share <= vectorizing.leastShare) return undefined;
  const areCounted = slow.executed.length > 0 && fast.executed.length > 0;
  const runsFewer = !areCounted || own.count * vectorizing.scalarCountRatio < other.count;
  const isScalar = runsFewer && own.share * vectorizing.scalarShareRatio < other.share;
  const isNarrower = own.meanBits * vectorizing.widerRatio < other.meanBits;
  if (!isScalar && !isNarrower) return undefined;
  if (areCounted && hottest(fast) * vectorizing.mostElementsPerRound < hottest(slow)) return undefined;
  return {
    ns: extraTime(question, 'code'),
    place: heaviestPlace(slow.spots('code')),
    measured: `The share of SIMD instructions is ${usageText(own)}. In the faster case it is ${usageText(other)}.`,
    inferred:
      'This estimate assumes that fewer or narrower SIMD instructions cause all the extra time in its own code.',
    advice: 'Use Span methods, TensorPrimitives or Vector<T>. The JIT does not vectorize loops by itself.',
  };
}
