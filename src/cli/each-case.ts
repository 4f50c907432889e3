import type { EachCaseOptions } from '../commands/each-case.js';
import type { Run } from '../model/run.js';
import type { ReportFlags } from './flags.js';
import { checkExports, exitCodeOf, present } from './output.js';
import { progressPrinter } from './progress.js';

/** Runs any measuring command but `bench`, and prints what it gives. */
export async function runEachCase<Flags extends ReportFlags & { duration?: number; timeout?: number; budget?: number }>(
  command: (options: Flags & EachCaseOptions) => Promise<Run>,
  target: string | undefined,
  flags: Flags,
  signal: AbortSignal,
): Promise<number> {
  await checkExports(flags);
  const progress = progressPrinter(process.stderr);
  const run = await command({
    ...flags,
    target: target ?? '.',
    durationSeconds: flags.duration,
    timeoutSeconds: flags.timeout,
    budgetSeconds: flags.budget,
    stdio: flags.json ? 'stderr' : 'inherit',
    signal,
    onProgress: progress.show,
  }).finally(progress.clear);
  return exitCodeOf(run, await present(run, flags, true));
}
