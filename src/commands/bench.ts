import { checkWritableFile } from '../host/files.js';
import type { Run } from '../model/run.js';
import { keepBuild } from '../targets/earlier-builds.js';
import { timePrograms } from './bench-program.js';
import { benchSuite } from './bench-suite.js';
import { finishRun } from './blank-run.js';
import { loadSuite } from './load-suite.js';
import { buildForAny, type OpenTarget, openTarget } from './open-target.js';
import { type BenchOptions, checkOptions } from './options.js';
import { loadPrograms } from './programs.js';

/**
 * Builds the target and measures its benchmarks, or else its whole program. A case that fails is in the run with its cause.
 * If the signal aborts the measuring, the run holds what was measured until then, and says that it was interrupted.
 */
export async function bench(options: BenchOptions): Promise<Run> {
  const started = Date.now();
  checkOptions(options);
  if (options.out !== undefined) await checkWritableFile(options.out);
  const opened = await openTarget(options);
  const last = await lastBuild(opened, options);
  if (options.against && last) {
    const { measureTogether } = await import('./compare/together.js');
    return measureTogether(
      [
        { name: 'last build', opened: last, options },
        { name: 'this build', opened, options },
      ],
      options,
      started,
    );
  }
  const notes = options.against
    ? ['There is no earlier build to compare with. The next change will be compared with this one.']
    : [];
  const programs = await loadPrograms(opened, options);
  if (!programs) {
    const suite = await loadSuite(options, opened);
    return benchSuite({ ...suite, notes: [...suite.notes, ...notes] }, started, options);
  }
  if (options.counters || options.firstCall)
    notes.push('--counters and --first-call are for benchmarks. "jitlens count" counts a whole program.');
  await timePrograms(programs, options);
  return finishRun([programs.group], [...programs.notes, ...notes], {
    ...options,
    started,
    sdk: opened.toolchain.sdk.version,
  });
}

/** Keeps this build for later, and gives the one before it as a target. */
async function lastBuild(opened: OpenTarget, { runtimes, against }: BenchOptions): Promise<OpenTarget | undefined> {
  const { runtime, build } = await buildForAny(opened, runtimes);
  const earlier = await keepBuild(opened.file, runtime.framework, build).catch((error) => {
    if (against) throw error;
  });
  if (!earlier) return undefined;
  const lacking = { ok: false, reason: `The last build was kept for ${runtime.framework} only.`, remedy: '' } as const;
  return {
    ...opened,
    target: {
      frameworks: [runtime.framework],
      build: async ({ framework }) => (framework === runtime.framework ? { ok: true, value: earlier } : lacking),
    },
  };
}
