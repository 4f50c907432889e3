// Times the groups of a suite one after another, with a journal from which to resume.
import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { measureGroup } from '../collectors/timing/group.js';
import type { Member, TimingSettings } from '../collectors/timing/member.js';
import { digest } from '../host/cache.js';
import { type Journal, openJournal } from '../host/journal.js';
import { version } from '../host/package.js';
import { loadRun } from '../host/saved-run.js';
import type { CaseGroup } from '../model/case.js';
import { at } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { Group, Run } from '../model/run.js';
import { seededRandom } from '../stats/random.js';
import { shardOf } from '../suite/arrange.js';
import { addExtras } from './bench-extras.js';
import { blankGroup, finishRun } from './blank-run.js';
import { limitsOf, type Suite } from './load-suite.js';
import type { BenchOptions } from './options.js';
import { trackProgress } from './progress.js';

/** More work on a group once it has been timed. */
export type Sequel = (members: Member[], settings: TimingSettings) => Promise<void>;

export async function benchSuite(suite: Suite, started: number, options: BenchOptions, sequel?: Sequel): Promise<Run> {
  const planned = options.shard ? shardOf(suite.groups, options.shard) : suite.groups;
  const cases = suite.groups.flatMap((group) => group.cases);
  const suiteKey = digest(cases.map(({ label }) => [label.name, label.variant]));
  const care = [
    options.quick,
    options.precision,
    options.budgetSeconds,
    options.isolate,
    ...(options.firstCall ? ['first-call'] : []),
    ...(sequel ? ['sequel'] : []),
  ];
  const key = digest(
    version,
    suiteKey,
    suite.builds,
    options.shard,
    care,
    cases.map(({ job, counts, counters }) => [job, counts, ...counters]),
  );

  const journal = await openJournal(key);
  const finished = options.resume ? await finishedEarlier(journal, key, options.out) : new Map<number, Group>();
  if (!options.resume) await journal.clear();
  const groups = planned.map((group) => finished.get(group.position) ?? blankGroup(group, suite));
  const notes = [...suite.notes, ...(options.resume ? [resumeNote(finished.size, planned.length)] : [])];

  await measureAll(planned, groups, suite, journal, options, sequel);

  const run = await finishRun(groups, notes, {
    ...options,
    started,
    sdk: suite.sdk.version,
    suite: suiteKey,
    key,
  }).catch((cause) => {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(cause.message, {
      remedy: 'To keep what was measured, run it again with --resume and another --out.',
      cause,
    });
  });
  if (groups.every((group) => group.complete)) await journal.clear();
  return run;
}

async function measureAll(
  planned: CaseGroup[],
  groups: Group[],
  suite: Suite,
  journal: Journal,
  options: BenchOptions,
  sequel: Sequel | undefined,
): Promise<void> {
  const settings = {
    ...limitsOf(options),
    random: seededRandom(randomInt(2 ** 32)),
    quick: options.quick ?? false,
    precision: options.precision,
    budgetMs: options.budgetSeconds && options.budgetSeconds * 1000,
    isolate: options.isolate ?? false,
  };
  const progress = trackProgress(groups, options, settings);
  for (const [i, group] of groups.entries()) {
    if (group.complete) continue;
    const members = at(planned, i).cases.flatMap((each, j): Member[] => {
      const venue = suite.venues.get(each.framework);
      return venue ? [{ case: each, venue, result: at(group.cases, j) }] : [];
    });
    try {
      const own = { ...settings, onWave: () => progress.during(group) };
      await measureGroup(members, own);
      await addExtras(members, options.firstCall ?? false, limitsOf(options));
      await sequel?.(members, own);
    } catch (error) {
      if (options.signal?.aborted) return;
      throw error;
    }
    group.complete = true;
    progress.after(group);
    await journal.add(group);
    if (options.stopOnFirstError && group.cases.some((each) => each.status === 'failed')) return;
  }
}

/** From the journal, or from the saved run where the cache did not last, as on a CI machine. */
async function finishedEarlier(journal: Journal, key: string, out: string | undefined): Promise<Map<number, Group>> {
  const saved = out !== undefined && existsSync(out) ? await loadRun(out) : undefined;
  const same = saved?.groups.filter((group) => saved.sessions[group.session]?.key === key) ?? [];
  const groups = [...same, ...(await journal.read())].filter((group) => group.complete);
  return new Map(groups.map((group) => [group.position, { ...group, session: 0 }]));
}

function resumeNote(kept: number, total: number): string {
  if (kept > 0) return `Resumed: ${kept} of ${total} groups were measured by the earlier run.`;
  return 'There was nothing to resume for this build and these options, so everything was measured.';
}
