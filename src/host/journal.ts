// Each finished group is appended to a file in the cache, so that even a killed run can be resumed.

import { appendFile, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Group } from '../model/run.js';
import { cacheFolder } from './cache.js';
import { fileError } from './files.js';

export interface Journal {
  read(): Promise<Group[]>;
  /**
   * It is better to go on without the journal than to lose the run. So a failure is returned in words, and not thrown.
   */
  add(group: Group): Promise<string | undefined>;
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
          // This is the line that was being written when the run was killed.
          return [];
        }
      });
    },
    async add(group) {
      try {
        await appendFile(file, `\n${JSON.stringify(group)}`);
        return undefined;
      } catch (error) {
        const { message } = fileError('write the journal in', dirname(file), error) as Error;
        return `${message} The results are not affected, but --resume would measure some cases again.`;
      }
    },
    clear: () => rm(file, { force: true }),
  };
}
