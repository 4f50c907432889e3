import { type CallNode, callTree, chainFrom, pathsOf } from '../analysis/call-tree.js';
import {
  type Annotation,
  annotate,
  isNamed,
  type RankedLine,
  type RankedMethod,
  rankLines,
  rankMethods,
  rankOwnMethods,
  type Shares,
  totalWeight,
} from '../analysis/profile.js';
import type { SourceText } from '../model/code.js';
import { at } from '../model/collections.js';
import { shortName } from '../model/method-key.js';
import type { Profile } from '../model/profile.js';
import { sum } from '../stats/moments.js';
import { codeLines, tierWords } from './asm.js';
import { tableLines } from './columns.js';
import { placeText } from './il.js';
import { type LineRow, lineRows, sourceTextOf } from './line-rows.js';
import { grouped, shareText, timeText } from './words.js';

const mostMethods = 10;
const mostOwnMethods = 8;
const mostLines = 6;
const mostTreeLines = 30;
const contextLines = 4;

/** Code this short is shown whole. */
const shortCode = 70;
/** Of longer code, only what is near a line with this share is shown. */
const notableShare = 0.005;

const samplers = {
  kernel: "the kernel's sampler",
  suspension: 'suspending threads',
  eventpipe: 'EventPipe',
  mono: 'Mono',
  perf: 'perf',
  stepped: 'stepping',
  callgrind: 'callgrind',
};

export function profileHeading(profile: Profile): string {
  const weight = profile.unit === 'nanoseconds' ? ` for ${timeText(totalWeight(profile))}` : '';
  return `${grouped(profile.samples)} samples${weight}, by ${samplers[profile.source] ?? profile.source}`;
}

/** Says in words where the time goes. It names the user's code, and never a row such as "[runtime]". */
export function profileAnswer(profile: Profile): string {
  const methods = rankMethods(profile);
  if (methods.length === 0) return 'There are no samples.';
  const own = rankOwnMethods(profile);
  const [hottest] = own;
  const waiting = methods.find(({ category }) => category === 'waiting');
  const waited = (line: RankedLine) => line.leaves.get(waiting?.index ?? -1) ?? 0;
  const lines = rankLines(profile);
  const [line] = lines.map((each) => ({ ...each, share: each.share - waited(each) })).sort((a, b) => b.share - a.share);
  const waitsAt = lines.find((each) => waited(each) > (waiting?.self ?? 0) / 2);
  const elsewhere = 1 - (waiting?.self ?? 0) - sum(own.map((method) => method.own));
  const sentences = [
    waiting &&
      waiting.self >= 0.25 &&
      `It waits for ${shareText(waiting.self)} of the time${waitsAt ? `, mostly at ${placeText(waitsAt)}` : ''}.`,
    elsewhere > 0.5 && `For ${shareText(elsewhere)} of the time, none of your code was seen on the stack.`,
    hottest &&
      `${hottest.kind === 'user' ? 'Of your methods, ' : ''}${hottest.name} takes the most time: ${shareText(hottest.own)}${hottest.own > 1.1 * hottest.self ? ', including the library code that it calls' : ''}.`,
    line && line.share >= 0.01 && `The hottest line is ${placeText(line)}: ${shareText(line.share)}.`,
  ];
  return sentences.filter(Boolean).join(' ') || 'No sample is in managed code.';
}

/** Returns blocks of lines. `wanted` names the method to annotate in the place of the user's hottest. */
export function profileBlocks(profile: Profile, wanted: string | undefined): string[][] {
  return [[profileAnswer(profile)], ...profileTables(profile), ...annotatedMethods(profile, wanted)];
}

export function profileTables(profile: Profile): string[][] {
  const methods = rankMethods(profile);
  if (methods.length === 0) return [];
  const own = rankOwnMethods(profile);
  const ownShown = own
    .filter(({ kind }) => kind === 'user')
    .slice(0, mostOwnMethods)
    .filter((method, i) => i === 0 || method.own >= notableShare);
  const shown = methods.slice(0, mostMethods).filter(({ self }, i) => i === 0 || self >= notableShare);
  const lines = lineRows(profile, mostLines);
  const calleeOf = ({ line, share }: LineRow) => {
    const [method, part = 0] = [...(line?.callees ?? [])][0] ?? [];
    return method !== undefined && part > share / 2 ? shortName(at(profile.methods, method).name) : '';
  };
  return [
    tableLines([
      { header: 'Share', cells: lines.map(({ share }) => shareText(share)), right: true },
      { header: 'Line', cells: lines.map(({ place }) => place) },
      ...(lines.some(calleeOf) ? [{ header: 'Mostly in', cells: lines.map(calleeOf) }] : []),
      { header: '', cells: lines.map(({ text }) => text) },
    ]),
    tableLines([
      { header: 'Own', cells: ownShown.map((method) => shareText(method.own)), right: true },
      { header: 'Total', cells: ownShown.map(({ total }) => shareText(total)), right: true },
      { header: 'Your method', cells: ownShown.map(({ name }) => name) },
    ]),
    // This table would only repeat the one above, if no other code has a notable share.
    shown.every(({ kind }) => kind === 'user')
      ? []
      : tableLines([
          { header: 'Self', cells: shown.map(({ self }) => shareText(self)), right: true },
          { header: 'Total', cells: shown.map(({ total }) => shareText(total)), right: true },
          { header: 'Any method', cells: shown.map(({ name }) => name) },
        ]),
    treeLines(callTree(pathsOf([{ profile, whole: 1 }]), { least: 0.01 })),
  ];
}

