import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { oldestSupported } from '../host/dotnet.js';
import { onUserFile } from '../host/files.js';
import { UserError } from '../model/errors.js';
import { frameworkMajor } from '../runtimes/coreclr.js';
import { runtimeOptionsOf } from '../runtimes/host-config.js';
import type { BuildContext, Target } from './target.js';

/** An assembly that is already built. It runs on its own framework or any later one. */
export async function openAssembly(path: string, { sdk }: BuildContext): Promise<Target> {
  // The .exe of a .NET program is a native launcher for the .dll beside it.
  const managed = path.replace(/\.exe$/i, '.dll');
  const assembly = existsSync(managed) ? managed : path;
  const bytes = await onUserFile('read', assembly, () => readFile(assembly));
  if (bytes.toString('latin1', 0, 2) !== 'MZ' || !bytes.includes('BSJB')) {
    throw new UserError(`${assembly} is not a .NET assembly.`);
  }
  const { tfm = '', rollForward = '' } = await runtimeOptionsOf(assembly);
  const major = frameworkMajor(tfm) ?? declaredMajor(bytes);
  const [own, newest] = [`net${major}.0`, `net${sdk.major}.0`];
  const fixed = tfm !== '' && !/Major/i.test(rollForward);
  return {
    frameworks: major < oldestSupported ? [newest] : fixed ? [own] : [own, newest],
    async build({ framework }) {
      if (major <= (frameworkMajor(framework) ?? 0))
        return { ok: true, value: { assembly, folder: dirname(assembly), notes: [] } };
      return { ok: false, reason: `${basename(assembly)} was built for ${own}.`, remedy: `Build it for ${framework}.` };
    },
  };
}

/** The version in the text of a library's TargetFrameworkAttribute; 0 if it is not for .NET (Core). */
function declaredMajor(bytes: Buffer): number {
  const prefix = '.NETCoreApp,Version=v';
  const start = bytes.indexOf(prefix) + prefix.length;
  return start < prefix.length ? 0 : Number.parseInt(bytes.toString('latin1', start, start + 4), 10) || 0;
}
