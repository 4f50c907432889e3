// This is the one analysis of a Run that the terminal, the JSON and the exports all draw from.
import { at, groupBy } from '../model/collections.js';
import type { CaseResult, Run, Session, Table } from '../model/run.js';
import type { CaseSummary, Explanation, Finding, Summary } from '../model/summary.js';
import { sum } from '../stats/moments.js';
import { bisectSummary } from './bisect.js';
import { machineDrift, secondOpinion, timingCaveats } from './caveats.js';
import { explanationOf } from './explain/explain.js';
import { growthRemarks } from './explain/growth.js';
import { heapRiseRemark } from './explain/heap-rise.js';
import { isExplainedByWall, wallExplanation } from './explain/service.js';
import { scalesPoorly, threadExplanation, threadFactor } from './explain/thread-scaling.js';
import { allocationOf, rateOf } from './memory.js';
import { observedOf, treeAndTrendOf } from './observed.js';
import { percentilesOf } from './percentiles.js';
import { addGrowthFigures, seriesIn } from './scaling.js';
import { againOf, type Comparison, compareTimes, operationsOf, reconcile, type Timing, timingOf } from './timing.js';

export interface RowView {
  result: CaseResult;
  summary: CaseSummary;
  timing?: Timing;
  versus?: Comparison & { reference: RowView };
  /** This explains its difference from the reference, or its own time if it stands alone. */
  explanation?: Explanation & { findings: Finding[] };
  /** Whether other rows are compared with this one. */
  isReference: boolean;
}

/** A benchmark class. */
export interface TableView {
  table: Table;
  /** The sessions that measured it: several for merged shards. */
  sessions: [Session, ...Session[]];
  rows: RowView[];
}

export function viewOf(run: Run): TableView[] {
  // Shards of one suite share their tables. Any other sessions stand apart.
  const tableKey = ({ session, table }: Run['groups'][number]) => {
    const { suite, shard } = at(run.sessions, session);
    return JSON.stringify([shard ? suite : session, table.stem]);
  };
  return [...groupBy(run.groups, tableKey).values()].map((groups) => {
    const { table } = groups[0];
    const [first, ...others] = [...groupBy(groups, (group) => group.session).keys()].map((index) =>
      at(run.sessions, index),
    );
    const rows = groups.flatMap((group) => rowsOf(group.cases)).sort(rowOrder(table.order));
    addGrowthRemarks(rows);
    addGrowthFigures(seriesIn(rows));
    for (const row of rows) addRate(row);
    return { table, sessions: [first ?? at(run.sessions, 0), ...others], rows };
  });
}

/** Returns what `--json` prints. */
export function summarize(run: Run): Summary {
  return summaryOf(viewOf(run), run.notes);
}

export function summaryOf(views: TableView[], notes: string[]): Summary {
  const cases = views.flatMap(({ rows }) => rows.map((row) => ({ ...row.summary, ...treeAndTrendOf(row.result) })));
  const [bisection] = views.flatMap(({ sessions }) => sessions[0].bisect ?? []);
  return { version: 1, notes, ...(bisection && { bisect: bisectSummary(bisection) }), cases };
}

function rowOrder(order: Table['order']): (a: RowView, b: RowView) => number {
  const direction = order === 'FastestToSlowest' ? 1 : order === 'SlowestToFastest' ? -1 : 0;
  const time = (row: RowView) => row.timing?.mean ?? 0;
  return (a, b) =>
    a.result.section - b.result.section || direction * (time(a) - time(b)) || a.result.position - b.result.position;
}

/** Returns the rows of one group. */
export const rowsOf = (results: CaseResult[]) => withCauses(comparedRows(results));

function comparedRows(results: CaseResult[]): RowView[] {
  const rows = results.map((result) => rowOf(result, results));
  const [reference, ...others] = rows.filter((row) => row.timing);
  if (!reference) return rows;
  for (const row of others) {
    const paired = compareTimes(row.result, reference.result);
    if (!paired || !row.timing || !reference.timing) continue;
    const { timing, comparison } = reconcile(row.timing, reference.timing, paired);
    row.timing = timing;
    row.summary.time = timeSummary(timing);
    row.summary.caveats.push(...machineDrift(paired, comparison), ...secondOpinion(paired, againOf(row.result)));
    const { ratio, low, high, verdict } = comparison;
    row.versus = { ...comparison, reference };
    row.summary.versus = { name: reference.result.name, variant: reference.result.variant, ratio, low, high, verdict };
    reference.isReference = true;
  }
  return rows;
}

