// What to run next: the last line of a command's output, and the commands that its messages name.

import { mistakes } from '../analysis/explain/mistakes.js';
import { judgeTrials } from '../analysis/explain/trials.js';
import { methodHits } from '../analysis/hits.js';
import { rankMethods, rankOwnMethods } from '../analysis/profile.js';
import type { RowView, TableView } from '../analysis/view.js';
import { unique } from '../model/collections.js';
import type { Profile } from '../model/profile.js';
import type { Session } from '../model/run.js';
import { isMonoBased, runtimeKindOf } from '../model/runtime-kind.js';
import type { Finding } from '../model/summary.js';
import {
  type CommandLine,
  commandOn,
  commandText,
  type Invocation,
  repeated,
  selectionFlags,
  withFlags,
  withoutFlags,
  withWholeCommands,
} from './command-line.js';
import { printable } from './words.js';

export interface HintContext {
  invocation: Invocation;
  session: Session;
  /** The sides of a comparison that other commands can be given. A commit or a package version is not one. */
  sides: Partial<Record<'old' | 'new', { target: string; envVars?: Record<string, string> }>>;
  effort: { precision?: number | undefined; budgetSeconds?: number | undefined };
  /** A name for a saved run that no file has yet. */
  unusedName: string;
}

interface Situation extends HintContext {
  rows: RowView[];
}

type Hint = [question: string, line: CommandLine] | undefined;

/** The first of these that has something to offer is taken. */
const hints: ((situation: Situation) => Hint)[] = [
  goOn,
  takePatch,
  countCollections,
  whatStays,
  whatItWaitsFor,
  tryAdvice,
  afterExplaining,
  whySidesDiffer,
  whoseGarbage,
  restOfTheTime,
  anotherMethod,
  profileProgram,
  tryAlone,
  lookCloser,
  whyCasesDiffer,
  keepRun,
];

/** Returns the command that a user most likely wants next, if any would help. */
export function nextStep(views: TableView[], context: HintContext): string | undefined {
  const situation = { ...context, rows: views.flatMap((view) => view.rows) };
  // NativeAOT code can only be timed, so no hint leads from it to another command.
  const isNative = situation.rows.some(({ result }) => runtimeKindOf(result.runtime) === 'nativeaot');
  for (const offer of hints) {
    const hint = offer(situation);
    if (hint && (!isNative || hint[1].command === context.invocation.command))
      return `${hint[0]}  ${commandText(hint[1])}`;
  }
  return undefined;
}

/** Where a row's messages name a command, this gives the whole command line for that row's case. */
export function withCommandsForCases(views: TableView[], context: HintContext): TableView[] {
  const situation = { ...context, rows: views.flatMap((view) => view.rows) };
  const complete = (text: string, row: RowView) =>
    withWholeCommands(text, (command) => {
      const line = commandFor(situation, command, row);
      if (!line || command !== 'asm') return line;
      return withFlags({ ...line, operands: [...line.operands, row.result.method] }, { '--run': [] });
    });
  const completeRow = (row: RowView): RowView => {
    const { summary, explanation } = row;
    const slower = slowerOf(row);
    return {
      ...row,
      // A skipped case's remedy is in its message. A failed case's message is the user's own text.
      summary: summary.status === 'skipped' ? { ...summary, message: complete(summary.message ?? '', row) } : summary,
      explanation: explanation && {
        ...explanation,
        findings: explanation.findings.map((each) => ({ ...each, advice: complete(each.advice ?? '', slower) })),
        unchecked: explanation.unchecked.map((each) => ({ ...each, reason: complete(each.reason, slower) })),
      },
    };
  };
  const copies = new Map(situation.rows.map((row) => [row, completeRow(row)]));
  const copyOf = (row: RowView) => copies.get(row) ?? row;
  // A table tells its groups apart by the identity of their references.
  for (const copy of copies.values()) copy.versus &&= { ...copy.versus, reference: copyOf(copy.versus.reference) };
  return views.map((view) => ({ ...view, rows: view.rows.map(copyOf) }));
}

