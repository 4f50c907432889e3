import { checkWritableFile } from '../host/files.js';
import type { Run } from '../model/run.js';
import { timePrograms } from './bench-program.js';
import { benchSuite } from './bench-suite.js';
import { finishRun } from './blank-run.js';
import { loadSuite } from './load-suite.js';
import { openTarget } from './open-target.js';
import { type BenchOptions, checkOptions } from './options.js';
import { loadPrograms } from './programs.js';
import { studyGroup, studyPrograms } from './study.js';

export type ExplainOptions = Omit<BenchOptions, 'against'>;

/** Times the target as `bench` does, and gathers the evidence from which `summarize` gives the causes. */
export async function explain(given: ExplainOptions): Promise<Run> {
  const started = Date.now();
  const options = { ...given, threading: true };
  checkOptions(options);
  if (options.out !== undefined) await checkWritableFile(options.out);
  const opened = await openTarget(options);
  const programs = await loadPrograms(opened, options);
  if (!programs)
    return benchSuite(await loadSuite(options, opened), started, options, (members) => studyGroup(members, options));
  const { group, launches, notes } = programs;
  if (launches.length > 1) await timePrograms(programs, options);
  await studyPrograms(launches, options);
  group.complete = !options.signal?.aborted;
  return finishRun([group], notes, { ...options, started, sdk: opened.toolchain.sdk.version });
}
