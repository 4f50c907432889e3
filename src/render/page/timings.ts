// This file lays out the timed cases: their table, their processes, and their time against a parameter.
import { correctionFloorNs, sliceTimes } from '../../analysis/timing.js';
import type { TableView } from '../../analysis/view.js';
import { at, groupBy, unique } from '../../model/collections.js';
import { isObserved } from '../../model/observed.js';
import type { Column, Interval, Page, Scaling, TimedCase } from '../../model/page.js';
import { costColumns, timeColumn } from '../case-columns.js';
import { caseTitle } from '../explanation.js';
import { caveatTexts, timeText, verdictText } from '../words.js';
import type { PageSubject } from './subjects.js';

/** There are so many colours that can be told apart. */
const mostSeries = 6;
const mostSlices = 200;

const short = (value: number) => Number(value.toPrecision(4));

export function timingsOf(all: PageSubject[], views: TableView[]): Pick<Page, 'timings' | 'processes' | 'scaling'> {
  const subjects = all.some(({ timing }) => timing) ? all.filter(({ result }) => !isObserved(result)) : [];
  for (const [of, subject] of subjects.entries())
    if (subject.timing) subject.links.processes = { text: 'Every process', view: 'processes', of };
  const hidden = views[0]?.table.hidden.filter((name) => views.every(({ table }) => table.hidden.includes(name))) ?? [];
  const time = timeColumn(subjects);
  const versus: Column = {
    header: 'Versus reference',
    cells: subjects.map((row) => (row.versus ? verdictText(row.versus) : row.isReference ? 'reference' : '')),
    keys: subjects.map((row) => row.versus?.ratio ?? (row.isReference ? 1 : null)),
  };
  return {
    timings: [
      { header: 'Case', cells: subjects.map(({ title }) => title) },
      { ...time, cells: time.cells.map((cell) => cell.trim()), right: true },
      ...(versus.cells.some(Boolean) ? [versus] : []),
      ...costColumns(subjects, hidden),
    ],
    processes: subjects.map(timedCase),
    scaling: [...groupBy(subjects, ({ view }) => view)].flatMap(([view, own]) => scalingsOf(view.table.type, own)),
  };
}

export function timeOf({ summary: { time } }: PageSubject): Interval | undefined {
  if (!time) return undefined;
  const { mean, low, high } = time;
  const range = low === null || high === null ? 'no interval' : `${timeText(low)} to ${timeText(high)}`;
  return { center: mean, low, high, text: `${timeText(mean)} (${range})` };
}

function timedCase(subject: PageSubject): TimedCase {
  const { title, result, timing, versus, other } = subject;
  const [time, [first], reference] = [timeOf(subject), result.launches, other?.links.processes?.of];
  const perOperation = (ns: number) => short(ns / result.operationsPerInvoke);
  return {
    title,
    tone: result.status === 'failed' ? 'failed' : (versus?.verdict ?? 'plain'),
    doubts: caveatTexts(subject),
    ...(time &&
      timing && {
        time: {
          ...time,
          values: timing.values.map(short),
          fence: Number.isFinite(timing.fence) ? short(timing.fence) : null,
        },
      }),
    ...(versus &&
      reference !== undefined && {
        versus: {
          center: versus.ratio,
          low: versus.low,
          high: versus.high,
          text: verdictText(versus),
          values: versus.ratios.map(short),
          reference,
        },
      }),
    ...(first?.warmUpNs && {
      curve: {
        warmUp: first.warmUpNs.map(perOperation),
        timed: sliceTimes(first, correctionFloorNs(result))
          .slice(0, mostSlices)
          .map((ns, i) => perOperation(ns / at(first.slices.calls, i))),
      },
    }),
  };
}

/**
 * Returns one chart for each numeric parameter, with a line for each method and each combination of the other
 * parameters.
 */
function scalingsOf(type: string, subjects: PageSubject[]): Scaling[] {
  const hasVariants = unique(subjects.map(({ result }) => result.variant)).length > 1;
  return unique(subjects.flatMap(({ result }) => result.parameters.map(({ name }) => name))).flatMap((parameter) => {
    const points = subjects.flatMap((subject) => {
      const { result, links } = subject;
      const text = result.parameters.find(({ name }) => name === parameter)?.text ?? '';
      const time = timeOf(subject);
      const x = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
      const rest = { ...result, parameters: result.parameters.filter(({ name }) => name !== parameter) };
      const title = `${caseTitle(rest)}${hasVariants ? ` (${result.variant})` : ''}`;
      return time && links.processes && Number.isFinite(x)
        ? { title, point: { ...time, x, of: links.processes.of } }
        : [];
    });
    const series = [...groupBy(points, ({ title }) => title)]
      .map(([title, own]) => ({ title, points: own.map(({ point }) => point).sort((a, b) => a.x - b.x) }))
      .filter((each) => unique(each.points.map(({ x }) => x)).length > 1);
    const parts = Math.ceil(series.length / mostSeries);
    return Array.from({ length: parts }, (_, i) => ({
      title: `${type} by ${parameter}${parts > 1 ? `, part ${i + 1} of ${parts}` : ''}`,
      parameter,
      series: series.slice(i * mostSeries, (i + 1) * mostSeries),
    }));
  });
}
