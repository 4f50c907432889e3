import * as z from 'zod';
import type { Run } from '../model/run.js';
import { measure } from '../pipeline/measure.js';
import { lastBuild } from '../targets/earlier-builds.js';
import { isExpressionTarget } from '../targets/expressions.js';
import { loadWorkloads } from '../targets/load.js';
import { buildForAny, openTarget } from '../targets/open-target.js';
import { loadPairs } from '../targets/pair.js';
import type { WorkloadSet } from '../targets/workload.js';
import { runCommand } from './command.js';
import { optionalSwitch, quickOrPrecise, timingOptions } from './options.js';
import { buildSettings, loadSettings, sessionSettings } from './settings.js';
import { timedMeasurement } from './timed.js';

export const benchOptions = timingOptions
  .extend({
    /** Measure beside the last build of the target that differed, as `compare` would. */
    against: z.literal('last').optional(),
    /** Also time single calls, for their p50, p90, p99 and maximum. */
    percentiles: optionalSwitch,
  })
  .check(quickOrPrecise)
  .refine(
    ({ percentiles, threads }) => !(percentiles && threads),
    '--percentiles times the calls of one thread, so it cannot be used with --threads.',
  );

export type BenchOptions = z.input<typeof benchOptions>;

/**
 * Builds the target and times its benchmarks, or else its whole program. A case that fails is in the run with its
 * cause.
 * If the signal aborts the measuring, the run holds what was measured until then, and says that it was interrupted.
 */
export function bench(given: BenchOptions): Promise<Run> {
  return runCommand(benchOptions, given, async (options) => {
    const measurement = await timedMeasurement(
      { ...options, quick: options.quick ?? wantsQuickAnswer(options) },
      { confirms: options.against !== undefined },
    );
    return measure({ ...measurement, target: options.target, load: () => load(options) }, sessionSettings(options));
  });
}

/** Expressions are for a passing question, so they are measured quickly unless an option chooses the effort. */
function wantsQuickAnswer({ target, precision, budgetSeconds, launchCount, job }: BenchOptions): boolean {
  return isExpressionTarget(target) && [precision, budgetSeconds, launchCount, job].every((each) => each === undefined);
}

async function load(options: BenchOptions): Promise<WorkloadSet> {
  const settings = loadSettings(options);
  const opened = await openTarget(options.target, buildSettings(options));
  // Every build is kept for a later comparison. If none is wanted now, that happens on the side, and failing is no error.
  const keeping = lastBuild(opened, await buildForAny(opened, options.runtimes));
  const last = options.against && (await keeping);
  if (last) return loadPairs({ name: 'last build', opened: last, settings }, { name: 'this build', opened, settings });

  const kept = keeping.catch(() => {});
  const workloads = await loadWorkloads(opened, settings).finally(() => kept);
  const notes = [...workloads.notes];
  if (options.against)
    notes.push('There is no earlier build to compare with. The next change will be compared with this one.');
  if (workloads.kind === 'program' && (options.counters || options.firstCall))
    notes.push('--counters and --first-call apply only to benchmarks. For a whole program, use "jitlens count".');
  if (workloads.kind === 'program' && (options.threads || options.percentiles))
    notes.push('--threads and --percentiles apply only to benchmarks, and have no effect on a whole program.');
  return { ...workloads, notes };
}
