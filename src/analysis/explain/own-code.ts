// This file divides the extra time in a case's own instructions among the causes that compete for it.
//
// What samples show comes first: slow instructions, writes that threads fight over, and loops that lack vectors. Then come
// the extra instructions, which are counted. Simulated misses can only have the time that is left, and a chain of
// dependent instructions or the code's alignment only what the misses leave.
import { groupBy } from '../../model/collections.js';
import type { Cause } from '../../model/summary.js';
import { sum } from '../../stats/moments.js';
import type { CaseEvidence } from './case-evidence.js';
import { beyondWork, extra, extraTime, gainBeyondChance, type Question, sampledIn } from './cause.js';
import { gainOf, mistakeOfGain } from './difference.js';
import { contendedWrites, hasLongerChain, isSlow, scalarLoops, slowSamples } from './instruction-evidence.js';
import { hottest } from './loops.js';
import { type Spot, weightOf } from './spots.js';
import { assumedCost, counting } from './thresholds.js';

export interface OwnCodeTimes {
  sharing: number;
  vectors: number;
  slowSampled: number;
  /** These three are parts of the time of the extra instructions. */
  boundsChecks: number;
  calls: number;
  otherWork: number;
  /** These four are estimates from counts and assumed costs. The last is 0 where samples show the kernel's part in page faults. */
  slowCounted: number;
  branchMisses: number;
  cacheMisses: number;
  pageFaults: number;
  /** These estimates together claimed more time than there is, so each was scaled down. */
  overlapping: Cause[];
  /** Nothing above explains this time. */
  stalled: number;
}

export const isBoundsCheckSpot = ({ instruction }: Spot) => instruction?.boundsCheck === true;
export const isCallSpot = ({ instruction }: Spot) => instruction?.flow === 'call';
export const isTestSpot = ({ instruction }: Spot) => instruction?.flow === 'branch' && !instruction.boundsCheck;
export const executedCount = (test: (spot: Spot) => boolean) => (side: CaseEvidence) =>
  weightOf(side.executed.filter(test));

export function isCountedByCpu({ counts }: CaseEvidence, name: string): boolean {
  const counter = counts?.counters[name];
  return counter !== undefined && 'source' in counter && counter.source === 'hardware';
}

const known = new WeakMap<Question, OwnCodeTimes>();

export function ownCodeTimes(question: Question): OwnCodeTimes {
  const times = known.get(question) ?? divide(question);
  known.set(question, times);
  return times;
}

function divide(question: Question): OwnCodeTimes {
  const sharing = Math.max(0, gainOf(contendedWrites(question)));
  const slowSampled = sharing > 0 ? 0 : gainBeyondChance(question, slowSamples(question));
  const ordinary = Math.max(0, extraTime(question, 'code') - sharing - slowSampled);
  const vectors = Math.min(ordinary, scalarLoops(question)?.ns ?? 0);
  const parts = workParts(question);
  const work = Math.max(
    0,
    Math.min(ordinary, Math.max(workTime(question, parts.added), needlessTime(question))) - vectors,
  );
  const left = ordinary - vectors - work;

  const missCost = (name: string, ns: number, margin = 1) => {
    const misses = (side: CaseEvidence) => (side.count(name) ?? 0) * (side === question.fast ? margin : 1);
    return ns * Math.max(0, beyondWork(question, misses));
  };
  const branchMargin = isCountedByCpu(question.slow, 'branchMisses') ? 1 : counting.simulatedMissRatio;
  const claims = {
    'slow-instruction': Math.max(
      0,
      beyondWork(question, executedCount(isSlow)) * assumedCost.slowInstructionNs - slowSampled,
    ),
    'branch-misses': missCost('branchMisses', assumedCost.branchMissNs, branchMargin),
    'cache-misses': missCost('l1Misses', assumedCost.l1MissNs) + missCost('cacheMisses', assumedCost.lastLevelMissNs),
    'page-faults': question.slow.isSampledBySuspending ? missCost('pageFaults', assumedCost.pageFaultNs) : 0,
  };
  const claimed = sum(Object.values(claims));
  const scale = claimed > left ? left / claimed : 1;
  const rivals = Object.entries(claims).filter(([, ns]) => ns > counting.rivalShare * claimed);
  return {
    sharing,
    vectors,
    slowSampled,
    boundsChecks: work * parts.boundsChecks,
    calls: work * parts.calls,
    otherWork: work * (1 - parts.boundsChecks - parts.calls),
    slowCounted: claims['slow-instruction'] * scale,
    branchMisses: claims['branch-misses'] * scale,
    cacheMisses: claims['cache-misses'] * scale,
    pageFaults: claims['page-faults'] * scale,
    overlapping: scale < 1 && rivals.length > 1 ? rivals.map(([kind]) => kind as Cause) : [],
    stalled: left - claimed * scale,
  };
}

