// These causes are time that samples show in one service of the runtime, of the framework or of the kernel.

import { hasCaveat } from '../../model/caveats.js';
import { percent } from '../../model/percent.js';
import { holderOf } from '../waits.js';
import type { CaseEvidence } from './case-evidence.js';
import {
  type CauseRule,
  extra,
  extraTime,
  located,
  type Question,
  sampledIn,
  sampleShare,
  sidesOf,
  versus,
} from './cause.js';
import { gainOf, lineOfGain, narrowed, type Sides } from './difference.js';
import { leadingMemoryCause } from './memory-causes.js';
import { ownCodeTimes } from './own-code.js';
import { heaviestFirst, passesLine, weightOf } from './spots.js';
import { assumedCost, locating, ranking } from './thresholds.js';
import { holderSentence, waitKindAt, waitWords } from './wait-words.js';

export const exceptions: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const { thrown, bytes } = question.slow;
    const ns = extraTime(question, 'exceptions');
    // Every throw allocates, if only its stack trace.
    if (thrown === 0 || (thrown === undefined && bytes === 0)) return 'ruled-out';
    if (thrown === undefined && ns <= 0) return { unchecked: 'Exceptions were not counted.' };
    const counted = thrown ? `It throws ${versus(question, (side) => side.thrown, 'exceptions')}. ` : '';
    const measured = counted + sampleShare(question, 'exceptions', 'in throwing and catching');
    const advice = 'If the failure is common, check for it first, or use a Try method.';
    // The stacks of native unwinding are often lost. The exception objects show where it is thrown all the same.
    const made = narrowed(
      sidesOf(question, ({ allocations }) => allocations),
      ({ method, users }) => method.endsWith('Exception') && users.length > 0,
    );
    const sides = made.slow.length > 0 ? made : sampledIn(question, 'exceptions');
    return {
      ns,
      ...located(sides, 'exceptions', measured, advice),
      isPresent: extra(question, (side) => side.thrown) > 0,
    };
  },
};

export const repeatedSetup: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    // A program may build such an object just once, and its samples cannot tell.
    const measured = sampleShare(question, 'setup', 'in building it');
    const inferred = question.slow.isProgram ? 'The advice assumes that the line runs more than once.' : undefined;
    const found = located(sampledIn(question, 'setup'), 'repeated-setup', measured, 'Build it once, and keep it.');
    const ns = extraTime(question, 'setup');
    // What the user's own code builds again and again looks like any other work, allocation or compilation.
    const building = ns + extraTime(question, 'memory') + extraTime(question, 'jit') + extraTime(question, 'code');
    const gap = extra(question, (side) => side.ns);
    const mayBuild = extra(question, ({ bytes }) => bytes) > 0 && building > ranking.notableShare * gap;
    if (ns < ranking.negligibleShare * gap && mayBuild)
      return { unchecked: "jitlens recognises repeated setup only in the framework's types, such as Regex." };
    return { ns, ...found, inferred };
  },
};

/** A compiled Regex meets the JIT only when it is first used. The line to change is the one that builds it. */
function compilingSides(question: Question): Sides {
  const emitting = narrowed(sampledIn(question, 'setup'), ({ beneath }) =>
    beneath.some((name) => /\.Regex(LWCG)?Compiler\./.test(name)),
  );
  return !question.slow.isProgram && gainOf(emitting) > 0 ? emitting : sampledIn(question, 'jit');
}

export const jitTime: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const { slow } = question;
    const line = lineOfGain(compilingSides(question));
    // The runtime optimizes on a thread of its own, which no line of the benchmark calls.
    if (!line && !slow.isProgram && slow.time('jit') > 0 && hasCaveat(slow.summary.caveats, 'not-final-tier'))
      return { unchecked: 'Warm-up had not finished, so the JIT was still at work for other reasons.' };
    return {
      ns: extraTime(question, 'jit'),
      line,
      measured: sampleShare(question, 'jit', 'in generating code and in the JIT compiler'),
      advice: question.slow.isProgram
        ? 'To speed up start-up, publish with ReadyToRun. Compile each expression tree or Regex only once.'
        : 'Compile each expression tree, DynamicMethod or Regex once, and keep the result.',
    };
  },
};

const blockedTime = ({ lockWaits = [] }: CaseEvidence) => weightOf(lockWaits);
/** While one thread waits for a lock, its holder may be waiting too. That time is counted for the lock alone. */
const otherWaiting = (side: CaseEvidence) => Math.max(0, side.time('waiting') - blockedTime(side));

