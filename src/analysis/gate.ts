// What a comparison comes to, and whether it should stop a merge.
import type { Run } from '../model/run.js';
import type { Gate } from '../model/summary.js';
import { againOf } from './timing.js';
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

/** Empty unless the run is a comparison. */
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
  if (result.status !== 'ok') return result.status;
  if (!old) return 'added';
  const second = againOf(result)?.verdict;
  if (!versus) return 'not compared';
  return versus.verdict === 'slower' && second && second !== 'slower' ? 'unclear' : versus.verdict;
}

const excess = (ratio: number) => `${Number(((ratio - 1) * 100).toFixed(1))}%`;
const count = (value: number) => value.toLocaleString('en', { maximumFractionDigits: 1 });

/** Which cases of a comparison are over the limits, and which could not be held against them. */
export function gate(run: Run, limits: GateLimits): Gate {
  return gateOver(pairsOf(run, viewOf(run)), limits);
}

export function isGated({ failAbove, failBytesAbove, failInstructionsAbove }: GateLimits): boolean {
  return (failAbove ?? failBytesAbove ?? failInstructionsAbove) !== undefined;
}

export function gateOver(pairs: Pair[], { failAbove, failBytesAbove, failInstructionsAbove }: GateLimits): Gate {
  const result: Gate = { tripped: [], unchecked: [] };
  for (const { name, old, current } of pairs) {
    if (!old || !current || current.result.status === 'failed') continue;
    const report = (list: keyof Gate, kind: Gate['tripped'][number]['kind'], text: string) =>
      result[list].push({ name, kind, text });
    const { versus } = current;
    if (failAbove !== undefined) {
      const second = againOf(current.result);
      if (!versus || versus.low === null) report('unchecked', 'time', 'its time has no interval to compare');
      else if (second?.verdict === 'slower' && Math.min(second.ratio, versus.ratio) > 1 + failAbove)
        report(
          'tripped',
          'time',
          `takes ${excess(versus.ratio)} longer, and ${excess(second.ratio)} when measured again`,
        );
      else if (!second && versus.low > 1 + failAbove) report('tripped', 'time', `takes ${excess(versus.ratio)} longer`);
      else if (Math.min(versus.ratio, second?.ratio ?? versus.ratio) > 1 + Math.max(0.03, failAbove))
        report('unchecked', 'time', `seems to take ${excess(versus.ratio)} longer, but is too noisy to tell`);
    }
    const instructions = ({ summary }: RowView) => {
      const counter = summary.counters?.instructions;
      return counter && 'exact' in counter && counter.exact ? counter.value : undefined;
    };
    const figures = [
      ['bytes', failBytesAbove, ({ summary }: RowView) => summary.allocatedBytes, 'allocates'],
      ['instructions', failInstructionsAbove, instructions, 'runs'],
    ] as const;
    for (const [kind, limit, figureOf, verb] of figures) {
      const [before, after] = [figureOf(old), figureOf(current)];
      if (limit === undefined) continue;
      if (before === undefined || after === undefined)
        report('unchecked', kind, `its ${kind} were not counted exactly on both sides`);
      else if (after > before * (1 + limit))
        report('tripped', kind, `${verb} ${count(after)} ${kind} instead of ${count(before)}`);
    }
  }
  return result;
}
