// This file writes where elapsed time goes: the waits by line, and the requests by route.
import { totalWeight } from '../analysis/profile.js';
import { requestsOf, timeSplit, waitsOf } from '../analysis/waits.js';
import { shortName } from '../model/method-key.js';
import type { Block } from '../model/page.js';
import { percent } from '../model/percent.js';
import type { RequestSummary, TimeSplit, Wait } from '../model/summary.js';
import type { Wall } from '../model/wall.js';
import { sum } from '../stats/moments.js';
import { placeText, rangeText } from './il.js';
import { sourceTextOf } from './line-rows.js';
import { grouped, shareText, significant, timeText } from './words.js';

const mostWaits = 10;
const mostCalls = 10;
const leastShare = 0.005;

const states: Record<keyof TimeSplit, { header: string; doing: string }> = {
  running: { header: 'Running', doing: 'running' },
  lock: { header: 'Lock', doing: 'waiting for a lock' },
  task: { header: 'Task', doing: 'blocked on a task' },
  sleep: { header: 'Sleep', doing: 'asleep' },
  io: { header: 'I/O', doing: 'in I/O' },
  await: { header: 'Await', doing: 'awaiting' },
  other: { header: 'Other wait', doing: 'in other waits' },
  unknown: { header: 'Unknown', doing: 'unknown' },
};

const requestCount = ({ routes = [] }: Wall) => sum(routes.map(({ count }) => count));

export function wallHeading(wall: Wall): string {
  const { ns, operations, routes } = wall;
  const count = routes ? requestCount(wall) : operations;
  if (!routes && operations === 1) return `${timeText(ns)} of elapsed time`;
  return `${grouped(count)} ${routes ? 'request' : 'operation'}${count === 1 ? '' : 's'} in ${timeText(ns)}`;
}

const idleAnswer = 'The process was idle: it served no request, and none of your code ran or waited.';

const placeOfWait = ({ file, line, lastLine, method }: Wait) =>
  file && line ? placeText({ file, line, lastLine }) : shortName(method);

