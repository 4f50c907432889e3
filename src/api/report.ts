import * as z from 'zod';
import type { Run } from '../model/run.js';
import { mergeStored } from '../pipeline/stored.js';
import { runCommand } from './command.js';
import { optionalText } from './options.js';

const reportOptions = z.object({
  /** Files that `out` saved. */
  runs: z.array(z.string()).min(1, 'Name at least one saved run.'),
  /** Where to save the merged run. */
  out: optionalText,
});

export type ReportOptions = z.input<typeof reportOptions>;

/** Opens saved runs and merges them into one. It needs no .NET. */
export function report(given: ReportOptions): Promise<Run> {
  return runCommand(reportOptions, given, ({ runs, out }) => mergeStored(runs, out));
}