const isOk = ({ result }: RowView) => result.status === 'ok';
const differs = ({ versus }: RowView) => versus?.verdict === 'faster' || versus?.verdict === 'slower';
const slowerOf = (row: RowView) => (row.versus?.verdict === 'faster' ? row.versus.reference : row);
const isSaved = ({ invocation }: Situation) =>
  invocation.command === 'compare' && invocation.operands.some((operand) => /\.json$/i.test(operand));
const isRecording = ({ session, rows }: Situation) => session.sdk === '' && !rows.some(({ result }) => result.process);

/** Returns the rows that differ from their reference, the largest difference first. */
function byDifference(rows: RowView[]): RowView[] {
  const size = ({ versus }: RowView) => Math.abs(Math.log(versus?.ratio ?? 1));
  return rows.filter(differs).sort((a, b) => size(b) - size(a));
}

/** Tells whether a filter could select fewer cases than ran. It does not apply to a program or to its regions. */
function canNarrow({ rows }: Situation): boolean {
  const benchmarks = rows.filter(({ result }) => !result.program && !result.region && !result.process);
  return unique(benchmarks.map(({ result }) => result.name)).length > 1;
}

function losesSelection({ invocation }: Situation, line: CommandLine): boolean {
  return selectionFlags.some((flag) => flag in invocation.flags && !(flag in line.flags));
}

function narrowed(situation: Situation, line: CommandLine, rows: RowView[]): CommandLine {
  if (!canNarrow(situation) && !losesSelection(situation, line)) return line;
  // In a pattern, ? stands for a character that could not be printed.
  const patterns = rows.map(({ result }) =>
    result.name.replace(/./gs, (c) => (printable(c) === c && c !== '\n' ? c : '?')),
  );
  return withFlags(withoutFlags(line, selectionFlags), { '--filter': unique(patterns) });
}

/** Returns a command for one case, unless that case is on a side that cannot be named. */
function commandFor(situation: Situation, command: string, row: RowView): CommandLine | undefined {
  const { invocation, session, sides } = situation;
  const side = row.result.side ? sides[row.result.side] : { target: session.target };
  if (!side) return undefined;
  const line = narrowed(situation, commandOn(invocation, command, side.target), [row]);
  const own = Object.entries(side.envVars ?? {}).map(([name, value]) => `${name}:${value}`);
  return own.length > 0 ? withFlags(line, { '--envVars': [...(line.flags['--envVars'] ?? []), ...own] }) : line;
}

/** A second look at a comparison is for reading, so it needs no gate. */
function withoutGate(line: CommandLine): CommandLine {
  return withoutFlags(
    line,
    Object.keys(line.flags).filter((flag) => flag.startsWith('--fail-')),
  );
}

function goOn({ invocation, session }: Situation): Hint {
  const canResume = session.interrupted && session.key !== '' && invocation.accepts(invocation.command, '--resume');
  return canResume ? ['Continue?', withFlags(invocation, { '--resume': [] })] : undefined;
}

/** Offers to write the patch, or to apply it. Git would pass over the files that are outside the folder in which it runs. */
function takePatch({ invocation, rows }: Situation): Hint {
  const patches = rows.flatMap(({ result }) => judgeTrials(result).confirmed.flatMap(({ trial }) => trial.patch ?? []));
  const [{ folder, file } = {}] = patches;
  const [typed] = invocation.flags['--patch'] ?? [];
  if (patches.length === 0 || patches.some((patch) => patch.folder !== folder)) return undefined;
  if (!typed || !file)
    return ['Write the patch to a file?', withFlags(repeated(invocation), { '--patch': ['faster.patch'] })];
  const git = { ...invocation, launcher: 'git', flags: {}, args: [] };
  return [
    'Apply it?',
    folder
      ? { ...git, command: '-C', operands: [folder, 'apply', file] }
      : { ...git, command: 'apply', operands: [typed] },
  ];
}

/** Offers `--try` for the mistakes that it has a change for, if the target can be built. */
function tryAdvice({ invocation, session, rows }: Situation): Hint {
  const isBuilt = session.sdk !== '' && !/\.(dll|exe)$/i.test(session.target) && !('--code' in invocation.flags);
  if (
    invocation.command !== 'explain' ||
    !isBuilt ||
    ['--try', '--patch', '--threads'].some((flag) => flag in invocation.flags)
  )
    return undefined;
  const canTry = ({ advice, route }: Finding) =>
    !route && mistakes.some((each) => each.hasRewrite && advice?.includes(each.advice));
  const offers = rows.some(({ summary }) => summary.findings?.some(canTry));
  return offers ? ['Does the advice help?', withFlags(repeated(invocation), { '--try': [] })] : undefined;
}

