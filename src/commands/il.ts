import { dirname, resolve } from 'node:path';
import { findInstallations } from '../host/dotnet.js';
import { requireCapability, UserError } from '../model/errors.js';
import type { Listing } from '../model/listing.js';
import { renderIl } from '../render/il.js';
import { findLibraries, managedFile } from '../runtimes/libraries.js';
import { methodIl } from '../symbols/method-il.js';
import { remarksOn, selectMethods } from '../symbols/select.js';
import { type Code, openCode } from './open-code.js';
import type { TargetOptions } from './open-target.js';

export interface IlOptions extends Omit<TargetOptions, 'target'> {
  /** A .cs file, a project or a built assembly. Without one, the method is the framework's. */
  target?: string | undefined;
  /** Its name, in any of the forms that docs/code.md lists. */
  method: string;
  /** The one runtime to build for, or whose framework to read. */
  runtimes?: string[] | undefined;
}

/** The IL of the methods that a name selects, with their source. For a built assembly it needs no .NET. */
export async function il(options: IlOptions): Promise<Listing> {
  if ((options.runtimes?.length ?? 0) > 1) throw new UserError('il takes one runtime.');
  const code = await open(options);
  const methods = selectMethods(code, options.method).map((method) => {
    const described = methodIl(method, method.name, code.library);
    const text = renderIl(described, remarksOn(method), code.library.sourceText);
    return { name: method.name, text, ...(described.ilBytes !== undefined && { ilBytes: described.ilBytes }) };
  });
  return { version: 1, notes: code.notes(), methods };
}

async function open(options: IlOptions): Promise<Code> {
  const { target, runtimes: [runtime] = [] } = options;
  if (target !== undefined && !/\.(dll|exe)$/i.test(target)) {
    // Building takes a while to load, and the other routes should be instant.
    const { buildForAny, openTarget } = await import('./open-target.js');
    const opened = await openTarget({ ...options, target });
    const built = await buildForAny(opened, options.runtimes, false);
    return openCode(built.build, opened.name, built.runtime.libraries);
  }
  const libraries = findLibraries(runtime, await findInstallations(options.dotnet), options.monoPath);
  if (target === undefined) return openCode(undefined, undefined, requireCapability(libraries));
  const assembly = managedFile(resolve(target));
  return openCode(
    { assembly, folder: dirname(assembly), notes: [] },
    undefined,
    libraries.ok ? libraries.value : undefined,
  );
}
