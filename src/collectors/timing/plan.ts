// Decides how many waves a case may take, and when it has had enough.
import { compareTimes, timingOf } from '../../analysis/timing.js';
import { fewestForInterval } from '../../stats/intervals.js';
import { type Look, precisionLooks, singleLook, verdictLooks } from '../../stats/looks.js';
import type { ActiveCase } from './active-case.js';
import type { EffortSettings } from './settings.js';

export interface Plan {
  looks: readonly Look[];
  precision: number | undefined;
  budgetMs: number;
  /** How far to look ahead for rare costs. */
  horizonMs: number;
  /** Whether the number of waves stands, whatever they cost. */
  exact: boolean;
  quick: boolean;
}

const budgetsMs = { quick: 2000, default: 5000, precise: 30_000 };
const quickWaves = 6;
/**
 * With nothing to compare, more processes would only narrow an interval that holds for this run alone. A program
 * gets more, because its process gives one time, where a benchmark's process gives the mean of many.
 */
const loneWaves = { benchmark: 8, program: 20 };
const usualHorizonMs = 500;
const typicalWaves = 12;

function budgetOf({ budgetMs, precision, quick }: EffortSettings): number {
  if (budgetMs !== undefined) return budgetMs;
  if (precision) return budgetsMs.precise;
  return quick ? budgetsMs.quick : budgetsMs.default;
}

/** Estimates how many processes a case will get, given what one costs. */
export function expectedLaunches(launchMs: number, effort: EffortSettings): number {
  if (effort.launchCount) return effort.launchCount;
  const wanted = effort.precision ? 4 * typicalWaves : effort.quick ? quickWaves : typicalWaves;
  return Math.max(fewestForInterval, Math.min(wanted, budgetOf(effort) / launchMs));
}

export function planFor({ workload }: ActiveCase, compared: boolean, settings: EffortSettings): Plan {
  const job = workload.kind === 'benchmark' ? workload.case.job : undefined;
  const precision = settings.precision ?? (job?.effort === 'long' && !settings.quick ? 0.01 : undefined);
  const quick = precision === undefined && (settings.quick || job?.effort === 'quick');
  const launchCount = job?.launchCount ?? settings.launchCount;
  const looks = () => {
    if (launchCount) return singleLook(launchCount);
    if (quick) return singleLook(quickWaves);
    if (precision) return precisionLooks;
    return compared ? verdictLooks : singleLook(loneWaves[workload.kind]);
  };
  const budgetMs = budgetOf({ ...settings, precision, quick });
  // So few processes give no verdict, and are asked for only to see whether the benchmarks run.
  const isDryRun = launchCount !== undefined && launchCount < fewestForInterval;
  const horizonMs = isDryRun ? 0 : Math.max(budgetMs / 10, Math.min(usualHorizonMs, budgetMs / 4));
  return { looks: looks(), precision, budgetMs, horizonMs, exact: launchCount !== undefined, quick };
}

/** Returns the half-width of the ratio's interval, as a share. For a case that stands alone, it is that of its time. */
export function intervalWidth(active: ActiveCase, reference: ActiveCase): number {
  if (active === reference) {
    const { mean, margin } = timingOf(active);
    return (margin ?? Number.POSITIVE_INFINITY) / mean;
  }
  const { ratio = 1, high = null } = compareTimes(active, reference) ?? {};
  return (high ?? Number.POSITIVE_INFINITY) / ratio - 1;
}

export function isAnswered(active: ActiveCase, reference: ActiveCase, plan: Plan): boolean {
  if (plan.precision) return intervalWidth(active, reference) <= plan.precision;
  return compareTimes(active, reference)?.verdict !== 'unclear';
}

/** Returns a case's ratios to the reference so far, or none if the number of waves is not ours to choose. */
export function openRatios(active: ActiveCase, reference: ActiveCase, { looks }: Plan): number[] {
  return looks === verdictLooks ? (compareTimes(active, reference)?.ratios ?? []) : [];
}

export function isClose(active: ActiveCase, reference: ActiveCase): boolean {
  return Math.abs(Math.log(compareTimes(active, reference)?.ratio ?? 1)) < Math.log(1.5);
}

/** A pair is hopeless if even the full budget could neither detect a 10% difference nor confirm the one seen so far. */
export function isHopeless(
  active: ActiveCase,
  reference: ActiveCase,
  { looks, precision }: Plan,
  wavesLeft: number,
): boolean {
  const last = looks.at(-1);
  const now = last && !precision ? compareTimes(active, reference, last.alpha) : undefined;
  if (!last || !now?.high) return false;
  const waves = now.ratios.length;
  const mostWaves = Math.min(last.waves, waves + Math.max(0, wavesLeft));
  const finalWidth = Math.log(now.high / now.ratio) * Math.sqrt(waves / mostWaves);
  return finalWidth > Math.max(0.1, Math.abs(Math.log(now.ratio)));
}
