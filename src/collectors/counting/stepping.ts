// This file counts by having the CPU trap after every instruction of the real, warm code. It needs no tool and no
// privilege.

import { randomInt } from 'node:crypto';
import { countingStubs, cursorOffset, mostSteps, stepsOffset } from '../../isa/x64/counting-stubs.js';
import type { Capability } from '../../model/errors.js';
import { platform } from '../../platform/current.js';
import { callBetween, readMemory } from '../../runtimes/probe-client/commands.js';
import { sum } from '../../stats/moments.js';
import type { Recurrence } from '../../stats/recurring.js';
import { type Stratum, stratifiedMean } from '../../stats/strata.js';
import { type CountedCalls, readEffects, runsIn, type Tally, type Trace } from './executed.js';
import { type Caller, type RoundSurvey, skipRounds } from './survey.js';

export const canTrace = platform.canTraceInstructions;

export const traceRoute = {
  reason: 'Instructions can be counted exactly on Linux x64 only.',
  remedy: 'Use WSL or a container.',
};

/**
 * A step takes some 15 µs. Stepping ends at the first of these limits, and goes on to the second if the calls differ.
 */
const firstLook = { steps: 12_000, samples: 12 };
const longLook = { steps: 250_000, samples: 400 };
/** A mean is good enough when its margin is this share of it. */
const wantedMargin = 0.005;
/** The rounds that are skipped between two samples take at most this long. */
const longestSkipNs = 1e6;
/** A call that takes this much longer than the others has too many instructions to step through. */
const longestExcessNs = 150_000;
/** The allocator's own slow path recurs too, and takes less than this. */
const refillNs = 2000;

export const tooLong = {
  reason: `It has more than ${mostSteps.toLocaleString('en')} instructions, which is too many to step through.`,
  remedy: '',
};

export interface Stepped {
  trace: Trace;
  /** These rounds were slow at fixed intervals, and either had another count or could not be stepped through. */
  recurrences: Recurrence[];
  /** This is set if some of them could not be stepped through. */
  lacksRecurrence: boolean;
}

/**
 * Steps through ordinary rounds at random distances, and through one of each kind that the survey found to be slow.
 * With `wantsMean`, it takes more samples if they differ.
 */
export async function step(
  caller: Caller,
  survey: RoundSurvey,
  { allocates, wantsMean }: { allocates: boolean; wantsMean: boolean },
): Promise<Capability<Stepped>> {
  const { probe, fixedCalls: calls = 1 } = caller;
  const stop = countingStubs().offsetOf('stopStepping');
  // The first call binds the harness's own calls, which takes the runtime many instructions.
  const entry = await callBetween(probe, stop, stop, 0);
  const idle = await stepOnce(caller, 0);
  if (!idle.ok) return idle;

  const suspects = survey.recurrences.filter(({ excess }) => !allocates || excess > refillNs);
  const { shares, stratumAt } = strataOf(suspects.sort((a, b) => b.period - a.period));
  const samples: (CountedCalls & { steps: number })[] = [];
  const stepsIn = (stratum: number) => samples.filter((each) => each.stratum === stratum).map(({ steps }) => steps);
  const take = async (stratum: number) => {
    let skip = samples.length < 2 ? 0 : randomInt(Math.ceil(Math.min(10_000, longestSkipNs / survey.roundNs)));
    while (stratumAt(caller.position + skip) !== stratum) skip++;
    await skipRounds(caller, skip);
    const tally = await stepOnce(caller, calls);
    caller.position++;
    if (tally.ok) samples.push({ tally: tally.value, calls, entries: 1, stratum, steps: runsIn(tally.value) });
    return tally;
  };
  const hasRoom = (look: typeof firstLook) =>
    samples.length < look.samples && sum(samples.map(({ steps }) => steps)) < look.steps;

  while (samples.length < 2 || hasRoom(firstLook)) {
    const taken = await take(0);
    if (!taken.ok) return taken;
  }
  for (const [i, { excess }] of suspects.entries()) if (shares[i + 1] && excess < longestExcessNs) await take(i + 1);

  const strata = () => shares.map((share, stratum) => ({ share, stratum, values: stepsIn(stratum) }));
  let lacksRecurrence = strata().some(({ share, values }) => share > 0 && values.length === 0);
  const differ = samples.some(({ steps }) => steps !== samples[0]?.steps);
  while (wantsMean && differ && !allocates && !lacksRecurrence && hasRoom(longLook)) {
    const drawn = strata().filter(({ values }) => values.length > 0);
    const { center, margin } = stratifiedMean(drawn);
    const lone = drawn.find(({ values }) => values.length === 1);
    const isEnough = stepsIn(0).length >= Math.max(firstLook.samples, 2 * (survey.spacing ?? 0));
    if (!lone && isEnough && margin <= wantedMargin * (center - runsIn(idle.value))) break;
    const [widest] = drawn.toSorted((a, b) => errorOf(b) - errorOf(a));
    lacksRecurrence = !(await take(lone?.stratum ?? (isEnough ? (widest?.stratum ?? 0) : 0))).ok;
  }

  const effects = await readEffects(
    probe,
    samples.map(({ tally }) => tally),
  );
  const recurrences = suspects.filter((_, i) => !stepsIn(i + 1).some((steps) => steps === stepsIn(0)[0]));
  return {
    ok: true,
    value: { trace: { samples, shares, idle: idle.value, entry, effects }, recurrences, lacksRecurrence },
  };
}

