// This file decides what a comparison comes to, and whether it should stop a merge.
import { type CaveatKind, hasCaveat } from '../model/caveats.js';
import type { Counter } from '../model/counts.js';
import type { Run } from '../model/run.js';
import type { Gate, LimitKind } from '../model/summary.js';
import { verdictText } from '../model/verdict-text.js';
import { missingShardNotes } from './merge.js';
import { againOf, type Comparison } from './timing.js';
import { type RowView, type TableView, viewOf } from './view.js';

/** Each is the share by which NEW may exceed OLD: 0.05 for 5%. */
export interface GateLimits {
  failAbove?: number | undefined;
  failBytesAbove?: number | undefined;
  failInstructionsAbove?: number | undefined;
}

export type Change =
  'slower' | 'faster' | 'same' | 'unclear' | 'added' | 'removed' | 'failed' | 'skipped' | 'not compared';

export interface Pair {
  name: string;
  change: Change;
  old: RowView | undefined;
  current: RowView | undefined;
}

/** The list is empty unless the run is a comparison. */
export function pairsOf(run: Run, views: TableView[]): Pair[] {
  const rows = new Map(views.flatMap((view) => view.rows.map((row) => [row.result, row] as const)));
  return run.groups.flatMap(({ cases }) => {
    const [old, current] = ['old', 'new'].map(
      (side) => cases.flatMap((each) => (each.side === side && rows.get(each)) || [])[0],
    );
    const name = (current ?? old)?.result.name;
    return name === undefined ? [] : { name, change: changeOf(old, current), old, current };
  });
}

function changeOf(old: RowView | undefined, current: RowView | undefined): Change {
  if (!current) return 'removed';
  const { result, versus } = current;
  if (result.status === 'failed' || result.status === 'skipped') return result.status;
  if (result.status !== 'ok') return 'not compared';
  if (!old) return 'added';
  const second = againOf(result)?.verdict;
  if (!versus) return 'not compared';
  return versus.verdict === 'slower' && second && second !== 'slower' ? 'unclear' : versus.verdict;
}

/** Holds a comparison against the limits. The gate passes only if the evidence puts every compared case within them. */
export function gate(run: Run, limits: GateLimits): Gate {
  return gateOver(run, pairsOf(run, viewOf(run)), limits);
}

export function isGated({ failAbove, failBytesAbove, failInstructionsAbove }: GateLimits): boolean {
  return (failAbove ?? failBytesAbove ?? failInstructionsAbove) !== undefined;
}

/** This is the result of checking one pair against one limit. */
type Check = { outcome: 'within' } | { outcome: 'tripped' | 'unchecked'; text: string };

const within: Check = { outcome: 'within' };
const tripped = (text: string): Check => ({ outcome: 'tripped', text });
const unchecked = (text: string): Check => ({ outcome: 'unchecked', text });

export function gateOver(run: Run, pairs: Pair[], given: GateLimits): Gate {
  const limits = [
    { kind: 'time', limit: given.failAbove, check: checkTime } as const,
    { kind: 'bytes', limit: given.failBytesAbove, check: checkBytes } as const,
    { kind: 'instructions', limit: given.failInstructionsAbove, check: checkInstructions } as const,
  ].flatMap(({ limit, ...rest }) => (limit === undefined ? [] : { limit, ...rest }));

  const found: Pick<Gate, 'within' | 'tripped' | 'unchecked'> = { within: 0, tripped: [], unchecked: [] };
  for (const { name, old, current } of pairs) {
    // A case that was added or removed has nothing to be slower than.
    if (!current || current.result.status === 'failed' || (!old && current.result.status === 'ok')) continue;
    const checks = limits.map(({ kind, limit, check }): Check & { kind: LimitKind } => {
      const reason = whyNotMeasured(current, 'NEW') ?? whyNotMeasured(old, 'OLD');
      if (reason || !old) return { kind, ...unchecked(reason ?? '') };
      const result = check(old, current, 1 + limit);
      const isCutShort = result === within && hasAny([old, current], 'interrupted', 'stopped');
      return { kind, ...(isCutShort ? unchecked('its measurement was cut short') : result) };
    });
    for (const each of checks)
      if (each.outcome !== 'within') found[each.outcome].push({ name, kind: each.kind, text: each.text });
    if (checks.length > 0 && checks.every(({ outcome }) => outcome === 'within')) found.within++;
  }

  const failures = failuresOf(run);
  const omissions = [...(limits.length === 0 ? ['No limit was given.'] : []), ...omissionsOf(run, pairs)];
  const hasFailed = found.tripped.length + failures.length > 0;
  let status: Gate['status'] = 'passed';
  if (hasFailed) status = 'failed';
  else if (found.unchecked.length + omissions.length > 0) status = 'inconclusive';
  return {
    passed: status === 'passed',
    status,
    limits: Object.fromEntries(limits.map(({ kind, limit }) => [kind, limit])),
    ...found,
    failures,
    omissions,
  };
}

/** A case that fails only in OLD has been mended, so it is no failure. */
function failuresOf(run: Run): string[] {
  const failed = run.groups.flatMap(({ cases }) =>
    cases.filter(({ status, side }) => status === 'failed' && side !== 'old'),
  );
  return [...failed.map(({ name }) => `The case ${name} failed.`), ...missingShardNotes(run)];
}

