// The timing engine. It measures a group's reference beside a few of the other cases at a time, wave after wave, until
// each case has its answer. docs/method.md defines wave, slice and the other terms.
import { isSettledEarly } from '../../analysis/timing.js';
import type { Caveat } from '../../model/caveats.js';
import type { Launch } from '../../model/run.js';
import { fewestForInterval } from '../../stats/intervals.js';
import { alphaWhenCutShort, isPlainDifference, plainLook } from '../../stats/looks.js';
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
import { intervalWidth, isAnswered, isClose, isHopeless, openRatios, type Plan, planFor } from './plan.js';
import { takeCountedRuns } from './program-process.js';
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
  return cases.map(({ launches, alpha, failure, caveats, calibration, writesFiles, memoryBytes, countedRun }) => ({
    launches,
    alpha,
    failure,
    caveats,
    learned: { calibration, writesFiles, memoryBytes, countedRun },
  }));
}

type Settings = TimingSettings & { onWave(): void };

async function timeCases(cases: ActiveCase[], settings: Settings): Promise<void> {
  const [reference, ...others] = cases.filter(canRunAgain);
  if (!reference) return;
  const batches = Math.ceil(others.length / mostBesideReference);
  for (let batch = 0; batch < batches && canRunAgain(reference); batch++) {
    const from = Math.ceil((batch * others.length) / batches);
    const to = Math.ceil(((batch + 1) * others.length) / batches);
    await runBatch(reference, others.slice(from, to), settings);
  }
  if (canRunAgain(reference) && !others.some(canRunAgain)) await runBatch(reference, [], settings);
  if (canRunAgain(reference)) return;
  // The next case becomes the reference, and it has not run beside the others.
  for (const other of others.filter(canRunAgain)) other.launches = [];
  await timeCases(others, settings);
}

/** With no others, the reference is measured for its own sake. */
async function runBatch(reference: ActiveCase, others: ActiveCase[], settings: Settings): Promise<void> {
  const subjects = others.length > 0 ? others : [reference];
  const plans = new Map(subjects.map((active) => [active, planFor(active, others.length > 0, settings)]));
  const budgetMs = Math.max(...[...plans.values()].map((plan) => plan.budgetMs));
  const memoryBytes = process.availableMemory();
  let conflict: string | undefined;
  let spentMs = 0;

  for (let waveMs = 0; canRunAgain(reference); ) {
    const wavesLeft = Math.floor((budgetMs * (others.length + 1) - spentMs) / waveMs);
    const states = new Map([...plans].map(([active, plan]) => [active, takeLook(active, reference, plan, wavesLeft)]));
    const goesOn = [...states.values()].includes('open');
    for (const [active, state] of states) {
      // A case close to its reference stays to the end, so that their times come from the same moments and agree with the verdict.
      if (state === 'over' || (state === 'answered' && !(goesOn && isClose(active, reference)))) plans.delete(active);
    }
    if (plans.size === 0) return;

    settings.onWave();
    const began = performance.now();
    const cases: WaveOrder['cases'] = [reference, ...others.filter((active) => plans.has(active))];
    const number = (reference.launches.at(-1)?.wave ?? -1) + 1;
    // A program is timed from its start to its end, so it cannot take turns with another.
    const isolated =
      settings.isolate || isProgramCase(reference) || (conflict ?? reasonToIsolate(cases, memoryBytes)) !== undefined;
    // Once a difference is plain, shorter timings show it as well.
    const quick = [...plans].every(
      ([active, plan]) => plan.quick || isPlainDifference(openRatios(active, reference, plan)),
    );
    const order = { number, cases, isolated, quick, warmUpBudgetNs: budgetMs * warmUpShare * 1e6 };
    const wave = await runWave(order, settings);
    const found = await findConflict(wave, order, settings);
    conflict ??= found;
    if (!found) record(wave);

    const reason = conflict ?? reasonToIsolate(cases, memoryBytes);
    const text = `The cases ran one at a time, because ${reason}. Drift then cancels less well, and intervals are wider.`;
    if (reason && !settings.isolate)
      for (const active of cases.filter(isBenchmark)) addCaveat(active, 'isolated', text);
    waveMs = performance.now() - began;
    spentMs += waveMs;
  }
}

/** Decides whether a case needs more waves, and notes the error rate that is left. The budget allows `wavesLeft` more. */
function takeLook(
  active: ActiveCase,
  reference: ActiveCase,
  plan: Plan,
  wavesLeft: number,
): 'open' | 'answered' | 'over' {
  if (!canRunAgain(active)) return 'over';
  const waves = active.launches.length;
  const last = plan.looks.at(-1);
  if (isSettledEarly(openRatios(active, reference, plan))) {
    active.alpha = plainLook.alpha;
    return 'answered';
  }
  const look = plan.looks.find((each) => each.waves === waves);
  if (look && look !== last) {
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
    const alone = await runWave({ ...order, cases: [active] }, settings);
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
