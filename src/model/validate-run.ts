// A later release may add fields to a saved run, and values to its closed lists, without a new format version. Such a
// run still opens here, with nothing removed, so that saving it again loses nothing.
import type * as z from 'zod';
import { unique } from './collections.js';
import { UserError } from './errors.js';
import { type Run, runSchema } from './run.js';

/** This is a text where this release knows only other texts. */
interface UnknownValue {
  path: PropertyKey[];
  text: string;
  /** This known value stands in for it while the rest is checked. */
  standIn: unknown;
}

/** `name` is the file's, for the messages. */
export function validateRun(document: unknown, name: string): Run {
  let issues = runSchema.safeParse(document).error?.issues ?? [];
  const unknown = issues.flatMap((issue) => unknownValues(issue, document, []));
  if (unknown.length > 0) {
    const copy = structuredClone(document);
    for (const { path, standIn } of unknown)
      Reflect.set(valueAt(copy, path.slice(0, -1)) ?? {}, path.at(-1) ?? '', standIn);
    issues = runSchema.safeParse(copy).error?.issues ?? [];
  }
  const [issue] = issues;
  if (issue) throw new UserError(`${name} is damaged at ${issue.path.join('.') || 'its top level'}: ${issue.message}.`);

  const run = document as Run;
  if (unknown.length === 0) return run;
  const examples = unique(unknown.map(({ text }) => `"${text.slice(0, 40)}"`)).slice(0, 3);
  const note = `This run has values that this version of jitlens does not know, such as ${examples.join(', ')}. Some labels may be missing or wrong until you update jitlens.`;
  return { ...run, notes: unique([...run.notes, note]) };
}

function unknownValues(issue: z.core.$ZodIssue, document: unknown, parent: PropertyKey[]): UnknownValue[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'invalid_union')
    return issue.errors.flat().flatMap((inner) => unknownValues(inner, document, path));
  const text: unknown = valueAt(document, path);
  if (issue.code !== 'invalid_value' || typeof text !== 'string' || typeof issue.values[0] !== 'string') return [];
  return [{ path, text, standIn: issue.values[0] }];
}

function valueAt(document: unknown, path: PropertyKey[]): object | undefined {
  let value = document as object | undefined;
  for (const key of path) value = (value as Record<PropertyKey, object | undefined> | undefined)?.[key];
  return value;
}
