// Compares results that were saved at different times.
import { basename } from 'node:path';
import { readBdnReport } from '../../formats/bdn-report.js';
import { readResults, runIn } from '../../host/saved-run.js';
import { at, unique } from '../../model/collections.js';
import { UserError } from '../../model/errors.js';
import type { CaseResult, Group, Run } from '../../model/run.js';
import { pairCases, sideLabel } from '../../suite/pairs.js';

const apart =
  'The two sides were not measured together. A machine drifts by more than these intervals, so check a small difference with "jitlens compare" on the code.';

export async function compareStored(paths: [string, string]): Promise<Run> {
  const runs: Run[] = [];
  for (const path of paths) {
    const document = await readResults(path);
    runs.push(document?.Benchmarks ? readBdnReport(document, path) : await runIn(document, path));
  }
  // Of a run that is itself a comparison, NEW counts.
  const [old = [], current = []] = runs.map(({ groups }, i) => {
    const all = groups.flatMap(({ table, cases }) =>
      cases.filter(({ side }) => side !== 'old').map((result) => ({ table, result })),
    );
    if (!all.some(({ result }) => result.launches.length > 0)) throw new UserError(`${paths[i]} holds no timings.`);
    return all.sort((a, b) => a.result.position - b.result.position);
  });
  const names = basename(paths[0]) === basename(paths[1]) ? paths : paths.map((path) => basename(path));
  const hasJobs = [old, current].some((all) => unique(all.map(({ result }) => result.name)).length < all.length);
  const groups = pairCases(old, current, ({ result }) => result).map((pair, position): Group => {
    const cases = pair.flatMap((each, i): CaseResult[] => {
      if (!each) return [];
      const { again: _, study: __, ...result } = each.result;
      const caveats = [...result.caveats, ...(i === 1 && pair[0] ? [{ kind: 'not-together', text: apart }] : [])];
      return [{ ...sideLabel(result, i === 0 ? 'old' : 'new', at(names, i), position, hasJobs), apart: true, caveats }];
    });
    return {
      position,
      session: 0,
      complete: true,
      table: { ...at(pair.flatMap((each) => each ?? []).reverse(), 0).table, order: 'Default' },
      cases,
    };
  });
  const { shard: _, ...session } = at(at(runs, 1).sessions, 0);
  return { format: 'jitlens-run', version: 1, sessions: [{ ...session, interrupted: false }], notes: [], groups };
}
