// This step notes which lines of each side's source the other side lacks, so that `explain` can point at the change.
import { readFile } from 'node:fs/promises';
import { diffLines } from '../analysis/code/diff.js';
import { at, unique } from '../model/collections.js';
import type { CaseResult, ChangedLines } from '../model/run.js';
import { sourceLinesOf } from '../symbols/sources.js';
import { type Step, withResult } from './step.js';

export const noteChangedLines: Step = async (cases) => {
  const sides = cases.filter(({ result }) => result.side && result.study);
  if (sides.length !== 2) return cases;
  const changes = await Promise.all(sides.map(({ result }, i) => changedLines(result, at(sides, 1 - i).result)));
  return cases.map((state) => {
    const changedLines = changes[sides.indexOf(state)];
    return changedLines?.length ? withResult(state, { study: { ...state.result.study, changedLines } }) : state;
  });
};

function filesOf({ study }: CaseResult): string[] {
  const profiles = [study?.profile, study?.heap?.allocations, study?.counts?.hits];
  return unique(profiles.flatMap((profile) => profile?.sources ?? []).map(({ file }) => file));
}

/** Returns how many characters two paths have in common at their ends, in whole parts. */
function commonEnding(a: string, b: string): number {
  const parts = a.split(/(?=[\\/])/);
  const endings = parts.map((_, i) => parts.slice(i).join(''));
  return endings.find((ending) => b.endsWith(ending))?.length ?? 0;
}

/** Returns a function that gives the other side's path for a file. The files with the most alike paths show the two roots. */
function counterparts(own: string[], others: string[]): (file: string) => string | undefined {
  const pairs = own.flatMap((a) => others.map((b) => ({ a, b, shared: commonEnding(a, b) })));
  const [best] = pairs.sort((x, y) => y.shared - x.shared);
  if (!best || (best.shared === 0 && pairs.length > 1)) return () => undefined;
  const [ownRoot = '', otherRoot] = [best.a, best.b].map((path) => path.slice(0, path.length - best.shared));
  return (file) => (file.startsWith(ownRoot) ? otherRoot + file.slice(ownRoot.length) : undefined);
}

async function changedLines(own: CaseResult, other: CaseResult): Promise<ChangedLines> {
  const files = filesOf(own);
  const counterpartOf = counterparts(files, filesOf(other));
  const changes: ChangedLines = [];
  for (const file of files) {
    const theirs = counterpartOf(file);
    // A file that cannot be read, or that the other side lacks, is not marked.
    const texts =
      theirs && theirs !== file && (await Promise.all([codeIn(theirs), codeIn(file)]).catch(() => undefined));
    const change = texts ? changeBetween(...texts) : undefined;
    if (change && change.lines.length + change.insertedAbove.length > 0) changes.push({ file, ...change });
  }
  return changes;
}

interface CodeLine {
  line: number;
  text: string;
}

/** Blank lines, comments and indentation are no change of the code. */
async function codeIn(file: string): Promise<CodeLine[]> {
  const lines = sourceLinesOf(await readFile(file)).map((text, i) => ({ line: i + 1, text: text.trim() }));
  return lines.filter(({ text }) => text !== '' && !text.startsWith('//'));
}

function changeBetween(theirs: CodeLine[], own: CodeLine[]): { lines: number[]; insertedAbove: number[] } {
  const textsOf = (lines: CodeLine[]) => lines.map(({ text }) => text);
  const lines: number[] = [];
  const insertedAbove = new Set<number>();
  let next = 0;
  for (const { change } of diffLines(textsOf(theirs), textsOf(own))) {
    const line = own[change === '-' ? next : next++]?.line;
    if (line !== undefined && change === '+') lines.push(line);
    if (line !== undefined && change === '-') insertedAbove.add(line);
  }
  return { lines, insertedAbove: [...insertedAbove] };
}
