// This file picks the samples that lie on particular instructions: slow ones, contended writes, and loops without vectors.
import { carriedCycles, writesThroughPointer } from '../../isa/classify.js';
import { sum } from '../../stats/moments.js';
import type { CaseEvidence } from './case-evidence.js';
import { type Question, sampledIn } from './cause.js';
import { gainOf, narrowed, type Sides } from './difference.js';
import { hotLoop, hottest, loopAround } from './loops.js';
import { passesThrough, type Spot, weightOf } from './spots.js';
import { chaining, ranking, sharing, vectorizing } from './thresholds.js';

/** Advice about an instruction helps only if the user wrote it, or the call that stands for it, such as Math.Sqrt. */
const isUsers = ({ beneath, users, stack }: Spot) =>
  users.length > 0
    ? beneath.length <= 1 || /^System\.(MathF?|Threading\.Interlocked)\./.test(beneath[0] ?? '')
    : stack.at(-1)?.kind === 'user';

type Test = (instruction: NonNullable<Spot['instruction']>) => boolean;
const isSlowInstruction: Test = ({ operation }) => operation === 'divide' || operation === 'synchronize';

/** Some CPUs report a sample one instruction early, and most one late, so the neighbours count too. */
function isAtOrBeside({ instruction, code }: Spot, test: Test): boolean {
  const i = instruction && code ? code.indexOf(instruction) : -1;
  return i >= 0 && (code?.slice(Math.max(0, i - 1), i + 2).some(test) ?? false);
}

export const isSlow = (spot: Spot) =>
  spot.instruction !== undefined && isSlowInstruction(spot.instruction) && isUsers(spot);

export const isFloatRemainder = (spot: Spot) => passesThrough(spot, 'float-remainder');

export function slowSamples(question: Question): Sides {
  return narrowed(
    sampledIn(question, 'code'),
    (spot) => isFloatRemainder(spot) || (isUsers(spot) && isAtOrBeside(spot, isSlowInstruction)),
  );
}

export const usesThreads = ({ summary, ns }: CaseEvidence) =>
  (summary.otherThreadsTime ?? 0) > sharing.otherThreadsShare * ns;

/**
 * Returns the samples in the user's loops that write to memory, if several threads run them and they hold most of the
 * difference. An atomic operation that only the slower case has is slow whoever shares its cache line, so it is left out.
 */
export function contendedWrites(question: Question): Sides {
  const { slow, fast } = question;
  const none = { slow: [], fast: [] };
  if (!fast || !usesThreads(slow) || !usesThreads(fast)) return none;
  const isAtomic: Test = ({ operation }) => operation === 'synchronize';
  const sides = narrowed(sampledIn(question, 'code'), (spot) => {
    const loop = loopAround(spot);
    return isUsers(spot) && loop !== undefined && loop.length <= sharing.longestLoop && loop.some(writesThroughPointer);
  });
  const loopsOf = (spots: Spot[]) => [...new Set(spots.map(loopAround))].flatMap((loop) => loop ?? []);
  const onlySlowIsAtomic = loopsOf(sides.slow).some(isAtomic) && !loopsOf(sides.fast).some(isAtomic);
  const calls = loopsOf(sides.slow).some(({ flow }) => flow === 'call');
  const holdsMost = gainOf(sides) > sharing.leastShare * (slow.ns - fast.ns);
  return holdsMost && !onlySlowIsAtomic && !calls ? sides : none;
}

/** Returns the cycles for which the rounds of the hot loop must wait for each other, in one operation. */
export function chainCycles(side: CaseEvidence): number | undefined {
  const loop = hotLoop(side);
  return loop && carriedCycles(loop.usualPath) * hottest(side);
}

/** Tells whether the slower case's hot loop has a far longer chain than the faster case's, and one that could fill its time. */
export function hasLongerChain({ slow, fast }: Question): boolean {
  const [own, other] = [chainCycles(slow), fast && chainCycles(fast)];
  if (own === undefined || other === undefined) return false;
  const bindsTime = own * chaining.longestCycleNs > chaining.leastShare * slow.ns;
  const isOnlyCounter = own < chaining.fewestCyclesPerRound * hottest(slow);
  return own >= chaining.longerRatio * other && bindsTime && !isOnlyCounter;
}

/** Returns the width of the widest vector in the loop around a spot, or else of its own instruction. Scalar code has 0. */
function vectorWidth(spot: Spot): number {
  const instructions = loopAround(spot) ?? [spot.instruction];
  return Math.max(0, ...instructions.map((each) => each?.vectorBits ?? 0));
}

/** Tells whether the faster case spends a notable time in vector code of methods that the slower one does not run. */
export function hasVectorsOfItsOwn({ slow, fast }: Question): boolean {
  const common = new Set(slow.spots('code').map(({ method }) => method));
  const own = fast?.spots('code').filter((spot) => vectorWidth(spot) > 0 && !common.has(spot.method)) ?? [];
  return fast !== undefined && weightOf(own) > ranking.negligibleShare * fast.ns;
}

export interface ScalarLoops {
  ns: number;
  sides: Sides;
  slowBits: number;
  fastBits: number;
  /** The faster case spends this share of its own time in vector code. */
  fastShare: number;
}

/**
 * Returns the slower case's loops that have narrower vectors than the faster case's, or none. A loop that calls a method
 * or allocates is slow for that reason, and does not count.
 */
export function scalarLoops(question: Question): ScalarLoops | undefined {
  const { slow, fast } = question;
  if (!fast) return undefined;
  const meanBits = (spots: Spot[]) =>
    sum(spots.map((spot) => spot.weight * vectorWidth(spot))) / (weightOf(spots) || 1);
  const vectorized = fast.spots('code').filter((spot) => vectorWidth(spot) > 0);
  const fastShare = weightOf(vectorized) / fast.ns;
  const fastBits = meanBits(vectorized);
  const isOtherAlgorithm = hottest(fast) > 0 && hottest(fast) * vectorizing.mostElementsPerRound < hottest(slow);
  if (fastShare < vectorizing.leastShare || isOtherAlgorithm) return undefined;
  const sides = narrowed(sampledIn(question, 'code'), (spot) => {
    const loop = loopAround(spot);
    const isPlain = loop?.every(({ flow }) => flow !== 'call') ?? false;
    return isPlain && vectorWidth(spot) * vectorizing.widerRatio < fastBits;
  });
  const gainedVectors =
    weightOf(vectorized) - weightOf(slow.spots('code').filter((spot) => vectorWidth(spot) >= fastBits));
  // If the slower case spends as long in such vector code, that code is common to both.
  if (gainedVectors < vectorizing.leastShare * fast.ns) return undefined;
  return { ns: Math.max(0, gainOf(sides) - gainedVectors), sides, slowBits: meanBits(sides.slow), fastBits, fastShare };
}
