import { withScratch } from '../../host/cache.js';
import { checkWritableFile } from '../../host/files.js';
import { saveRun } from '../../host/saved-run.js';
import { UserError } from '../../model/errors.js';
import type { Run } from '../../model/run.js';
import { openTarget } from '../open-target.js';
import { type BenchOptions, checkOptions } from '../options.js';
import { type CompareInput, isStored, resolveSides, type SideOptions, targetOf } from './sides.js';
import { measureTogether, type OpenSide } from './together.js';

export interface CompareOptions extends SideOptions, Omit<BenchOptions, 'target' | 'against' | 'signal'> {
  /** Also gather the evidence for why each pair differs. */
  explain?: boolean | undefined;
}

/** Measures two versions side by side. Each group of the run is one case, first in OLD and then in NEW. */
export async function compare(options: CompareOptions): Promise<Run> {
  checkOptions({ ...options, target: '' });
  if (options.out !== undefined) await checkWritableFile(options.out);
  if (![options.old, options.new].some(isStored)) return fromCode(options);
  const run = await fromFiles(options);
  if (options.out !== undefined) await saveRun(run, options.out);
  return run;
}

async function fromFiles({ old = '', new: current = '', explain }: CompareOptions): Promise<Run> {
  if (!isStored(old) || !isStored(current) || explain)
    throw new UserError('Saved results can only be compared with other saved results, and not explained.', {
      remedy: 'Give two .json files, or compare the code itself.',
    });
  return (await import('./stored.js')).compareStored([old, current]);
}

function fromCode(options: CompareOptions): Promise<Run> {
  const started = Date.now();
  const counts = options.explain && { threading: true };
  const open = async ({ name, target, envVars }: CompareInput): Promise<OpenSide> => {
    const own = { ...options, ...counts, target, ...(envVars && { envVars: { ...options.envVars, ...envVars } }) };
    return { name, options: own, opened: await openTarget(own) };
  };
  return withScratch(async (scratch) => {
    const [old, current] = await resolveSides(options, scratch);
    const target = targetOf(options);
    return measureTogether([await open(old), await open(current)], { ...options, target }, started);
  });
}
