import { gzipSync } from 'node:zlib';
import { writeText } from '../host/files.js';
import { unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { Run } from '../model/run.js';

/** For each format that is wanted, the file to write. */
export interface ProfileFiles {
  speedscope?: string | undefined;
  pprof?: string | undefined;
  folded?: string | undefined;
}

/** Writes a run's profiles: of time if `profile` or `explain` made it, and of allocated bytes if `gc` did. */
export async function exportProfiles(run: Run, files: ProfileFiles): Promise<void> {
  const cases = run.groups.flatMap((group) => group.cases);
  const severalVariants = unique(cases.map(({ variant }) => variant)).length > 1;
  const all = cases.flatMap(({ name, variant, profile, wall, heap, study }) => {
    const own = profile ?? wall?.profile ?? heap?.allocations ?? study?.profile ?? study?.wall?.profile;
    return own ? [{ name: severalVariants ? `${name} ${variant}` : name, profile: own }] : [];
  });
  if (all.length === 0)
    throw new UserError('This run contains no profile.', {
      remedy: 'Record one with "jitlens profile" or "jitlens gc".',
    });
  if (unique(all.map(({ profile }) => profile.unit)).length > 1 && (files.pprof || files.folded))
    throw new UserError('These profiles have different units, so they cannot share a file in this format.', {
      remedy: 'Use --speedscope.',
    });
  const { profileFormats } = await import('../render/export-profiles.js');
  for (const format of ['speedscope', 'pprof', 'folded'] as const) {
    const file = files[format];
    const content = file === undefined ? '' : profileFormats[format](all);
    if (file !== undefined) await writeText(file, typeof content === 'string' ? content : gzipSync(content));
  }
}
