// What each cause is given and gives, and the reasoning that several share.

import type { SourceLine } from '../../model/code.js';
import { percent } from '../../model/percent.js';
import { type Bucket, type CaseEvidence, heaviestPlace, type Spot, weightOf } from './case-evidence.js';

export interface Question {
  slow: CaseEvidence;
  /** Absent where a case is explained by itself. */
  fast: CaseEvidence | undefined;
}

export interface CauseEstimate {
  /** How much of the difference it accounts for. */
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

/** A figure of the slower side, and of the faster if there is one. */
export function versus(
  { slow, fast }: Question,
  figure: (side: CaseEvidence) => number | undefined,
  unit: string,
): string {
  return `${amount(figure(slow) ?? 0)} ${unit}${fast ? ` against ${amount(figure(fast) ?? 0)}` : ''}`;
}

export function extra({ slow, fast }: Question, figure: (side: CaseEvidence) => number | undefined): number {
  return (figure(slow) ?? 0) - ((fast && figure(fast)) ?? 0);
}

export const extraTime = (question: Question, bucket: Bucket) => extra(question, (side) => side.time(bucket));

export const unsampled = { unchecked: 'No samples could be taken.' };

/** For a cause that is a kind of sample. `what` completes "N% of its samples are ...". */
export function fromSamples(question: Question, bucket: Bucket, what: string, advice: string, counted = ''): Answer {
  const { slow, fast } = question;
  if (!slow.isSampled || fast?.isSampled === false) return unsampled;
  const measured = `${counted}${percent(slow.time(bucket) / slow.ns)} of its samples are ${what}.`;
  return { ns: extraTime(question, bucket), place: heaviestPlace(slow.spots(bucket)), measured, advice };
}

/** What the slower side has beyond what the faster would have if it ran as many instructions. */
export function beyondWork({ slow, fast }: Question, figure: (side: CaseEvidence) => number | undefined): number {
  const scale = Math.max(
    1,
    (slow.count('instructions') ?? 1) / (fast?.count('instructions') ?? slow.count('instructions') ?? 1),
  );
  return (figure(slow) ?? 0) - ((fast && figure(fast)) ?? 0) * scale;
}

export const hottest = ({ executed }: CaseEvidence) => executed.reduce((most, { weight }) => Math.max(most, weight), 0);

/** The instructions that run most often, in their order, if they are a loop in one body. */
export function hotLoop(side: CaseEvidence): Spot[] {
  const least = Math.max(8, hottest(side) / 2);
  const spots = side.executed.filter(({ weight }) => weight >= least);
  if (!spots.every(({ body, instruction }) => instruction && body === spots[0]?.body)) return [];
  return spots.sort((a, b) => (a.instruction?.offset ?? 0) - (b.instruction?.offset ?? 0));
}

/**
 * For a cause that adds a few instructions to each round of the same loop. If the faster side has far fewer rounds,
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
  if (added < 0.5 || (fast && hottest(fast) * 8 < hottest(slow))) return undefined;
  const share = Math.min(1, (added * instructionsEach) / Math.max(1, all));
  return { ns: extraTime(question, 'code') * share, place: heaviestPlace(slow.executed.filter(isOne)), countOf };
}

/** For a kind of miss. What more instructions would explain is taken off first. */
export function fromMisses(
  question: Question,
  costs: [name: 'l1Misses' | 'cacheMisses' | 'branchMisses', ns: number][],
): Weighed<{ source: string }> {
  const { slow, fast } = question;
  const lacking = [slow, fast].find((side) => side && costs.every(([name]) => side.count(name) === undefined));
  if (lacking) return { unchecked: lacking.whyNot(costs[0]?.[0] ?? '') };
  const cost = costs.reduce(
    (total, [name, ns]) =>
      total +
      ns *
        Math.max(
          0,
          beyondWork(question, (side) => side.count(name)),
        ),
    0,
  );
  const lines = slow.lines.map(({ file, line, ...misses }) => ({
    place: { file, line },
    weight: costs.reduce((total, [name, ns]) => total + ns * (misses[name] ?? 0), 0),
  }));
  const sources = costs.map(([name]) => slow.counts?.counters[name]);
  const source = sources.some((counter) => counter && 'source' in counter && counter.source === 'hardware')
    ? 'by the CPU'
    : 'simulated';
  return {
    ns: Math.min(cost, stallTime(question)),
    place: heaviestPlace(lines) ?? heaviestPlace(slow.spots('code')),
    source,
  };
}

/** No CPU runs more than about this many instructions in a nanosecond. */
const fastestPace = 12;

/** The time in its own code beyond what its instructions would take at the faster side's pace. */
export function stallTime({ slow, fast }: Question): number {
  const [own, other] = [slow.count('instructions'), fast?.count('instructions')];
  if (!fast) return slow.time('code') - (own ?? 0) / fastestPace;
  return slow.time('code') - fast.time('code') * (own && other ? Math.max(1, own / other) : 1);
}
