import type { AnswerCard, Page, Tone } from '../model/page.js';
import { doubts, inBatches, links, search, searched, toolbar } from './controls.js';
import { type Child, h, replace } from './dom.js';

const answersAtOnce = 30;

/** Each verdict has a shape too, so that none depends on colour. */
const signs: Record<Tone, string> = { faster: '▼', slower: '▲', same: '=', unclear: '?', failed: '✕', plain: '•' };

export function summaryView({ summary, headline, notes }: Page): Child {
  const list = h('div');
  const redraw = () => {
    const cards = h('div');
    const matches = searched();
    const wanted = summary.filter(({ subject, text }) => matches(`${subject} ${text}`));
    replace(list, cards, inBatches(cards, wanted, answersAtOnce, card));
  };
  redraw();
  const [first, ...rest] = headline;
  return [
    first &&
      h(
        'section',
        { class: 'card' },
        h('h2', {}, first),
        rest.map((line) => h('p', {}, line)),
      ),
    summary.length > 8 && toolbar(search('Filter the results', redraw)),
    list,
    doubts(notes),
  ];
}

function card({ tone, subject, text, causes, remarks, ...answer }: AnswerCard): HTMLElement {
  const isSentence = /^[A-Z]/.test(text);
  return h(
    'article',
    { class: `card answer ${tone}` },
    h('span', { class: 'sign', 'aria-hidden': true }, signs[tone]),
    h(
      'div',
      {},
      h('h2', {}, h('b', {}, subject), isSentence ? ': ' : ' ', text),
      doubts(answer.doubts),
      causes.length > 0 && h('ol', { class: 'causes' }, causes.map(cause)),
      remarks.map((remark) => h('p', { class: 'caption' }, remark)),
      links(answer.links),
    ),
  );
}

function cause({ title, share, points, links: evidence }: AnswerCard['causes'][number]): HTMLElement {
  return h(
    'li',
    {},
    h('h3', {}, title),
    share !== undefined &&
      h('div', { class: 'meter', 'aria-hidden': true }, h('i', { style: `width:${share * 100}%` })),
    h(
      'dl',
      {},
      points.map(([label, text]) => [h('dt', {}, label), h('dd', {}, text)]),
    ),
    links(evidence),
  );
}