const errorOf = ({ share, values }: Stratum) => share * stratifiedMean([{ share, values }]).margin;

/** Stratum 0 has the ordinary rounds. Any other round belongs to the first recurrence that includes it. */
export function strataOf(recurrences: Recurrence[]): { shares: number[]; stratumAt(position: number): number } {
  const stratumAt = (position: number) => recurrences.findIndex(({ period, phase }) => position % period === phase) + 1;
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  const cycle = recurrences.reduce((all, { period }) => Math.min(500_000, (all * period) / divisor(all, period)), 1);
  const counts = new Array<number>(recurrences.length + 1).fill(0);
  for (let position = 0; position < cycle; position++) {
    const stratum = stratumAt(position);
    counts[stratum] = (counts[stratum] ?? 0) + 1;
  }
  // Slow rounds cannot be all the rounds there are.
  if (counts[0] === 0) return strataOf(recurrences.slice(0, -1));
  return { shares: counts.map((count) => count / cycle), stratumAt };
}

async function stepOnce({ probe, base }: Caller, calls: number): Promise<Capability<Tally>> {
  const { offsetOf } = countingStubs();
  const read = async (offset: number, length: number) =>
    (await readMemory(probe, [base + offset], length))[0] ?? Buffer.alloc(0);
  await callBetween(probe, offsetOf('startStepping'), offsetOf('stopStepping'), calls);
  const length = (Number((await read(cursorOffset, 8)).readBigUInt64LE()) - base - stepsOffset) / 8;
  const bytes = await read(stepsOffset, 8 * length);
  const tally: Tally = new Map();
  let address = 0;
  for (let i = 0; i < length; i++) {
    address = Number(bytes.readBigUInt64LE(8 * i));
    tally.set(address, { runs: (tally.get(address)?.runs ?? 0) + 1 });
  }
  if (address > base + offsetOf('stopStepping') && address < base + offsetOf('onTrap'))
    return { ok: true, value: tally };
  if (length >= mostSteps) return { ok: false, ...tooLong };
  const last = (await readEffects(probe, [new Map([[address, { runs: 1 }]])])).get(address);
  const what = last?.isSystemCall
    ? 'starts a thread or a process'
    : 'raises a hardware exception, such as NullReferenceException';
  return { ok: false, reason: `It ${what}, which stepping cannot follow.`, remedy: '' };
}
