import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { TableView } from '../analysis/view.js';
import { writePage } from '../commands/export-html.js';
import { cacheFolder, digest } from '../host/cache.js';
import type { Run } from '../model/run.js';
import { printable } from '../render/words.js';
import type { ReportFlags } from './flags.js';

/** With --open alone, the page goes into the cache. */
export async function showPage(run: Run, views: TableView[], flags: ReportFlags): Promise<void> {
  const file = flags.html ?? join(await cacheFolder('pages', digest(run.sessions)), 'report.html');
  await writePage(run, views, file, flags);
  process.stderr.write(`Wrote ${printable(file)}\n`);
  if (flags.open) await (await import('open')).default(pathToFileURL(resolve(file)).href);
}