/**
 * Returns the time in a known mistake that only the slower case makes. Its cache misses are a part of it. Counts can
 * miss such work, because one instruction can copy a whole block.
 */
function needlessTime(question: Question): number {
  const { sides } = mistakeOfGain(sampledIn(question, 'code'), 'more-work') ?? {};
  return sides?.fast.length === 0 ? gainOf(sides) : 0;
}

/** Returns the time that the extra instructions take. For a lone case, that is all of them at the best pace of a CPU. */
function workTime(question: Question, added: number): number {
  const { slow, fast } = question;
  const own = slow.count('instructions');
  const other = fast?.count('instructions');
  if (!fast) return (own ?? 0) / assumedCost.mostInstructionsPerNs;
  if (!own || !other) return 0;
  // Instructions that run while the loop waits for its chain cost no more than the faster case's do.
  const isSameAlgorithm = own <= counting.slowestOrdinaryPace * other;
  if (isSameAlgorithm && hasLongerChain(question)) return (Math.max(0, own - other) * fast.ns) / other;
  // The more the counts differ, the less alike are the instructions, and the more their pace may differ too.
  const slowestPace = (Math.min(counting.slowestOrdinaryPace, own / other) * fast.ns) / other;
  const pace = Math.min(slow.time('code') / own, slowestPace);
  // Some of the instructions may lie in other buckets, whose time is not to be had here.
  return own > counting.otherAlgorithmRounds * other
    ? extraTime(question, 'code')
    : (own > other ? Math.max(own - other, added) : 0) * pace;
}

/**
 * Returns the shares of bounds checks and of calls in the extra instructions. The slower case may save instructions of
 * another kind, so each kind is set against all that was added, and not against the net difference.
 */
function workParts(question: Question): { boundsChecks: number; calls: number; added: number } {
  const { slow, fast } = question;
  // With far more rounds it is another algorithm, and its checks and calls are only a part of its extra work.
  if (fast && hottest(fast) * counting.otherAlgorithmRounds < hottest(slow))
    return { boundsChecks: 0, calls: 0, added: 0 };
  const added = (test: (spot: Spot) => boolean, instructionsEach: number, leftOut = 0) => {
    const count = beyondWork(question, executedCount(test)) - leftOut;
    return count < counting.fewestAddedInstructions ? 0 : count * instructionsEach;
  };
  // The user cannot remove a check from a method of the framework, so that is a part of the extra work.
  const isOwnCheck = (spot: Spot) => isBoundsCheckSpot(spot) && spot.stack[0]?.kind !== 'framework';
  const boundsChecks = added(isOwnCheck, assumedCost.boundsCheckInstructions);
  const calls = added(isCallSpot, assumedCost.callInstructions, callsForOtherWork(question));
  const tests = added(isTestSpot, assumedCost.testInstructions);
  const net = extra(question, (side) => weightOf(side.executed));
  const all = Math.max(1, net, boundsChecks + calls + tests);
  return { boundsChecks: boundsChecks / all, calls: calls / all, added: boundsChecks + calls + tests };
}

/**
 * Counts the calls of framework methods that no faster case runs at all, not even inlined. The user cannot have
 * those inlined, so the calls are a part of the extra work. A method that does less than its call costs is left out.
 */
function callsForOtherWork({ slow, fast }: Question): number {
  const common = new Set(fast?.executed.map(({ method }) => method));
  const frameworks = slow.executed.filter(({ stack }) => stack[0]?.kind === 'framework');
  const byMethod = groupBy(frameworks, ({ method }) => method);
  const calls = (slow.counts?.calls ?? []).filter(
    ({ name, count }) => !common.has(name) && weightOf(byMethod.get(name) ?? []) > assumedCost.callInstructions * count,
  );
  return sum(calls.map(({ count }) => count));
}
