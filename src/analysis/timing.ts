// Turns slices into a time for each process, and processes into a mean and a verdict. The process is the unit of statistics.
import { at } from '../model/collections.js';
import type { CaseResult, Launch } from '../model/run.js';
import type { Verdict } from '../model/summary.js';
import { accidentFence, meanInterval, trimmedInterval } from '../stats/intervals.js';
import { isPlainDifference, plainLook } from '../stats/looks.js';
import { mean, sum, variance } from '../stats/moments.js';

/** This is the part of a result that its time comes from. The timing engine has it before there is a result. */
export type Timed = Pick<CaseResult, 'launches' | 'operationsPerInvoke' | 'alpha' | 'apart'>;

/** Below this share of the benchmark's own time, other threads are the runtime's housekeeping. */
const housekeepingShare = 0.05;

/** Returns each slice's time without what other processes took. A slice in which the benchmark waited is left as it is. */
function ownTimes({ slices: { wallNs, cpuNs } }: Launch): number[] {
  return wallNs.map((wall, i) => Math.min(wall, cpuNs?.[i] ?? wall));
}

/** Tells whether the benchmark had its process to itself. */
function ranAlone(launch: Launch): boolean {
  return launch.otherCpuNs < housekeepingShare * sum(ownTimes(launch));
}

/**
 * Returns the time of a call below which taking out preemption must not go, since a call may run until a deadline.
 * That is the fastest elapsed time that was seen. If the correction would go far below it, either no call had a core to
 * itself, or the calls do have a deadline. A fixed amount of work then shows as CPU time that is steadier than the
 * elapsed time, and is corrected in full. Anything else is not corrected at all.
 */
export function correctionFloorNs({ launches }: Timed): number {
  const perCall = (times: (launch: Launch) => number[]) =>
    launches.flatMap((launch) => times(launch).map((ns, i) => Math.max(1, ns) / at(launch.slices.calls, i)));
  const elapsed = perCall(({ slices }) => slices.wallNs);
  const corrected = perCall((launch) => sliceTimes(launch, 0));
  const fastest = elapsed.reduce((least, ns) => Math.min(least, ns), Number.POSITIVE_INFINITY);
  if (mean(corrected) >= 0.9 * fastest) return fastest;
  const spread = (times: number[]) => Math.sqrt(variance(times.map(Math.log)));
  const isFixedWork = elapsed.length >= 6 && spread(corrected) < 0.8 * spread(elapsed);
  return isFixedWork ? 0 : Number.POSITIVE_INFINITY;
}

/**
 * Returns the elapsed time of each slice. Time lost to other processes is taken out only if the code neither waited nor
 * used other threads, and only down to `floorNs` for each call.
 */
export function sliceTimes(launch: Launch, floorNs: number): number[] {
  const { wallNs, calls } = launch.slices;
  if (!ranAlone(launch)) return wallNs;
  return ownTimes(launch).map((own, i) => clamp(floorNs * at(calls, i), own, at(wallNs, i)));
}

export function operationsOf(result: Timed, launch: Launch): number {
  return sum(launch.slices.calls) * result.operationsPerInvoke;
}

/** Each process gives a true mean, so that collections and other periodic costs count. */
function timesPerOperation(result: Timed): number[] {
  const floorNs = correctionFloorNs(result);
  // A call can be shorter than a coarse clock's tick, and a ratio needs a time above zero.
  return result.launches.map((launch) => Math.max(1, sum(sliceTimes(launch, floorNs))) / operationsOf(result, launch));
}

export interface Timing {
  /** The time of an operation in each process, in the order of the launches. */
  values: number[];
  /** Values above this were left out of the mean. */
  fence: number;
  mean: number;
  margin: number | null;
}

export function timingOf(result: Timed): Timing {
  const values = timesPerOperation(result);
  // Where time goes to waiting, threads or the collector, a slow process is part of the truth.
  const plain = (launch: Launch) =>
    ranAlone(launch) &&
    !launch.slices.cpuNs?.every((cpu) => cpu === null) &&
    launch.pausedNs < 0.1 * sum(launch.slices.wallNs);
  const fence = result.launches.every(plain) ? accidentFence(values) : Number.POSITIVE_INFINITY;
  const { center, margin } = meanInterval(
    values.filter((value) => value <= fence),
    0.05,
  );
  return { values, fence, mean: center, margin };
}

export interface Comparison {
  ratio: number;
  low: number | null;
  high: number | null;
  verdict: Verdict;
  /** The ratio in each wave that both took part in. */
  ratios: number[];
}

