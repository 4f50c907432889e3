import { checkOutputs } from '../api/outcome.js';
import { report } from '../api/report.js';
import type { ReportFlags } from './flags.js';
import { present } from './output.js';

export async function runReport(runs: string[], flags: ReportFlags): Promise<number> {
  await checkOutputs(flags, runs);
  return present(await report({ runs, out: flags.out }), flags);
}
