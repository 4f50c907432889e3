import type { Page, TimedCase } from '../model/page.js';
import { extent } from './chart.js';
import { caption, search, toolbar } from './controls.js';
import { type Child, h, svg } from './dom.js';
import { address } from './route.js';
import { type DrawnColumn, liveTable } from './table.js';

const barWidth = 160;

export function timingsView({ timings, processes }: Page): Child {
  // All bars share one logarithmic scale, with the reference in the middle.
  const reach = extent(
    processes
      .flatMap(({ versus }) => (versus ? [versus.center, versus.low, versus.high] : []))
      .map((ratio) => Math.abs(Math.log(ratio ?? 1))),
  )[1];
  const x = (ratio: number) => barWidth / 2 + ((barWidth / 2 - 6) * Math.log(ratio)) / Math.max(0.05, reach);
  const caseAt = (row: number) => processes[row] as TimedCase;
  const columns = timings.map((column, i): DrawnColumn => {
    if (i === 0) return { ...column, draw: (row) => name(caseAt(row), row) };
    if (!column.header.startsWith('Versus')) return column;
    return {
      ...column,
      draw: (row) => h('span', { class: `versus ${caseAt(row).tone}` }, bar(caseAt(row), x), column.cells[row]),
    };
  });
  const { element, redraw } = liveTable(columns);
  return [
    toolbar(search('Filter the cases', redraw)),
    h('section', { class: 'card' }, element),
    caption(
      'The ranges are 95% confidence intervals. Compare times only within this run. A ratio compares processes that ran together, and a dot left of the line means faster.',
    ),
  ];
}

function name({ title, doubts }: TimedCase, of: number): Child {
  const href = address('processes', { of });
  const mark =
    doubts.length > 0 && h('a', { class: 'mark', href, title: doubts.join('\n'), 'aria-label': 'Has caveats' }, '!');
  return [h('a', { href }, title), mark];
}

function bar({ versus }: TimedCase, x: (ratio: number) => number): SVGElement {
  return svg(
    'svg',
    { width: barWidth, height: 20, 'aria-hidden': true },
    svg('line', { class: 'zero', x1: x(1), x2: x(1), y1: 0, y2: 20 }),
    versus && [
      svg('line', {
        class: 'interval',
        x1: x(versus.low ?? versus.center),
        x2: x(versus.high ?? versus.center),
        y1: 10,
        y2: 10,
      }),
      svg('circle', { class: 'center', cx: x(versus.center), cy: 10, r: 3.5 }),
    ],
  );
}