/** Compares wave by wave, which cancels the machine's drift. It returns undefined if the two never ran together. */
export function compareTimes(result: Timed, reference: Timed, alpha = result.alpha): Comparison | undefined {
  if (result.apart) return compareApart(timingOf(result), timingOf(reference));
  const referenceTimes = timesPerOperation(reference);
  const partners = new Map(reference.launches.map(({ wave }, i) => [wave, at(referenceTimes, i)]));
  const ratios = timesPerOperation(result).flatMap((time, i) => {
    const partner = partners.get(at(result.launches, i).wave);
    return partner ? [time / partner] : [];
  });
  return ratios.length > 0 ? judge(ratios, alpha) : undefined;
}

/** Each mean has an error of its own, and nothing cancels. */
function compareApart(own: Timing, reference: Timing): Comparison {
  const ratio = own.mean / reference.mean;
  if (own.margin === null || reference.margin === null)
    return { ratio, low: null, high: null, verdict: 'unclear', ratios: [] };
  const spread = Math.exp(Math.hypot(own.margin / own.mean, reference.margin / reference.mean));
  const low = ratio / spread;
  const high = ratio * spread;
  return { ratio, low, high, verdict: verdictOf(ratio, low, high), ratios: [] };
}

/** Returns the comparison from the second measurement of a case that seemed slower. */
export function againOf(result: CaseResult): Comparison | undefined {
  const { again } = result;
  return (
    again &&
    compareTimes({ ...result, launches: again.launches }, { ...result, launches: again.reference }, again.alpha)
  );
}

export function judge(ratios: number[], alpha: number): Comparison {
  const { center, margin } = trimmedInterval(ratios.map(Math.log), alpha);
  const ratio = Math.exp(center);
  if (margin === null) return { ratio, low: null, high: null, verdict: 'unclear', ratios };
  const low = Math.exp(center - margin);
  const high = Math.exp(center + margin);
  return { ratio, low, high, verdict: verdictOf(ratio, low, high), ratios };
}

/** Once the time for narrowing an interval is spent, this half-width is enough. */
const toleratedHalfWidth = 0.2;

/** Tells whether these waves may end a comparison at `plainLook`. A wide interval is worth more waves. */
export function isSettledEarly(ratios: number[], halfWidth = toleratedHalfWidth): boolean {
  if (ratios.length < plainLook.waves || !isPlainDifference(ratios)) return false;
  const { ratio, high } = judge(ratios, plainLook.alpha);
  if (high === null || high / ratio - 1 >= halfWidth) return false;
  // The very first look has the fewest processes, so it asks for a larger difference and a narrow interval.
  return ratios.length > plainLook.waves || (Math.abs(Math.log(ratio)) > Math.log(1.5) && high / ratio < 1.1);
}

/**
 * A time is a mean over processes, and a ratio is a trimmed mean over waves, so one time over the other need not give the
 * ratio. The ratio is the better estimate, because the machine's drift cancels in it. So this moves the time toward what
 * the ratio implies, but never out of its own interval. If that is not enough, the ratio's interval is widened.
 */
export function reconcile(
  own: Timing,
  reference: Timing,
  comparison: Comparison,
): { timing: Timing; comparison: Comparison } {
  const { ratio, low, high } = comparison;
  if (low === null || high === null || own.margin === null) return { timing: own, comparison };
  // Aiming at the inner half of the interval leaves room for the rounding of the printed figures.
  const implied = clamp(own.mean, reference.mean * Math.sqrt(ratio * low), reference.mean * Math.sqrt(ratio * high));
  const lowest = Math.max(own.mean - own.margin, Math.min(...own.values));
  const highest = Math.min(own.mean + own.margin, Math.max(...own.values));
  const timing = { ...own, mean: clamp(implied, lowest, highest) };
  const quotient = timing.mean / reference.mean;
  if (quotient >= low && quotient <= high) return { timing, comparison };
  const wider = { low: Math.min(low, quotient), high: Math.max(high, quotient) };
  return { timing, comparison: { ...comparison, ...wider, verdict: verdictOf(ratio, wider.low, wider.high) } };
}

function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(highest, Math.max(lowest, value));
}

/** Nearly all false alarms are differences of less than 2% whose interval only just leaves out 1. Those need a margin. */
function verdictOf(ratio: number, low: number, high: number): Verdict {
  const margin = Math.abs(ratio - 1) < 0.02 ? 0.003 : 0;
  if (high < 1 - margin && ratio <= 0.99) return 'faster';
  if (low > 1 + margin && ratio >= 1.01) return 'slower';
  return low >= 0.97 && high <= 1.03 ? 'same' : 'unclear';
}

/** The time per call over a range of a launch's slices. */
export function timeOver(launch: Launch, from = 0, to?: number): number {
  return sum(sliceTimes(launch, 0).slice(from, to)) / sum(launch.slices.calls.slice(from, to));
}
