import { join } from 'node:path';
import { cacheFull } from './cache.js';
import { mentionsFullDisk } from './disk.js';
import { dotnetCommand, type Sdk } from './dotnet.js';
import { type Finished, run } from './processes.js';

export interface Compilation {
  /** Sources and the output are named relative to this folder, which is in the cache. */
  folder: string;
  sources: string[];
  output: string;
  executable: boolean;
  references: string[];
  flags: string[];
}

/** Calls the SDK's C# compiler directly, as a Release build would. That needs no project and no restore. */
export async function compile(sdk: Sdk, compilation: Compilation, signal?: AbortSignal): Promise<Finished> {
  const args = [
    'exec',
    join(sdk.installation.root, 'sdk', sdk.version, 'Roslyn', 'bincore', 'csc.dll'),
    ...['-nologo', '-noconfig', '-nostdlib', '-utf8output', '-preferreduilang:en', '-warn:0'],
    ...['-optimize+', '-deterministic', '-unsafe', '-nullable:enable'],
    `-target:${compilation.executable ? 'exe' : 'library'}`,
    `-out:${compilation.output}`,
    ...compilation.references.map((file) => `-reference:"${file}"`),
    ...compilation.flags,
    ...compilation.sources,
  ];
  const finished = await run(dotnetCommand(sdk.installation, args, compilation.folder), signal);
  // The compiler deletes what it could not finish, so the disk may have room again by now.
  if (!finished.ok && mentionsFullDisk(finished.output)) throw cacheFull();
  return finished;
}

export interface Diagnostic {
  code: string;
  message: string;
  /** This is the whole line, with file and position. */
  text: string;
}

/** Returns the errors in the output of csc or MSBuild, each once. */
export function errorsIn(output: string): Diagnostic[] {
  const lines = new Set(output.split(/\r?\n/).map((line) => line.replace(/ \[[^[\]]+proj(::[^[\]]*)?\]$/, '').trim()));
  return [...lines].flatMap((text) => {
    const [, code = '', message] = /\berror ?([A-Z]+\d+)? ?: (.*)/.exec(text) ?? [];
    return message === undefined ? [] : [{ code, message, text }];
  });
}
