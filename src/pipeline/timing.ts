// The steps that time a group.
import { randomInt } from 'node:crypto';
import { compareTimes } from '../analysis/timing.js';
import { type CaseTiming, timeGroup } from '../collectors/timing/group.js';
import type { EffortSettings } from '../collectors/timing/settings.js';
import { at } from '../model/collections.js';
import { ProbeProcess } from '../runtimes/probe-client/process.js';
import { seededRandom } from '../stats/random.js';
import type { Benchmark, Program } from '../targets/workload.js';
import { type CaseState, isRunnable, type Step, type StepContext, withFailure, withResult } from './step.js';

type TimeableCase = CaseState & { workload: Benchmark | Program };

/** An unclear pair is measured again too, if NEW seems to take this many times as long. */
const suspiciousRatio = 1.03;

export function timingStep(effort: EffortSettings): Step {
  return async (cases, context) => {
    const timings = await time(cases.filter(isTimeable), effort, context);
    return cases.map((state) => {
      const timing = timings.get(state);
      if (!timing) return state;
      const { launches, alpha, failure, caveats, learned } = timing;
      const { lookAhead } = learned;
      const program = learned.countedRun?.program;
      const timed = withResult(
        { ...state, learned },
        { launches, alpha, ...(program && { program }), ...(lookAhead && { lookAhead }) },
        caveats,
      );
      return withFailure(timed, failure);
    });
  };
}

/** Among many pairs, one will look slower by chance. So a pair whose NEW seems slower is measured again, in new processes. */
export function confirmationStep(effort: EffortSettings): Step {
  return async (cases, context) => {
    const [old, current] = cases.filter(isTimeable);
    const first = old && current && compareTimes(current.result, old.result);
    if (!old || !current || !first) return cases;
    const isSuspect = first.verdict === 'slower' || (first.verdict === 'unclear' && first.ratio > suspiciousRatio);
    if (!isSuspect) return cases;

    const timings = [...(await time([old, current], effort, context)).values()];
    const reference = at(timings, 0).launches;
    const { launches, alpha } = at(timings, 1);
    if (reference.length === 0 || launches.length === 0 || context.limits.signal?.aborted) return cases;
    return [old, withResult(current, { again: { launches, reference, alpha } })];
  };
}

function isTimeable(state: CaseState): state is TimeableCase {
  return isRunnable(state) && state.workload.kind !== 'recording';
}

async function time(
  cases: TimeableCase[],
  effort: EffortSettings,
  { limits, progress }: StepContext,
): Promise<Map<CaseState, CaseTiming>> {
  const timings = await timeGroup(cases, {
    ...effort,
    signal: limits.signal,
    startProbe: (command) => new ProbeProcess(command, limits),
    random: seededRandom(randomInt(2 ** 32)),
    onWave: (launches) => progress.timing(launches, effort),
    onProgramStart: progress.programStarts,
  });
  return new Map(cases.map((state, i) => [state, at(timings, i)]));
}
