// The steps that time a group.
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { compareTimes } from '../analysis/timing.js';
import { type CaseTiming, timeGroup } from '../collectors/timing/group.js';
import type { EffortSettings } from '../collectors/timing/settings.js';
import type { Caveat } from '../model/caveats.js';
import { at } from '../model/collections.js';
import type { CaseResult } from '../model/run.js';
import { differenceSentence } from '../model/value-difference.js';
import { ProbeProcess } from '../runtimes/probe-client/process.js';
import { seededRandom } from '../stats/random.js';
import type { Benchmark, Program } from '../targets/workload.js';
import { type CaseState, isRunnable, type Step, type StepContext, withFailure, withResult } from './step.js';

type TimeableCase = CaseState & { workload: Benchmark | Program };

/** An unclear pair is measured again too, if NEW seems to take this many times as long. */
const suspiciousRatio = 1.03;
/** Each side of a pair may take this long to show that it is within a gate's limit. */
const gateBudgetMs = 10_000;

export function timingStep(effort: EffortSettings): Step {
  return async (cases, context) => {
    const timings = await time(cases.filter(isTimeable), effort, context);
    const [reference] = [...timings].find(([, { failure }]) => failure === undefined) ?? [];
    return cases.map((state) => {
      const timing = timings.get(state);
      if (!timing) return state;
      const { launches, alpha, failure, caveats, learned } = timing;
      const { lookAhead } = learned;
      const program = learned.countedRun?.program;
      const timed = withResult(
        { ...state, learned },
        { launches, alpha, ...(program && { program }), ...(lookAhead && { lookAhead }) },
        [...resultCaveats(timing, state, reference), ...caveats, ...threadCaveats(state.result)],
      );
      return withFailure(timed, failure);
    });
  };
}

function resultCaveats({ difference }: CaseTiming, { result }: CaseState, reference: CaseState | undefined): Caveat[] {
  if (!difference || !reference) return [];
  const text = `${differenceSentence(difference, result, reference.result)} If they should compute the same, one of them has a bug.`;
  return [{ kind: 'different-results', text }];
}

function threadCaveats({ threads = 1 }: CaseResult): Caveat[] {
  const cores = availableParallelism();
  if (threads <= cores) return [];
  const text = `This machine lets jitlens use ${cores} ${cores === 1 ? 'core' : 'cores'}, so the ${threads} threads took turns. The result does not show how the code scales on ${threads} cores.`;
  return [{ kind: 'too-many-threads', text }];
}

/**
 * Among many pairs, one will look slower by chance. So a pair whose NEW seems slower is measured again, in new processes.
 * So is a pair whose interval is too wide to rule out `limit`, the share by which a gate lets NEW exceed OLD.
 */
export function confirmationStep(effort: EffortSettings, limit: number | undefined): Step {
  return async (cases, context) => {
    const [old, current] = cases.filter(isTimeable);
    const first = old && current && compareTimes(current.result, old.result);
    if (!old || !current || !first) return cases;
    const isSuspect = first.verdict === 'slower' || (first.verdict === 'unclear' && first.ratio > suspiciousRatio);
    const isOpen = limit !== undefined && (first.high ?? 0) > 1 + limit && (first.low ?? 0) <= 1 + limit;
    if (!isSuspect && !isOpen) return cases;

    const timings = [...(await time([old, current], isOpen ? effortFor(limit, effort) : effort, context)).values()];
    const reference = at(timings, 0).launches;
    const { launches, alpha } = at(timings, 1);
    if (reference.length === 0 || launches.length === 0 || context.limits.signal?.aborted) return cases;
    return [old, withResult(current, { again: { launches, reference, alpha } })];
  };
}

/** Aims at an interval that is narrow enough for unchanged code to pass, unless the user has chosen the effort. */
function effortFor(limit: number, effort: EffortSettings): EffortSettings {
  if (effort.quick || effort.precision || effort.launchCount || limit === 0) return effort;
  return { ...effort, precision: limit / 2, budgetMs: effort.budgetMs ?? gateBudgetMs };
}

function isTimeable(state: CaseState): state is TimeableCase {
  return isRunnable(state) && (state.workload.kind === 'benchmark' || state.workload.kind === 'program');
}

async function time(
  cases: TimeableCase[],
  effort: EffortSettings,
  { limits, progress }: StepContext,
): Promise<Map<CaseState, CaseTiming>> {
  const timings = await timeGroup(cases, {
    ...effort,
    signal: limits.signal,
    cores: availableParallelism(),
    startProbe: (command) => new ProbeProcess(command, limits),
    random: seededRandom(randomInt(2 ** 32)),
    onWave: (launches) => progress.timing(launches, effort),
    onProgramStart: progress.programStarts,
  });
  return new Map(cases.map((state, i) => [state, at(timings, i)]));
}
