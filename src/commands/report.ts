import { mergeRuns } from '../analysis/merge.js';
import { checkWritableFile } from '../host/files.js';
import { loadRun, saveRun } from '../host/saved-run.js';
import { UserError } from '../model/errors.js';
import type { Run } from '../model/run.js';

export interface ReportOptions {
  /** Files that `bench` saved. */
  runs: string[];
  /** Where to save the merged run. */
  out?: string | undefined;
}

/** Opens saved runs and merges them into one. It needs no .NET. */
export async function report({ runs, out }: ReportOptions): Promise<Run> {
  if (runs.length === 0) throw new UserError('Name at least one saved run.');
  if (out !== undefined) await checkWritableFile(out);
  const loaded: Run[] = [];
  for (const path of runs) loaded.push(await loadRun(path));
  const run = mergeRuns(loaded);
  if (out !== undefined) await saveRun(run, out);
  return run;
}
