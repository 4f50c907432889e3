// From slices to a time per process, and from processes to a mean and a verdict. The process is the unit of statistics.
import type { CaseResult, Launch } from '../model/run.js';
import type { Verdict } from '../model/summary.js';
import { accidentFence, meanInterval, trimmedInterval } from '../stats/intervals.js';
import { isPlainDifference, plainLook } from '../stats/looks.js';
import { sum } from '../stats/moments.js';

/** This is the part of a result that its time comes from. The timing engine has it before there is a result. */
export type Timed = Pick<CaseResult, 'launches' | 'operationsPerInvoke' | 'alpha' | 'apart'>;

/** Below this share of the benchmark's own time, other threads are the runtime's housekeeping. */
const housekeepingShare = 0.05;

/** Without what other processes took from the slices in which it did not wait. */
function ownTimes({ slices: { wallNs, cpuNs } }: Launch): number[] {
  return wallNs.map((wall, i) => Math.min(wall, cpuNs?.[i] ?? wall));
}

/** Whether the benchmark had its process to itself. */
function ranAlone(launch: Launch): boolean {
  return launch.otherCpuNs < housekeepingShare * sum(ownTimes(launch));
}

/** Elapsed time for each slice. Time lost to other processes is taken out only if the code neither waited nor used other threads. */
export function sliceTimes(launch: Launch): number[] {
  return ranAlone(launch) ? ownTimes(launch) : launch.slices.wallNs;
}

export function operationsOf(result: Timed, launch: Launch): number {
  return sum(launch.slices.calls) * result.operationsPerInvoke;
}

/** A true mean, so that collections and other periodic costs count. */
function timePerOperation(result: Timed, launch: Launch): number {
  // A call can be shorter than a coarse clock's tick, and a ratio needs a time above zero.
  return Math.max(1, sum(sliceTimes(launch))) / operationsOf(result, launch);
}

export interface Timing {
  /** For each process, in the order of the launches. */
  values: number[];
  /** Values above this were left out of the mean. */
  fence: number;
  mean: number;
  margin: number | null;
}

export function timingOf(result: Timed): Timing {
  const values = result.launches.map((launch) => timePerOperation(result, launch));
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

/** Compares wave by wave, which cancels the machine's drift. Undefined if the two never ran together. */
export function compareTimes(result: Timed, reference: Timed, alpha = result.alpha): Comparison | undefined {
  if (result.apart) return compareApart(timingOf(result), timingOf(reference));
  const partners = new Map(reference.launches.map((launch) => [launch.wave, launch]));
  const ratios = result.launches.flatMap((launch) => {
    const partner = partners.get(launch.wave);
    return partner ? [timePerOperation(result, launch) / timePerOperation(reference, partner)] : [];
  });
  return ratios.length > 0 ? judge(ratios, alpha) : undefined;
}

/** Each mean has an error of its own, and nothing cancels. */
function compareApart(own: Timing, reference: Timing): Comparison {
  const ratio = own.mean / reference.mean;
  if (own.margin === null || reference.margin === null)
    return { ratio, low: null, high: null, verdict: 'unclear', ratios: [] };
  const spread = Math.exp(Math.hypot(own.margin / own.mean, reference.margin / reference.mean));
  const [low, high] = [ratio / spread, ratio * spread];
  return { ratio, low, high, verdict: verdictOf(ratio, low, high), ratios: [] };
}

/** The second measurement of a suspect. */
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
  const [low, high] = [Math.exp(center - margin), Math.exp(center + margin)];
  return { ratio, low, high, verdict: verdictOf(ratio, low, high), ratios };
}

/** Whether these waves may end a comparison at `plainLook`. A wide interval is worth more waves. */
export function isSettledEarly(ratios: number[]): boolean {
  if (ratios.length < plainLook.waves || !isPlainDifference(ratios)) return false;
  const { ratio, high } = judge(ratios, plainLook.alpha);
  return high !== null && high / ratio < 1.2;
}

function verdictOf(ratio: number, low: number, high: number): Verdict {
  if (high < 1 && ratio <= 0.99) return 'faster';
  if (low > 1 && ratio >= 1.01) return 'slower';
  return low >= 0.97 && high <= 1.03 ? 'same' : 'unclear';
}

/** The time per call over a range of a launch's slices. */
export function timeOver(launch: Launch, from = 0, to?: number): number {
  return sum(sliceTimes(launch).slice(from, to)) / sum(launch.slices.calls.slice(from, to));
}
