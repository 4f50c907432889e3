import { report } from '../commands/report.js';
import type { ReportFlags } from './flags.js';
import { checkExports, present } from './output.js';

export async function runReport(runs: string[], flags: ReportFlags): Promise<number> {
  await checkExports(flags, runs);
  return present(await report({ runs, out: flags.out }), flags, false);
}
