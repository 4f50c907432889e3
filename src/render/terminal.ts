import type { RowView, TableView } from '../analysis/view.js';
import { at, unique } from '../model/collections.js';
import { titleOfCounter } from '../model/counter-names.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { isObserved } from '../model/observed.js';
import type { Session } from '../model/run.js';
import { sum } from '../stats/moments.js';
import { type Column, padded } from './columns.js';
import { counterText } from './counts.js';
import { explanationBlocks } from './explanation.js';
import { firstCallBlocks } from './first-call.js';
import { nextStepAfter, renderObserved } from './observed.js';
import {
  bytesText,
  decimalsFor,
  grouped,
  oneLine,
  printable,
  secondsText,
  shareText,
  shellWord,
  significant,
  sizeText,
  timeUnit,
  verdictText,
} from './words.js';

export type Paint = (style: 'bold' | 'dim' | 'green' | 'red' | 'yellow', text: string) => string;

export function renderTables(
  views: TableView[],
  sessions: Session[],
  notes: string[],
  paint: Paint,
  annotate?: string,
): string {
  const seconds = secondsText(sum(sessions.map((session) => session.seconds)));
  const blocks = views.flatMap((view) =>
    view.rows.some(({ result }) => isObserved(result))
      ? view.rows.flatMap((row) => [
          `${renderObserved(row, annotate, views.length + view.rows.length === 2, paint)}${row.explanation ? '' : '\n'}`,
          ...explanationBlocks([row], paint),
        ])
      : [
          renderTable(view, views.length === 1 ? seconds : undefined, paint),
          ...firstCallBlocks(view.rows),
          ...explanationBlocks(view.rows, paint),
        ],
  );
  if (views.length === 0) blocks.push('This shard has no cases.');
  if (views.length > 1) blocks.push(`${sum(views.map((view) => view.rows.length))} cases in ${seconds}`);
  if (notes.length > 0) blocks.push(notes.map((note) => `${paint('yellow', 'Note:')} ${printable(note)}`).join('\n'));
  return `${blocks.join('\n\n').trimEnd()}\n`;
}

/** The command that a user most likely wants next. */
export function nextStep(views: TableView[], session: Session, savedAs: string | undefined): string {
  const rows = views.flatMap((view) => view.rows);
  if (rows.some(({ result }) => result.study)) return `By instruction?  jitlens profile ${shellWord(session.target)}`;
  const differs = rows.some(({ versus }) => versus?.verdict === 'faster' || versus?.verdict === 'slower');
  if (rows.some(({ result }) => result.side) && !session.interrupted)
    return differs ? 'Why?  Run "jitlens compare" with --explain' : 'Look closer?  Add --precision 1%';
  if (rows.some(({ result }) => isObserved(result))) return nextStepAfter(rows, session);
  const program = rows.find((row) => row.result.program);
  if (program) return `Where does the time go?  jitlens profile ${shellWord(session.target)}`;
  const again = `jitlens bench ${shellWord(session.target)}`;
  if (session.interrupted) return 'Go on?  Run the same command with --resume';
  const failed = rows.find((row) => row.result.status === 'failed');
  if (failed) return `Try it alone?  ${again} --filter ${shellWord(failed.result.name.replace(/\(.*/s, ''))}`;
  if (rows.some((row) => row.versus?.verdict === 'unclear'))
    return `Look closer?  ${again} --precision 1% --budget 60s`;
  if (differs && !savedAs) return `Why?  jitlens explain ${shellWord(session.target)}`;
  return savedAs ? `See it again?  jitlens report ${shellWord(savedAs)}` : `Keep a run?  ${again} --out run.json`;
}

