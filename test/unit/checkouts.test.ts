// Incomplete clones, made with the real git from repositories on the disk. Nothing is built.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { resolveCompareInputs } from '../../src/targets/compare-inputs.js';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'checkouts-')));
afterAll(() => rmSync(home, { recursive: true, force: true }));
beforeEach(() => {
  vi.stubEnv('JITLENS_CACHE', join(home, 'cache'));
  return () => void vi.unstubAllEnvs();
});

const settings = ['user.name=t', 'user.email=t@example.org', 'protocol.file.allow=always', 'filter.lfs.process='];
const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', [...settings.flatMap((each) => ['-c', each]), ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });

function write(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

function commit(folder: string, files: Record<string, string> = {}): void {
  write(folder, files);
  git(folder, 'add', '.');
  git(folder, 'commit', '-qm', 'Change');
}

function repository(...commits: Record<string, string>[]): string {
  const folder = mkdtempSync(join(home, 'origin-'));
  git(folder, 'init', '-q');
  git(folder, 'config', 'uploadpack.allowFilter', 'true');
  git(folder, 'config', 'uploadpack.allowAnySHA1InWant', 'true');
  for (const files of commits) commit(folder, files);
  return folder;
}

function clone(origin: string, ...flags: string[]): string {
  const folder = mkdtempSync(join(home, 'clone-'));
  git(folder, 'clone', '-q', ...flags, pathToFileURL(origin).href, '.');
  return folder;
}

/** Returns a reader for the files of the parent commit, relative to the project's folder. */
async function parentOf(folder: string) {
  const [old] = await resolveCompareInputs({ old: 'HEAD~1', target: join(folder, 'app', 'A.csproj') }, home, undefined);
  return (name: string) => readFileSync(join(dirname(old.target), name), 'utf8');
}

const stampsOf = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => [
    name,
    statSync(join(folder, name)).mtimeMs,
  ]);
const refusal = (message: RegExp, remedy: RegExp) => ({
  message: expect.stringMatching(message),
  remedy: expect.stringMatching(remedy),
});
const project = { 'app/A.csproj': '<Project />' };
const twoVersions = () => repository({ ...project, 'app/sub/B.cs': 'old' }, { 'app/sub/B.cs': 'new' });

test.for(['--filter=blob:none', '--filter=tree:0', '--depth=2', '--depth=2 --filter=blob:none'])(
  'a clone with %s is completed, and left as it was',
  async (flags) => {
    const folder = clone(twoVersions(), ...flags.split(' '));
    const before = stampsOf(folder);
    expect((await parentOf(folder))('sub/B.cs')).toBe('old');
    expect(stampsOf(folder)).toEqual(before);
  },
);

test("a partial clone's remote is reached with the clone's own settings", async () => {
  const origin = twoVersions();
  const folder = clone(origin, '--filter=blob:none', '--origin=upstream');
  git(folder, 'config', 'remote.upstream.url', 'alias:');
  git(folder, 'config', `url.${pathToFileURL(origin).href}.insteadOf`, 'alias:');
  expect((await parentOf(folder))('sub/B.cs')).toBe('old');
});

test("the manual's workflow compares a pull request's merge with the branch as it is now", async () => {
  const folder = repository({ ...project, 'app/Main.cs': 'then' });
  git(folder, 'checkout', '-qb', 'request');
  commit(folder, { 'app/Request.cs': '' });
  git(folder, 'checkout', '-q', '-');
  commit(folder, { 'app/Main.cs': 'now' });
  git(folder, 'merge', '-q', '--no-edit', 'request');
  const base = /BASE: (.*)/.exec(readFileSync(new URL('../../docs/compare.md', import.meta.url), 'utf8'))?.[1];
  const [old] = await resolveCompareInputs({ old: base, target: join(folder, 'app', 'A.csproj') }, home, undefined);
  expect(readdirSync(dirname(old.target))).toEqual(['A.csproj', 'Main.cs']);
  expect(readFileSync(join(dirname(old.target), 'Main.cs'), 'utf8')).toBe('now');
});

test('a partial clone whose remote is gone is refused', async () => {
  const origin = twoVersions();
  const folder = clone(origin, '--filter=blob:none');
  rmSync(origin, { recursive: true });
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/could not check out/, /partial clone/));
});

test('a shallow clone that lacks the commit says how to get it', async () => {
  const folder = clone(twoVersions(), '--depth=1');
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/no such commit/, /git fetch --unshallow/));
});

test('a sparse checkout is refused only if it leaves out part of a project', async () => {
  const other = { 'other/O.csproj': '<Project />', 'other/O.cs': '' };
  const folder = clone(repository({ ...project, ...other, 'app/sub/B.cs': 'old' }, { 'app/sub/B.cs': 'new' }));
  git(folder, 'sparse-checkout', 'set', '--cone', 'app');
  expect((await parentOf(folder))('sub/B.cs')).toBe('old');
  git(folder, 'sparse-checkout', 'set', '--cone', 'app/elsewhere');
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/sparse.*app\/sub\/B\.cs/, /sparse-checkout add/));
});

function withSubmodule(projectText: string): string {
  const library = repository({ 'L.cs': 'old' });
  const origin = repository({ 'app/A.csproj': projectText });
  git(origin, 'submodule', 'add', '-q', pathToFileURL(library).href, 'library');
  commit(origin);
  commit(library, { 'L.cs': 'new' });
  git(join(origin, 'library'), 'pull', '-q');
  commit(origin);
  return origin;
}

test('a submodule is checked out at its old commit, once the user has it', async () => {
  const folder = clone(withSubmodule('<Project><Compile Include="../library/*.cs" /></Project>'));
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/submodule library/, /submodule update --init/));
  git(folder, 'submodule', 'update', '--init', '--depth=1');
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/submodule library/, /git fetch origin \w{40}/));
  git(join(folder, 'library'), 'fetch', '--unshallow');
  expect((await parentOf(folder))('../library/L.cs')).toBe('old');
});

test('a missing submodule that no project uses is no obstacle', async () => {
  expect((await parentOf(clone(withSubmodule('<Project />'))))('A.csproj')).toBe('<Project />');
});

test('a file in Git LFS gets its content, or the comparison is refused', async () => {
  const hashOf = (text: string) => createHash('sha256').update(text).digest('hex');
  const pointer = (text: string) => `version https://git-lfs.github.com/spec/v1\noid sha256:${hashOf(text)}\nsize 3\n`;
  const folder = repository(
    { ...project, '.gitattributes': '*.bin filter=lfs', 'app/data.bin': pointer('old'), 'logo.bin': pointer('any') },
    { 'app/data.bin': pointer('new') },
  );
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/app\/data\.bin.*LFS/, /git lfs fetch origin \w{40}/));
  write(folder, { [`.git/lfs/objects/${hashOf('old').replace(/(..)(..).*/, '$1/$2/$&')}`]: 'old' });
  await expect(parentOf(folder)).rejects.toMatchObject(refusal(/only its pointer/, /git lfs pull/));
  write(folder, { 'app/data.bin': 'new' });
  expect((await parentOf(folder))('data.bin')).toBe('old');
});

test("a repository that another user owns gets git's own message and remedy", async () => {
  const folder = twoVersions();
  vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1');
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(home, 'none'));
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  await expect(parentOf(folder)).rejects.toThrow(/dubious ownership.*git config --global --add safe\.directory/s);
});
