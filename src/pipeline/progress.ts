// Reports progress, and estimates the time left: for the current group from its own processes, and for later groups
// from those that have finished.

import { expectedLaunches } from '../collectors/timing/plan.js';
import type { EffortSettings } from '../collectors/timing/settings.js';
import { awakeMs } from '../host/clock.js';
import { at } from '../model/collections.js';
import type { OnProgress } from '../model/progress.js';
import type { CaseResult } from '../model/run.js';
import { sum } from '../stats/moments.js';
import type { PlannedGroup } from '../targets/workload.js';

export interface GroupProgress {
  /** The group is being timed, and has had so many processes. */
  timing(launches: number, effort: EffortSettings): void;
  /** One case of the group is being observed, and each case takes about so long. */
  observing(index: number, secondsEach: number): void;
  /** More is known of the group's cases, and the work on them goes on. */
  learned(soFar: CaseResult[]): void;
  /** A program starts with the user's own input and output. */
  programStarts(): void;
}

export class ProgressTracker {
  private readonly began = awakeMs();
  private readonly total: number;
  private readonly resumed: number;
  private begun = 0;

  constructor(
    groups: PlannedGroup[],
    finishedEarlier: ReadonlyMap<number, unknown> | undefined,
    private readonly report: OnProgress = () => {},
  ) {
    const countCases = (some: PlannedGroup[]) => sum(some.map(({ cases }) => cases.length));
    this.total = countCases(groups);
    this.resumed = countCases(groups.filter(({ position }) => finishedEarlier?.has(position)));
  }

  /** Beginning a group ends the one before it. */
  begin({ cases }: PlannedGroup): GroupProgress {
    const { total, report } = this;
    const groupBegan = awakeMs();
    const finished = this.begun;
    const finishedMs = groupBegan - this.began;
    const done = this.resumed + finished;
    const later = total - done - cases.length;
    this.begun += cases.length;

    // A case's first process takes several times as long as its later ones, so it does not count toward the pace.
    let firstRound = { launches: 0, spentMs: 0 };

    function secondsLeft(launches: number, effort: EffortSettings): number | undefined {
      const spentMs = awakeMs() - groupBegan;
      if (launches === 0 || firstRound.launches < cases.length) firstRound = { launches, spentMs };
      if (launches <= firstRound.launches)
        return finished > 0 ? ((later + cases.length) * finishedMs) / finished / 1000 : undefined;
      const launchMs = (spentMs - firstRound.spentMs) / (launches - firstRound.launches);
      const launchesLeft = Math.max(cases.length * expectedLaunches(launchMs, effort) - launches, cases.length);
      const leftMs = launchesLeft * launchMs;
      const msPerCase = (finishedMs + spentMs + leftMs) / (finished + cases.length);
      return (leftMs + later * msPerCase) / 1000;
    }

    return {
      timing(launches, effort) {
        report({
          phase: 'measuring',
          label: groupLabel(cases),
          done,
          total,
          secondsLeft: secondsLeft(launches, effort),
        });
      },
      observing(index, secondsEach) {
        const { name } = at(cases, index).label;
        const left = total - done - index;
        report({ phase: 'measuring', label: name, done: done + index, total, secondsLeft: left * secondsEach });
      },
      learned: (soFar) =>
        report({ phase: 'measuring', label: groupLabel(cases), done, total, secondsLeft: undefined, soFar }),
      programStarts: () => report({ phase: 'running', target: at(cases, 0).table.type }),
    };
  }
}

function groupLabel(cases: PlannedGroup['cases']): string {
  const { label, table, workload } = at(cases, 0);
  const isLoneMethod = cases.length === 1 && workload?.kind === 'benchmark';
  const values = label.parameters.map(({ name, text }) => `${name}=${text}`);
  return [isLoneMethod ? `${table.type}.${label.method}` : table.type, ...values].join(' ');
}
