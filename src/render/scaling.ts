// This file puts into words how times grow with a parameter.
import {
  type Crossing,
  crossingsOf,
  exponentBetween,
  growthOf,
  mayFitOnePower,
  type Series,
  seriesIn,
} from '../analysis/scaling.js';
import type { RowView } from '../analysis/view.js';
import { at, unique } from '../model/collections.js';
import { roughCount } from '../model/rough.js';
import { grouped } from './words.js';

/** An interval that is wider than this fits more than one of the usual powers. */
const widestInterval = 0.6;
/** Further crossings are left to the report's chart. */
const mostCrossings = 8;

const exponentText = (exponent: number) => (Math.round(exponent * 100) / 100 + 0).toFixed(2);

function powerText(name: string, exponent: number): string {
  const whole = Math.round(exponent);
  if (Math.abs(exponent) < 0.05) return `does not grow with ${name}`;
  if (exponent < 0) return `gets faster as ${name} grows`;
  if (exponent < 0.35) return `grows far more slowly than ${name}`;
  if (whole === 1 && exponent > 1.08 && exponent < 1.35) return `grows a little faster than ${name}`;
  if (whole > 3 || Math.abs(exponent - whole) > 0.2) return `grows as ${name}^${exponent.toFixed(1)}`;
  return `grows as ${name}${['', '', '²', '³'][whole]}`;
}

function growthSentence(series: Series, title: string): string {
  const { parameter, exponent, low, high } = growthOf(series);
  const overall = `(exponent ${exponentText(exponent)}, between ${exponentText(low)} and ${exponentText(high)})`;
  if (high - low <= widestInterval) return `${title} ${powerText(parameter, exponent)} ${overall}.`;
  const [small, large] = [at(series.cases, series.cases.length - 2), at(series.cases, series.cases.length - 1)];
  if (mayFitOnePower(series)) {
    const whole = exponentBetween(at(series.cases, 0), large);
    return whole.high - whole.low <= widestInterval
      ? `${title} probably ${powerText(parameter, exponent)} ${overall}.`
      : `The times of ${title} are too uncertain to say how it grows with ${parameter} ${overall}.`;
  }
  const last = exponentBetween(small, large);
  const unfit = `No single power of ${parameter} fits ${title} ${overall}.`;
  if (last.high - last.low > widestInterval) return unfit;
  return `${unfit} From ${sizeText(small.size)} to ${sizeText(large.size)}, it ${powerText(parameter, last.exponent)}.`;
}

const sizeText = (size: number) => (Number.isInteger(size) ? grouped(size) : `${size}`);

/** Returns a sentence for each method that has three or more values of a numeric parameter, and one for each crossing. */
export function scalingSentences(rows: RowView[]): string[] {
  const all = seriesIn(rows);
  const hasVariants = unique(rows.map(({ result }) => result.variant)).length > 1;
  const nameOf = ({ cases }: Series) => {
    const { title, variant } = at(cases, 0).result;
    return hasVariants ? `${title} (${variant})` : title;
  };
  const given = ({ fixed }: Series) => fixed.map(({ name, text }) => `${name}=${text}`).join(', ');
  const withFixed = (series: Series, sentence: string) =>
    given(series) ? `With ${given(series)}: ${sentence}` : sentence;
  const crossingSentence = ({ early, late, below, above, size }: Crossing) => {
    const { parameter } = early;
    const sides = `${nameOf(early)} is faster at ${parameter}=${sizeText(below)}, and ${nameOf(late)} at ${parameter}=${sizeText(above)}.`;
    return withFixed(early, `${sides} They cross at about ${parameter}=${roughCount(size)}.`);
  };
  const crossings = crossingsOf(all);
  return [
    ...all.map((series) => withFixed(series, growthSentence(series, nameOf(series)))),
    ...crossings.slice(0, mostCrossings).map(crossingSentence),
    ...(crossings.length > mostCrossings ? [`${crossings.length - mostCrossings} more crossings are not listed.`] : []),
  ];
}
