// This file checks out a commit into the cache. A checkout that lacks files can still build, and then measures other
// code, so what the user's clone lacks is either fetched or named in an error. Nothing here writes to the user's
// repository.
import { existsSync } from 'node:fs';
import { copyFile, lstat, readFile, writeFile } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import { cached, digest } from './cache.js';
import { commitOf, git, gitAnswer, gitOutput, gitPath } from './git.js';

/** Returns a folder in the cache that has the commit's files, with those of its submodules and of Git LFS. */
export async function checkoutOf(repository: string, commit: string, signal?: AbortSignal): Promise<string> {
  const lfsFiles = await lfsFilesOf(repository);
  const lacking = await lfsPointersAmong(repository, lfsFiles);
  // What can be filled in depends on what the user has, so the key changes when they get more.
  const submodules = (await submodulesOf(repository)).filter(({ path }) => existsSync(join(repository, path, '.git')));
  const key = digest(repository, commit, [...lacking.keys()], submodules);
  const fill = (folder: string) => checkOut(repository, commit, folder, signal);
  return cached('commits', key, fill, (folder) => isUnchanged(folder, commit));
}

/** Files of Git LFS are left out, because they differ from their pointers where git-lfs is not installed. */
async function isUnchanged(folder: string, commit: string): Promise<boolean> {
  const diff = ['diff', '--quiet', '--ignore-submodules=dirty', commit, '--', '.', ':(exclude,attr:filter=lfs)'];
  return (await git(folder, ['--git-dir=.git', '--work-tree=.', ...diff])).ok;
}

async function checkOut(repository: string, commit: string, folder: string, signal?: AbortSignal): Promise<void> {
  await borrowHistory(repository, folder);
  const remotes = await promisorSettings(repository);
  const checkout = ['-c', 'core.sparseCheckout=false', 'checkout', '--quiet', '--no-recurse-submodules', '--detach'];
  const { ok, output } = await git(folder, [...checkout, commit], remotes, signal);
  // Git reports success even if it could not write some of the files.
  if (!ok || !(await isUnchanged(folder, commit))) {
    const remedy =
      remotes && 'This is a partial clone, so older files come from its remote. Check that "git fetch" works.';
    throw new UserError(`git could not check out all of ${commit}:\n${output.trim()}`, {
      code: 'file-error',
      ...(remedy && { remedy }),
    });
  }
  await addSubmodules(repository, commit, folder, signal);
  await addLfsFiles(repository, commit, folder);
}

/**
 * Makes a repository that reads the user's objects and has their branches and tags, since some builds ask git for their
 * version. "git clone" cannot do that for a repository that is both shallow and partial.
 */
async function borrowHistory(repository: string, folder: string): Promise<void> {
  const isSha256 = (await gitAnswer(repository, 'rev-parse', '--show-object-format')) === 'sha256';
  const formats = { GIT_DEFAULT_HASH: isSha256 ? 'sha256' : 'sha1', GIT_DEFAULT_REF_FORMAT: 'files' };
  const { ok, output } = await git(folder, ['init', '--quiet'], formats);
  if (!ok)
    throw new UserError(`git could not make a repository in the cache:\n${output.trim()}`, { code: 'file-error' });
  await gitOutput(folder, 'remote', 'add', 'origin', repository);
  await writeFile(join(folder, '.git', 'objects', 'info', 'alternates'), `${await gitPath(repository, 'objects')}\n`);
  const refs = await gitOutput(
    repository,
    'for-each-ref',
    '--format=%(objectname) %(refname)',
    'refs/heads',
    'refs/tags',
  );
  if (refs) await writeFile(join(folder, '.git', 'packed-refs'), `${refs}\n`);
  const shallow = await gitPath(repository, 'shallow');
  if (existsSync(shallow)) await copyFile(shallow, join(folder, '.git', 'shallow'));
}

