import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { findInstallations } from '../host/dotnet.js';
import { requireCapability } from '../model/errors.js';
import type { Listing } from '../model/listing.js';
import { renderIl } from '../render/il.js';
import { findLibraries, managedFile } from '../runtimes/libraries.js';
import { methodIl } from '../symbols/method-il.js';
import { remarksOn, selectMethods } from '../symbols/select.js';
import { type Code, openCode } from '../targets/code.js';
import { runCommand } from './command.js';
import { optionalText, toolchainOptions } from './options.js';
import { buildSettings } from './settings.js';

const ilOptions = toolchainOptions.extend({
  /** A .cs file, a project or a built assembly. Without one, the method is the framework's. */
  target: optionalText,
  /** The method's name, in any of the forms that docs/code.md lists. */
  method: z.string(),
  /** The one runtime to build for, or whose framework to read. */
  runtimes: z.array(z.string()).max(1, 'il takes one runtime.').optional(),
});

export type IlOptions = z.input<typeof ilOptions>;

/** Lists the IL of the methods that a name selects, with their source. For a built assembly it needs no .NET. */
export function il(given: IlOptions): Promise<Listing> {
  return runCommand(ilOptions, given, async (options) => {
    const code = await open(options);
    const methods = selectMethods(code, options.method).map((method) => {
      const described = methodIl(method, method.name, code.library);
      const text = renderIl(described, remarksOn(method), code.library.sourceText);
      return { name: method.name, text, ...(described.ilBytes !== undefined && { ilBytes: described.ilBytes }) };
    });
    return { version: 1, notes: code.notes(), methods };
  });
}

async function open(options: IlOptions): Promise<Code> {
  const { target, runtimes = [] } = options;
  if (target !== undefined && !/\.(dll|exe)$/i.test(target)) {
    // The code that builds is slow to load, and the other routes should be instant.
    const { buildForAny, openTarget } = await import('../targets/open-target.js');
    const opened = await openTarget(target, buildSettings(options));
    const built = await buildForAny(opened, runtimes, false);
    return openCode(built.build, opened.name, built.runtime.libraries);
  }
  const libraries = findLibraries(runtimes[0], await findInstallations(options.dotnet), options.monoPath);
  if (target === undefined) return openCode(undefined, undefined, requireCapability(libraries));
  const assembly = managedFile(resolve(target));
  const build = { assembly, folder: dirname(assembly), notes: [] };
  return openCode(build, undefined, libraries.ok ? libraries.value : undefined);
}