/** `gc` skips a case whose runtime was found, and reports no collections. */
function countCollections({ invocation, session, rows }: Situation): Hint {
  const isUnsupported = ({ result }: RowView) => result.status === 'skipped' && isMonoBased(result.runtime);
  if (invocation.command !== 'gc' || rows.length === 0 || !rows.every(isUnsupported)) return undefined;
  return ['Count the collections?', commandOn(invocation, 'bench', session.target)];
}

/** Above this share of waiting, a profile of CPU time leaves out too much. */
const notableWaitShare = 0.25;

function whatItWaitsFor(situation: Situation): Hint {
  const { rows, invocation } = situation;
  const waits = ({ result: { profile, process, runtime }, summary }: RowView) => {
    const waiting = profile && rankMethods(profile).find(({ category }) => category === 'waiting');
    const [first] = summary.findings ?? [];
    const isWait = first ? /^(waiting|lock-contention|blocked-on-task)$/.test(first.kind) && summary.waits : false;
    return (
      !isMonoBased(runtime) &&
      ((profile && process) || (waiting?.self ?? 0) > notableWaitShare || summary.requests || isWait)
    );
  };
  const row =
    '--wall' in invocation.flags || /\.data(\.old)?$/.test(situation.session.target)
      ? undefined
      : rows.filter(isOk).find(waits);
  const line = row && commandFor(situation, 'profile', row);
  return line && [row.result.profile ? 'What does it wait for?' : 'See every wait?', withFlags(line, { '--wall': [] })];
}

/** Offers `memory` where something seems to grow, and after one snapshot a series of them. */
function whatStays(situation: Situation): Hint {
  const { invocation, rows } = situation;
  const isOneSnapshot = ({ result }: RowView) => result.process && result.memory && !('--duration' in invocation.flags);
  const retains = ({ result, summary }: RowView) => !result.memory && !result.side && summary.retainedBytes;
  const row = rows.find((each) => isOk(each) && (isOneSnapshot(each) || retains(each) || each.explanation?.heapRise));
  const line = row && !isRecording(situation) && !row.result.process?.isChild && commandFor(situation, 'memory', row);
  if (!line || isMonoBased(row.result.runtime)) return undefined;
  if (retains(row)) return ['What stays alive?', line];
  return ['Does it leak?', withFlags(line, { '--duration': ['30s'] })];
}

function afterExplaining(situation: Situation): Hint {
  const explained = situation.rows.filter(({ explanation }) => explanation);
  for (const row of [...byDifference(explained), ...explained]) {
    const line = commandFor(situation, 'profile', slowerOf(row));
    if (line) return ['See each instruction?', line];
  }
  return undefined;
}

function whySidesDiffer(situation: Situation): Hint {
  const { invocation, rows } = situation;
  const pairs = byDifference(rows.filter(({ result }) => result.side));
  if (pairs.length === 0 || isSaved(situation) || '--explain' in invocation.flags) return undefined;
  if (invocation.accepts(invocation.command, '--explain'))
    return ['Why?', withFlags(withoutGate(repeated(invocation)), { '--explain': [] })];
  const [line] = pairs.flatMap((row) => commandFor(situation, 'profile', slowerOf(row)) ?? []);
  return line && ['Where does the time go?', line];
}

/** A recording may hold samples or the collector's events alone, so neither command is offered after the other. */
function whoseGarbage(situation: Situation): Hint {
  const { invocation, session, rows } = situation;
  const collects = ({ result }: RowView) =>
    result.profile && runtimeKindOf(result.runtime) !== 'mono-dotnet' && isGarbageNotable(result.profile);
  if (isRecording(situation) || !rows.some(collects)) return undefined;
  return ['Which code allocates?', commandOn(invocation, 'gc', session.target)];
}

/** Above this share of the samples, the collector or the allocator is worth a look with `gc`. */
const notableGarbageShare = 0.1;

function isGarbageNotable(profile: Profile): boolean {
  return rankMethods(profile).some(
    ({ category, self }) => (category === 'gc' || category === 'allocation') && self > notableGarbageShare,
  );
}

