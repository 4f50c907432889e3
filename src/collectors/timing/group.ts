// The timing engine. It measures a group's reference beside a few of the other cases at a time, wave after wave, until
// each case has its answer. docs/method.md defines wave, slice and the other terms.
import { isSettledEarly } from '../../analysis/timing.js';
import { awakeMs, repeatIfSuspended } from '../../host/clock.js';
import { type Caveat, suspendedCaveat } from '../../model/caveats.js';
import type { Launch } from '../../model/run.js';
import { fewestForInterval } from '../../stats/intervals.js';
import { alphaWhenCutShort, isPlainDifference, narrowingTo, plainLook } from '../../stats/looks.js';
import { sum } from '../../stats/moments.js';
import type { Benchmark, Program } from '../../targets/workload.js';
import {
  type ActiveCase,
  activeCase,
  addCaveat,
  canRunAgain,
  isBenchmark,
  isProgramCase,
  type Learned,
} from './active-case.js';
import { noteEvictedData } from './caches.js';
import { intervalWidth, isAnswered, isClose, isHopeless, openRatios, type Plan, planFor } from './plan.js';
import { takeCountedRuns } from './program-process.js';
import { noteDifferentResults, planResultChecks } from './result-check.js';
import type { TimingSettings } from './settings.js';
import { reasonToIsolate, runWave, type WaveOrder, type WaveResult } from './wave.js';

export interface TimingRequest {
  workload: Benchmark | Program;
  learned?: Learned | undefined;
}

export interface CaseTiming {
  launches: Launch[];
  /** The error rate that is left for the case's comparison. */
  alpha: number;
  failure: string | undefined;
  caveats: Caveat[];
  difference: ActiveCase['difference'];
  learned: Learned;
}

/** More processes than this in a wave push each other out of the caches, and add up in memory. */
const mostBesideReference = 3;
/** One process may spend this share of a case's budget on warming up. */
const warmUpShare = 0.8;

/** Returns a timing for each request. The first is the reference. If the signal aborts it, the finished waves are returned. */
export async function timeGroup(requests: TimingRequest[], settings: TimingSettings): Promise<CaseTiming[]> {
  const cases = requests.map(({ workload, learned }) => activeCase(workload, learned));
  const onWave = () => settings.onWave(sum(cases.map(({ launches }) => launches.length)));
  try {
    await takeCountedRuns(cases.filter(isProgramCase), settings.signal, settings.onProgramStart);
    await timeCases(cases, { ...settings, onWave });
  } catch (error) {
    if (!settings.signal?.aborted) throw error;
  }
  for (const active of cases) noteEvictedData(active);
  return cases.map(
    ({
      launches,
      alpha,
      failure,
      caveats,
      difference,
      calibration,
      lookAhead,
      writesFiles,
      memoryBytes,
      countedRun,
    }) => ({
      launches,
      alpha,
      failure,
      caveats,
      difference,
      learned: { calibration, lookAhead, writesFiles, memoryBytes, countedRun },
    }),
  );
}

type Settings = TimingSettings & { onWave(): void };

async function timeCases(cases: ActiveCase[], settings: Settings): Promise<void> {
  const [reference, ...others] = cases.filter(canRunAgain);
  if (!reference) return;
  if (others.length > 0) await runWaves(reference, others, settings);
  if (canRunAgain(reference)) noteDifferentResults(reference, others);
  if (canRunAgain(reference) && !others.some(canRunAgain)) await runWaves(reference, [], settings);
  if (canRunAgain(reference)) return;
  // The next case becomes the reference, and it has not run beside the others.
  for (const other of others.filter(canRunAgain)) other.launches = [];
  await timeCases(others, settings);
}

/** With no others, the reference is measured for its own sake. */
async function runWaves(reference: ActiveCase, others: ActiveCase[], settings: Settings): Promise<void> {
  const subjects = others.length > 0 ? others : [reference];
  const plans = new Map(subjects.map((active) => [active, planFor(active, others.length > 0, settings)]));
  const longest = (figure: 'budgetMs' | 'horizonMs') => Math.max(...[...plans.values()].map((plan) => plan[figure]));
  const budgetMs = longest('budgetMs');
  const horizonNs = longest('horizonMs') * 1e6;
  // The reference has a budget of its own for each batch that it joins.
  const totalMs = budgetMs * (others.length + batchesOf(others).length);
  let leftMs = totalMs;
  const memoryBytes = process.availableMemory();
  let conflict: string | undefined;

  /** Runs one wave, and returns the time that it took from the budget. */
  const runBatch = async (batch: ActiveCase[]): Promise<number> => {
    settings.onWave();
    planResultChecks(reference, batch);
    const cases: WaveOrder['cases'] = [reference, ...batch];
    const number = (reference.launches.at(-1)?.wave ?? -1) + 1;
    // A program is timed from its start to its end, so it cannot take turns with another.
    const isolated =
      settings.isolate || isProgramCase(reference) || (conflict ?? reasonToIsolate(cases, memoryBytes)) !== undefined;
    // Once a difference is plain, shorter timings show it as well.
    const quick = [...plans]
      .filter(([active]) => cases.includes(active))
      .every(([active, plan]) => plan.quick || isPlainDifference(openRatios(active, reference, plan)));
    const order = { number, cases, isolated, quick, warmUpBudgetNs: budgetMs * warmUpShare * 1e6, horizonNs };
    const { wave, began } = await runUndisturbedWave(order, settings);
    const found = await findConflict(wave, order, settings);
    conflict ??= found;
    if (!found) record(wave);

    const reason = conflict ?? reasonToIsolate(cases, memoryBytes);
    const text = `The cases ran one at a time, because ${reason}. The intervals may be wider as a result.`;
    if (reason && !settings.isolate)
      for (const active of cases.filter(isBenchmark)) addCaveat(active, 'isolated', text);
    return awakeMs() - began - wave.lookAheadMs;
  };

  // Every open case gets one wave in each round, so that all times are means over the same stretch of the machine's day.
  for (let roundMs = 0; canRunAgain(reference); leftMs -= roundMs) {
    const progress = { wavesLeft: Math.floor(leftMs / roundMs), spentShare: 1 - leftMs / totalMs };
    const states = new Map([...plans].map(([active, plan]) => [active, takeLook(active, reference, plan, progress)]));
    const goesOn = [...states.values()].includes('open');
    for (const [active, state] of states) {
      // A case close to its reference stays to the end, so that their times come from the same moments.
      if (state === 'over' || (state === 'answered' && !(goesOn && isClose(active, reference)))) plans.delete(active);
    }
    if (plans.size === 0) return;
    roundMs = 0;
    for (const batch of batchesOf(others.filter((active) => plans.has(active)))) {
      if (canRunAgain(reference)) roundMs += await runBatch(batch);
    }
  }
}

