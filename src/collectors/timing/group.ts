// Measures a group: the reference beside a few of the others at a time, wave after wave until each has its answer.
import { isSettledEarly } from '../../analysis/timing.js';
import { fewestForInterval } from '../../stats/intervals.js';
import { alphaWhenCutShort, isPlainDifference, plainLook } from '../../stats/looks.js';
import { addCaveat, type Member, type TimingSettings } from './member.js';
import { isAnswered, isClose, isHopeless, openRatios, type Plan, planFor, widthOf } from './plan.js';
import { reasonToIsolate, runWave, type WaveOrder, type WaveResult } from './wave.js';

/** More processes than this in a wave push each other out of the caches, and add up in memory. */
const mostBesideReference = 3;
/** The share of a case's budget that one process may spend on warming up. */
const warmUpShare = 0.8;

const isSound = (member: Member) => member.result.status === 'ok';

/** Fills in the members' results as it goes, so that they hold all finished waves if it is interrupted. */
export async function measureGroup(members: Member[], settings: TimingSettings): Promise<void> {
  const [reference, ...others] = members.filter(isSound);
  if (!reference) return;
  const heats = Math.ceil(others.length / mostBesideReference);
  for (let heat = 0; heat < heats && isSound(reference); heat++) {
    const part = others.slice(
      Math.ceil((heat * others.length) / heats),
      Math.ceil(((heat + 1) * others.length) / heats),
    );
    await runHeat(reference, part, settings);
  }
  if (isSound(reference) && !others.some(isSound)) await runHeat(reference, [], settings);
  if (isSound(reference)) return;
  // The next case becomes the reference, and it has not run beside the others.
  for (const other of others) other.result.launches = [];
  await measureGroup(others, settings);
}

/** With no others, the reference is measured for its own sake. */
async function runHeat(reference: Member, others: Member[], settings: TimingSettings): Promise<void> {
  const subjects = others.length > 0 ? others : [reference];
  const plans = new Map(subjects.map((member) => [member, planFor(member, others.length > 0, settings)]));
  const budgetMs = Math.max(...[...plans.values()].map((plan) => plan.budgetMs));
  const memoryBytes = process.availableMemory();
  let conflict: string | undefined;
  let spentMs = 0;

  for (let waveMs = 0; isSound(reference); ) {
    const wavesLeft = Math.floor((budgetMs * (others.length + 1) - spentMs) / waveMs);
    const states = new Map([...plans].map(([member, plan]) => [member, stateOf(member, reference, plan, wavesLeft)]));
    const goesOn = [...states.values()].includes('open');
    for (const [member, state] of states) {
      // A case close to its reference stays to the end, so that their times come from the same moments and agree with the verdict.
      if (state === 'over' || (state === 'answered' && !(goesOn && isClose(member, reference)))) plans.delete(member);
    }
    if (plans.size === 0) return;

    settings.onWave();
    const began = performance.now();
    const members: WaveOrder['members'] = [reference, ...others.filter((member) => plans.has(member))];
    const number = (reference.result.launches.at(-1)?.wave ?? -1) + 1;
    const isolated = settings.isolate || (conflict ?? reasonToIsolate(members, memoryBytes)) !== undefined;
    // Once a difference is plain, shorter timings show it as well.
    const quick = [...plans].every(
      ([member, plan]) => plan.quick || isPlainDifference(openRatios(member, reference, plan)),
    );
    const order = { number, members, isolated, quick, warmUpBudgetNs: budgetMs * warmUpShare * 1e6 };
    const wave = await runWave(order, settings);
    const found = await findConflict(wave, order, settings);
    conflict ??= found;
    if (!found) record(wave);

    const reason = conflict ?? reasonToIsolate(members, memoryBytes);
    const text = `The cases ran one at a time, because ${reason}. Drift then cancels less well, and intervals are wider.`;
    if (reason && !settings.isolate) for (const member of members) addCaveat(member, 'isolated', text);
    waveMs = performance.now() - began;
    spentMs += waveMs;
  }
}

/** Takes the look that is due, if one is. `wavesLeft` is how many more the budget allows. */
function stateOf(member: Member, reference: Member, plan: Plan, wavesLeft: number): 'open' | 'answered' | 'over' {
  if (!isSound(member)) return 'over';
  const { result } = member;
  const waves = result.launches.length;
  const last = plan.looks.at(-1);
  if (isSettledEarly(openRatios(member, reference, plan))) {
    result.alpha = plainLook.alpha;
    return 'answered';
  }
  const look = plan.looks.find((each) => each.waves === waves);
  if (look && look !== last) {
    result.alpha = look.alpha;
    if (isAnswered(member, reference, plan) || isHopeless(member, reference, plan, wavesLeft)) return 'answered';
  }
  // This also stands if the user interrupts the next wave.
  result.alpha = look === last && last ? last.alpha : alphaWhenCutShort(plan.looks, waves);
  const finished = waves >= (last?.waves ?? 0) || (wavesLeft < 1 && !plan.exact && waves >= fewestForInterval);
  if (finished && plan.precision && !isAnswered(member, reference, plan)) {
    const percent = (share: number) => `±${Number((share * 100).toPrecision(2))}%`;
    const text = `It reached ${percent(widthOf(member, reference))}, not the ${percent(plan.precision)} asked for, in the time allowed. Raise --budget.`;
    if (waves >= fewestForInterval) addCaveat(member, 'precision-not-reached', text);
  }
  return finished ? 'over' : 'open';
}

/**
 * A case that fails beside another may only be fighting over a port or a file. It is tried alone: if it
 * works then, the cases cannot live side by side. Returns the reason in words.
 */
async function findConflict(
  { failures }: WaveResult,
  order: WaveOrder,
  settings: TimingSettings,
): Promise<string | undefined> {
  for (const [member, { failure, inCompany }] of failures) {
    // A hang costs the whole timeout again, and without a setup there is hardly anything to fight over.
    if (!inCompany || (failure.timedOut && !member.case.subject.hooks.GlobalSetup)) continue;
    const alone = await runWave({ ...order, members: [member] }, settings);
    if (alone.failures.size === 0)
      return `${member.case.label.method} worked alone but not beside another (${failure.message.split('\n', 1).join('')})`;
  }
  return undefined;
}

function record({ launches, failures }: WaveResult): void {
  for (const [member, launch] of launches) member.result.launches.push(launch);
  for (const [{ result }, { failure }] of failures)
    Object.assign(result, { status: 'failed', message: failure.message, launches: [] });
}
