// This file picks the samples that lie on particular instructions: slow ones, contended writes, and loops without vectors.
import { groupBy } from '../../model/collections.js';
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
function isAtOrBeside({ instruction, code }: Spot, test: Test, before = 1, after = 1): boolean {
  const i = instruction && code ? code.indexOf(instruction) : -1;
  return i >= 0 && (code?.slice(Math.max(0, i - before), i + after + 1).some(test) ?? false);
}

/** A thread that waits for a cache line stalls a little after the write, or anywhere in a short loop that has it. */
export function isAtWrite(spot: Spot): boolean {
  const writes: Test = (each) => each.operation === 'synchronize' || spot.syntax.writesThroughPointer(each);
  const loop = loopAround(spot) ?? [];
  return isAtOrBeside(spot, writes, 3, 2) || (loop.length <= sharing.longestLoop && loop.some(writes));
}

export const isAtAtomic = (spot: Spot) => isAtOrBeside(spot, ({ operation }) => operation === 'synchronize');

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
    return (
      isUsers(spot) &&
      loop !== undefined &&
      loop.length <= sharing.longestLoop &&
      loop.some(spot.syntax.writesThroughPointer)
    );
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
  const cycles = loop?.syntax.carriedCycles?.(loop.usualPath);
  return cycles && cycles * hottest(side);
}

/** Tells whether the slower case's hot loop has a far longer chain than the faster case's, and one that could fill its time. */
export function hasLongerChain({ slow, fast }: Question): boolean {
  const [own, other] = [chainCycles(slow), fast && chainCycles(fast)];
  if (own === undefined || other === undefined) return false;
  const bindsTime = own * chaining.longestCycleNs > chaining.leastShare * slow.ns;
  const isOnlyCounter = own < chaining.fewestCyclesPerRound * hottest(slow);
  return own >= chaining.longerRatio * other && bindsTime && !isOnlyCounter;
}

function loopWithoutCalls(spot: Spot) {
  const loop = loopAround(spot);
  return loop?.some(({ flow }) => flow === 'call') ? undefined : loop;
}

/**
 * Returns the width of the widest vector in the loop around a spot, or else of its own instruction. Scalar code has 0.
 * A loop with calls is not judged as a whole, because its vectors mostly just copy a struct.
 */
function vectorWidth(spot: Spot): number {
  const instructions = loopWithoutCalls(spot) ?? [spot.instruction];
  return Math.max(0, ...instructions.map((each) => each?.vectorBits ?? 0));
}

/** Tells whether the faster case spends a notable time in vector code that the slower one runs far less, or not at all. */
export function hasVectorsOfItsOwn({ slow, fast }: Question): boolean {
  if (!fast) return false;
  const vectorSpots = (side: CaseEvidence) => side.spots('code').filter((spot) => vectorWidth(spot) > 0);
  const common = new Set(slow.spots('code').map(({ method }) => method));
  const inOwnMethodsNs = weightOf(vectorSpots(fast).filter(({ method }) => !common.has(method)));
  const extraNs = weightOf(vectorSpots(fast)) - weightOf(vectorSpots(slow));
  return Math.max(inOwnMethodsNs, extraNs) > ranking.negligibleShare * fast.ns;
}

export interface ScalarLoops {
  ns: number;
  sides: Sides;
  slowBits: number;
  fastBits: number;
  /** The faster case spends this share of its own time in the vector code that replaces the loops. */
  fastShare: number;
}

/** Returns the samples of one case in code that the other hardly runs. A method's vector code is apart from its other code. */
function spotsOnlyIn(own: CaseEvidence, other: CaseEvidence): Spot[] {
  const byCode = (side: CaseEvidence) => groupBy(side.spots('code'), (spot) => `${spot.method} ${vectorWidth(spot)}`);
  const others = byCode(other);
  return [...byCode(own)].flatMap(([code, spots]) =>
    weightOf(others.get(code) ?? []) < vectorizing.commonShare * weightOf(spots) ? spots : [],
  );
}

/**
 * Returns the slower case's loops that have narrower vectors than the code which replaces them, or none. The work that
 * both cases do is left out, since a vectorized search is so quick that it is often a small part of the faster case.
 */
export function scalarLoops(question: Question): ScalarLoops | undefined {
  const { slow, fast } = question;
  if (!fast) return undefined;
  const meanBits = (spots: Spot[]) =>
    sum(spots.map((spot) => spot.weight * vectorWidth(spot))) / (weightOf(spots) || 1);
  const replacing = spotsOnlyIn(fast, slow);
  const vectorized = replacing.filter((spot) => vectorWidth(spot) > 0);
  const fastBits = meanBits(vectorized);
  // The slower case may run the same vector code in a method with another name.
  const isAsWide = (spot: Spot) => vectorWidth(spot) >= fastBits;
  const vectorNs = weightOf(vectorized) - weightOf(spotsOnlyIn(slow, fast).filter(isAsWide));
  const leastNs = Math.max(vectorizing.leastShare * weightOf(replacing), ranking.negligibleShare * fast.ns);
  if (vectorNs < leastNs) return undefined;

  const narrower = narrowed(
    sampledIn(question, 'code'),
    (spot) => loopAround(spot) !== undefined && vectorWidth(spot) * vectorizing.widerRatio < fastBits,
  );
  // A loop that calls a method or allocates is slow for that reason, unless the samples show that it seldom does.
  const sides =
    gainOf(narrower) > vectorizing.leastShareWithCalls * (slow.ns - fast.ns)
      ? narrower
      : narrowed(narrower, (spot) => loopWithoutCalls(spot) !== undefined);
  const isOtherAlgorithm = hottest(fast) > 0 && hottest(fast) * vectorizing.mostElementsPerRound < hottest(slow);
  if (isOtherAlgorithm || gainOf(sides) > vectorizing.mostSpeedup * vectorNs) return undefined;
  return {
    ns: Math.max(0, gainOf(sides) - vectorNs),
    sides,
    slowBits: meanBits(sides.slow),
    fastBits,
    fastShare: weightOf(vectorized) / fast.ns,
  };
}
