import { percent } from '../../model/percent.js';
import { type CaseEvidence, heaviestPlace, type Spot } from './case-evidence.js';
import { type Answer, extraTime, hottest, type Question, unsampled } from './cause.js';

/** Scalar floating point uses the same registers, one element at a time. */
function bitsOf({ instruction }: Spot): number {
  if (!instruction || /s[sd]$|^v?(cvt|mov[dq]$|movap|xorp)/.test(instruction.mnemonic)) return 0;
  return { x: 128, y: 256, z: 512 }[/\b([xyz])mm/.exec(instruction.operands)?.[1] ?? ''] ?? 0;
}

/** The share of vector instructions, and their mean width. Counts are used where there are any, and else samples. */
function vectorsIn(side: CaseEvidence) {
  const spots = side.executed.length > 0 ? side.executed : side.spots('code');
  const total = (figure: (spot: Spot) => number) => spots.reduce((all, spot) => all + spot.weight * figure(spot), 0);
  const vectors = total((spot) => Number(bitsOf(spot) > 0));
  return { vectors, share: vectors / (total(() => 1) || 1), bits: total(bitsOf) / (vectors || 1) };
}

export function vectorization(question: Question): Answer {
  const { slow, fast } = question;
  if (!fast) return { unchecked: 'It needs a faster case to compare with.' };
  if (!slow.isSampled) return unsampled;
  const [own, other] = [vectorsIn(slow), vectorsIn(fast)];
  // If it runs as many vector instructions, and more besides, then the difference is that other work.
  const runsFewer = slow.executed.length === 0 || fast.executed.length === 0 || own.vectors < other.vectors / 2;
  const isWider = other.share > 0.04 && ((own.share < other.share / 3 && runsFewer) || other.bits > 1.7 * own.bits);
  // One vector does at most 64 elements, and a loop a few vectors.
  if (!isWider || (fast.executed.length > 0 && hottest(fast) * 256 < hottest(slow))) return undefined;
  const [theirs, ours] = [other, own].map(
    ({ share, bits }) =>
      `${percent(share)}${share > 0.01 ? `, of about ${2 ** Math.round(Math.log2(bits))} bits` : ''}`,
  );
  return {
    ns: extraTime(question, 'code'),
    place: heaviestPlace(slow.spots('code')),
    measured: `The share of vector instructions is ${ours}; in the faster code it is ${theirs}.`,
    inferred: 'The extra time in its own code is put down to that.',
    advice: 'Use the methods of Span or TensorPrimitives, or Vector<T>. The JIT does not vectorize loops by itself.',
  };
}
