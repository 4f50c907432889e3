import { asm } from '../commands/asm.js';
import type { AsmFlags } from './code-flags.js';
import { printListing, targetAndMethod } from './listing.js';
import { progressPrinter } from './progress.js';

export async function runAsm(
  first: string | undefined,
  second: string | undefined,
  flags: AsmFlags & { args: string[] },
  signal: AbortSignal,
): Promise<void> {
  const progress = progressPrinter(process.stderr);
  const listing = await asm({
    ...flags,
    ...targetAndMethod(first, second),
    durationSeconds: flags.duration,
    timeoutSeconds: flags.timeout,
    stdio: flags.json ? 'stderr' : 'inherit',
    signal,
    onProgress: progress.show,
  }).finally(progress.clear);
  printListing(listing, flags.json);
  if (signal.aborted) process.exitCode = 130;
}