export function wallAnswer(wall: Wall): string {
  const whole = totalWeight(wall.profile);
  if (whole === 0) return wall.isWholeRun ? 'There are no samples.' : idleAnswer;
  const shares = Object.entries(timeSplit(wall.profile, whole)).filter(([, share]) => share >= leastShare);
  const parts = shares
    .sort(([, a], [, b]) => b - a)
    .map(([state, share]) => `${shareText(share)} ${states[state as keyof TimeSplit].doing}`);
  const [longest] = waitsOf(wall).filter(({ file, time }) => file && (time * wall.operations) / whole >= leastShare);
  const idleShare = wall.routes ? 0 : 1 - whole / wall.ns;
  return [
    idleShare > 0.1 && `The process is idle for ${shareText(idleShare)} of the time, which is left out.`,
    `The ${wall.routes ? "requests' " : ''}time is ${parts.join(', ')}.`,
    longest && `The longest wait is at ${placeOfWait(longest)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function routeSentence({ route, share, p50, p99 }: RequestSummary): string {
  return `${route} takes ${share < 0.005 ? 'under 1%' : percent(share)} of all request time: ${timeText(p50)} at the median, ${timeText(p99)} at p99.`;
}

export function waitTable(wall: Wall): Block {
  const whole = totalWeight(wall.profile) / wall.operations;
  const waits = waitsOf(wall)
    .slice(0, mostWaits)
    .filter(({ time }) => time >= leastShare * whole);
  const source = sourceTextOf(wall.profile);
  const holders = waits.map(({ holder }) => (holder ? placeText(holder) : ''));
  return {
    columns: [
      { header: 'Share', cells: waits.map(({ time }) => shareText(time / whole)), right: true },
      {
        header: wall.operations === 1 ? 'Time' : 'Per operation',
        cells: waits.map(({ time }) => timeText(time)),
        right: true,
      },
      { header: 'Wait', cells: waits.map(({ kind }) => states[kind].doing.replace('in other waits', 'other')) },
      { header: 'Line', cells: waits.map((wait) => (wait.method.startsWith('[') ? 'no line' : placeOfWait(wait))) },
      ...(holders.some(Boolean) ? [{ header: 'Holder is at', cells: holders }] : []),
      {
        header: '',
        cells: waits.map(({ file, line, lastLine }) =>
          file && line ? rangeText({ file, line, lastLine }, source) : '',
        ),
      },
    ],
  };
}

/** A terminal has room for so many routes, and for so many characters of a query. */
export const terminalRoom = { mostRoutes: 15, textWidth: 90 };

export function requestBlocks(wall: Wall, { mostRoutes, textWidth }: typeof terminalRoom): Block[] {
  const all = requestsOf(wall);
  const requests = all.slice(0, mostRoutes);
  const figure = (header: string, figureOf: (each: RequestSummary) => number, text: (value: number) => string) => ({
    header,
    cells: requests.map((each) => text(figureOf(each))),
    keys: requests.map(figureOf),
    right: true,
  });
  const split = Object.entries(states).flatMap(([state, { header }]) => {
    const shareOf = ({ time, mean }: RequestSummary) => (time[state as keyof TimeSplit] ?? 0) / mean;
    const text = (share: number) => (share < leastShare ? '' : `${Math.round(share * 100)}%`);
    return requests.some((each) => shareOf(each) >= leastShare) ? figure(header, shareOf, text) : [];
  });
  const topLine = ({ lines: [line] }: RequestSummary) => (line && line.share >= 0.2 ? placeText(line) : '');
  const routeTable: Block = {
    columns: [
      { header: 'Route', cells: requests.map(({ route }) => route) },
      figure('Requests', ({ count }) => count, grouped),
      figure('p50', ({ p50 }) => p50, timeText),
      figure('p99', ({ p99 }) => p99, timeText),
      figure('Share', ({ share }) => share, shareText),
      ...split,
      { header: 'Slowest line', cells: requests.map(topLine) },
    ],
  };
  const calls = requests
    .flatMap(({ route, count, calls }) => calls.map((call) => ({ ...call, route, total: call.time * count })))
    .sort((a, b) => b.total - a.total)
    .slice(0, Math.max(mostCalls, mostRoutes));
  const shortened = (text: string) =>
    text.length > textWidth ? `${text.slice(0, textWidth / 2 - 3)} ... ${text.slice(2 - textWidth / 2)}` : text;
  const callTable: Block = {
    columns: [
      { header: 'Route', cells: calls.map(({ route }) => route) },
      {
        header: 'Calls per request',
        cells: calls.map(({ perRequest }) => significant(perRequest)),
        keys: calls.map(({ perRequest }) => perRequest),
        right: true,
      },
      {
        header: 'Time per request',
        cells: calls.map(({ time }) => timeText(time)),
        keys: calls.map(({ time }) => time),
        right: true,
      },
      { header: 'Line', cells: calls.map(({ file, line }) => (file && line ? placeText({ file, line }) : 'not seen')) },
      { header: 'Query or HTTP call', cells: calls.map(({ text }) => shortened(text)) },
    ],
  };
  const hung = (wall.routes ?? []).filter(({ count, unfinished }) => count === 0 && unfinished > 0);
  const streams = requests.filter(({ isStream }) => isStream).map(({ route }) => route);
  const remarks = [
    streams.length > 0 &&
      `These routes are WebSockets or streams, so their times say how long a connection stays open: ${streams.join(', ')}.`,
    all.length > requests.length &&
      `These are the first ${requests.length} of ${all.length} routes. --json and --html have them all.`,
    ...hung
      .slice(0, mostCalls)
      .map(({ route, unfinished }) => `No request for ${route} ended during the recording. Still open: ${unfinished}.`),
  ];
  return [routeTable, ...(calls.length > 0 ? [callTable] : []), remarks.filter((text) => text !== false)].filter(
    (block) => !Array.isArray(block) || block.length > 0,
  );
}
