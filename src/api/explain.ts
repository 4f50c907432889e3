import { join, resolve } from 'node:path';
import type * as z from 'zod';
import { cacheRoot } from '../host/cache.js';
import { checkWritableFile, writeText } from '../host/files.js';
import type { Run } from '../model/run.js';
import { type Measurement, measure } from '../pipeline/measure.js';
import { isRecordedFile, loadWorkloads } from '../targets/load.js';
import { type OpenTarget, openTarget } from '../targets/open-target.js';
import type { LoadSettings } from '../targets/settings.js';
import { runCommand } from './command.js';
import { optionalSwitch, optionalText, quickOrPrecise, timingOptions } from './options.js';
import { loadAnyTarget } from './recorded.js';
import { buildSettings, effortSettings, loadSettings, sessionSettings } from './settings.js';
import { timedMeasurement } from './timed.js';

const tries = (options: { try?: boolean | undefined; patch?: string | undefined }) =>
  options.try === true || options.patch !== undefined;

/** Says whether the target is the user's own source. The file that jitlens generates for --code is not. */
const isOwnSource = (target: string) =>
  !/^pid:|\.(dll|exe)$/i.test(target) &&
  !isRecordedFile(target) &&
  !resolve(target).startsWith(join(cacheRoot(), 'generated'));

export const explainOptions = timingOptions
  .extend({
    /** Make the advised changes in a copy, and measure whether they help. */
    try: optionalSwitch,
    /** The changes to the source that helped are written to this file. It implies `try`. */
    patch: optionalText.refine((file) => file !== '', '--patch needs the name of a file.'),
  })
  .check(quickOrPrecise)
  .refine(
    (options) => !tries(options) || isOwnSource(options.target),
    '--try needs source files that it can build and patch.\nGive it a .cs file or a project.',
  )
  .refine(
    (options) => !tries(options) || (options.threads?.length ?? 1) === 1,
    '--try measures on one number of threads.\nGive --threads one number, or leave it out.',
  )
  .refine((options) => !tries(options) || !options.resume, '--try cannot resume an earlier run.')
  .refine(
    ({ patch, out }) => !patch || !out || resolve(patch) !== resolve(out),
    '--patch and --out name the same file, and one would overwrite the other.',
  );

export type ExplainOptions = z.input<typeof explainOptions>;

/** Times the target as `bench` does, and gathers the evidence from which `summarize` gives the causes.
 * A running process or a .nettrace file is not timed. */
export function explain(given: ExplainOptions): Promise<Run> {
  return runCommand(explainOptions, given, async (options) => {
    const { target } = options;
    // Lock contention and exceptions are among the causes, and only their counters show them for certain.
    const settings = loadSettings({ ...options, threading: true, exceptions: true });
    const measurement = { ...(await timedMeasurement(options, { explains: true })), target };
    if (tries(options)) return explainAndTry(options, settings, measurement);
    return measure({ ...measurement, load: () => loadAnyTarget(options, settings) }, sessionSettings(options));
  });
}

async function explainAndTry(
  options: ExplainOptions,
  settings: LoadSettings,
  measurement: Omit<Measurement, 'load'>,
): Promise<Run> {
  const { target, patch: file, onProgress } = options;
  if (file) await checkWritableFile(file);
  let opened: Promise<OpenTarget> | undefined;
  const open = () => {
    opened ??= openTarget(target, buildSettings(options));
    return opened;
  };
  const { tryingStep } = await import('../pipeline/trying.js');
  const { step, patch } = tryingStep({
    open,
    settings,
    effort: effortSettings(options),
    patchFile: file && resolve(file),
    onProgress,
  });
  const load = async () => loadWorkloads(await open(), settings);
  const run = await measure({ ...measurement, load, steps: [...measurement.steps, step] }, sessionSettings(options));
  if (!file) return run;
  const text = await patch();
  if (!text)
    return { ...run, notes: [...run.notes, `No change to the source was confirmed, so ${file} was not written.`] };
  await writeText(file, text);
  return run;
}
