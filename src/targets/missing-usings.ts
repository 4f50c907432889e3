// A snippet pasted from a post often lacks a using. One is added when exactly one namespace has the missing name.

import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, digest } from '../host/cache.js';
import type { Diagnostic } from '../host/csc.js';
import { unique } from '../model/collections.js';
import { listFramework } from '../runtimes/probe-client/commands.js';
import { withProbe } from '../runtimes/probe-client/process.js';
import { plainLaunch, type Runtime } from '../runtimes/runtime.js';
import { declaredNames } from './declarations.js';

export async function missingUsings(errors: Diagnostic[], runtime: Runtime, signal?: AbortSignal): Promise<string[]> {
  const wanted = errors.map(nameIn).filter((name) => name !== undefined);
  if (wanted.length === 0) return [];
  const namespaces = Object.entries({ ...(await frameworkNames(runtime, signal)), ...declaredNames() });
  return unique(
    wanted.flatMap((pattern) => {
      const homes = namespaces.filter(([, names]) => names.some((name) => pattern.test(name)));
      return homes.length === 1 ? homes.map(([namespace]) => namespace) : [];
    }),
  );
}

/** Returns a pattern for the CLR name that an error says is unknown. */
function nameIn({ code, message }: Diagnostic): RegExp | undefined {
  if (code === 'CS1061') {
    const method = /definition for '(\w+)'/.exec(message)?.[1];
    return method ? new RegExp(`^\\.${method}$`) : undefined;
  }
  const [, name, brackets] = /name '(\w+)(<,*>)?'/.exec(message) ?? [];
  if (!name) return undefined;
  // In an expression the compiler does not say how many type arguments the name had.
  if (code === 'CS0103') return new RegExp(`^${name}(\`\\d+)?$`);
  return code === 'CS0246' ? new RegExp(`^${name}${brackets ? `\`${brackets.length - 1}` : ''}$`) : undefined;
}

async function frameworkNames(runtime: Runtime, signal?: AbortSignal): Promise<Record<string, string[]>> {
  const folder = await cached('frameworks', digest(runtime.description), async (draft) => {
    const command = (await runtime.launcher())(plainLaunch);
    const names = Object.entries(await withProbe(command, { timeoutMs: 60_000, signal }, listFramework));
    const documented = names.filter(([namespace]) => /^(System|Microsoft)\b/.test(namespace));
    await writeFile(join(draft, 'names.json'), JSON.stringify(Object.fromEntries(documented)));
  });
  return JSON.parse(await readFile(join(folder, 'names.json'), 'utf8'));
}
