import { at, groupBy, unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { Run } from '../model/run.js';

const missingShards = 'Missing from this report: shard';

/** Returns the notes in which a merge named the shards that it was not given. */
export const missingShardNotes = ({ notes }: Run) => notes.filter((note) => note.startsWith(missingShards));

/** Shards of one suite fall back into the suite's order. Other runs follow one another, and are never compared. */
export function mergeRuns(runs: Run[]): Run {
  const sessions = runs.flatMap((run) => run.sessions);
  let offset = 0;
  const groups = runs.flatMap((run) => {
    const first = offset;
    offset += run.sessions.length;
    return run.groups.map((group) => ({ ...group, session: group.session + first }));
  });
  const notes = unique(runs.flatMap((run) => run.notes)).filter((note) => !note.startsWith(missingShards));

  const shards = sessions.flatMap(({ suite, shard }) => (shard ? [{ suite, ...shard }] : []));
  for (const parts of groupBy(shards, (shard) => shard.suite).values()) {
    const { count } = parts[0];
    if (parts.some((part) => part.count !== count))
      throw new UserError('These shards come from different splits of the suite, so they overlap.', {
        remedy: 'Run every shard with the same N in --shard I/N.',
      });
    const twice = [...groupBy(parts, (part) => part.index).values()].find((same) => same.length > 1);
    if (twice) throw new UserError(`Shard ${twice[0].index}/${count} is given more than once.`);
    const missing = Array.from({ length: count }, (_, i) => i + 1).filter(
      (index) => !parts.some((part) => part.index === index),
    );
    if (missing.length > 0) notes.push(`${missingShards} ${missing.join(', ')} of ${count}.`);
  }

  const block = (session: number) => {
    const { suite, shard } = at(sessions, session);
    return shard ? sessions.findIndex((other) => other.shard && other.suite === suite) : session;
  };
  groups.sort((a, b) => block(a.session) - block(b.session) || a.position - b.position);
  return { format: 'jitlens-run', version: 1, sessions, notes, groups };
}
