import { type TableView, viewOf } from '../analysis/view.js';
import { readText, writeText } from '../host/files.js';
import { packaged } from '../host/package.js';
import type { Run } from '../model/run.js';
import { htmlOf } from '../render/page/html.js';
import { type PageOptions, pageOf } from '../render/page/page.js';

export type HtmlOptions = PageOptions;

/** Writes one page that shows whatever the run holds, and needs nothing else. With a gate's limits, it shows the outcome. */
export async function exportHtml(run: Run, file: string, options: HtmlOptions = {}): Promise<void> {
  await writePage(run, viewOf(run), file, options);
}

export async function writePage(run: Run, views: TableView[], file: string, options: HtmlOptions): Promise<void> {
  const built = (name: string) => readText(packaged('dist', 'viewer', name));
  await writeText(file, htmlOf(pageOf(run, views, options), await built('main.js'), await built('page.css')));
}
