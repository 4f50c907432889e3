// This file answers questions about the user's line in a frame, from the IL of its method.
import { placeOf } from '../model/code.js';
import { outlineOf } from './il-outline.js';
import type { Library } from './library.js';
import type { Frame } from './process-symbols.js';

export interface StatementFacts {
  /** If the line is in a loop, the loop starts at this line. */
  loopLine: number | undefined;
  /** The line awaits the task of this method, such as "Task.Delay". */
  awaited: string | undefined;
  /** If the line is inside a `lock` statement, that statement is at this line. */
  lockLine: number | undefined;
}

const known = new WeakMap<Frame, StatementFacts>();

export function statementFacts(frame: Frame, library: Library): StatementFacts {
  const facts = known.get(frame) ?? readFacts(frame, library);
  known.set(frame, facts);
  return facts;
}

const combinators = /^(Task\.(WhenAll|WhenAny|WaitAsync|Run)|Parallel\.\w+)$/;

/** Says whether a line awaits a task that only stands for other tasks, such as that of Task.WhenAll. */
export function awaitsCombinator(frame: Frame | undefined, library: Library): boolean {
  return frame !== undefined && combinators.test(statementFacts(frame, library).awaited ?? '');
}

/** Says whether a line only awaits work that runs by itself. A line that awaits a variable, and no call, does so too. */
export function awaitsOtherTasks(frame: Frame | undefined, library: Library): boolean {
  if (!frame?.place) return false;
  return statementFacts(frame, library).awaited === undefined || awaitsCombinator(frame, library);
}

function readFacts({ method, place }: Frame, library: Library): StatementFacts {
  if (!method || !place) return { loopLine: undefined, awaited: undefined, lockLine: undefined };
  const outline = outlineOf(method, library);
  const { instructions, statements } = outline.il;
  const lineOf = (offset: number) => placeOf(outline.il, offset)?.line ?? 0;
  const calls = instructions.flatMap(({ callee, offset }) => (callee ? { ...callee, line: lineOf(offset) } : []));

  const loop = statements
    .filter((each) => each.place?.line === place.line)
    .flatMap(({ offset }) => outline.loopAround(offset));
  const loopLines = statements.flatMap((each) => (each.place && loop.includes(each.offset) ? each.place.line : []));

  const { lastLine = place.line } = place;
  const own = calls.filter(({ line, name }) => line >= place.line && line <= lastLine && name !== 'ConfigureAwait');
  const awaits = own.filter((_, i) => own[i + 1]?.name === 'GetAwaiter');
  // In a range of lines, it is not known which of them awaits.
  const awaited = awaits.every(({ line }) => line === awaits[0]?.line) ? awaits[0] : undefined;

  // The call that leaves a lock has no line of its own, and so counts for the last line of the block.
  const entered: number[] = [];
  let lockLine: number | undefined;
  for (const { type, name, line } of calls) {
    const call = `${type}.${name}`;
    if (/^(Monitor\.Enter|Lock\.Enter(Scope)?|SemaphoreSlim\.Wait|ReaderWriterLockSlim\.Enter\w+)$/.test(call))
      entered.push(line);
    if (!/^(Monitor\.Exit|Lock\.Exit|Scope\.Dispose|SemaphoreSlim\.Release|ReaderWriterLockSlim\.Exit\w+)$/.test(call))
      continue;
    const start = entered.pop();
    if (start !== undefined && start <= place.line && place.line <= line) lockLine ??= start;
  }
  return {
    loopLine: loopLines.length > 0 ? Math.min(...loopLines) : undefined,
    awaited: awaited && `${awaited.type}.${awaited.name}`,
    lockLine,
  };
}
