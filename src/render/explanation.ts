// This file puts what `explain` found into words.

import { isExplainedByWall } from '../analysis/explain/service.js';
import { threadFactor } from '../analysis/explain/thread-scaling.js';
import type { RowView } from '../analysis/view.js';
import { groupBy } from '../model/collections.js';
import { shortName } from '../model/method-key.js';
import type { Finding, RequestSummary } from '../model/summary.js';
import type { Wall } from '../model/wall.js';
import { blockLines } from './columns.js';
import { loopTable } from './heap.js';
import { placeText } from './il.js';
import { leakWords } from './memory.js';
import { trialBlocks } from './trials.js';
import { requestBlocks, routeSentence, terminalRoom, wallAnswer } from './waits.js';
import { oneLine, type Paint, significant, verdictText } from './words.js';

const spoken = (kind: string) =>
  kind
    .replaceAll('-', ' ')
    .replace('on task', 'on a task')
    .replace(/\b(gc|jit)\b/, (word) => word.toUpperCase());
const roughly = (share: number) => `${Math.round(share * 20) * 5}%`;

const mostRuledOut = 3;

type Result = RowView['result'];

/** When two programs are compared by path, each variant is that path, so it already contains the title. */
export function isNamedByVariant({ side, method, title, variant }: Result): boolean {
  return side !== undefined && method === 'Main' && variant.includes(title);
}

/** The title includes the variant, if that tells the case from the other. */
export function caseTitle(result: Result, other?: Result): string {
  const { title, variant, parameters } = result;
  if (isNamedByVariant(result)) return variant;
  const own = other && other.variant !== variant ? [`(${variant})`] : [];
  return [title, ...parameters.map(({ name, text }) => `${name}=${text}`), ...own].join(' ');
}

export function explanationBlocks(rows: RowView[], paint: Paint): string[] {
  const titleOf = ({ result }: RowView) =>
    caseTitle(result, rows.find((row) => row.result.variant !== result.variant)?.result);
  return [
    ...rows.flatMap((row) => [...causeBlocks(row, paint), ...[row.explanation?.heapRise ?? []].flat()]),
    ...rows.flatMap((row) => trialBlocks(row.result, titleOf(row), paint)),
  ];
}

function scalingHeading(result: Result, { reference, ratio }: NonNullable<RowView['versus']>): string | undefined {
  const factor = threadFactor(result, reference.result);
  if (factor <= 1) return undefined;
  const speedUp = `a speed-up of ${(1 / ratio).toFixed(2)}x over ${reference.result.variant}, where ${significant(factor)}x would be ideal`;
  return `On ${result.variant}, ${caseTitle(result)} has ${speedUp}. Why each call takes longer:`;
}

