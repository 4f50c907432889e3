import type { Block, Column } from '../model/page.js';
import { inBatches, searched } from './controls.js';
import { button, type Child, h, replace } from './dom.js';
import { note, setting } from './route.js';

const rowsAtOnce = 100;

export interface DrawnColumn extends Column {
  draw?(row: number): Child;
}

const cellOf = ({ right, cells, draw }: DrawnColumn, row: number) =>
  h('td', { class: right && 'right' }, draw?.(row) ?? cells[row]);
const rowOf = (columns: DrawnColumn[], row: number) =>
  h(
    'tr',
    {},
    columns.map((column) => cellOf(column, row)),
  );
const scrolling = (table: HTMLElement) => h('div', { class: 'scroll', tabindex: 0 }, table);

/** Makes a table that follows the view's search, and sorts by its headers. Call `redraw` when the search changes. */
export function liveTable(columns: DrawnColumn[]): { element: HTMLElement; redraw(): void } {
  const element = h('div');
  const all = [...(columns[0]?.cells ?? []).keys()];
  const texts = all.map((row) => columns.map(({ cells }) => cells[row]).join(' '));
  const redraw = () => {
    const [, minus, number] = /^(-?)(\d+)$/.exec(setting('sort')) ?? [];
    const sorted = columns[Number(number)];
    const matches = searched();
    const rows = all.filter((row) => matches(texts[row] ?? ''));
    if (sorted) rows.sort(orderBy(sorted, minus ? -1 : 1));
    const headers = columns.map((column, i) => {
      const sort = () => {
        note({ sort: column === sorted && !minus ? `-${i}` : i });
        redraw();
        document.getElementById(`sort-${i}`)?.focus();
      };
      const state = column === sorted && (minus ? 'descending' : 'ascending');
      return h(
        'th',
        { class: column.right && 'right', 'aria-sort': state },
        button({ id: `sort-${i}` }, column.header, sort),
      );
    });
    const body = h('tbody');
    const more = inBatches(body, rows, rowsAtOnce, (row) => rowOf(columns, row));
    const none = rows.length === 0 && h('p', { class: 'caption' }, 'Nothing matches.');
    replace(element, scrolling(h('table', {}, h('thead', {}, h('tr', {}, headers)), body)), more, none);
  };
  redraw();
  return { element, redraw };
}

/** Rows without a value stay last. */
function orderBy({ keys, cells }: Column, direction: number): (a: number, b: number) => number {
  const { compare } = new Intl.Collator('en', { numeric: true });
  if (!keys) return (a, b) => direction * compare(cells[a] ?? '', cells[b] ?? '');
  return (a, b) => Number(keys[a] === null) - Number(keys[b] === null) || direction * ((keys[a] ?? 0) - (keys[b] ?? 0));
}

/** Draws the blocks as the terminal prints them. */
export function blocks(all: Block[]): Child {
  return all.map((block) => {
    if (Array.isArray(block)) return block.map((line) => h('p', {}, line));
    const columns = block.columns.filter(({ cells }) => cells.some(Boolean));
    const rows = [...(columns[0]?.cells ?? []).keys()].map((row) => rowOf(columns, row));
    const headers = columns.map(({ header, right }) => h('th', { class: right && 'right' }, header));
    const head = columns.some(({ header }) => header) && h('thead', {}, h('tr', {}, headers));
    return rows.length > 0 && scrolling(h('table', { class: 'compact' }, head, h('tbody', {}, rows)));
  });
}
