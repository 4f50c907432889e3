import { stat } from 'node:fs/promises';
import { UserError } from '../model/errors.js';
import { jsonText } from '../model/json.js';
import type { Run } from '../model/run.js';
import { onUserFile, readText, writeText } from './files.js';

const largestRun = 500 * 2 ** 20;

export async function saveRun(run: Run, path: string): Promise<void> {
  await writeText(path, `${jsonText(run)}\n`);
}

type Results = { format?: unknown; version?: unknown; cases?: unknown; Benchmarks?: unknown } | null;

const remedy = 'A saved run is the file that "jitlens bench TARGET --out FILE" writes.';

export async function loadRun(path: string): Promise<Run> {
  return runIn(await readResults(path), path);
}

/** Reads a JSON file of results, whoever wrote it. */
export async function readResults(path: string): Promise<Results> {
  if ((await onUserFile('read', path, () => stat(path))).size > largestRun) {
    throw new UserError(`${path} is larger than 500 MB, which is the limit for a saved run.`, {
      remedy: 'Split the suite with --shard.',
    });
  }
  const text = await readText(path);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UserError(`${path} is not a saved run: its JSON is incomplete or invalid.`, { remedy, cause });
  }
}

export async function runIn(document: Results, path: string): Promise<Run> {
  if (document?.format !== 'jitlens-run') {
    throw new UserError(`${path} is not a saved run${document?.cases ? ', but the summary that --json prints' : ''}.`, {
      remedy,
    });
  }
  if (typeof document.version === 'number' && document.version > 1) {
    throw new UserError(`${path} was saved by a newer jitlens (format ${document.version}).`, {
      remedy: 'Update jitlens.',
    });
  }
  const { validateRun } = await import('../model/validate-run.js');
  return validateRun(document, path);
}
