import { join } from 'node:path';
import { viewOf } from '../analysis/view.js';
import { digest } from '../host/cache.js';
import { writeText } from '../host/files.js';
import { at, unique } from '../model/collections.js';
import type { Run } from '../model/run.js';
import { type Exporter, exporterNamed, usualExporters } from '../render/exporters.js';

export interface ExportOptions {
  /** BenchmarkDotNet's names, such as "json" or "github". */
  exporters?: string[] | undefined;
  /** The folder that holds `results`. "BenchmarkDotNet.Artifacts" by default. */
  artifacts?: string | undefined;
  /** One set of files for all classes. */
  join?: boolean | undefined;
  /** Write into a folder named after the run's start. */
  noOverwrite?: boolean | undefined;
}

export const defaultArtifacts = 'BenchmarkDotNet.Artifacts';
const longestStemBytes = 180;

/**
 * Writes BenchmarkDotNet's files, if the options or a class's attributes ask for any. As there, the CSV and the
 * GitHub markdown come with any other. Gives the files written, and a note for each format that jitlens lacks.
 */
export async function exportRun(run: Run, options: ExportOptions = {}): Promise<{ files: string[]; notes: string[] }> {
  const asked =
    options.exporters !== undefined || options.artifacts !== undefined || options.join || options.noOverwrite;
  const views = asked || run.groups.some(({ table }) => table.exporters.length > 0) ? viewOf(run) : [];
  const [day = '', time = ''] = new Date(at(run.sessions, 0).startedAt)
    .toISOString()
    .slice(0, 19)
    .replaceAll(':', '-')
    .split('T');
  const stamp = `${day}-${time}`.replace(/-(?!\d\d-\d\d-\d\d$)/g, '');
  const folder = join(options.artifacts ?? defaultArtifacts, options.noOverwrite ? stamp : '', 'results');
  const reports =
    options.join && views.length > 0
      ? [{ stem: `BenchmarkRun-joined-${day}-${time}`, views }]
      : views.map((view) => ({ stem: view.table.stem, views: [view] }));

  const files: string[] = [];
  const lacking: string[] = [];
  const stems = new Set<string>();
  for (const { stem, views } of reports) {
    const names = [...(options.exporters ?? []), ...views.flatMap((view) => view.table.exporters)];
    if (!asked && names.length === 0) continue;
    lacking.push(...names.filter((name) => !exporterNamed(name)));
    const exporters = [...usualExporters, ...names]
      .map(exporterNamed)
      .filter((each): each is Exporter => each !== undefined);
    const safe = fileStem(stem, stems);
    for (const { suffix, render } of unique(exporters)) {
      const file = join(folder, safe + suffix);
      await writeText(file, render(views, `${stem}-${stamp}`));
      files.push(file);
    }
  }
  return {
    files,
    notes: unique(lacking).map((name) => `The exporter ${name} is not available, so its file was not written.`),
  };
}

/** A stem from a saved run is not trusted to be a plain file name, short enough, or unlike the others. */
function fileStem(stem: string, taken: Set<string>): string {
  const plain = stem.replace(/[<>:"/\\|?*\p{Cc}]/gu, '_');
  const short =
    Buffer.byteLength(plain) > longestStemBytes ? `${[...plain].slice(0, 36).join('')}-${digest(stem)}` : plain;
  const free = taken.has(short.toLowerCase()) ? `${short}-${taken.size + 1}` : short;
  taken.add(free.toLowerCase());
  return free;
}
