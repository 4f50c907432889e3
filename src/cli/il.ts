import { il } from '../api/il.js';
import { UserError } from '../model/errors.js';
import type { IlFlags } from './code-flags.js';
import { printListing, targetAndMethod } from './listing.js';
import { progressPrinter } from './progress.js';

export async function runIl(
  first: string | undefined,
  second: string | undefined,
  flags: IlFlags,
  signal: AbortSignal,
): Promise<void> {
  const { target, method } = targetAndMethod(first, second);
  if (method === undefined)
    throw new UserError('Name a method.', { code: 'bad-option', remedy: "For all of them: jitlens il TARGET '*'" });
  const progress = progressPrinter(process.stderr);
  printListing(
    await il({ ...flags, target, method, signal, onProgress: progress.show }).finally(progress.clear),
    flags.json,
  );
}
