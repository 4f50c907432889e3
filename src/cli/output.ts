import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { exitCodeOf, outcomeAsJson, outcomeOf, writeOutputs } from '../api/outcome.js';
import { at } from '../model/collections.js';
import type { Run } from '../model/run.js';
import { comparisonLines } from '../render/comparison.js';
import { nextStep, renderTables } from '../render/terminal.js';
import { printable } from '../render/words.js';
import type { ReportFlags } from './flags.js';
import { paint, printJson, printNotes } from './print.js';

/** Prints a run, writes the files that are wanted, and returns the exit code. */
export async function present(run: Run, flags: ReportFlags, isFresh: boolean): Promise<number> {
  const outcome = outcomeOf(run, isFresh, flags);
  const { views, pairs, gate } = outcome;
  if (flags.json) {
    printJson(outcomeAsJson(outcome));
    printNotes(run.notes);
  } else {
    process.stdout.write(renderTables(views, run.sessions, run.notes, paint, flags.annotate));
    if (pairs.length > 0) process.stdout.write(`\n${comparisonLines(pairs, gate).join('\n')}\n`);
    if (isFresh) process.stdout.write(`\n${nextStep(views, at(run.sessions, 0), flags.out)}\n`);
  }

  const { page, exported, notes } = await writeOutputs(outcome, flags);
  if (page) process.stderr.write(`Wrote ${printable(page)}\n`);
  if (page && flags.open) await (await import('open')).default(pathToFileURL(resolve(page)).href);
  printNotes(notes);
  if (exported) process.stderr.write(`Wrote ${exported.count} files to ${printable(exported.folder)}\n`);
  return exitCodeOf(outcome);
}
