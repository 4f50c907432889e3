// This file defines what each cause is given and gives, and the reasoning that several share.
import { percent } from '../../model/percent.js';
import type { Cause } from '../../model/summary.js';
import type { Bucket, CaseEvidence } from './case-evidence.js';
import { type GainingLine, gainOf, lineOfGain, mistakeOfGain, narrowed, type Sides } from './difference.js';
import type { Mistake } from './mistakes.js';
import type { Need } from './needs.js';
import { type Spot, weightOf } from './spots.js';
import { counting, locating, ranking } from './thresholds.js';

export interface Question {
  slow: CaseEvidence;
  /** This is absent where a case is explained by itself. */
  fast: CaseEvidence | undefined;
}

export interface CauseEstimate {
  /** The cause accounts for so much of the difference. */
  ns: number;
  line: GainingLine | undefined;
  measured: string;
  inferred?: string | undefined;
  advice: string;
  /** The evidence shows the cause at work, so it is not ruled out even if its share is small. */
  isPresent?: boolean;
  /** The cause leads to these, in this order. */
  leadsTo?: Cause[];
  /** Its time is a part of that cause's. */
  partOf?: Cause;
  /** The evidence cannot tell its time from that of these causes. */
  overlaps?: Cause[];
}

export type Answer = CauseEstimate | 'ruled-out' | { unchecked: string };

export interface CauseRule {
  /** The rule is asked only if both cases have all this evidence. Otherwise its cause is not checked. */
  needs: Need[];
  /** The answer depends on the question alone, and never on the order in which the rules are asked. */
  weigh(question: Question): Answer;
}

export const amount = (value: number) =>
  value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

type Figure = (side: CaseEvidence) => number | undefined;

/** Writes a figure of the slower side, and of the faster if there is one. */
export function versus({ slow, fast }: Question, figure: Figure, unit: string): string {
  const own = amount(figure(slow) ?? 0);
  return `${own} ${own === '1' ? unit.replace(/(?<=ch|ss)es$|s$/, '') : unit}${fast ? ` (faster case: ${amount(figure(fast) ?? 0)})` : ''}`;
}

export function extra({ slow, fast }: Question, figure: Figure): number {
  return (figure(slow) ?? 0) - ((fast && figure(fast)) ?? 0);
}

/** Tells whether the slower case has clearly more of something. A cause that it stands for is then never ruled out. */
export function hasMore({ slow, fast }: Question, figure: Figure): boolean {
  return fast !== undefined && (figure(slow) ?? 0) > counting.presentRatio * (figure(fast) ?? 0);
}

export const extraTime = (question: Question, bucket: Bucket) => extra(question, (side) => side.time(bucket));

export function sidesOf({ slow, fast }: Question, spotsOf: (side: CaseEvidence) => Spot[]): Sides {
  return { slow: spotsOf(slow), fast: fast ? spotsOf(fast) : [] };
}

export const sampledIn = (question: Question, bucket: Bucket) => sidesOf(question, (side) => side.spots(bucket));

/**
 * Returns what the slower case gained in these samples, or 0 if two profiles of the same code could differ as much.
 * That matters where both cases have many such samples, and their times are close.
 */
export function gainBeyondChance({ slow, fast }: Question, sampled: Sides): number {
  const variance = weightOf(sampled.slow) * slow.sampleNs + weightOf(sampled.fast) * (fast?.sampleNs ?? 0);
  const gain = gainOf(sampled);
  return gain > ranking.chanceDeviations * Math.sqrt(variance) ? gain : 0;
}

/** Counts have no stacks, so most of them may lie in code that has no line. The samples then give the line. */
export function countedLine(question: Question, counted: Sides): GainingLine | undefined {
  const placed = narrowed(counted, ({ users }) => users.length > 0);
  const isTelling = placed.slow.length > 0 && gainOf(placed) >= locating.placedShare * gainOf(counted);
  return lineOfGain(isTelling ? counted : sampledIn(question, 'code'));
}

/** Returns what the slower side has beyond what the faster would have if it ran as many instructions. */
export function beyondWork({ slow, fast }: Question, figure: Figure): number {
  const own = slow.count('instructions') ?? 1;
  const other = fast?.count('instructions') ?? own;
  const scale = Math.max(1, own / other);
  return (figure(slow) ?? 0) - ((fast && figure(fast)) ?? 0) * scale;
}

/** Adds the line and the advice to what was measured. A known mistake among the spots makes all three more specific. */
export function located(
  sides: Sides,
  cause: Mistake['cause'],
  measured: string,
  advice: string,
): Pick<CauseEstimate, 'line' | 'measured' | 'advice'> {
  const found = mistakeOfGain(sides, cause);
  if (!found) return { line: lineOfGain(sides), measured, advice };
  const { mistake } = found;
  // The mistake is on the line that calls the framework. Between two commits, the fix may be in a method above it.
  const innermost = (spots: Spot[]) => spots.map((spot) => ({ ...spot, users: spot.users.slice(-1) }));
  const calling = lineOfGain({ slow: innermost(found.sides.slow), fast: innermost(found.sides.fast) });
  const holding = lineOfGain(found.sides);
  const isAbove = calling && holding?.isInChangedMethod && !calling.isInChangedMethod;
  const subject = isAbove ? 'What the line calls' : calling ? 'The line' : 'The code';
  const line = isAbove ? { ...holding, spentAt: calling } : calling;
  return {
    line: line && { ...line, among: sides.slow },
    measured: `${subject} ${mistake.seen}. ${measured}`,
    advice: mistake.advice,
  };
}

/** Returns "N% of its samples are ...", which `what` completes. */
export function sampleShare({ slow }: Question, bucket: Bucket, what: string): string {
  return `${percent(slow.time(bucket) / slow.ns)} of its samples are ${what}.`;
}