function restOfTheTime(situation: Situation): Hint {
  const { invocation, session, rows } = situation;
  if (isRecording(situation) || !rows.some((row) => isOk(row) && row.result.heap)) return undefined;
  return ['And the rest of the time?', commandOn(invocation, 'profile', session.target)];
}

/** Offers the heaviest method whose code was not shown, and the user's own before the framework's. */
function anotherMethod(situation: Situation): Hint {
  const { invocation, rows } = situation;
  if (!invocation.accepts(invocation.command, '--annotate') || '--annotate' in invocation.flags) return undefined;
  for (const row of rows.filter(isOk)) {
    const { profile, counts } = row.result;
    const methods = profile ? rankMethods(profile).filter(({ self }) => self > 0) : counts ? methodHits(counts) : [];
    const wasShown = profile !== undefined || rows.length === 1;
    const managed = methods.filter(({ kind }) => kind === 'user' || kind === 'framework');
    const shown = profile ? rankOwnMethods(profile)[0] : managed[0];
    const others = managed.filter(({ name }) => !wasShown || name !== shown?.name);
    const method = others.find(({ kind }) => kind === 'user') ?? others[0];
    if (!method) continue;
    const line = withFlags(narrowed(situation, repeated(invocation), [row]), { '--annotate': [method.name] });
    return [wasShown ? 'Another method?' : 'See each instruction?', line];
  }
  return undefined;
}

function profileProgram(situation: Situation): Hint {
  const program = situation.rows.find((row) => isOk(row) && row.result.program && !row.result.side);
  const line = program && commandFor(situation, 'profile', program);
  return line && ['Where does the time go?', line];
}

function tryAlone(situation: Situation): Hint {
  const failed = situation.rows.find(({ result }) => result.status === 'failed' && result.side !== 'old');
  if (!failed || !canNarrow(situation) || isSaved(situation)) return undefined;
  return ['Try it alone?', narrowed(situation, withoutGate(repeated(situation.invocation)), [failed])];
}

function lookCloser(situation: Situation): Hint {
  const { invocation, rows } = situation;
  if (isSaved(situation) || !rows.some(({ versus }) => versus?.verdict === 'unclear')) return undefined;
  // These would fix the number of processes, or contradict --precision.
  const line = withoutFlags(repeated(invocation), ['--quick', '--launchCount', '--job']);
  const { precision, budgetSeconds } = closerLook(situation);
  return ['Need more precision?', withFlags(line, { '--precision': [precision], '--budget': [`${budgetSeconds}s`] })];
}

/** Asks for more than the last run had. */
function closerLook({ effort }: Situation): { precision: string; budgetSeconds: number } {
  const { precision, budgetSeconds = 0 } = effort;
  const percent = precision !== undefined && precision <= 0.01 ? precision * 50 : 1;
  return { precision: `${Number(percent.toPrecision(2))}%`, budgetSeconds: Math.max(60, Math.ceil(2 * budgetSeconds)) };
}

/** `explain` does not take these, and without them it would explain another measurement. */
const jobFlags = ['--strategy', '--invocationCount', '--runOncePerIteration', '--memoryRandomization', '--isolate'];

function whyCasesDiffer(situation: Situation): Hint {
  const { invocation, session, rows } = situation;
  const [row] = byDifference(rows.filter(({ result }) => !result.side));
  const hasOwnJob = jobFlags.some((flag) => flag in invocation.flags);
  if (!row?.versus || invocation.command !== 'bench' || '--out' in invocation.flags || hasOwnJob) return undefined;
  const line = commandOn(invocation, 'explain', session.target);
  return ['Why?', losesSelection(situation, line) ? narrowed(situation, line, [row.versus.reference, row]) : line];
}

function keepRun({ invocation, rows, unusedName }: Situation): Hint {
  const [savedAs] = invocation.flags['--out'] ?? [];
  if (savedAs !== undefined)
    return ['See it again?', { ...invocation, command: 'report', operands: [savedAs], flags: {}, args: [] }];
  return rows.some(isOk)
    ? ['Save the results?', withFlags(repeated(invocation), { '--out': [unusedName] })]
    : undefined;
}