export const lockContention: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const { contentions } = question.slow;
    const ns = extraTime(question, 'locks');
    if (contentions === 0) return 'ruled-out';
    const isPresent = extra(question, (side) => side.contentions) > 0;
    const counted = contentions ? `It has ${versus(question, (side) => side.contentions, 'lock contentions')}` : '';
    const blockedNs = extra(question, blockedTime);
    const advice =
      'Give each thread its own state and combine the results at the end, or hold the lock for a shorter time.';
    const { wall } = question.slow;
    const traced = sidesOf(
      question,
      ({ lockWaits, waits }) => lockWaits ?? waits.filter((spot) => waitKindAt(spot) === 'lock'),
    );
    const waitsAt = lineOfGain(traced);
    const holder = holderSentence(wall && waitsAt && holderOf(wall, waitsAt.place));
    if (blockedNs > Math.max(0, ns))
      return {
        ns: ns + blockedNs,
        line: waitsAt,
        measured:
          `${counted && `${counted}. `}For ${percent(blockedTime(question.slow) / question.slow.ns)} of the time, at least one thread waits for a lock. ${holder}`.trim(),
        advice,
        isPresent,
        // The thread that holds the lock may be working meanwhile.
        overlaps: ['more-work', 'allocation'],
      };
    if (contentions === undefined && !question.slow.lockWaits && ns < ranking.notableShare * question.slow.ns)
      return { unchecked: 'Lock contentions were not counted, and waits for a lock were not recorded.' };
    return {
      ns,
      line: (!question.slow.lockWaits && waitsAt) || lineOfGain(sampledIn(question, 'locks')),
      measured:
        `${counted && `${counted}. `}${sampleShare(question, 'locks', 'in taking and releasing locks')} ${holder}`.trim(),
      advice,
      isPresent,
    };
  },
};

export const waiting: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const estimate = {
      ns: extra(question, otherWaiting),
      isPresent: extraTime(question, 'waiting') > ranking.negligibleShare * extra(question, ({ ns }) => ns),
    };
    const measured = sampleShare(question, 'waiting', 'waiting time, when no thread was running');
    // The waits for a lock that raise events are a cause of their own.
    const traced = sidesOf(question, ({ waits, lockWaits }) =>
      waits.filter((spot) => !lockWaits?.length || waitKindAt(spot) !== 'lock'),
    );
    const placed = narrowed(traced, ({ users }) => users.length > 0);
    const line = gainOf(placed) > locating.mistakeShare * gainOf(traced) ? lineOfGain(traced) : undefined;
    const atLine = placed.slow.filter((spot) => line && passesLine(spot, line.place));
    const [kind] = heaviestFirst(atLine, waitKindAt);
    if (kind) {
      const { doing, advice } = waitWords[kind];
      return {
        ...estimate,
        line,
        measured: `At this line, the code is ${doing}. ${measured}`,
        advice,
      };
    }
    const advice = 'Look for sleeps, blocking I/O and hand-offs between threads. Batch them, or run them concurrently.';
    return { ...estimate, line: lineOfGain(sampledIn(question, 'waiting')), measured, advice };
  },
};

export const pageFaults: CauseRule = {
  needs: ['samples', 'page-faults'],
  weigh(question) {
    const faults = versus(question, (side) => side.count('pageFaults'), 'page faults');
    const mostNs = extra(question, (side) => side.count('pageFaults')) * assumedCost.pageFaultNs;
    const common = {
      ...(leadingMemoryCause(question) === 'large-objects' && { partOf: 'large-objects' as const }),
      advice: 'Reuse the memory. The OS has to map and clear each new page when it is first used.',
    };
    if (question.slow.isSampledBySuspending)
      return {
        ...common,
        ns: Math.min(Math.max(0, extraTime(question, 'kernel')) + ownCodeTimes(question).pageFaults, mostNs),
        // The faults may also lie in the allocator's time, where they cannot be told from its other work.
        isPresent: mostNs > ranking.notableShare * extra(question, ({ ns }) => ns),
        line: lineOfGain(sampledIn(question, 'code')),
        measured: `It has ${faults}.`,
        inferred: `Windows does not show their time. This estimate assumes that each costs up to ${assumedCost.pageFaultNs / 1000} μs.`,
      };
    return {
      ...common,
      ns: Math.min(extraTime(question, 'kernel'), mostNs),
      line: lineOfGain(sampledIn(question, 'kernel')),
      measured: `It has ${faults}. ${sampleShare(question, 'kernel', 'in the kernel')}`,
      inferred: 'This estimate assumes that the time in the kernel is spent on those page faults.',
    };
  },
};