function renderTable(view: TableView, seconds: string | undefined, paint: Paint): string {
  const { rows } = view;
  const footnotes = new Map<string, number>();
  const marks = rows.map(({ summary }) => {
    const texts = [...(summary.message ? [summary.message] : []), ...summary.caveats.map((caveat) => caveat.text)];
    for (const text of texts) footnotes.set(text, footnotes.get(text) ?? footnotes.size + 1);
    return texts.map((text) => `[${footnotes.get(text)}]`).join('');
  });
  const columns = [
    ...labelColumns(view),
    timeColumn(rows),
    ...versusColumn(rows),
    ...costColumns(view),
    { header: '', cells: marks },
  ];
  const [header = [], ...cells] = padded(columns);
  const line = (texts: string[]) => `  ${texts.join('    ')}`.trimEnd();
  const colours = { faster: 'green', slower: 'red', unclear: 'yellow', same: 'dim' } as const;
  const groupOf = (row: RowView) => row.versus?.reference ?? (row.isReference ? row : undefined);

  const lines = rows.flatMap((row, i) => {
    const texts = at(cells, i).map((text, column) => {
      const { header } = at(columns, column);
      if (header.startsWith('Versus') && row.versus) return paint(colours[row.versus.verdict], text);
      return header === 'Time' && row.result.status === 'failed' ? paint('red', text) : text;
    });
    const above = rows[i - 1];
    const valuesOf = ({ result }: RowView) => JSON.stringify([result.section, result.parameters]);
    const starts = above && groupOf(above) !== groupOf(row) && valuesOf(above) !== valuesOf(row);
    return starts ? ['', line(texts)] : [line(texts)];
  });
  const notes = [...footnotes].map(([text, number]) => `  [${number}] ${printable(text).replaceAll('\n', '\n      ')}`);
  return [
    heading(view, seconds, paint),
    '',
    paint('dim', line(header)),
    ...lines,
    ...(notes.length > 0 ? ['', ...notes] : []),
  ].join('\n');
}

function heading({ table, sessions, rows }: TableView, seconds: string | undefined, paint: Paint): string {
  const runtimes = unique(rows.flatMap((row) => row.result.runtime ?? []));
  const machines = unique(sessions.map(({ machine }) => `${machine.architecture}, ${machine.cpu}`));
  const counts = unique(rows.flatMap((row) => row.summary.launches ?? [])).sort((a, b) => a - b);
  const range = unique([counts[0], counts.at(-1)]).join('-');
  const effort = [counts.length > 0 && `${range} ${range === '1' ? 'process' : 'processes'} each`, seconds].filter(
    Boolean,
  );
  const details = [[runtimes.join(' and '), machines.join(' and ')].filter(Boolean).join(', '), effort.join(', ')];
  return `${paint('bold', oneLine(table.type))}    ${oneLine(details.join('    '))}`.trimEnd();
}

function labelColumns({ table, rows }: TableView): Column[] {
  const names = unique(rows.flatMap((row) => row.result.parameters.map(({ name }) => name))).filter(
    (name) => !table.hidden.includes(name),
  );
  const variants = rows.map((row) => oneLine(row.result.variant));
  // One variant needs no column if the heading's runtime says all about it.
  const plain = unique(variants).length === 1 && /^net[\d.]+$/.test(at(variants, 0));
  return [
    { header: rows[0]?.result.program ? 'Program' : 'Method', cells: rows.map((row) => oneLine(row.result.title)) },
    ...(plain ? [] : [{ header: 'Variant', cells: variants }]),
    ...names.map((header) => ({
      header: oneLine(header),
      cells: rows.map((row) => oneLine(row.result.parameters.find(({ name }) => name === header)?.text ?? '')),
    })),
  ];
}

function timeColumn(rows: RowView[]): Column {
  const parts = rows.map(({ timing }) => {
    if (!timing) return undefined;
    const unit = timeUnit(timing.mean);
    const decimals = decimalsFor(timing.mean / unit.ns);
    // A margin is rounded up, so that it never reads as zero.
    const margin =
      timing.margin === null
        ? ''
        : ` ± ${grouped(Math.ceil((timing.margin / unit.ns) * 10 ** decimals) / 10 ** decimals, decimals)}`;
    return { number: grouped(timing.mean / unit.ns, decimals), rest: ` ${unit.name.padEnd(2)}${margin}` };
  });
  const width = parts.reduce((widest, part) => Math.max(widest, part?.number.length ?? 0), 0);
  return {
    header: 'Time',
    cells: parts.map((part, i) => (part ? part.number.padStart(width) + part.rest : at(rows, i).result.status)),
  };
}

