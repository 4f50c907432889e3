// Measures two builds in the same waves.
import { compareTimes } from '../../analysis/timing.js';
import { measureGroup } from '../../collectors/timing/group.js';
import type { Case } from '../../model/case.js';
import { at, unique } from '../../model/collections.js';
import { UserError } from '../../model/errors.js';
import type { CaseResult, Group, Run } from '../../model/run.js';
import { pairCases, sideLabel } from '../../suite/pairs.js';
import { timePrograms } from '../bench-program.js';
import { benchSuite } from '../bench-suite.js';
import { finishRun } from '../blank-run.js';
import { loadSuite, type Suite } from '../load-suite.js';
import type { OpenTarget } from '../open-target.js';
import type { BenchOptions } from '../options.js';
import { loadPrograms, type Programs } from '../programs.js';

export interface OpenSide {
  name: string;
  opened: OpenTarget;
  options: BenchOptions;
}

const sideNames = ['old', 'new'] as const;

/** `options` are those that both sides share. */
export async function measureTogether(
  sides: [OpenSide, OpenSide],
  options: BenchOptions & { explain?: boolean | undefined },
  started: number,
): Promise<Run> {
  const study = options.explain ? await import('../study.js') : undefined;
  const programs: (Programs | undefined)[] = [];
  for (const side of sides) programs.push(await loadPrograms(side.opened, side.options));
  const [old, current] = programs;
  if (old && current) {
    const groups: Group[] = [];
    for (const pair of pairPrograms(old, current, sides)) {
      groups.push(pair.group);
      if (!options.signal?.aborted) await timePrograms(pair, options);
      await confirm(
        pair.launches,
        (launches) =>
          timePrograms({ ...pair, launches: launches.map((each) => ({ ...each, stdio: 'ignore' })) }, options),
        options,
      );
      await study?.studyPrograms(pair.launches, options);
    }
    return finishRun(groups, [...old.notes, ...current.notes], {
      ...options,
      started,
      sdk: sides[1].opened.toolchain.sdk.version,
    });
  }
  if (old || current) {
    const [program, other] = old ? sides : sides.toReversed();
    throw new UserError(`${program?.name} is a plain program, and ${other?.name} has benchmarks.`, {
      remedy: 'To compare their Main, add --program.',
    });
  }
  // A filter may match only what was added or removed.
  const suites: Suite[] = [];
  for (const side of sides)
    suites.push(await loadSuite(side.options, side.opened, suites.length === 0 || at(suites, 0).groups.length > 0));
  return benchSuite(pairSuites(suites, sides), started, options, async (members, settings) => {
    await confirm(members, (again) => measureGroup(again, settings), options);
    await study?.studyGroup(members, options);
  });
}

function pairSuites(suites: Suite[], sides: OpenSide[]): Suite {
  const [old = [], current = []] = suites.map(({ groups }) =>
    groups.flatMap(({ cases }) => cases).sort((a, b) => a.label.position - b.label.position),
  );
  const hasJobs = [old, current].some((cases) => unique(cases.map(({ label }) => label.variant)).length > 1);
  const groups = pairCases(old, current, ({ label }) => label).map((pair, position) => {
    const cases = pair.flatMap((each, i): Case[] => {
      if (!each) return [];
      const label = sideLabel(each.label, at(sideNames, i), at(sides, i).name, position, hasJobs);

      // What was added is measured, since it may fail. What was removed no longer matters.
      const obstacle = pair[1] ? each.obstacle : ({ status: 'skipped', message: 'It was removed.' } as const);
      const table = { ...(pair[1] ?? each).table, order: 'Default' as const };
      return [{ ...each, label, obstacle, table, framework: `${i} ${each.framework}` }];
    });
    return { position, cases };
  });
  return {
    sdk: at(suites, 1).sdk,
    groups,
    venues: new Map(
      suites.flatMap(({ venues }, i) => [...venues].map(([key, venue]) => [`${i} ${key}`, venue] as const)),
    ),
    builds: suites.flatMap(({ builds }) => builds),
    notes: unique(suites.flatMap(({ notes }) => notes)),
  };
}

/** One pair for each runtime. */
function pairPrograms(old: Programs, current: Programs, sides: OpenSide[]): Programs[] {
  return current.group.cases.map((_, position) => {
    const cases = [old, current].map(({ group }, i) => {
      const result = at(group.cases, position);
      return Object.assign(
        result,
        sideLabel(result, at(sideNames, i), at(sides, i).name, position, group.cases.length > 1),
      );
    });
    const launches = [...old.launches, ...current.launches].filter(({ result }) => cases.includes(result));
    return { group: { ...current.group, position, cases }, launches, notes: [] };
  });
}

/** Among many cases, one will look slower by chance. So a suspect is measured again, in new processes. */
async function confirm<T extends { result: CaseResult }>(
  pair: T[],
  measure: (again: T[]) => Promise<void>,
  { signal }: BenchOptions,
): Promise<void> {
  const [old, current] = pair.map(({ result }) => result);
  const first = old && current && compareTimes(current, old);
  if (
    !current ||
    !first ||
    signal?.aborted ||
    !(first.verdict === 'slower' || (first.verdict === 'unclear' && first.ratio > 1.03))
  )
    return;
  const again = pair.map((each) => ({ ...each, result: { ...each.result, launches: [], caveats: [] } as CaseResult }));
  await measure(again);
  const [reference, own] = [at(again, 0).result, at(again, 1).result];
  if (compareTimes(own, reference))
    current.again = { launches: own.launches, reference: reference.launches, alpha: own.alpha };
}
