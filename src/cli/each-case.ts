import type { EachCaseOptions } from '../commands/each-case.js';
import type { Run } from '../model/run.js';
import type { ReportFlags } from './flags.js';
import { optionsOf, type TimeFlags } from './options.js';
import { checkExports, exitCodeOf, present } from './output.js';

/** Runs any measuring command but `bench`, and prints what it gives. */
export async function runEachCase<Flags extends ReportFlags & TimeFlags>(
  command: (options: Flags & EachCaseOptions) => Promise<Run>,
  target: string | undefined,
  flags: Flags,
  signal: AbortSignal,
): Promise<number> {
  await checkExports(flags);
  const { options, clear } = optionsOf(flags, signal);
  const run = await command({ ...options, target: target ?? '.' }).finally(clear);
  return exitCodeOf(run, await present(run, flags, true));
}