function omissionsOf({ sessions, groups }: Run, pairs: Pair[]): string[] {
  const isUnfinished = sessions.some(({ interrupted }) => interrupted) || groups.some(({ complete }) => !complete);
  const hasOtherCases = groups.some(({ cases }) => cases.some(({ side }) => side !== 'old' && side !== 'new'));
  return [
    isUnfinished && 'The run stopped before it had measured every case.',
    hasOtherCases && 'Some cases of this run are not part of a comparison.',
    !pairs.some(({ old, current }) => old && current) && 'No case is in both OLD and NEW, so nothing was compared.',
  ].filter((text) => text !== false);
}

function whyNotMeasured(row: RowView | undefined, side: string): string | undefined {
  const status: string = row?.result.status ?? 'ok';
  if (status === 'ok') return undefined;
  if (status === 'failed') return `it failed in ${side}`;
  if (status === 'skipped') return `it was skipped in ${side}`;
  return `it has the status "${status}" in ${side}, which this version of jitlens does not know`;
}

const hasAny = (rows: RowView[], ...kinds: CaveatKind[]) =>
  rows.some(({ summary }) => kinds.some((kind) => hasCaveat(summary.caveats, kind)));

/** Each of these says that the time may not hold all the work. */
const untimedWork: CaveatKind[] = ['deferred', 'other-threads', 'rare-cost'];

/** In each check, `most` is the highest ratio of NEW to OLD that the limit allows. */
function checkTime(old: RowView, current: RowView, most: number): Check {
  const { versus: first, result } = current;
  if (!first) return unchecked('OLD and NEW were not timed together');
  if (first.low === null) return unchecked('too few processes ran to give its time an interval');
  const second = againOf(result);
  const said = verdictText(first);
  const saidAgain = second && verdictText(second);
  const both = saidAgain ? `${said}, and ${saidAgain} when measured again` : said;
  const isOver = second ? second.verdict === 'slower' && Math.min(first.ratio, second.ratio) > most : first.low > most;
  if (isOver) return tripped(`is ${both}`);

  const doubt = untimedWork.find((kind) => hasAny([current], kind) && !hasAny([old], kind));
  if (doubt) return unchecked(`only NEW has the caveat "${doubt}", so its time may leave out some of its work`);

  // One interval must lie under the limit, and the other must not contradict it.
  const all: Comparison[] = second ? [first, second] : [first];
  const isRuledOut =
    all.some(({ high }) => high !== null && high <= most) && all.every(({ low }) => (low ?? 0) <= most);
  return isRuledOut ? within : unchecked(`its time is too noisy to rule out the limit: ${both}`);
}

const count = (value: number) => value.toLocaleString('en', { maximumFractionDigits: 2 });

function checkBytes(old: RowView, current: RowView, most: number): Check {
  const before = old.summary.allocatedBytes;
  const after = current.summary.allocatedBytes;
  if (before === undefined || after === undefined) return unchecked('its bytes were not counted in both OLD and NEW');
  if (after > before * most) return tripped(`allocates ${count(after)} bytes instead of ${count(before)}`);
  const isWhole = !hasAny([current], 'own-thread-only', 'background-allocation');
  return isWhole && after <= before * most ? within : unchecked('what its other threads allocate was not counted');
}

/**
 * A mean's interval is that of one process. The next process may differ by about 1%, because it hashes and allocates
 * differently, so a mean must grow by more than this ratio to trip the gate.
 */
const betweenProcesses = 1.02;

function checkInstructions(old: RowView, current: RowView, most: number): Check {
  const [before, after] = [old, current].map(({ summary }) => summary.counters?.instructions);
  if (!before || !after || !('value' in before) || !('value' in after))
    return unchecked('its instructions were not counted in both OLD and NEW');
  if (hasAny([old, current], 'other-threads'))
    return unchecked('it uses other threads, whose instructions are not counted');
  if (before.source !== after.source && hasAny([old, current], 'other-code'))
    return unchecked('only one of OLD and NEW was counted under callgrind, which runs different machine code');

  const was = rangeOf(before);
  const is = rangeOf(after);
  const text = `${countText(after)} instructions instead of ${countText(before)}`;
  const least = before.exact && after.exact ? most : Math.max(most, betweenProcesses);
  if (is.low > was.high * least) return tripped(`runs ${text}`);
  if (is.high <= was.low * most) return within;
  return unchecked(`its count varies too much to rule out the limit: ${text}`);
}

type Counted = Extract<Counter, { value: number }>;

/** Returns the range in which the true mean lies. */
function rangeOf({ value, exact, spread }: Counted): { low: number; high: number } {
  const margin = exact ? 0 : (spread?.margin ?? null);
  if (margin === null) return { low: spread?.min ?? 0, high: Number.POSITIVE_INFINITY };
  return { low: Math.max(0, value - margin), high: value + margin };
}

function countText({ value, exact, spread }: Counted): string {
  if (exact) return count(value);
  return spread?.margin && spread.margin >= 0.01
    ? `${count(value)} ± ${count(spread.margin)}`
    : `about ${count(value)}`;
}
