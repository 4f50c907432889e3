// How many waves a case may take, and when it has had enough.
import { compareTimes, timingOf } from '../../analysis/timing.js';
import { fewestForInterval } from '../../stats/intervals.js';
import { type Look, precisionLooks, singleLook, verdictLooks } from '../../stats/looks.js';
import type { Member, TimingSettings } from './member.js';

export interface Plan {
  looks: readonly Look[];
  precision: number | undefined;
  budgetMs: number;
  /** Whether the count of waves stands whatever they cost. */
  exact: boolean;
  quick: boolean;
}

const budgetsMs = { quick: 2000, default: 5000, precise: 30_000 };
const quickWaves = 6;
/** With nothing to compare, more processes would only narrow an interval that holds for this run alone. */
const loneWaves = 8;
const typicalWaves = 12;

export type Care = Pick<TimingSettings, 'budgetMs' | 'precision' | 'quick'>;

function budgetOf({ budgetMs, precision, quick }: Care): number {
  return budgetMs ?? (precision ? budgetsMs.precise : quick ? budgetsMs.quick : budgetsMs.default);
}

/** About how many processes a case will get, given what one costs. */
export function expectedLaunches(launchMs: number, care: Care): number {
  const wanted = care.precision ? 4 * typicalWaves : care.quick ? quickWaves : typicalWaves;
  return Math.max(fewestForInterval, Math.min(wanted, budgetOf(care) / launchMs));
}

export function planFor({ case: { job } }: Member, compared: boolean, settings: TimingSettings): Plan {
  const precision = settings.precision ?? (job.effort === 'long' && !settings.quick ? 0.01 : undefined);
  const quick = precision === undefined && (settings.quick || job.effort === 'quick');
  const budgetMs = budgetOf({ budgetMs: settings.budgetMs, precision, quick });
  const fixed = job.launchCount ?? (quick ? quickWaves : compared || precision ? undefined : loneWaves);
  const looks = fixed ? singleLook(fixed) : precision ? precisionLooks : verdictLooks;
  return { looks, precision, budgetMs, exact: job.launchCount !== undefined, quick };
}

/** The half-width of the interval that matters, as a share: the ratio's, or the time's where there is no reference. */
export function widthOf({ result }: Member, reference: Member): number {
  if (result === reference.result) {
    const { mean, margin } = timingOf(result);
    return (margin ?? Number.POSITIVE_INFINITY) / mean;
  }
  const { ratio = 1, high = null } = compareTimes(result, reference.result) ?? {};
  return (high ?? Number.POSITIVE_INFINITY) / ratio - 1;
}

export function isAnswered(member: Member, reference: Member, plan: Plan): boolean {
  if (plan.precision) return widthOf(member, reference) <= plan.precision;
  return compareTimes(member.result, reference.result)?.verdict !== 'unclear';
}

/** Its ratios to the reference so far, where the number of waves is ours to choose. */
export function openRatios({ result }: Member, reference: Member, { looks }: Plan): number[] {
  return looks === verdictLooks ? (compareTimes(result, reference.result)?.ratios ?? []) : [];
}

export function isClose(member: Member, reference: Member): boolean {
  return Math.abs(Math.log(compareTimes(member.result, reference.result)?.ratio ?? 1)) < Math.log(1.5);
}

/** Whether the processes differ so much that the waves for which there is time could show neither 10% nor the difference seen so far. */
export function isHopeless(
  { result }: Member,
  reference: Member,
  { looks, precision }: Plan,
  wavesLeft: number,
): boolean {
  const last = looks.at(-1);
  const now = last && !precision ? compareTimes(result, reference.result, last.alpha) : undefined;
  if (!last || !now?.high) return false;
  const waves = now.ratios.length;
  const width =
    Math.log(now.high / now.ratio) * Math.sqrt(waves / Math.min(last.waves, waves + Math.max(0, wavesLeft)));
  return width > Math.max(0.1, Math.abs(Math.log(now.ratio)));
}