/** The findings go on the slower case of a pair. A reference that is slower than several has those against the fastest. */
function withCauses(rows: RowView[]): RowView[] {
  const studied = rows.filter(({ result }) => result.study);
  const pairs = studied.flatMap((row) => {
    const { reference, verdict, ratio = 1 } = row.versus ?? {};
    if (row.versus && reference?.result.study && threadFactor(row.result, reference.result) > 1)
      return scalesPoorly(row.result, reference.result, row.versus) ? { row, slow: row, fast: reference, ratio } : [];
    if (!reference?.result.study || (verdict !== 'faster' && verdict !== 'slower')) return [];
    return verdict === 'slower'
      ? { row, slow: row, fast: reference, ratio }
      : { row, slow: reference, fast: row, ratio: 1 / ratio };
  });
  const lone = studied
    .filter((row) => !row.versus && !row.isReference)
    .map((row) => ({ row, slow: row, fast: undefined, ratio: 1 }));
  for (const { row, slow, fast, ratio } of [...pairs, ...lone].sort((a, b) => a.ratio - b.ratio)) {
    const wall = fast ? undefined : slow.result.study?.wall;
    if (fast && threadFactor(slow.result, fast.result) > 1) row.explanation = threadExplanation(slow, fast);
    else row.explanation = isExplainedByWall(wall) ? wallExplanation(slow, wall) : explanationOf(slow, fast, ratio);
    const heapRise = (slow.result.process || wall?.routes) && heapRiseRemark(slow.result.study?.heap);
    if (heapRise) row.explanation.heapRise = heapRise;
    const { findings, ...rest } = row.explanation;
    Object.assign(slow.summary, { findings, explanation: rest });
  }
  return rows;
}

/** Growth shows only across the groups of a table. */
function addGrowthRemarks(rows: RowView[]): void {
  const points = rows.flatMap(({ result, timing, versus }) =>
    timing && versus ? { ...versus, own: result, other: versus.reference.result, ownNs: timing.mean } : [],
  );
  const remarks = rows.some(({ explanation }) => explanation) ? growthRemarks(points) : undefined;
  for (const { result, summary, versus, explanation } of rows) {
    const growth = remarks?.get(result);
    const slower = versus?.verdict === 'faster' ? versus.reference.summary : summary;
    for (const each of [explanation, slower.explanation]) if (growth && each) each.growth = growth;
  }
}

function addRate({ result: { threads }, timing, summary }: RowView): void {
  if (threads) Object.assign(summary, { threads }, timing && { operationsPerSecond: 1e9 / timing.mean });
}

function rowOf(result: CaseResult, group: CaseResult[]): RowView {
  const { name, variant, columns = [], status, message, launches } = result;
  const { methods, loops, counters, waits, requests } =
    (result.study && observedOf({ ...result, ...result.study })) ?? {};
  const observed = {
    ...(methods && { methods }),
    ...(loops && { loops }),
    ...(counters && { counters }),
    ...(waits && { waits }),
    ...(requests && { requests }),
    ...observedOf(result),
  };
  const summary: CaseSummary = {
    name,
    variant,
    ...(columns.length > 0 && { columns }),
    status,
    ...(result.side && { side: result.side }),
    ...(message !== undefined && { message }),
    ...observed,
    caveats: [...result.caveats, ...observed.caveats],
  };
  if (status !== 'ok' || launches.length === 0) return { result, summary, isReference: false };

  const timing = timingOf(result);
  const allocation = allocationOf(result);
  const collections = (generation: 0 | 1 | 2) => rateOf(result, (launch) => launch.collections[generation]) ?? 0;
  summary.caveats.push(...timingCaveats(result, timing, group), ...allocation.caveats);
  summary.launches = launches.length;
  summary.time = timeSummary(timing);
  if (result.singleCalls) {
    const { percentiles, caveats } = percentilesOf(result.singleCalls, timing.mean * result.operationsPerInvoke);
    if (percentiles) summary.percentiles = percentiles;
    summary.caveats.push(...caveats);
  }
  Object.assign(summary, result.imported);
  if (result.imported || (result.program && !result.program.counted))
    return { result, summary, timing, isReference: false };
  summary.allocatedBytes = allocation.bytes;
  const retained = result.lookAhead?.retainedBytesPerCall;
  if (retained !== undefined) summary.retainedBytes = Number((retained / result.operationsPerInvoke).toPrecision(3));
  if (!result.program) summary.horizon = horizonOf(result);
  const otherThreadsTime = rateOf(result, (launch) => launch.otherCpuNs) ?? 0;
  if (otherThreadsTime > 0.05 * timing.mean) summary.otherThreadsTime = otherThreadsTime;
  summary.gc = {
    collections: [collections(0), collections(1), collections(2)],
    timeShare: Math.min(
      1,
      sum(launches.map((launch) => launch.pausedNs)) /
        Math.max(1, sum(launches.flatMap((launch) => launch.slices.wallNs))),
    ),
  };
  const completedWorkItems = rateOf(result, (launch) => launch.workItems);
  const lockContentions = rateOf(result, (launch) => launch.lockContentions);
  if (completedWorkItems !== undefined && lockContentions !== undefined)
    summary.threading = { completedWorkItems, lockContentions };
  const exceptions = rateOf(result, (launch) => launch.exceptions);
  if (exceptions !== undefined) summary.exceptions = exceptions;
  return { result, summary, timing, isReference: false };
}

function timeSummary({ mean, margin }: Timing): CaseSummary['time'] {
  if (margin === null) return { mean, low: null, high: null };
  return { mean, low: Math.max(0, mean - margin), high: mean + margin };
}

function horizonOf(result: CaseResult): CaseSummary['horizon'] {
  const { lookAhead, launches, operationsPerInvoke } = result;
  const runs = launches.map((launch) => ({
    operations: operationsOf(result, launch),
    time: sum(launch.slices.wallNs),
  }));
  if (lookAhead) runs.push({ operations: lookAhead.calls * operationsPerInvoke, time: lookAhead.ns });
  return runs.reduce((longest, run) => (run.time > longest.time ? run : longest));
}
