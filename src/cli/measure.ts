import type { MeasureOptions } from '../api/options.js';
import { checkOutputs } from '../api/outcome.js';
import type { Run } from '../model/run.js';
import { type ExpressionFlags, targetOf } from './expression-flags.js';
import type { ReportFlags } from './flags.js';
import type { Typed } from './invocation.js';
import { optimizeOnlyHotCode } from './node-tuning.js';
import { optionsOf, type TimeFlags } from './options.js';
import { present } from './output.js';

/** Runs any measuring command but `bench`, and prints what it gives. */
export async function runMeasuring<Flags extends ReportFlags & TimeFlags & ExpressionFlags & Typed>(
  command: (options: Flags & MeasureOptions) => Promise<Run>,
  target: string | undefined,
  flags: Flags,
  signal: AbortSignal,
): Promise<number> {
  optimizeOnlyHotCode();
  await checkOutputs(flags);
  const chosen = await targetOf(target, flags);
  const { options, clear } = optionsOf(flags, signal);
  const run = await command({ ...options, target: chosen ?? '.' }).finally(clear);
  return present(run, flags, flags.invocation);
}