function causeBlocks({ result, summary, versus, explanation }: RowView, paint: Paint): string[] {
  if (!explanation) return [];
  const { wall } = result.study ?? {};
  if (wall?.routes && !versus) return serviceBlocks(wall, summary.requests ?? [], explanation, paint);
  if (isExplainedByWall(wall) && explanation.findings.length === 0) return [oneLine(`${wallAnswer(wall)} ${noAlarm}`)];
  const other = versus?.reference.result;
  const own = caseTitle(result, other);
  const its = other && caseTitle(other, result);
  const heading = versus
    ? (scalingHeading(result, versus) ??
      `${own} is ${verdictText(versus).replace(' (', () => ` than ${its} (`)}. Why ${versus.verdict === 'slower' ? own : its} takes longer:`)
    : `Where the time of ${own} goes:`;
  const lines = [
    ...explanation.findings.flatMap(findingLines),
    ...explanationRemarks(explanation),
    ...briefList(explanation),
  ];
  // The table is about the collector, so without a collection in a loop it explains nothing.
  const loops = summary.loops?.some(({ gc }) => gc.collections.some((count) => count > 0))
    ? [blockLines(loopTable(summary.loops)).map(oneLine).join('\n')]
    : [];
  return [...loops, [paint('bold', oneLine(heading)), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n')];
}

type Explained = NonNullable<RowView['explanation']>;

function findingLines(finding: Finding): string[] {
  const { title, points } = findingWords(finding);
  return [title, ...points.map(([label, text]) => `  ${label}: ${text}`)];
}

export const noAlarm = 'jitlens found nothing that is worth a fix.';

/** The routes that have findings come first, in the order of their worst. The tables then show all routes. */
function serviceBlocks(wall: Wall, requests: RequestSummary[], { findings }: Explained, paint: Paint): string[] {
  const alarms = [...groupBy(findings, ({ route }) => route)].map(([route, own]) => {
    const request = requests.find((each) => each.route === route);
    const heading = request ? routeSentence(request) : 'Outside requests:';
    return [paint('bold', oneLine(heading)), ...own.flatMap(findingLines).map((line) => `  ${oneLine(line)}`)].join(
      '\n',
    );
  });
  const tables = requestBlocks(wall, terminalRoom).map((block) => blockLines(block).map(oneLine).join('\n'));
  return [
    ...(alarms.length > 0 ? alarms : [paint('bold', `${noAlarm} The table shows where the time of each route goes.`)]),
    ...tables,
  ];
}

export function explanationRemarks({ findings, unexplained, price, growth }: Explained): string[] {
  const part = findings.length > 0 ? `about ${roughly(unexplained)} of ` : '';
  return [
    growth,
    unexplained > 0.3 && `jitlens found no cause for ${part}this time.`,
    price && `The faster case has a cost: ${price}.`,
  ].flatMap((text) => text || []);
}

const listed = (kinds: string[]) => kinds.map(spoken).join(', ');

/** Returns all the causes that are no findings, with the reasons. */
export function otherCauses({ ruledOut, minor = [], unchecked }: Explained): string[] {
  return [
    ...(minor.length > 0 ? [`Seen, but with no notable share of their own: ${listed(minor)}.`] : []),
    ...(ruledOut.length > 0 ? [`Not the cause: ${listed(ruledOut)}.`] : []),
    ...[...groupBy(unchecked, ({ reason }) => reason)].map(
      ([reason, all]) => `Not checked: ${listed(all.map(({ kind }) => kind))}. ${reason}`,
    ),
  ];
}

/** What was not checked matters only if time is left unexplained. Otherwise one line has to do for all. */
function briefList(explanation: Explained): string[] {
  const { ruledOut, unchecked, unexplained } = explanation;
  const showsUnchecked = unexplained > 0.3;
  const rest = ruledOut.length - mostRuledOut;
  const sentences = [
    ruledOut.length > 0 &&
      `Not the cause: ${listed(ruledOut.slice(0, mostRuledOut))}${rest > 0 ? `, and ${rest} more` : ''}.`,
    !showsUnchecked && unchecked.length > 0 && `Causes not checked: ${unchecked.length}.`,
    '--json lists all causes.',
  ];
  const reasons = showsUnchecked ? otherCauses({ ...explanation, ruledOut: [], minor: [] }) : [];
  return [...reasons, sentences.filter(Boolean).join(' ')];
}

function sourceLabel({ lastLine, changed, inChangedMethod }: Finding): string {
  if (lastLine) return 'First of those lines';
  if (changed) return 'Changed line';
  return inChangedMethod ? 'Line, in a changed method' : 'Line';
}

/** Up to this, a share above 100% is within the error of the estimates. */
const largestPlainShare = 1.25;

const oversizedText = (share: number) =>
  `This takes about ${Number(share.toPrecision(2))} times as long as the difference. The faster case loses time elsewhere, or the difference is too small to divide.`;

export function findingWords(finding: Finding) {
  const {
    kind,
    text,
    file,
    line,
    lastLine,
    source,
    spentAt,
    share,
    leadsTo = [],
    partOf,
    overlaps,
    inferred,
  } = finding;
  if (finding.heldBy) return leakWords(finding, finding.heldBy);
  // What is said of one loop names its own line.
  if (share === undefined) return { title: text, points: [] };
  const isOversized = share > largestPlainShare;
  const points: [label: string, text: string | undefined][] = [
    [sourceLabel(finding), source?.slice(0, 160)],
    ['Spent in', spentAt && `${shortName(spentAt.method)}, at ${placeText(spentAt)}`],
    ['Measured', text],
    ['Inferred', inferred],
    ['Share', isOversized ? oversizedText(share) : undefined],
    ['Overlaps', overlaps && `The evidence cannot tell this time from that of ${listed(overlaps)}.`],
    ['Try', finding.advice],
  ];
  const chain = [kind, ...leadsTo].map(spoken).join(', so ');
  const within = partOf ? ` (a part of ${spoken(partOf)})` : '';
  const place = file && line ? `, at ${placeText({ file, line, lastLine })}` : '';
  const ownShare = isOversized ? 'more than the whole difference' : `about ${roughly(share)}`;
  const shareText = finding.routeShare === undefined ? ownShare : `about ${roughly(finding.routeShare)} of it`;
  return {
    title: `${chain.replace(/^./, (first) => first.toUpperCase())}, ${shareText}${within}${place}`,
    points: points.flatMap(([label, words]): [string, string][] => (words ? [[label, words]] : [])),
  };
}
