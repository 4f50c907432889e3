// This file defines what each cause is given and gives, and the reasoning that several share.

import type { ClassifiedInstruction } from '../../isa/classify.js';
import { innermostLoops, successorsOf } from '../../isa/control-flow.js';
import type { SourceLine } from '../../model/code.js';
import { at } from '../../model/collections.js';
import { percent } from '../../model/percent.js';
import { sum } from '../../stats/moments.js';
import { type Bucket, type CaseEvidence, heaviestPlace, type Spot, weightOf } from './case-evidence.js';
import { assumedCost, counting } from './thresholds.js';

export interface Question {
  slow: CaseEvidence;
  /** This is absent where a case is explained by itself. */
  fast: CaseEvidence | undefined;
}

export interface CauseEstimate {
  /** The cause accounts for so much of the difference. */
  ns: number;
  place: SourceLine | undefined;
  measured: string;
  inferred?: string;
  advice: string;
}

/** Undefined rules the cause out. */
export type Answer = CauseEstimate | { unchecked: string } | undefined;

type Weighed<Extra> = (Pick<CauseEstimate, 'ns' | 'place'> & Extra) | { unchecked: string };

export const amount = (value: number) =>
  value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

/** Writes a figure of the slower side, and of the faster if there is one. */
export function versus(
  { slow, fast }: Question,
  figure: (side: CaseEvidence) => number | undefined,
  unit: string,
): string {
  return `${amount(figure(slow) ?? 0)} ${unit}${fast ? ` (faster case: ${amount(figure(fast) ?? 0)})` : ''}`;
}

export function extra({ slow, fast }: Question, figure: (side: CaseEvidence) => number | undefined): number {
  return (figure(slow) ?? 0) - ((fast && figure(fast)) ?? 0);
}

export const extraTime = (question: Question, bucket: Bucket) => extra(question, (side) => side.time(bucket));

export const unsampled = { unchecked: 'The profiler collected no samples.' };

/** Weighs a cause that is a kind of sample. `what` completes "N% of its samples are ...". */
export function fromSamples(question: Question, bucket: Bucket, what: string, advice: string, counted = ''): Answer {
  const { slow, fast } = question;
  if (!slow.isSampled || fast?.isSampled === false) return unsampled;
  const measured = `${counted}${percent(slow.time(bucket) / slow.ns)} of its samples are ${what}.`;
  return { ns: extraTime(question, bucket), place: heaviestPlace(slow.spots(bucket)), measured, advice };
}

/** Returns what the slower side has beyond what the faster would have if it ran as many instructions. */
export function beyondWork({ slow, fast }: Question, figure: (side: CaseEvidence) => number | undefined): number {
  const own = slow.count('instructions') ?? 1;
  const other = fast?.count('instructions') ?? own;
  const scale = Math.max(1, own / other);
  return (figure(slow) ?? 0) - ((fast && figure(fast)) ?? 0) * scale;
}

export const hottest = ({ executed }: CaseEvidence) => executed.reduce((most, { weight }) => Math.max(most, weight), 0);

export interface HotLoop {
  /** These instructions run in most rounds. They are in the order of their offsets. */
  usualPath: ClassifiedInstruction[];
  /** This is all the code of the body that holds the loop. */
  code: ClassifiedInstruction[];
}

/**
 * Returns the innermost loop around the instruction that runs most often, unless code outside it runs nearly as often.
 */
export function hotLoop(side: CaseEvidence): HotLoop | undefined {
  const least = Math.max(counting.fewestLoopRounds, counting.usualPathShare * hottest(side));
  const hot = side.executed.filter(({ weight }) => weight >= least).sort((a, b) => b.weight - a.weight);
  const { code, instruction } = hot[0] ?? {};
  if (!code || !instruction) return undefined;
  const members = innermostLoops(successorsOf(code)).get(code.indexOf(instruction)) ?? [];
  const loop = new Set(members.map((i) => at(code, i)));
  if (!hot.every((spot) => spot.instruction && loop.has(spot.instruction))) return undefined;
  const usualPath = hot.flatMap((spot) => spot.instruction ?? []).sort((a, b) => a.offset - b.offset);
  return { usualPath, code };
}

/**
 * Weighs a cause that adds a few instructions to each round of the same loop. If the faster side has far fewer rounds,
 * it is another algorithm, and these instructions are only a part of its extra work.
 */
export function fromExecuted(
  question: Question,
  isOne: (spot: Spot) => boolean,
  instructionsEach: number,
): Weighed<{ countOf(side: CaseEvidence): number }> | undefined {
  const { slow, fast } = question;
  const lacking = [slow, fast].find((side) => side?.executed.length === 0);
  if (lacking) return { unchecked: lacking.whyNot('instructions') };
  const countOf = (side: CaseEvidence) => weightOf(side.executed.filter(isOne));
  const added = beyondWork(question, countOf);
  const all = extra(question, (side) => weightOf(side.executed));
  if (added < counting.fewestAddedInstructions) return undefined;
  if (fast && hottest(fast) * counting.otherAlgorithmRounds < hottest(slow)) return undefined;
  const share = Math.min(1, (added * instructionsEach) / Math.max(1, all));
  return { ns: extraTime(question, 'code') * share, place: heaviestPlace(slow.executed.filter(isOne)), countOf };
}

/** Weighs a kind of miss. What more instructions would explain is taken off first. */
export function fromMisses(
  question: Question,
  costs: [name: 'l1Misses' | 'cacheMisses' | 'branchMisses', ns: number][],
): Weighed<{ source: string }> {
  const { slow, fast } = question;
  const lacking = [slow, fast].find((side) => side && costs.every(([name]) => side.count(name) === undefined));
  if (lacking) return { unchecked: lacking.whyNot(costs[0]?.[0] ?? '') };
  const extraMisses = (name: string) => beyondWork(question, (side) => side.count(name));
  const cost = sum(costs.map(([name, ns]) => ns * Math.max(0, extraMisses(name))));
  const lines = slow.lines.map(({ file, line, ...misses }) => ({
    place: { file, line },
    weight: sum(costs.map(([name, ns]) => ns * (misses[name] ?? 0))),
  }));
  const sources = costs.map(([name]) => slow.counts?.counters[name]);
  const source = sources.some((counter) => counter && 'source' in counter && counter.source === 'hardware')
    ? 'The CPU counted the misses.'
    : 'The misses were simulated.';
  return {
    ns: Math.min(cost, stallTime(question)),
    place: heaviestPlace(lines) ?? heaviestPlace(slow.spots('code')),
    source,
  };
}

/** Returns the time in the slower side's own code beyond what its instructions would take at the faster side's pace. */
export function stallTime({ slow, fast }: Question): number {
  const own = slow.count('instructions');
  if (!fast) return slow.time('code') - (own ?? 0) / assumedCost.mostInstructionsPerNs;
  const other = fast.count('instructions');
  return slow.time('code') - fast.time('code') * (own && other ? Math.max(1, own / other) : 1);
}
