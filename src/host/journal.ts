// Each finished group is appended to a file in the cache, so that even a killed run can be resumed.
import { appendFile, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Group } from '../model/run.js';
import { cacheFolder } from './cache.js';
import { onUserFile } from './files.js';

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
    add: (group) => onUserFile('write', file, () => appendFile(file, `\n${JSON.stringify(group)}`)),
    clear: () => rm(file, { force: true }),
  };
}
