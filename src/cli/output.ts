import { dirname, resolve } from 'node:path';
import { gateOver, isGated, pairsOf } from '../analysis/gate.js';
import { lacksShards } from '../analysis/merge.js';
import { summaryOf, viewOf } from '../analysis/view.js';
import { defaultArtifacts, exportRun } from '../commands/export.js';
import { exportProfiles } from '../commands/export-profiles.js';
import { checkWritableFile, checkWritableFolder, writeText } from '../host/files.js';
import { at } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import { isObserved } from '../model/observed.js';
import type { Run } from '../model/run.js';
import { comparisonLines, comparisonMarkdown } from '../render/comparison.js';
import { exporterNamed } from '../render/exporters.js';
import { nextStep, renderTables } from '../render/terminal.js';
import { printable } from '../render/words.js';
import type { ReportFlags } from './flags.js';
import { paint, printJson, printNotes } from './print.js';

/** BenchmarkDotNet has these and jitlens does not. Any other name is a typing mistake. */
const lackingExporters =
  /^(html|xml|fullxml|briefxml|plain|rplot|asciidoc|atlassian|stackoverflow|openmetrics|perfonar)$/i;

/** Checks the export flags before any time is spent. */
export async function checkExports(flags: ReportFlags, runs: string[] = []): Promise<void> {
  const { exporters, artifacts, speedscope, pprof, folded, markdown, html, out } = flags;
  if (/\.json$/i.test(html ?? ''))
    throw new UserError(`--html takes the page to write, and ${html} looks like a run.`, {
      remedy: 'Give a name such as report.html.',
    });
  const taken = new Set([out ?? [], runs].flat().map((file) => resolve(file)));
  for (const file of [speedscope, pprof, folded, markdown, html].filter((each) => each !== undefined)) {
    if (taken.has(resolve(file))) throw new UserError(`${file} is named twice, and one would overwrite the other.`);
    taken.add(resolve(file));
    await checkWritableFile(file);
  }
  const unknown = exporters?.find((name) => !exporterNamed(name) && !lackingExporters.test(name));
  if (unknown !== undefined) {
    throw new UserError(`There is no exporter "${unknown}".`, {
      remedy: 'Choose from json, fulljson, briefjson, csv, csvmeasurements, github and markdown.',
    });
  }
  if (exporters || artifacts !== undefined) await checkWritableFolder(artifacts ?? defaultArtifacts);
}

/** Prints a run, writes its exports if they are wanted, and gives the exit code. */
export async function present(run: Run, flags: ReportFlags, fresh: boolean): Promise<number> {
  const isComparison = run.groups.some(({ cases }) => cases.some(({ side }) => side));
  if ((isGated(flags) || flags.markdown !== undefined) && !isComparison && run.groups.length > 0)
    throw new UserError('A gate and --markdown need a comparison, and this run is none.', {
      remedy: 'Save one with "jitlens compare --out".',
    });
  const views = viewOf(run);
  const pairs = pairsOf(run, views);
  const outcome = isGated(flags) ? gateOver(pairs, flags) : undefined;
  if (flags.markdown !== undefined) await writeText(flags.markdown, comparisonMarkdown(pairs, outcome, run.notes));
  if (flags.json) {
    printJson({ ...summaryOf(views, run.notes), gate: outcome });
    printNotes(run.notes);
  } else {
    process.stdout.write(renderTables(views, run.sessions, run.notes, paint, flags.annotate));
    if (isComparison) process.stdout.write(`\n${comparisonLines(pairs, outcome).join('\n')}\n`);
    if (fresh) process.stdout.write(`\n${nextStep(views, at(run.sessions, 0), flags.out)}\n`);
  }
  if (flags.html !== undefined || flags.open) await (await import('./page.js')).showPage(run, views, flags);
  const isRecorded = run.groups.some((group) => group.cases.some((each) => each.profile ?? each.heap));
  if ((flags.speedscope ?? flags.pprof ?? flags.folded) && (isRecorded || !fresh)) await exportProfiles(run, flags);
  // Showing a saved run writes nothing, whatever exporters its classes name.
  if (
    (fresh && !isComparison && !run.groups.some((group) => group.cases.some(isObserved))) ||
    flags.exporters ||
    flags.artifacts !== undefined ||
    flags.join ||
    flags.noOverwrite
  ) {
    const { files, notes } = await exportRun(run, flags);
    printNotes(notes);
    if (files[0]) process.stderr.write(`Wrote ${files.length} files to ${printable(dirname(files[0]))}\n`);
  }
  // What fails only in OLD has been mended. A gate cannot pass on part of a suite.
  const failed = run.groups.some(({ cases }) =>
    cases.some(({ status, side }) => status === 'failed' && side !== 'old'),
  );
  return failed || outcome?.tripped.length || (outcome && !fresh && lacksShards(run)) ? 1 : 0;
}

/** For a run that was just made. `code` is what `present` gave. */
export function exitCodeOf(run: Run, code: number): number {
  if (run.sessions.some((session) => session.interrupted)) return 130;
  // Every case was skipped, which means that a tool is missing.
  const cases = run.groups.flatMap((group) => group.cases);
  return cases.length > 0 && cases.every((each) => each.status === 'skipped') ? 2 : code;
}
