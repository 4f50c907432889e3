// These causes are extra instructions. own-code.ts decides how much time each gets.
import { shortName } from '../../model/method-key.js';
import { percent } from '../../model/percent.js';
import type { CaseEvidence } from './case-evidence.js';
import {
  beyondWork,
  type CauseEstimate,
  type CauseRule,
  countedLine,
  extra,
  hasMore,
  located,
  type Question,
  sampledIn,
  sidesOf,
  versus,
} from './cause.js';
import { gainOf, lineOfGain, methodOfGain, mistakeOfGain, narrowed } from './difference.js';
import { hasVectorsOfItsOwn, scalarLoops } from './instruction-evidence.js';
import { executedCount, isBoundsCheckSpot, isCallSpot, isTestSpot, ownCodeTimes } from './own-code.js';
import { heaviestFirst, passesLine, type Spot, weightOf } from './spots.js';
import { assumedCost, counting, ranking } from './thresholds.js';

const executedLine = (question: Question, test: (spot: Spot) => boolean) =>
  countedLine(
    question,
    sidesOf(question, ({ executed }) => executed.filter(test)),
  );

export const boundsChecks: CauseRule = {
  needs: ['samples', 'hits'],
  weigh: (question) => ({
    ns: ownCodeTimes(question).boundsChecks,
    isPresent: hasMore(question, executedCount(isBoundsCheckSpot)),
    line: executedLine(question, isBoundsCheckSpot),
    measured: `It runs ${versus(question, executedCount(isBoundsCheckSpot), 'bounds checks')}.`,
    inferred: `This estimate assumes that each bounds check costs as much as ${assumedCost.boundsCheckInstructions} average instructions.`,
    advice: "Put the array or a span of it in a local variable, and loop up to that variable's Length.",
  }),
};

export const notInlined: CauseRule = {
  needs: ['samples', 'hits'],
  weigh(question) {
    const [callee] = (question.slow.counts?.calls ?? []).toSorted((a, b) => b.count - a.count);
    const most = callee && callee.count > 1 ? ` The method called most often is ${callee.name}.` : '';
    return {
      ns: ownCodeTimes(question).calls,
      isPresent: hasMore(question, executedCount(isCallSpot)),
      line: executedLine(question, isCallSpot),
      measured: `It makes ${versus(question, executedCount(isCallSpot), 'calls')}.${most}`,
      inferred: `This estimate assumes that each call costs as much as ${assumedCost.callInstructions} average instructions.`,
      advice:
        'Make the called method small and non-virtual, or mark it AggressiveInlining. "jitlens asm" shows why a call was not inlined.',
    };
  },
};

export const vectorization: CauseRule = {
  needs: ['pair', 'samples', 'machine-code'],
  weigh(question) {
    const loops = scalarLoops(question);
    if (!loops && hasVectorsOfItsOwn(question))
      return {
        unchecked: 'The faster case has SIMD code, but no loop of the slower case was found to do the same job.',
      };
    if (!loops) return 'ruled-out';
    const width = (bits: number) => `about ${2 ** Math.round(Math.log2(bits))} bits wide`;
    const own =
      loops.slowBits > 64 ? `whose SIMD instructions are ${width(loops.slowBits)}` : 'without SIMD instructions';
    return {
      ns: ownCodeTimes(question).vectors,
      isPresent: true,
      line: lineOfGain(loops.sides),
      measured: `It spends its extra time in loops ${own}. The faster case spends ${percent(loops.fastShare)} of its time in SIMD code that is ${width(loops.fastBits)}.`,
      inferred: "This estimate assumes that those loops do the same job as the faster case's SIMD code.",
      advice: 'Use Span methods, TensorPrimitives or Vector<T>. The JIT does not vectorize loops by itself.',
    };
  },
};

const instructions = (side: CaseEvidence) => side.count('instructions');

const lessWorkAdvice = 'Do this less often, keep its result, or use a better algorithm.';

export const moreWork: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const { slow, fast } = question;
    const sides = sampledIn(question, 'code');
    const times = ownCodeTimes(question);
    const lacking = [slow, fast].find((side) => side && instructions(side) === undefined);
    // Without counts, the time in a framework method that is known to do needless work is still measured.
    const known = mistakeOfGain(sides, 'more-work');
    if (lacking && fast && !known) return uncountedWork(question) ?? { unchecked: lacking.whyNot('instructions') };
    const knownNs = known ? Math.min(gainOf(known.sides), times.otherWork + times.stalled) : 0;
    // A program has many lines, and the method that is named must not belong to another.
    const line = fast ? undefined : lineOfGain(sides);
    const near = narrowed(sides, (spot) => !line || spot.users.length === 0 || passesLine(spot, line.place));
    const sentences = [
      !lacking && countedWork(question),
      !known && `The most ${fast ? 'extra ' : ''}time is spent in ${shortName(methodOfGain(near) ?? '')}.`,
      known && `That takes ${percent(gainOf({ ...known.sides, fast: [] }) / slow.ns)} of its samples.`,
    ];
    const measured = (known ? sentences.toReversed() : sentences).filter(Boolean).join(' ');
    return {
      ns: fast ? Math.max(times.otherWork, knownNs) : times.otherWork + times.stalled,
      isPresent: hasMore(question, instructions),
      ...located(sides, 'more-work', measured, lessWorkAdvice),
      inferred: fast && !known ? 'This estimate assumes that all instructions take equally long.' : undefined,
    };
  },
};

/** Without counts, samples still show the time in framework methods that the faster case does not call. */
function uncountedWork(question: Question): CauseEstimate | undefined {
  const { slow, fast } = sampledIn(question, 'code');
  const onlyHere = frameworkMethodAbsentFrom(fast);
  const spots = slow.filter(onlyHere);
  const gain = gainOf({ slow: spots, fast: fast.filter(frameworkMethodAbsentFrom(slow)) });
  const times = ownCodeTimes(question);
  const ns = Math.min(gain, times.otherWork + times.stalled);
  if (ns <= ranking.notableShare * extra(question, (side) => side.ns)) return undefined;
  const [name = ''] = heaviestFirst(spots, onlyHere);
  return {
    ns,
    line: lineOfGain({ slow: spots, fast: [] }),
    measured: `${percent(weightOf(spots) / question.slow.ns)} of its samples are in framework methods that the faster case was not seen to call, mainly ${shortName(name)}.`,
    inferred: 'Instructions were not counted, so a part of this time may be cache misses or branch misses.',
    advice: lessWorkAdvice,
  };
}

/** The returned function gives a spot's outermost framework method that none of `others` has. */
function frameworkMethodAbsentFrom(others: Spot[]): (spot: Spot) => string | undefined {
  const seen = new Set(others.flatMap(({ stack }) => stack.map(({ name }) => name)));
  return ({ stack }) => stack.find(({ kind, name }) => kind === 'framework' && !seen.has(name))?.name;
}

function countedWork(question: Question): string {
  const counter = question.slow.counts?.counters.instructions;
  const exactly = counter && 'exact' in counter && counter.exact ? ', counted exactly' : '';
  const tests = executedCount(isTestSpot);
  const hasMoreTests = question.fast && beyondWork(question, tests) > counting.notableTestShare * tests(question.slow);
  const detail = hasMoreTests ? ` Among them are ${versus(question, tests, 'loop tests and other branches')}.` : '';
  return `It runs ${versus(question, instructions, 'instructions')}${exactly}.${detail}`;
}
