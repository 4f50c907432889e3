// Makes a run from results that were saved earlier, by merging them or by comparing them.

import { basename } from 'node:path';
import { mergeRuns, missingShardNotes } from '../analysis/merge.js';
import { readBdnReport } from '../formats/bdn-report.js';
import { checkWritableFile } from '../host/files.js';
import { loadRun, readResults, runIn, saveRun } from '../host/saved-run.js';
import type { Caveat } from '../model/caveats.js';
import { at, unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { CaseResult, Group, Run, Table } from '../model/run.js';
import { pairCases, sideLabel } from '../suite/pairs.js';

interface StoredCase {
  table: Table;
  result: CaseResult;
}

const notTogether: Caveat = {
  kind: 'not-together',
  text: 'These results were measured at different times, and the speed of a machine varies by more than these intervals. To confirm a small difference, run "jitlens compare" on the code itself.',
};

export function mergeStored(paths: string[], out: string | undefined): Promise<Run> {
  return savedTo(out, async () => {
    const runs: Run[] = [];
    for (const path of paths) runs.push(await loadRun(path));
    return mergeRuns(runs);
  });
}

export function compareStored(oldPath: string, newPath: string, out: string | undefined): Promise<Run> {
  return savedTo(out, () => pairStored(oldPath, newPath));
}

async function savedTo(out: string | undefined, make: () => Promise<Run>): Promise<Run> {
  if (out !== undefined) await checkWritableFile(out);
  const run = await make();
  if (out !== undefined) await saveRun(run, out);
  return run;
}

async function pairStored(oldPath: string, newPath: string): Promise<Run> {
  const oldRun = await openResults(oldPath);
  const newRun = await openResults(newPath);
  const oldCases = timedCases(oldRun, oldPath);
  const newCases = timedCases(newRun, newPath);
  const shortName = (path: string) => (basename(oldPath) === basename(newPath) ? path : basename(path));
  const hasJobs = [oldCases, newCases].some((all) => unique(all.map(({ result }) => result.name)).length < all.length);

  const groups = pairCases(oldCases, newCases, ({ result }) => result).map(([old, current], position): Group => {
    const asSide = (stored: StoredCase, side: 'old' | 'new', path: string, added: Caveat[]): CaseResult => {
      const { again: _, study: __, ...result } = stored.result;
      const caveats = [...result.caveats, ...added];
      return { ...sideLabel(result, side, shortName(path), position, hasJobs), apart: true, caveats };
    };
    const cases: CaseResult[] = [];
    if (old) cases.push(asSide(old, 'old', oldPath, []));
    if (current) cases.push(asSide(current, 'new', newPath, old ? [notTogether] : []));
    const { table } = at(
      [current ?? old].flatMap((stored) => stored ?? []),
      0,
    );
    return { position, session: 0, complete: true, table: { ...table, order: 'Default' }, cases };
  });
  const { shard: _, ...session } = at(newRun.sessions, 0);
  // A case that seems to have been added or removed may only be in a shard that is missing.
  const hasUnpaired = groups.some(({ cases }) => cases.length < 2);
  const notes = hasUnpaired ? unique([oldRun, newRun].flatMap((run) => missingShardNotes(mergeRuns([run])))) : [];
  return { format: 'jitlens-run', version: 1, sessions: [{ ...session, interrupted: false }], notes, groups };
}

async function openResults(path: string): Promise<Run> {
  const document = await readResults(path);
  return document?.Benchmarks ? readBdnReport(document, path) : runIn(document, path);
}

/** Of a run that is itself a comparison, only NEW counts. */
function timedCases({ groups }: Run, path: string): StoredCase[] {
  const all = groups.flatMap(({ table, cases }) =>
    cases.filter(({ side }) => side !== 'old').map((result) => ({ table, result })),
  );
  if (!all.some(({ result }) => result.launches.length > 0)) throw new UserError(`${path} contains no timings.`);
  return all.sort((a, b) => a.result.position - b.result.position);
}
