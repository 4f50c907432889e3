// This file makes the line charts of timed cases: time against a parameter, rate against threads, and percentiles.

import { at, groupBy, unique } from '../../model/collections.js';
import type { Interval, LineChart, Topics } from '../../model/page.js';
import { numericParameter } from '../../model/parameters.js';
import { caseTitle } from '../explanation.js';
import { scalingSentences } from '../scaling.js';
import { grouped, significant, timeText } from '../words.js';
import type { PageSubject } from './subjects.js';
import { timeOf } from './timings.js';

/** There are so many colours that can be told apart. */
const mostSeries = 6;

interface Point {
  series: string;
  x: number;
  label: string;
  of: number;
  value: Interval | undefined;
  ideal?: number;
}

type Row = PageSubject & { of: number };

/** `timed` are the rows of the table of timings. */
export function chartsOf(timed: PageSubject[]): Pick<Topics, 'scaling' | 'threads' | 'percentiles'> {
  const rows = timed.map((subject, of) => ({ ...subject, of }));
  const classes = [...groupBy(rows, ({ view }) => view).values()];
  const linked = (view: 'threads' | 'percentiles', text: string, all: LineChart[]) => {
    for (const [of, { series }] of all.entries())
      for (const point of series.flatMap(({ points }) => points)) at(timed, point.of).links[view] = { text, view, of };
    return all;
  };
  return {
    scaling: classes.flatMap(scalingCharts),
    threads: linked('threads', 'Threads', classes.flatMap(threadCharts)),
    percentiles: linked('percentiles', 'Percentiles', classes.flatMap(percentileCharts)),
  };
}

/** A series needs two values. The table beneath a chart has the caveats of its cases. */
function charts(
  head: Pick<LineChart, 'title' | 'caption' | 'unit' | 'sentences'>,
  name: string,
  points: Point[],
  placeOf: (x: number) => number = (x) => x,
): LineChart[] {
  const all = [...groupBy(points, ({ series }) => series)].filter(
    ([, own]) => own.some(({ value }) => value) && unique(own.map(({ x }) => x)).length > 1,
  );
  const count = Math.ceil(all.length / mostSeries);
  return Array.from({ length: count }, (_, i) => {
    const series = all.slice(i * mostSeries, (i + 1) * mostSeries);
    const ticks = [...new Map(series.flatMap(([, own]) => own.map(({ x, label }) => [x, label])))].sort(
      ([a], [b]) => a - b,
    );
    const [first, last] = [placeOf(at(ticks, 0)[0]), placeOf(at(ticks, ticks.length - 1)[0])];
    const place = (x: number) => Number(((placeOf(x) - first) / (last - first)).toFixed(4));
    return {
      ...head,
      title: `${head.title}${count > 1 ? `, part ${i + 1} of ${count}` : ''}`,
      doubts: [],
      code: [],
      axis: { name, ticks: ticks.map(([x, text]) => ({ at: place(x), text })) },
      series: series.map(([title, own]) => ({
        title,
        points: own
          .toSorted((a, b) => a.x - b.x)
          .map(({ x, label, of, value, ideal }) => ({
            at: place(x),
            label,
            of,
            ...(value && { value }),
            ...(ideal && { ideal }),
          })),
      })),
    };
  });
}

/** Returns the factor from the least positive value to the largest. */
function spanOf(values: number[]): number {
  const sorted = values.filter((value) => value > 0).sort((a, b) => a - b);
  return (sorted.at(-1) ?? 1) / (sorted[0] ?? 1);
}

