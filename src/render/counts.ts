import { type Costs, costsOf, lineHits, methodHits, stepsOf } from '../analysis/hits.js';
import { isNamed } from '../analysis/profile.js';
import { groupBy } from '../model/collections.js';
import { titleOfCounter } from '../model/counter-names.js';
import type { Counter, Counts } from '../model/counts.js';
import type { Block, Column } from '../model/page.js';
import { codeLines, tierWords } from './asm.js';
import { tableLines } from './columns.js';
import { placeText, rangeText } from './il.js';
import { sourceTextOf } from './line-rows.js';
import { grouped, significant, timeText } from './words.js';

const mostMethods = 10;
const mostLines = 25;
const mostInstructions = 120;

/** A mean keeps three digits, or all of its whole part. */
export const countText = (value: number) =>
  value >= 100 ? grouped(value) : value > 0 && value < 0.001 ? '<0.001' : significant(value);

export function counterText(name: string, value: number): string {
  return /^(cpuTime|taskClock)$/.test(name)
    ? timeText(value)
    : name === 'codeSize'
      ? `${grouped(value)} B`
      : countText(value);
}

/** Returns " ± " and the margin of a mean, or nothing if the count has none. */
export function marginText(counter: Counter | undefined): string {
  const margin = counter && 'value' in counter ? counter.spread?.margin : undefined;
  return margin && margin >= 0.001 ? ` ± ${countText(Number(margin.toPrecision(2)))}` : '';
}

function sourceText(counter: Exclude<Counter, { unavailable: string }>): string {
  const { source, exact, spread, note } = counter;
  const range = spread && spread.min < spread.max && `from ${countText(spread.min)} to ${countText(spread.max)}`;
  const kind = exact ? source !== 'jit' && 'exact' : spread && spread.margin !== null && `mean${marginText(counter)}`;
  return [source === 'jit' ? 'the JIT' : source, kind, range, note].filter(Boolean).join(', ');
}

function examinedLines({ examinedCalls }: Counts): string[] {
  if (!examinedCalls) return [];
  const { counted, timed } = examinedCalls;
  const watched = timed > 0 ? `, and ${grouped(timed)} were timed to find any that differ` : '';
  return [`  ${grouped(counted)} calls were counted${watched}.`];
}

/** `withCode` adds the machine code of the heaviest method, and `wanted` names another. */
export function countBlocks(counts: Counts, withCode: boolean, wanted: string | undefined): Block[] {
  const all = Object.entries(counts.counters);
  const known = all.flatMap(([name, counter]) => ('value' in counter ? { name, ...counter } : []));
  const lacking = groupBy(
    all.flatMap(([name, counter]) => ('unavailable' in counter ? { name, ...counter } : [])),
    ({ unavailable }) => unavailable,
  );
  const methods = methodHits(counts);
  const managed = methods.filter(({ kind }) => kind === 'user' || kind === 'framework');
  const chosen =
    wanted === undefined
      ? managed.slice(0, Number(withCode))
      : managed.filter(({ name }) => isNamed(name, wanted)).slice(0, 5);
  const shown = methods.slice(0, mostMethods);
  return [
    {
      columns: [
        { header: '', cells: known.map(({ name }) => titleOfCounter(name)) },
        { header: '', cells: known.map(({ name, value }) => counterText(name, value)), right: true },
        { header: '', cells: known.map(sourceText) },
      ],
    },
    [
      ...examinedLines(counts),
      ...[...lacking].map(
        ([reason, names]) => `  Not available: ${names.map(({ name }) => name).join(', ')}. ${reason}`,
      ),
    ],
    {
      columns: [
        {
          header: 'Calls',
          cells: shown.map(({ calls }) => (calls === undefined ? '' : countText(calls))),
          right: true,
        },
        ...costColumns(shown, true),
        { header: 'Method', cells: shown.map(({ name }) => name) },
      ],
    },
    lineTable(counts),
    ...(wanted !== undefined && chosen.length === 0
      ? [[`No instruction was counted in a method called ${wanted}.`]]
      : []),
    ...chosen.map(({ index }) => codeTable(counts, index)),
  ];
}

function costColumns(rows: (Costs | undefined)[], withInstructions: boolean): Column[] {
  const figures = [
    ...(withInstructions ? (['instructions'] as const) : []),
    'l1Misses',
    'cacheMisses',
    'branchMisses',
  ] as const;
  return figures.flatMap((figure) => {
    const cells = rows.map((row) => ((row?.[figure] ?? 0) >= 0.01 ? countText(row?.[figure] ?? 0) : ''));
    return cells.some(Boolean) ? [{ header: titleOfCounter(figure), cells, right: true }] : [];
  });
}

function lineTable(counts: Counts): Block {
  const all = lineHits(counts);
  const heaviest = new Set(all.toSorted((a, b) => b.instructions - a.instructions).slice(0, mostLines));
  const lines = all.filter((line) => heaviest.has(line));
  const source = counts.hits && sourceTextOf(counts.hits);
  const others = all.filter((line) => !heaviest.has(line));
  const unplaced = stepsOf(counts).filter(({ sites }) => !sites.some(({ place }) => place));
  const rows = [
    ...lines.map((line) => ({
      costs: line,
      hits: countText(line.hits),
      place: placeText(line),
      text: source ? rangeText(line, source) : '',
    })),
    { costs: costsOf(others), hits: '', place: 'other lines', text: '' },
    { costs: costsOf(unplaced), hits: '', place: 'no line', text: 'code without source, such as the framework' },
  ].filter(({ costs }) => lines.length > 0 && costs.instructions > 0);
  return {
    columns: [
      { header: 'Hits', cells: rows.map(({ hits }) => hits), right: true },
      ...costColumns(
        rows.map(({ costs }) => costs),
        true,
      ),
      { header: 'Line', cells: rows.map(({ place }) => place) },
      { header: '', cells: rows.map(({ text }) => text) },
    ],
  };
}

/** Lists the body that holds most of a method's instructions. What never ran is left out of long code. */
function codeTable(counts: Counts, method: number): string[] {
  const steps = stepsOf(counts);
  const bodies = [
    ...groupBy(
      steps.filter(({ leaf }) => leaf.method === method),
      ({ leaf }) => leaf.body,
    ),
  ];
  const [index] = bodies.sort(([, a], [, b]) => costsOf(b).instructions - costsOf(a).instructions)[0] ?? [];
  const body = counts.hits?.bodies[index ?? -1];
  if (!body || !counts.hits) return [];
  const byOffset = groupBy(
    steps.filter(({ leaf }) => leaf.body === index),
    ({ leaf }) => leaf.offset,
  );
  const isShort = body.instructions.length <= mostInstructions;
  const code = body.instructions.filter(({ offset }) => isShort || byOffset.has(offset));
  const listed = codeLines({ instructions: body.il, statements: body.statements }, code, {
    withIl: false,
    source: sourceTextOf(counts.hits),
  });
  const costs = listed.map(({ instruction }) => instruction && costsOf(byOffset.get(instruction.offset) ?? []));
  const tier = tierWords[body.tier] ?? body.tier;
  return [
    `${counts.hits.methods[body.method]?.name}: ${tier}${isShort ? '' : ', only the instructions that ran'}`,
    ...tableLines([
      {
        header: 'Hits',
        cells: costs.map((each) => (each?.instructions ? countText(each.instructions) : '')),
        right: true,
      },
      ...costColumns(costs, false),
      { header: '', cells: listed.map(({ text }) => text) },
    ]),
  ];
}
