// This file makes a copy of a target that asks for another version of one NuGet package.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { copyWorkingTree, repositoryOf } from '../host/git.js';
import { UserError } from '../model/errors.js';

/**
 * Returns the copy of `file`. The whole repository is copied, since a project may need any file in it. Outside a
 * repository, the project's folder is copied.
 */
export async function withPackageVersion(file: string, name: string, version: string, to: string): Promise<string> {
  const root = await repositoryOf(dirname(file));
  const files = root ? await copyWorkingTree(root, to) : [basename(file)];
  if (!root) {
    const isSource = /\.cs$/i.test(file);
    const from = isSource ? file : dirname(file);
    const into = isSource ? join(to, basename(file)) : to;
    await cp(from, into, {
      recursive: true,
      dereference: true,
      filter: (path) => !/^(bin|obj)$/.test(relative(from, path)),
    });
  }
  const own = relative(root ?? dirname(file), file);
  const id = name.replaceAll('.', '\\.');
  const names = `(?:Include|Update)\\s*=\\s*["']${id}["']`;
  const start = '<Package(?:Reference|Version)\\b';
  const mention = new RegExp(
    [
      `(?<=${start}(?=[^>]*${names})[^>]*\\sVersion(?:Override)?\\s*=\\s*["'])[^"']*`,
      `(?<=${start}[^>]*${names}[^>/]*>\\s*<Version>)[^<]*`,
      `(?<=#:package\\s+${id}@)\\S+`,
    ].join('|'),
    'gi',
  );
  let found = false;
  for (const each of files.filter((path) => join(path) === own || /\.(\w\wproj|props|targets)$/i.test(path))) {
    // Latin-1 gives every other byte back as it was.
    const text = await readFile(join(to, each), 'latin1');
    found ||= text.search(mention) >= 0;
    await writeFile(join(to, each), text.replace(mention, version), 'latin1');
  }
  if (!found)
    throw new UserError(`${basename(file)} does not reference a version of the package ${name}.`, {
      remedy: 'Add a reference to the package with any version, and save the file as UTF-8.',
    });
  return join(to, own);
}