/** Returns a chart for each numeric parameter, with a line for each method and each combination of the other parameters. */
function scalingCharts(rows: [Row, ...Row[]]): LineChart[] {
  const { view } = rows[0];
  const hasVariants = unique(rows.map(({ result }) => result.variant)).length > 1;
  const sentences = scalingSentences(view.rows);
  return unique(rows.flatMap(({ result }) => result.parameters.map(({ name }) => name))).flatMap((parameter) => {
    const points = rows.flatMap((row): Point[] => {
      const { result, twin, of } = row;
      const text = result.parameters.find(({ name }) => name === parameter)?.text ?? '';
      const x = numericParameter(result, parameter);
      const rest = { ...result, parameters: result.parameters.filter(({ name }) => name !== parameter) };
      const series = `${caseTitle(rest)}${hasVariants ? ` (${result.variant})` : ''}${twin}`;
      const label = /^\d{1,15}$/.test(text) ? grouped(x) : text;
      return Number.isFinite(x) ? [{ series, x, label, of, value: timeOf(row) }] : [];
    });
    const xs = unique(points.map(({ x }) => x)).sort((a, b) => a - b);
    // Time in proportion to the parameter should be a straight line, so a wide range of times asks for logarithms too.
    const widest = spanOf(points.map(({ value }) => value?.center ?? 0)) > 12 ? 4 : 12;
    const isLogarithmic = (xs[0] ?? 0) >= 0 && spanOf(xs) > widest;
    const zero = Math.log(xs[1] ?? 1) - Math.log(spanOf(xs)) / 4;
    const caption = [
      'Time per operation, with 95% intervals.',
      isLogarithmic && `The axis of ${parameter} is logarithmic${xs[0] === 0 ? ', with 0 put at its left end' : ''}.`,
    ];
    const title = `${view.table.type} by ${parameter}`;
    const head = { title, caption: caption.filter(Boolean).join(' '), unit: 'nanoseconds' as const, sentences };
    return charts(head, parameter, points, isLogarithmic ? (x) => (x > 0 ? Math.log(x) : zero) : undefined);
  });
}

function threadCharts(rows: [Row, ...Row[]]): LineChart[] {
  const seriesOf = ({ result, twin }: Row) => {
    const variant = result.variant.replace(/,? ?\b\d+ threads?\b/, '').replace(/^, /, '');
    return `${caseTitle(result)}${variant && ` (${variant})`}${twin}`;
  };
  const threaded = rows.flatMap((row) => (row.result.threads ? { ...row, threads: row.result.threads } : []));
  const points = [...groupBy(threaded, seriesOf)].flatMap(([series, own]) => {
    const [fewest] = own.filter(({ timing }) => timing).sort((a, b) => a.threads - b.threads);
    return own.map(({ threads, of, summary: { time, operationsPerSecond: rate } }): Point => {
      const rateOf = (ns: number | null | undefined) => (ns ? 1e9 / ns : null);
      const text = `${significant(Number(rate?.toPrecision(3)))} operations/s`;
      const value = rate ? { center: rate, low: rateOf(time?.high), high: rateOf(time?.low), text } : undefined;
      const ideal = ((fewest?.summary.operationsPerSecond ?? 0) * threads) / (fewest?.threads ?? 1);
      return { series, x: threads, label: `${threads}`, of, value, ideal };
    });
  });
  const caption =
    'Operations per second of all threads together, with 95% intervals. A dashed line shows the rate if no thread slowed another.';
  return charts(
    { title: `${rows[0].view.table.type} by threads`, caption, unit: 'rate', sentences: [] },
    'Threads',
    points,
  );
}

function percentileCharts(rows: [Row, ...Row[]]): LineChart[] {
  const points = rows.flatMap(({ title, of, summary: { percentiles } }) =>
    (['p50', 'p90', 'p99', 'max'] as const).flatMap((name, x): Point[] => {
      if (!percentiles) return [];
      const ns = percentiles[name];
      const text = `${timeText(ns ?? 0)}, of ${grouped(percentiles.calls)} calls`;
      const value = ns === null ? undefined : { center: ns, low: null, high: null, text };
      return [{ series: title, x, label: name === 'max' ? 'slowest' : name, of, value }];
    }),
  );
  const caption = 'The times are those of single, whole calls. At p99, 99% of the calls took no longer than that.';
  const title = `${rows[0].view.table.type}: single calls`;
  return charts({ title, caption, unit: 'nanoseconds', sentences: [] }, 'Percentile', points);
}