export function annotatedMethods(profile: Profile, wanted: string | undefined): string[][] {
  const source = sourceTextOf(profile);
  const isWanted = ({ kind, name }: RankedMethod) =>
    (kind === 'user' || kind === 'framework') && isNamed(name, wanted ?? '');
  const chosen =
    wanted === undefined ? rankOwnMethods(profile).slice(0, 1) : rankMethods(profile).filter(isWanted).slice(0, 5);
  return [
    ...(wanted !== undefined && chosen.length === 0
      ? [[`The profile has no samples in a method called ${wanted}.`]]
      : []),
    ...chosen.flatMap((method) => annotationBlocks(annotate(profile, method), source)),
  ];
}

/** The tree is as deep as fits: the least share that is shown rises until it does. */
function treeLines(roots: CallNode[]): string[] {
  const flatten = (nodes: CallNode[], least: number, depth: number): [number, string][] =>
    nodes
      .filter(({ total }) => total >= least)
      .flatMap((node): [number, string][] => {
        const { last, skipped } = chainFrom(node);
        const name = `${'  '.repeat(Math.min(depth, 30))}${node.name}${skipped > 0 ? `, and ${skipped} more` : ''}`;
        return [[node.total, name], ...flatten(last.children, least, depth + 1)];
      });
  const trees = [0.01, 0.02, 0.05, 0.1, 0.2].map((least) => flatten(roots, least, 0));
  const all = trees.find((each) => each.length <= mostTreeLines) ?? trees.at(-1) ?? [];
  const rows =
    all.length > mostTreeLines
      ? [...all.slice(0, 10), [0, '...'] as [number, string], ...all.slice(11 - mostTreeLines)]
      : all;
  return tableLines([
    { header: 'Total', cells: rows.map(([total]) => (total > 0 ? shareText(total) : '')), right: true },
    { header: 'Call tree', cells: rows.map(([, text]) => text) },
  ]);
}

function annotationBlocks({ method, lines, bodies }: Annotation, source: SourceText): string[][] {
  const [first] = lines;
  const last = lines.reduce((most, { line, lastLine = line }) => Math.max(most, lastLine), 0);
  const numbers = first ? Array.from({ length: Math.min(2000, last - first.line + 1) }, (_, i) => first.line + i) : [];
  const byLine = numbers.flatMap((line) => {
    const shares = lines.find((each) => each.line === line && each.lastLine === undefined);
    const text = first && source({ file: shares?.file ?? first.file, line });
    const own = { text: `${String(line).padStart(5)}  ${text?.replaceAll('\t', '  ') ?? ''}`, shares };
    const ranges = lines
      .filter(({ lastLine }) => lastLine === line)
      .map((range) => ({ text: `       (somewhere in lines ${range.line}-${line})`, shares: range }));
    return text === undefined && !shares ? ranges : [own, ...ranges];
  });
  const code = bodies
    .filter(({ share }, i) => i === 0 || share >= Math.max(0.05, method.total / 5))
    .map(({ body, host, instructions }) => {
      const listed = codeLines({ instructions: body.il, statements: body.statements }, body.instructions, {
        withIl: body.statements.length > 0,
        source,
      });
      const tier = tierWords[body.tier] ?? body.tier;
      const rows = listed.map(({ text, instruction }) => ({
        text,
        shares: instruction && instructions.get(instruction.offset),
      }));
      return [
        `${host === method.name ? 'Its machine code' : `Its machine code, inlined in ${host}`}: ${tier}`,
        ...withShares(rows),
      ];
    });
  const title = `${method.name}: shares of all samples, not execution counts`;
  if (byLine.length + code.length === 0) return [[`No source lines or machine code are available for ${method.name}.`]];
  return [[title, ...(byLine.length > 0 ? withShares(byLine) : [])], ...code];
}

function withShares(rows: { text: string; shares: Shares | undefined }[]): string[] {
  const weightOf = (row: (typeof rows)[number]) => (row.shares ? row.shares.self + row.shares.calls : 0);
  const least = Math.min(notableShare, rows.reduce((most, row) => Math.max(most, weightOf(row)), 0) / 4);
  const isHot = rows.map((row) => weightOf(row) > least);
  const isNear = rows.map(
    (_, i) => rows.length <= shortCode || isHot.slice(Math.max(0, i - 1), i + contextLines + 1).includes(true),
  );
  // The source line above a stretch is shown however much IL stands between.
  let heading: (typeof rows)[number] | undefined;
  const kept = rows.flatMap((row, i) => {
    if (/^ +; \S/.test(row.text)) heading = isNear[i] ? undefined : row;
    if (!isNear[i]) return isNear[i - 1] ? [{ text: '  ...', shares: undefined }] : [];
    const above = heading ?? [];
    heading = undefined;
    return [above, row].flat();
  });
  const column = (header: string, figure: keyof Shares) => {
    const cells = kept.map(({ shares }) => (shares?.[figure] ? shareText(shares[figure]) : ''));
    return cells.some(Boolean) ? [{ header, cells, right: true }] : [];
  };
  return tableLines([
    ...column('Self', 'self'),
    ...column('In calls', 'calls'),
    { header: '', cells: kept.map(({ text }) => text) },
  ]);
}
