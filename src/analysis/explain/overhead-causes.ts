// These causes are services that the code asks for too often: of the collector, of the kernel and of the thread pool.
import { shortName } from '../../model/method-key.js';
import type { CaseSummary } from '../../model/summary.js';
import { type CauseRule, extraTime, sampledIn, sampleShare, versus } from './cause.js';
import { lineOfGain, methodOfGain } from './difference.js';
import { counting, queuing } from './thresholds.js';

export const forcedGc: CauseRule = {
  needs: ['samples'],
  weigh: (question) => ({
    ns: extraTime(question, 'forced-gc'),
    line: lineOfGain(sampledIn(question, 'forced-gc')),
    measured: sampleShare(question, 'forced-gc', 'in GC.Collect, or in waiting for finalizers'),
    advice: 'Remove the call. The runtime collects by itself, and far less often.',
  }),
};

export const systemCalls: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const sides = sampledIn(question, 'system-calls');
    const caller = shortName(methodOfGain(sides) ?? '');
    return {
      ns: extraTime(question, 'system-calls'),
      line: lineOfGain(sides),
      measured: sampleShare(question, 'system-calls', `in system calls, mainly from ${caller}`),
      advice: 'Call it less often, or keep its result. To read or write in larger pieces, use a BufferedStream.',
    };
  },
};

/** Tells whether a case gives the thread pool clearly more work items than the faster one. */
export function queuesMore(slow: CaseSummary, fast: CaseSummary | undefined): boolean {
  const own = slow.threading?.completedWorkItems ?? 0;
  if (!fast) return own >= queuing.fewestItemsAlone;
  return own - counting.presentRatio * (fast.threading?.completedWorkItems ?? 0) >= queuing.fewestExtraItems;
}

export const taskOverhead: CauseRule = {
  needs: ['samples'],
  weigh(question) {
    const { slow, fast } = question;
    if (slow.workItems === undefined) return { unchecked: "The thread pool's work items were not counted." };
    if (!queuesMore(slow.summary, fast?.summary)) return 'ruled-out';
    const items = versus(question, ({ workItems }) => workItems, 'work items');
    return {
      ns: extraTime(question, 'tasks'),
      isPresent: true,
      line: lineOfGain(sampledIn(question, 'tasks')),
      measured: `It gives the thread pool ${items}. ${sampleShare(question, 'tasks', 'in queuing tasks, and in spinning until the next one')}`,
      advice: 'Hand work to other threads less often. Run short work directly, or hand over many items at once.',
    };
  },
};
