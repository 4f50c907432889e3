// Gets at other versions of the user's code. Nothing here writes to their repository.
import { existsSync } from 'node:fs';
import { cp, lstat } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../model/errors.js';
import { cached, digest } from './cache.js';
import { run } from './processes.js';

/** Git sets these for a hook. They would aim a command in our clone at the user's own repository and index. */
const unset = [
  'GIT_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_COMMON_DIR',
  'GIT_OBJECT_DIRECTORY',
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
  'GIT_SHALLOW_FILE',
  'GIT_IMPLICIT_WORK_TREE',
];

const git = (folder: string, args: string[], signal?: AbortSignal) =>
  run({ file: 'git', args: ['-c', `core.hooksPath=${devNull}`, ...args], cwd: folder, unset }, signal);

async function answerOf(folder: string, ...args: string[]): Promise<string | undefined> {
  const { ok, stdout } = await git(folder, args);
  return ok ? stdout.replace(/\n$/, '') : undefined;
}

export const repositoryOf = (folder: string) => answerOf(folder, 'rev-parse', '--show-toplevel');

export const commitOf = (repository: string, ref: string) =>
  answerOf(repository, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);

/** A clone in the cache, since some builds ask git for their version. It has no submodules. */
export function checkoutOf(repository: string, commit: string, signal?: AbortSignal): Promise<string> {
  const isSound = async (folder: string) =>
    (await git(folder, ['--git-dir=.git', '--work-tree=.', 'diff', '--quiet', commit, '--'])).ok;
  const fill = async (folder: string) => {
    const clone = ['clone', '--quiet', '--shared', '--no-checkout', '--', repository, '.'];
    const fetch = ['fetch', '--quiet', '--update-shallow', 'origin', commit];
    for (const args of [clone, fetch, ['checkout', '--quiet', '--detach', commit]]) {
      const { ok, output } = await git(folder, args, signal);
      if (!ok) throw new UserError(`git could not check out ${commit}:\n${output.trim()}`);
    }
  };
  return cached('commits', digest(repository, commit), fill, isSound);
}

/** Copies the files of a working tree that git does not ignore, and gives their relative paths. */
export async function copyWorkingTree(repository: string, to: string): Promise<string[]> {
  const listed = await answerOf(repository, 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  const files: string[] = [];
  for (const file of listed?.split('\0') ?? []) {
    const from = join(repository, file);
    if (!file || /(^|\/)obj\//.test(file) || !existsSync(from)) continue;
    if (!(await lstat(from)).isDirectory()) files.push(file);
    await cp(from, join(to, file), { recursive: true, dereference: true });
  }
  return files;
}
