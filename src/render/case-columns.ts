// This file makes the columns of a table of timed cases.

import type { RowView } from '../analysis/view.js';
import { at, unique } from '../model/collections.js';
import { titleOfCounter, valueIn } from '../model/counter-names.js';
import type { Column } from '../model/page.js';
import { roughTime } from '../model/rough.js';
import type { CaseSummary } from '../model/summary.js';
import { sum } from '../stats/moments.js';
import { counterText, marginText } from './counts.js';
import { isNamedByVariant } from './explanation.js';
import {
  bytesText,
  decimalsFor,
  grouped,
  oneLine,
  shareText,
  significant,
  sizeText,
  timeText,
  timeUnit,
  verdictText,
} from './words.js';

export function labelColumns(rows: RowView[], hidden: string[]): Column[] {
  const names = unique(rows.flatMap((row) => row.result.parameters.map(({ name }) => name))).filter(
    (name) => !hidden.includes(name),
  );
  const variants = rows.map((row) => oneLine(row.result.variant));
  // One variant needs no column if the heading's runtime says all about it.
  const plain = unique(variants).length === 1 && /^net[\d.]+$/.test(at(variants, 0));
  const repeatsTitles = rows.every(({ result }) => result.variant === result.title);
  return [
    { header: rows[0]?.result.program ? 'Program' : 'Method', cells: rows.map((row) => oneLine(row.result.title)) },
    ...(plain || repeatsTitles ? [] : [{ header: 'Variant', cells: variants }]),
    ...names.map((header) => ({
      header: oneLine(header),
      cells: rows.map((row) => oneLine(row.result.parameters.find(({ name }) => name === header)?.text ?? '')),
    })),
    ...suiteColumns(rows).map(({ header, cells }) => ({ header: oneLine(header), cells: cells.map(oneLine) })),
  ];
}

/** Returns the columns that the suite's config adds, unless they are empty. */
export function suiteColumns(rows: RowView[]): Column[] {
  const all = rows.map(({ result }) => result.columns ?? []);
  return unique(all.flat().flatMap(({ name, text }) => (text ? name : []))).map((header) => ({
    header,
    cells: all.map((cells) => cells.find(({ name }) => name === header)?.text ?? ''),
  }));
}

export function timeColumn(rows: RowView[]): Column {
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
    keys: rows.map(({ timing }) => timing?.mean ?? null),
    cells: parts.map((part, i) => (part ? part.number.padStart(width) + part.rest : at(rows, i).result.status)),
  };
}

export function versusColumn(rows: RowView[]): Column[] {
  const nameOf = ({ result, versus }: RowView) => {
    const other = versus?.reference.result;
    if (other && isNamedByVariant(other)) return oneLine(other.variant);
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

/** A rate that rests on fewer collections than this changes by over 20% from one run to the next. */
const enoughCollections = 20;

function collectionsText({ result, summary }: RowView, isProgram: boolean): string {
  const texts = summary.gc?.collections.map((rate, generation) => {
    if (isProgram) return significant(rate);
    const seen = sum(result.launches.map((launch) => at(launch.collections, generation)));
    const isRough = seen > 0 && seen < enoughCollections;
    return isRough ? `~${significant(Number((rate * 1000).toPrecision(1)))}` : significant(rate * 1000);
  });
  return texts?.join(' / ') ?? '';
}

export function costColumns(rows: RowView[], hidden: string[]): Column[] {
  const column = (
    name: string,
    header: string,
    figure: (summary: CaseSummary) => number | null | undefined,
    text: (value: number, row: RowView) => string,
  ): Column[] => {
    const keys = rows.map((row) => figure(row.summary) ?? null);
    const cells = keys.map((value, i) => (value === null ? '' : text(value, at(rows, i))));
    return hidden.includes(name) || cells.every((each) => each === '') ? [] : [{ header, cells, keys, right: true }];
  };
  const isProgram = rows.some(({ result }) => result.program);
  // `explain` counts threading unasked.
  const isAsked = !rows.some(({ result }) => result.study);
  const tally = (value: number) => (value || isAsked ? significant(value) : '');
  return [
    ...column(
      'Op/s',
      'Operations/s',
      ({ operationsPerSecond }) => operationsPerSecond,
      (rate) => significant(Number(rate.toPrecision(3))),
    ),
    ...(['p50', 'p90', 'p99', 'max'] as const).flatMap((name) =>
      column(name, name === 'max' ? 'Slowest call' : name, ({ percentiles }) => percentiles?.[name], timeText),
    ),
    ...column('Allocated', 'Allocated', ({ allocatedBytes }) => allocatedBytes, bytesText),
    ...column('Peak', 'Peak memory', ({ program }) => program?.peakBytes || null, sizeText),
    ...column('Start-up', 'Start-up', ({ program }) => program?.startUpShare, shareText),
    ...column('JIT', 'JIT', ({ program }) => program?.jitShare, shareText),
    ...column(
      'Gen0',
      isProgram ? 'Gen 0/1/2' : 'Gen 0/1/2 per 1000',
      ({ gc }) => sum(gc?.collections ?? []) || null,
      (_, row) => collectionsText(row, isProgram),
    ),
    ...column('Completed Work Items', 'Work items', ({ threading }) => threading?.completedWorkItems, tally),
    ...column('Lock Contentions', 'Lock contentions', ({ threading }) => threading?.lockContentions, tally),
    ...column('Exceptions', 'Exceptions', ({ exceptions }) => exceptions, tally),
    ...unique(rows.flatMap(({ result }) => Object.keys(result.counts?.counters ?? {}))).flatMap((name) => {
      const all = rows.flatMap(({ summary }) => summary.counters?.[name] ?? []);
      const sources = unique(
        all.flatMap((counter) => ('source' in counter && counter.source !== 'jit' ? counter.source : [])),
      );
      return column(
        titleOfCounter(name),
        titleOfCounter(name) + (sources.length > 0 ? ` (${sources.join(', ')})` : ''),
        ({ counters }) => counters?.[name] && (valueIn(counters[name]) ?? -1),
        (value, { summary: { counters } }) =>
          value < 0 ? 'unknown' : counterText(name, value) + marginText(counters?.[name]),
      );
    }),
  ];
}

/** Says how far all cases were followed, since a cost that comes later is in no figure. It is empty for programs. */
export function horizonSentence(rows: RowView[]): string[] {
  const times = rows.flatMap(({ summary }) => summary.horizon?.time ?? []);
  if (times.length === 0) return [];
  return [
    `Each case was followed for ${roughTime(times.reduce((a, b) => Math.min(a, b)))} of calls. A rare cost that comes later is not included.`,
  ];
}
