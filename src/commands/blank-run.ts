// The parts of a Run that every measuring command fills in alike.

import { version } from '../host/package.js';
import { saveRun } from '../host/saved-run.js';
import type { Case, CaseGroup } from '../model/case.js';
import { at, unique } from '../model/collections.js';
import { isObserved } from '../model/observed.js';
import type { CaseResult, Group, Run, Session } from '../model/run.js';
import { describeMachine } from '../platform/machine.js';
import type { Suite } from './load-suite.js';

/** A case before anything has been observed of it. */
export function blankResult({ label, obstacle, caveats, framework }: Case, suite: Suite): CaseResult {
  const runtime = suite.venues.get(framework)?.runtime.description;
  return {
    ...label,
    ...(runtime && { runtime }),
    status: 'ok',
    ...obstacle,
    caveats: [...caveats],
    alpha: 0.05,
    launches: [],
  };
}

export function blankGroup({ position, cases }: CaseGroup, suite: Suite): Group {
  const results = cases.map((each) => blankResult(each, suite));
  return { position, session: 0, complete: false, table: at(cases, 0).table, cases: results };
}

function markUnfinished(group: Group, interrupted: boolean): void {
  for (const result of group.cases.filter((each) => each.status === 'ok' && !isObserved(each))) {
    const message = `Not measured: the run ${interrupted ? 'was interrupted' : 'stopped at its first error'}.`;
    if (result.launches.length === 0) Object.assign(result, { status: 'skipped', message });
    else
      result.caveats.push({
        kind: 'interrupted',
        text: 'The run was interrupted while this group was being measured.',
      });
  }
}

interface Occasion extends Pick<Session, 'target' | 'sdk'>, Partial<Pick<Session, 'suite' | 'key'>> {
  /** As Date.now() gave it. */
  started: number;
  shard?: Session['shard'] | undefined;
  signal?: AbortSignal | undefined;
  out?: string | undefined;
}

/** Also saves it, if that is wanted. */
export async function finishRun(
  groups: Group[],
  notes: string[],
  { target, sdk, started, suite = '', key = '', shard, signal, out }: Occasion,
): Promise<Run> {
  for (const group of groups.filter(({ complete }) => !complete)) markUnfinished(group, signal?.aborted === true);
  const session: Session = {
    jitlens: version,
    target,
    startedAt: new Date(started).toISOString(),
    seconds: (Date.now() - started) / 1000,
    interrupted: signal?.aborted === true && groups.some((group) => !group.complete),
    suite,
    key,
    ...(shard && suite && { shard }),
    sdk,
    machine: describeMachine(),
  };
  const run: Run = { format: 'jitlens-run', version: 1, sessions: [session], notes: unique(notes), groups };
  if (out !== undefined) await saveRun(run, out);
  return run;
}
