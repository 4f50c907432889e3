// Each finished group is appended to a file in the cache, so that even a killed run can be resumed.
import { appendFile, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Group } from '../model/run.js';
import { cacheFolder } from './cache.js';

export interface Journal {
  read(): Promise<Group[]>;
  add(group: Group): Promise<void>;
  clear(): Promise<void>;
}

export async function openJournal(key: string): Promise<Journal> {
  const file = join(await cacheFolder('journals'), `${key}.jsonl`);
  return {
    async read() {
      const { groupSchema } = await import('../model/run.js');
      const lines = (await readFile(file, 'utf8').catch(() => '')).split('\n');
      return lines.flatMap((line) => {
        try {
          return [groupSchema.parse(JSON.parse(line))];
        } catch {
          // The line that was being written when the run was killed.
          return [];
        }
      });
    },
    // On a full disk it is better to go on without it than to lose the run.
    add: (group) => appendFile(file, `\n${JSON.stringify(group)}`).catch(() => {}),
    clear: () => rm(file, { force: true }),
  };
}
