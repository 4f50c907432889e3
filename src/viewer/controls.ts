import type { Link } from '../model/page.js';
import { button, type Child, h } from './dom.js';
import { address, addressOf, currentView, go, note, place, setting } from './route.js';

/** Returns one of a view's items, with the control that chooses another. */
export function chosen<T extends { title: string }>(items: T[], label: string): [item: T, control: HTMLElement] {
  const index = place('of', items.length) ?? 0;
  const item = items[index] as T;
  if (items.length === 1) return [item, h('h2', {}, item.title)];
  const select = h(
    'select',
    { id: 'of', 'aria-label': label },
    items.map(({ title }, i) => h('option', { selected: i === index }, title)),
  );
  select.addEventListener('change', () => {
    location.hash = address(currentView(), { of: select.selectedIndex });
  });
  return [item, select];
}

/** Makes buttons of which one is pressed. `reset` names the settings that then no longer hold. */
export function choice(name: string, titles: string[], reset: string[] = []): Child {
  const current = place(name, titles.length) ?? 0;
  const cleared = Object.fromEntries(reset.map((each) => [each, undefined]));
  const buttons = titles.map((title, i) =>
    button({ id: `${name}-${i}`, 'aria-pressed': `${i === current}` }, title, () => go({ ...cleared, [name]: i })),
  );
  return titles.length > 1 && h('div', { class: 'choice', role: 'group' }, buttons);
}

export function search(label: string, onInput: () => void): HTMLElement {
  const input = h('input', {
    id: 'find',
    type: 'search',
    placeholder: label,
    'aria-label': label,
    value: setting('find'),
  });
  input.addEventListener('input', () => {
    note({ find: input.value });
    onInput();
  });
  return input;
}

/** Returns a function that says whether a text has every word that is searched for. */
export function searched(): (text: string) => boolean {
  const words = setting('find').toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/** Appends so many items at a time, and gives the button that adds more. */
export function inBatches<T>(into: Element, items: T[], size: number, draw: (item: T) => Node): HTMLElement {
  let shown = 0;
  const add = () => {
    into.append(...items.slice(shown, shown + size).map(draw));
    shown += size;
    more.textContent = `Show more (${(items.length - shown).toLocaleString('en')} left)`;
    more.hidden = shown >= items.length;
  };
  const more = button({ class: 'more' }, '', add);
  add();
  return more;
}

export const links = (all: Link[]) =>
  all.length > 0 &&
  h(
    'p',
    { class: 'links' },
    all.map((link) => h('a', { href: addressOf(link) }, link.text)),
  );

export const doubts = (texts: string[]) => texts.map((text) => h('p', { class: 'doubt' }, text));
export const caption = (...text: Child[]) => h('p', { class: 'caption' }, text);
export const toolbar = (...controls: Child[]) => h('div', { class: 'toolbar' }, controls);

export const legend = (items: [style: string, text: string][]) =>
  h(
    'p',
    { class: 'legend' },
    items.map(([style, text]) => h('span', {}, h('i', { class: style }), text)),
  );