function versusColumn(rows: RowView[]): Column[] {
  const nameOf = ({ result, versus }: RowView) => {
    const other = versus?.reference.result;
    const parts = [other?.title !== result.title && other?.title, other?.variant !== result.variant && other?.variant];
    return oneLine(parts.filter(Boolean).join(' on ') || (other?.title ?? ''));
  };
  const references = unique(rows.filter((row) => row.versus).map((row) => row.versus?.reference.result));
  if (references.length === 0) return [];
  const names = unique(rows.filter((row) => row.versus).map(nameOf));
  const cell = (row: RowView) =>
    row.versus ? verdictText(row.versus) : row.isReference && names.length > 1 ? 'reference' : '';
  if (names.length === 1) return [{ header: `Versus ${names[0]}`, cells: rows.map(cell) }];
  return [{ header: 'Versus', cells: rows.map((row) => (row.versus ? `${cell(row)} vs ${nameOf(row)}` : cell(row))) }];
}

function costColumns({ table, rows }: TableView): Column[] {
  const column = (
    name: string,
    header: string,
    cell: (summary: RowView['summary']) => string | undefined,
  ): Column[] => {
    const cells = rows.map((row) => cell(row.summary) ?? '');
    return table.hidden.includes(name) || cells.every((text) => text === '') ? [] : [{ header, cells, right: true }];
  };
  const isProgram = rows.some(({ result }) => result.program);
  // `explain` counts threading unasked.
  const isAsked = !rows.some(({ result }) => result.study);
  const tally = (value: number | undefined) =>
    value === undefined || !(value || isAsked) ? undefined : significant(value);
  return [
    ...column('Allocated', 'Allocated', ({ allocatedBytes }) =>
      allocatedBytes === undefined ? undefined : bytesText(allocatedBytes),
    ),
    ...column('Peak', 'Peak memory', ({ program }) => (program?.peakBytes ? sizeText(program.peakBytes) : undefined)),
    ...column('Start-up', 'Start-up', ({ program }) => program && shareText(program.startUpShare)),
    ...column('JIT', 'JIT', ({ program }) => program && shareText(program.jitShare)),
    ...column('Gen0', isProgram ? 'Gen 0/1/2' : 'Gen 0/1/2 per 1000', ({ gc }) =>
      gc && sum(gc.collections) > 0
        ? gc.collections.map((each) => significant(each * (isProgram ? 1 : 1000))).join(' / ')
        : undefined,
    ),
    ...column('Completed Work Items', 'Work items', ({ threading }) => tally(threading?.completedWorkItems)),
    ...column('Lock Contentions', 'Lock contentions', ({ threading }) => tally(threading?.lockContentions)),
    ...column('Exceptions', 'Exceptions', ({ exceptions }) => tally(exceptions)),
    ...unique(rows.flatMap(({ result }) => Object.keys(result.counts?.counters ?? {}))).flatMap((name) => {
      const all = rows.flatMap(({ summary }) => summary.counters?.[name] ?? []);
      const sources = unique(
        all.flatMap((counter) => ('source' in counter && counter.source !== 'jit' ? counter.source : [])),
      );
      return column(
        titleOfCounter(name),
        titleOfCounter(name) + (sources.length > 0 ? ` (${sources.join(', ')})` : ''),
        ({ counters }) => {
          const counter = counters?.[name];
          return counter && ('value' in counter ? counterText(name, counter.value) : 'unknown');
        },
      );
    }),
  ];
}

export function renderDiagnosis({ ready, machine, checks, places }: Diagnosis, paint: Paint): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const checkLines = checks.flatMap(({ name, ok, detail, remedy }) => [
    `  ${ok ? paint('green', 'ok') : paint('red', 'no')}  ${name.padEnd(width)}  ${printable(detail)}`,
    ...(remedy ? [`${' '.repeat(width + 8)}${remedy}`] : []),
  ]);
  const placeLines = places.map(({ source, path, sdks, runtimes }) => {
    const found =
      runtimes.length === 0
        ? 'nothing'
        : `${sdks.length > 0 ? `SDK ${sdks.join(', ')}` : 'no SDK'}; runtime ${runtimes.join(', ')}`;
    return `  ${printable(path)} (${source}): ${found}`;
  });
  return [
    paint('bold', ready ? 'This machine can run benchmarks.' : 'This machine cannot run benchmarks yet.'),
    `${machine.os}, ${machine.architecture}, ${machine.cpu}, ${machine.cores} ${machine.cores === 1 ? 'core' : 'cores'}`,
    ...['', ...checkLines, '', 'Looked for .NET in:', ...placeLines, ''],
  ].join('\n');
}
