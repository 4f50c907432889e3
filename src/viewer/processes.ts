// This file draws one case beside its group: every process, every wave's ratio, and the warm-up.
import type { Interval, Page, TimedCase } from '../model/page.js';
import { timeText } from '../render/words.js';
import { chart, chartWidth, fitting, linear, margin, pathOf, ratioTick, timeTick, xAxis, yAxis } from './chart.js';
import { caption, chosen, doubts, legend, toolbar } from './controls.js';
import { type Child, h, svg } from './dom.js';

const mostBeside = 8;
const stripHeight = 64;

export function processesView({ processes }: Page): Child {
  const [own, control] = chosen(processes, 'Case');
  const index = own.versus?.reference ?? processes.indexOf(own);
  const group = processes.filter((each, i) => each.time && (i === index || each.versus?.reference === index));
  const shown = group.filter((each, i) => i < mostBeside || each === own || each === processes[index]);
  const times = shown.flatMap(({ title, tone, time }) => (time ? { title, tone, ...time } : []));
  const ratios = shown.flatMap(({ title, tone, versus }) => (versus ? { title, tone, ...versus } : []));
  const section = (title: string, ...children: Child[]) =>
    h('section', { class: 'card' }, h('h3', {}, title), children);
  return [
    toolbar(control),
    doubts(own.doubts),
    times.length > 0 &&
      section(
        'The time in every process',
        strips('Times', times, timeTick),
        caption(
          'Each dot is one process, and the bar is the 95% interval of the mean. Two clusters mean that the code ran at two distinct speeds. A hollow dot was left out of the mean.',
        ),
      ),
    ratios.length > 0 &&
      section(
        `The ratio to ${processes[index]?.title}`,
        strips('Ratios', ratios, ratioTick, 1),
        caption(
          'Each dot compares two processes that ran together, and the bar is the 95% interval behind the verdict.',
        ),
      ),
    own.curve && section(`The warm-up of ${own.title}`, curve(own.curve, own)),
  ];
}

interface Strip extends Interval, Pick<TimedCase, 'title' | 'tone'> {
  values: number[];
  fence?: number | null;
}

function strips(label: string, all: Strip[], text: (value: number) => string, mark?: number): SVGElement {
  const ends = all.flatMap(({ values, center, low, high }) => [...values, center, low || center, high]);
  const x = fitting([...ends, mark], 24, chartWidth() - margin.right);
  const bottom = all.length * stripHeight;
  const rows = all.map(({ title, tone, values, fence, center, low, high, text: words }, row) => {
    const y = row * stripHeight + 40;
    return svg(
      'g',
      { class: tone },
      svg('text', { class: 'name', x: 0, y: y - 22 }, title, svg('tspan', { dx: 10 }, words)),
      values.map((value, i) =>
        svg(
          'circle',
          { class: fence && value > fence ? 'dot hollow' : 'dot', cx: x(value), cy: y - 9 + ((i * 7) % 12), r: 3.5 },
          svg('title', {}, text(value)),
        ),
      ),
      svg('line', { class: 'interval', x1: x(low ?? center), x2: x(high ?? center), y1: y + 14, y2: y + 14 }),
      svg('circle', { class: 'center', cx: x(center), cy: y + 14, r: 3.5 }),
    );
  });
  const line = mark !== undefined && svg('line', { class: 'zero', x1: x(mark), x2: x(mark), y1: 24, y2: bottom });
  return chart(label, bottom + margin.bottom, xAxis(x, 24, bottom, text), line, rows);
}

function curve({ warmUp, timed }: NonNullable<TimedCase['curve']>, { time }: TimedCase): Child {
  const height = 240;
  const values = [...warmUp, ...timed].map((ns) => Math.max(0.01, ns));
  const x = linear([1, values.length], margin.left, chartWidth() - margin.right, 0.005);
  const y = fitting([...values, time?.center], height - margin.bottom, margin.top);
  const points = values.map((ns, i) => [x(i + 1), y(ns)]);
  const part = (style: string, from: number, to?: number) =>
    svg(
      'g',
      { class: style },
      svg('path', { class: 'trace thin', d: pathOf(points.slice(from, to)) }),
      points
        .slice(from, to)
        .map(([cx, cy], i) =>
          svg('circle', { class: 'center', cx, cy, r: 2 }, svg('title', {}, timeText(values[from + i] ?? 0))),
        ),
    );
  return [
    chart(
      'Time of a call, step by step',
      height,
      xAxis(x, y.to, y.from, String),
      yAxis(y, x, timeTick),
      time && svg('line', { class: 'zero', x1: x.from, x2: x.to, y1: y(time.center), y2: y(time.center) }),
      part('s1', 0, warmUp.length),
      part('s0', warmUp.length),
    ),
    legend([
      ['s1', 'warm-up steps'],
      ['s0', 'measurements'],
      ['dashed', 'mean of all processes'],
    ]),
    caption(
      'This chart follows the first process. The early steps are single calls, so they include timer overhead and cold caches.',
    ),
  ];
}