/**
 * For a partial clone, returns the variables that let our copy fetch missing objects from the same remotes, in the same
 * way. They are not written to the copy's configuration, because they may hold a token.
 */
async function promisorSettings(repository: string): Promise<Record<string, string> | undefined> {
  const listed = await gitOutput(repository, 'config', '--local', '--includes', '--null', '--list');
  const settings = listed.split('\0').map((entry): [string, string] => {
    const [key = '', ...value] = entry.split('\n');
    return [key, value.length > 0 ? value.join('\n') : 'true'];
  });
  const names = settings.flatMap(([key, value]) =>
    key === 'extensions.partialclone' ? value : (value !== 'false' && /^remote\.(.+)\.promisor$/.exec(key)?.[1]) || [],
  );
  if (names.length === 0) return undefined;

  const passed = settings.filter(([key]) =>
    /^(http|credential|url|protocol|ssh)\.|^core\.(sshcommand|askpass)$/.test(key),
  );
  for (const [i, name] of unique(names).entries()) {
    const url = await gitOutput(repository, 'ls-remote', '--get-url', '--', name);
    const asPath = resolve(repository, url);
    passed.push(
      [`remote.promisor${i}.url`, existsSync(asPath) ? asPath : url],
      [`remote.promisor${i}.promisor`, 'true'],
    );
  }
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const variables = passed.flatMap(([key, value], i) => [
    [`GIT_CONFIG_KEY_${first + i}`, key],
    [`GIT_CONFIG_VALUE_${first + i}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + passed.length) };
}

async function filesOf(root: string, ...args: string[]): Promise<string[]> {
  return (await gitOutput(root, 'ls-files', '-z', ...args)).split('\0').filter(Boolean);
}

async function submodulesOf(root: string): Promise<{ path: string; commit: string }[]> {
  return (await filesOf(root, '--stage')).flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return commit && path ? { path, commit } : [];
  });
}

/** Each submodule comes from the user's own checkout of it. */
async function addSubmodules(repository: string, commit: string, folder: string, signal?: AbortSignal): Promise<void> {
  for (const { path, commit: wanted } of await submodulesOf(folder)) {
    const source = join(repository, path);
    const isThere = existsSync(join(source, '.git'));
    if (isThere && (await commitOf(source, wanted))) await checkOut(source, wanted, join(folder, path), signal);
    else if (await mayBeUsed(folder, [path]))
      throw new UserError(
        `Commit ${commit.slice(0, 12)} needs the submodule ${path} at ${wanted}, which is not here.`,
        {
          remedy: isThere
            ? `Run "git fetch origin ${wanted}" in ${source}.`
            : `Run "git submodule update --init --recursive" in ${repository}. If the submodule has been moved or removed, check out both versions yourself, and compare their paths.`,
        },
      );
  }
}

const lfsFilesOf = (root: string) => filesOf(root, '--', ':(attr:filter=lfs)');

/** Returns the files that hold only a pointer of Git LFS, each with the hash of its true content. */
async function lfsPointersAmong(root: string, files: string[]): Promise<Map<string, string>> {
  const pointers = new Map<string, string>();
  for (const file of files) {
    const found = await lstat(join(root, file)).catch(() => undefined);
    const text = found?.isFile() && found.size < 1024 ? await readFile(join(root, file), 'utf8') : '';
    const hash = /^version https:\/\/git-lfs\..*^oid sha256:([\da-f]{64})/ms.exec(text)?.[1];
    if (hash) pointers.set(file, hash);
  }
  return pointers;
}

/** Each file comes from the objects that Git LFS has already downloaded. */
async function addLfsFiles(repository: string, commit: string, folder: string): Promise<void> {
  const storage = await gitPath(repository, (await gitAnswer(repository, 'config', '--path', 'lfs.storage')) ?? 'lfs');
  const missing: string[] = [];
  for (const [file, hash] of await lfsPointersAmong(folder, await lfsFilesOf(folder))) {
    const content = join(storage, 'objects', hash.slice(0, 2), hash.slice(2, 4), hash);
    if (existsSync(content)) await copyFile(content, join(folder, file));
    else missing.push(file);
  }
  const differs = async (file: string) =>
    (await lfsPointersAmong(repository, [file])).get(file) !== (await lfsPointersAmong(folder, [file])).get(file);
  // A file that the working tree has, and this commit lacks, would make the two sides unequal however it is found.
  let needed = await mayBeUsed(folder, missing);
  for (const file of missing) if (!needed && existsSync(join(repository, file)) && (await differs(file))) needed = file;
  if (needed)
    throw new UserError(
      `${needed} is stored in Git LFS, and its content at commit ${commit.slice(0, 12)} is not here.`,
      {
        remedy: `Run "git lfs fetch origin ${commit}" in ${repository}.`,
      },
    );
}

/** Refuses a working tree that lacks files which a build may use. Such a build can succeed, and measure other code. */
export async function checkWorkingTree(root: string): Promise<void> {
  const isAbsent = (file: string) => !existsSync(join(root, file));
  const skipped = (await filesOf(root, '-t')).flatMap((entry) => (entry.startsWith('S ') ? entry.slice(2) : []));
  const absentSources = skipped
    .filter((file) => /\.(cs|fs|vb|razor|cshtml|resx|props|targets)$/i.test(file))
    .filter(isAbsent);
  const source = await firstInProject(root, absentSources);
  if (source)
    throw new UserError(`This is a sparse checkout, and it leaves out ${source}, which is part of a project.`, {
      remedy: `Add its folder with "git sparse-checkout add", or run "git sparse-checkout disable" in ${root}.`,
    });

  for (const { path } of await submodulesOf(root)) {
    if (!isAbsent(join(path, '.git'))) await checkWorkingTree(join(root, path));
    else if (await mayBeUsed(root, [path]))
      throw new UserError(`The submodule ${path} is not checked out.`, {
        remedy: `Run "git submodule update --init --recursive" in ${root}.`,
      });
  }

  const pointer = await mayBeUsed(root, [...(await lfsPointersAmong(root, await lfsFilesOf(root))).keys()]);
  if (pointer)
    throw new UserError(`${pointer} is stored in Git LFS, and only its pointer is checked out.`, {
      remedy: `Run "git lfs pull" in ${root}.`,
    });
}

/**
 * Returns the first of the paths whose nearest project file is checked out. A project takes in all that is below it.
 */
async function firstInProject(root: string, paths: string[]): Promise<string | undefined> {
  if (paths.length === 0) return undefined;
  const projects = await filesOf(root, '--cached', '--others', '--exclude-standard', '--', '*.??proj');
  const byFolder = new Map(projects.map((file) => [posix.dirname(file), file]));
  return paths.find((path) => {
    let folder = posix.dirname(path);
    while (folder !== '.' && !byFolder.has(folder)) folder = posix.dirname(folder);
    const project = byFolder.get(folder);
    return project !== undefined && existsSync(join(root, project));
  });
}

/** Returns the first of the paths that is in a project's folder, or whose name is in a source or project file. */
async function mayBeUsed(root: string, paths: string[]): Promise<string | undefined> {
  const inProject = await firstInProject(root, paths);
  if (inProject) return inProject;
  const files = ['*.cs', '*.fs', '*.vb', '*.??proj', '*.props', '*.targets'];
  // A command line has room for only so many names.
  for (let from = 0; from < paths.length; from += 100) {
    const some = paths.slice(from, from + 100);
    const names = some.flatMap((path) => ['-e', posix.basename(path)]);
    const found = await gitAnswer(root, 'grep', '--untracked', '-hoiwF', ...names, '--', ...files);
    if (found) return some.find((path) => found.toLowerCase().includes(posix.basename(path).toLowerCase())) ?? some[0];
  }
  return undefined;
}
