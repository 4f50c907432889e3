import type { Page } from '../model/page.js';
import { chart, chartWidth, fitting, margin, numberTick, pathOf, timeTick, xAxis, yAxis } from './chart.js';
import { caption, chosen, toolbar } from './controls.js';
import { type Child, h, svg } from './dom.js';
import { address } from './route.js';

const height = 380;

/** Each colour has a shape of its own. */
const shapes = [
  'M-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0',
  'M-4,-4h8v8h-8z',
  'M0,-5l5,9h-10z',
  'M0,-6l5,6l-5,6l-5,-6z',
  'M0,5l5,-9h-10z',
  'M-5,-2h3v-3h4v3h3v4h-3v3h-4v-3h-3z',
];

export function scalingView({ scaling }: Page): Child {
  const [{ title, parameter, series }, control] = chosen(scaling, 'Chart');
  const all = series.flatMap(({ points }) => points);
  const y = fitting(
    all.flatMap(({ center, low, high }) => [center, low || center, high]),
    height - margin.bottom - 16,
    margin.top,
  );
  // Time in proportion to the parameter should be a straight line, so the axes go together.
  const x = fitting(
    all.map((point) => point.x),
    margin.left,
    chartWidth() - margin.right,
    y.isLogarithmic ? 4 : undefined,
  );
  const lines = series.map(({ title, points }, i) =>
    svg(
      'g',
      { class: `s${i}` },
      svg('path', { class: 'trace', d: pathOf(points.map((point) => [x(point.x), y(point.center)])) }),
      points.map(({ x: value, center, low, high, text, of }) => [
        svg('line', { class: 'trace', x1: x(value), x2: x(value), y1: y(low ?? center), y2: y(high ?? center) }),
        svg(
          'a',
          { href: address('processes', { of }) },
          svg('path', { class: 'center', d: shapes[i], transform: `translate(${x(value)},${y(center)})` }),
          svg('title', {}, `${title}, ${parameter}=${value}: ${text}`),
        ),
      ]),
    ),
  );
  const keys = series.map(({ title }, i) =>
    h(
      'span',
      { class: `s${i}` },
      svg('svg', { width: 14, height: 14, viewBox: '-7 -7 14 14' }, svg('path', { class: 'center', d: shapes[i] })),
      title,
    ),
  );
  const name = svg('text', { x: (x.from + x.to) / 2, y: height - 4, 'text-anchor': 'middle' }, parameter);
  return [
    toolbar(control),
    h(
      'section',
      { class: 'card' },
      h('p', { class: 'legend' }, keys),
      chart(title, height, xAxis(x, y.to, y.from, numberTick), yAxis(y, x, timeTick), name, lines),
      caption('Time per operation, with 95% intervals.', y.isLogarithmic && ' The scale is logarithmic.'),
    ),
  ];
}