/** A wave in which jitlens was suspended is thrown away with its look ahead, and takes nothing from the budget. */
function runUndisturbedWave(order: WaveOrder, settings: Settings): Promise<{ wave: WaveResult; began: number }> {
  const lookAheads = order.cases.map(({ lookAhead }) => lookAhead);
  const attempt = async () => {
    for (const [i, active] of order.cases.entries()) active.lookAhead = lookAheads[i];
    return { began: awakeMs(), wave: await runWave(order, settings) };
  };
  return repeatIfSuspended(attempt, () => {
    for (const active of order.cases) addCaveat(active, suspendedCaveat.kind, suspendedCaveat.text);
  });
}

/** Splits cases into as few batches as fit into waves, of about equal size. No cases give one empty batch. */
function batchesOf(cases: ActiveCase[]): ActiveCase[][] {
  const count = Math.max(1, Math.ceil(cases.length / mostBesideReference));
  const boundary = (batch: number) => Math.ceil((batch * cases.length) / count);
  return Array.from({ length: count }, (_, batch) => cases.slice(boundary(batch), boundary(batch + 1)));
}

/** Decides whether a case needs more waves, and notes the error rate that is left. The budget allows `wavesLeft` more. */
function takeLook(
  active: ActiveCase,
  reference: ActiveCase,
  plan: Plan,
  { wavesLeft, spentShare }: { wavesLeft: number; spentShare: number },
): 'open' | 'answered' | 'over' {
  if (!canRunAgain(active)) return 'over';
  const waves = active.launches.length;
  const last = plan.looks.at(-1);
  const ratios = openRatios(active, reference, plan);
  const wantedHalfWidth = narrowingTo(ratios, spentShare);
  if (isSettledEarly(ratios, wantedHalfWidth)) {
    active.alpha = plainLook.alpha;
    return 'answered';
  }
  const look = plan.looks.find((each) => each.waves === waves);
  if (look && look !== last && wantedHalfWidth === undefined) {
    active.alpha = look.alpha;
    if (isAnswered(active, reference, plan) || isHopeless(active, reference, plan, wavesLeft)) return 'answered';
  }
  // This rate also stands if the user interrupts the next wave.
  active.alpha = look === last && last ? last.alpha : alphaWhenCutShort(plan.looks, waves);
  const finished = waves >= (last?.waves ?? 0) || (wavesLeft < 1 && !plan.exact && waves >= fewestForInterval);
  if (finished && plan.precision && !isAnswered(active, reference, plan)) {
    const percent = (share: number) => `±${Number((share * 100).toPrecision(2))}%`;
    const text = `It reached ${percent(intervalWidth(active, reference))}, not the ${percent(plan.precision)} asked for, in the time allowed. Raise --budget.`;
    if (waves >= fewestForInterval) addCaveat(active, 'precision-not-reached', text);
  }
  return finished ? 'over' : 'open';
}

/**
 * A benchmark that fails beside another may only be fighting over a port or a file, so it is tried alone. If it
 * works then, the cases cannot live side by side, and this returns the reason in words.
 */
async function findConflict(
  { failures }: WaveResult,
  order: WaveOrder,
  settings: Settings,
): Promise<string | undefined> {
  for (const [active, { failure, inCompany }] of failures) {
    if (!inCompany || !isBenchmark(active)) continue;
    const { subject, label } = active.workload.case;
    // A hang costs the whole timeout again, and without a setup there is hardly anything to fight over.
    if (failure.timedOut && !subject.hooks.GlobalSetup) continue;
    const alone = await runWave({ ...order, cases: [active], horizonNs: 0 }, settings);
    if (alone.failures.size === 0)
      return `${label.method} worked alone but not beside another (${failure.message.split('\n')[0]})`;
  }
  return undefined;
}

function record({ launches, failures }: WaveResult): void {
  for (const [active, launch] of launches) active.launches.push(launch);
  for (const [active, { failure }] of failures) {
    active.failure = failure.message;
    active.launches = [];
  }
}
