// These causes are found in the waits of one route, or of a process that serves no requests. Each claims the stacks that
// it explains, so that no time is reported twice.
import { rangeKey } from '../../model/code.js';
import { at, groupBy } from '../../model/collections.js';
import { percent } from '../../model/percent.js';
import { roughCount } from '../../model/rough.js';
import type { Finding } from '../../model/summary.js';
import { timeText } from '../../model/time-text.js';
import type { AwaitSite, CallOrigin, CodeLine, Route, RouteCall, WaitKind, Wall } from '../../model/wall.js';
import { sum } from '../../stats/moments.js';
import { holderOf } from '../waits.js';
import { heaviestFirst, type Spot, weightOf } from './spots.js';
import { ranking, serving } from './thresholds.js';
import {
  awaitingText,
  fileAndLine,
  holderSentence,
  isPause,
  waitAdvice,
  waiterText,
  waitKindAt,
  waitWords,
} from './wait-words.js';

/** This is a finding before it has its share. `ns` is the time that it costs in the whole recording. */
export type TimedFinding = Omit<Finding, 'share'> & { ns: number };

export interface ExplainedPart {
  wall: Wall;
  /** This is absent for work outside requests. */
  route: Route | undefined;
  spots: Spot[];
}

/** The spots that no cause has explained yet. */
class Unclaimed {
  constructor(public spots: Spot[]) {}

  through(lines: CodeLine[]): Spot[] {
    return this.spots.filter(({ users }) => users.some(({ place }) => lines.some((line) => isSameLine(place, line))));
  }

  claim(claimed: Spot[]): number {
    const taken = new Set(claimed);
    this.spots = this.spots.filter((spot) => !taken.has(spot));
    return weightOf(claimed);
  }
}

const isSameLine = (a: Pick<CodeLine, 'file' | 'line'>, b: typeof a) => a.file === b.file && a.line === b.line;

/** Returns the findings, and the spots that they leave. */
export function waitFindings(part: ExplainedPart): { findings: TimedFinding[]; rest: Spot[] } {
  const open = new Unclaimed(part.spots);
  const { route } = part;
  const findings = [
    ...(route
      ? [...repeatedQueries(route, open), ...awaitsInLoops(route, open), ...awaitsInARow(part, route, open)]
      : []),
    ...longWaits(part, open),
  ];
  return { findings, rest: open.spots };
}

function costsEnough(ns: number, { count, totalNs }: Route, leastNs: number): boolean {
  return ns / count >= leastNs && ns >= ranking.notableShare * totalNs;
}

/** The line to change is the one in the loop. It may only call the method that does the work. */
function placeOfRepeat(origin: CallOrigin | undefined): Partial<Finding> {
  if (!origin?.loop) return origin?.at ?? {};
  const { startLine, ...line } = origin.loop;
  return { ...line, ...(!isSameLine(line, origin.at) && { spentAt: origin.at }) };
}

const loopText = (origin: CallOrigin | undefined) =>
  origin?.loop && `the loop at ${fileAndLine({ file: origin.loop.file, line: origin.loop.startLine })}`;

function repeatedQueries(route: Route, open: Unclaimed): TimedFinding[] {
  const repeated = route.calls.filter(
    ({ kind, perRequest }) => kind === 'query' && perRequest >= serving.fewestRepeats,
  );
  return repeated.flatMap(({ origin, text, perRequest, ns: ownNs, overlapping }) => {
    const spots = origin ? open.through([origin.loop ?? origin.at]) : [];
    const ns = origin ? weightOf(spots) : ownNs * route.count * (1 - overlapping);
    if (!costsEnough(ns, route, serving.leastRepeatNs)) return [];
    open.claim(spots);
    const loop = loopText(origin);
    const advice = /^(INSERT|UPDATE|DELETE|MERGE)/i.test(text)
      ? `Write all the rows in one batch${loop ? `, after ${loop}` : ''}. With EF Core, call SaveChanges once.`
      : `Load all the rows in one query${loop ? `, before ${loop}` : ''}. With EF Core, use Include, or Where with Contains.`;
    const order = overlapping < serving.mostOverlapping ? ', one after another' : '';
    const measured = `The same query runs ${roughCount(perRequest)} times in a request${order}: ${text}`;
    return { kind: 'repeated-queries', text: measured, ...placeOfRepeat(origin), advice, ns };
  });
}

/**
 * A stream has to be read and written in order, and a delay is meant to keep things apart. A task from a variable or a list
 * may have been started earlier.
 */
function couldOverlap({ callee }: AwaitSite): boolean {
  return (
    callee !== undefined &&
    !/^\w*(Stream|Reader|Writer|Enumerator|Socket|Timer|Semaphore)\w*\.|\.(get_\w+|When\w+|Delay|Yield)$/.test(callee)
  );
}

function callsAt(route: Route, lines: CodeLine[]): RouteCall[] {
  const isHere = (line: CodeLine | undefined) => line !== undefined && lines.some((each) => isSameLine(each, line));
  return route.calls.filter(({ origin }) => isHere(origin?.at) || isHere(origin?.loop));
}

const independence = 'The advice assumes that no call needs the result of an earlier one.';

function awaitsInLoops(route: Route, open: Unclaimed): TimedFinding[] {
  // A stream's loop has to send its messages in order.
  if (route.isStream) return [];
  const repeated = route.awaits.filter((site) => site.perCall >= serving.fewestRepeats && couldOverlap(site));
  return repeated.flatMap(({ origin, perRequest, perCall, ns: ownNs, callee }) => {
    const spots = open.through([origin.at]).filter((spot) => waitKindAt(spot) === 'await');
    if (!costsEnough(weightOf(spots), route, serving.leastRepeatNs)) return [];
    const [call] = callsAt(route, [origin.at]);
    const what = call?.kind === 'http' ? ` It calls ${call.text}` : '';
    // The calls of the method may overlap, so only the awaits within one call are known to follow each other.
    const methodCalls = Math.round(perRequest / perCall);
    const [who, count] =
      methodCalls > 1
        ? [`A request calls this method ${methodCalls} times. Each call`, perCall]
        : ['A request', perRequest];
    const text = `${who} awaits ${callee} here ${roughCount(count)} times, one after another, for ${timeText(ownNs / perRequest)} each.${what}`;
    const advice = `Start all the calls in ${loopText(origin) ?? 'the loop'} first, and await them together with Task.WhenAll. Or ask for all the items in one call.`;
    return { kind: 'sequential-awaits', text, ...origin.at, inferred: independence, advice, ns: open.claim(spots) };
  });
}

/** Finds awaits on neighbouring lines of which none mentions the variable that an earlier one assigns. */
function awaitsInARow({ wall }: ExplainedPart, route: Route, open: Unclaimed): TimedFinding[] {
  const textOf = ({ origin: { at } }: AwaitSite) =>
    wall.profile.sources.find((each) => isSameLine(each, at))?.text ?? '';
  const variableOf = (site: AwaitSite) => /([\p{L}\d_]+)\s*=\s*await\b/u.exec(textOf(site))?.[1];
  const queryLines = route.calls.flatMap(({ kind, origin }) => (kind === 'query' && origin ? origin.at : []));
  const inQueries = new Set(open.through(queryLines));
  const isQuery = ({ origin }: AwaitSite) => open.through([origin.at]).some((spot) => inQueries.has(spot));
  // A DbContext or a connection runs one query at a time, so queries are left out.
  const sites = route.awaits
    .filter((site) => couldOverlap(site) && variableOf(site) && site.ns >= serving.leastAwaitInARowNs && !isQuery(site))
    .sort((a, b) => a.origin.at.line - b.origin.at.line);
  const rows: AwaitSite[][] = [];
  for (const site of [...groupBy(sites, ({ origin }) => origin.at.method).values()].flat()) {
    const row = rows.at(-1) ?? [];
    const last = row.at(-1)?.origin.at;
    const words = textOf(site).split(/[^\p{L}\d_]+/u);
    const follows = last?.method === site.origin.at.method && site.origin.at.line - last.line === 1;
    if (follows && !row.some((each) => words.includes(variableOf(each) ?? ''))) row.push(site);
    else rows.push([site]);
  }
  return rows.flatMap((row) => {
    const times = row.map(({ ns }) => ns);
    const spareNs = sum(times) - Math.max(...times);
    if (!costsEnough(spareNs * route.count, route, serving.leastSpareNs)) return [];
    const lines = row.map(({ origin }) => origin.at);
    const text = `A request awaits ${row.length} calls here, one after another, for ${timeText(sum(times))} in all. The longest takes ${timeText(Math.max(...times))}.`;
    const advice = 'Start all the calls first, and await them together with Task.WhenAll.';
    const ns = open.claim(open.through(lines).filter((spot) => waitKindAt(spot) === 'await'));
    const place = { ...at(lines, 0), lastLine: at(lines, lines.length - 1).line };
    return { kind: 'sequential-awaits', text, ...place, inferred: independence, advice, ns };
  });
}

function longWaits(part: ExplainedPart, open: Unclaimed): TimedFinding[] {
  const { wall, route } = part;
  const keyOf = (spot: Spot) => {
    const place = spot.users.at(-1)?.place;
    return `${waitKindAt(spot)} ${place && rangeKey(place)}`;
  };
  return [...groupBy(open.spots, keyOf).values()].flatMap((spots) => {
    const kind = waitKindAt(spots[0]);
    const { method, place } = spots[0].users.at(-1) ?? {};
    const line = place && method ? { method, ...place } : undefined;
    const [call] = route && line && (kind === 'await' || kind === 'io') ? callsAt(route, [line]) : [];
    const ns = weightOf(spots);
    if (!kind || !isLong(ns, part, call?.kind === 'query' ? 'query' : kind)) return [];
    // A stream is meant to wait for its next message.
    if (route?.isStream && kind === 'await' && !call) return [];
    const isInLibrary = !line || (kind === 'lock' && !isOwnLock(spots[0]));
    if (isInLibrary && route && ns < serving.leastShareWithoutLine * route.totalNs) return [];
    if (call?.kind === 'query' && !isSlowerThanOthers(call, wall)) return [];
    const { cause, doing } = waitWords[kind];
    const heaviest = at(
      heaviestFirst(spots, (spot) => spot),
      0,
    );
    const what = kind === 'await' && !call ? awaitingText(heaviest) : doing;
    const where = !line && kind !== 'await' && waiterText(heaviest);
    const sentences = [
      route
        ? `A request spends ${timeText(ns / route.count)}`
        : `${wall.routes ? 'Threads spend' : 'The process spends'} ${timeText(ns)}`,
      `${[line && 'here', what, where].filter(Boolean).join(' ')}.`,
      kind === 'lock' && line && holderSentence(holderOf(wall, line)),
      kind === 'task' && route && poolSentence(wall, ns),
      call && `${call.kind === 'query' ? 'The query is' : 'It calls'} ${call.text}`,
    ];
    const isDelayed = kind === 'await' && (wall.pool?.starved ?? 0) > serving.starvedShare;
    return {
      kind: cause,
      text: sentences.filter(Boolean).join(' '),
      ...line,
      ...(isDelayed && {
        inferred: 'The thread pool often has no free thread, so a part of this time may be a wait for one.',
      }),
      ...(!route &&
        isPause(kind, heaviest) && {
          inferred:
            'If this pause only sets how often a loop runs, the process is idle here, and nothing needs to change.',
        }),
      advice:
        call?.kind === 'query'
          ? "Look at the query's plan in the database. It may need an index, or read more rows than it needs."
          : waitAdvice(kind, heaviest),
      ns: open.claim(spots),
    };
  });
}

/** Says whether the user's line takes the lock itself, and does not call a method that has a lock of its own. */
function isOwnLock({ stack, beneath }: Spot): boolean {
  const callee = stack.at(-beneath.length)?.category;
  // An await of a semaphore has only the name of what is awaited, and the row of the wait.
  return callee === 'locks' || callee === 'blocking' || beneath.length <= 2;
}

function isLong(ns: number, { wall, route, spots }: ExplainedPart, kind: WaitKind | 'query'): boolean {
  if (route) return costsEnough(ns, route, serving.leastWaitNs[kind]);
  return ns >= ranking.notableShare * Math.max(wall.ns, wall.routes ? 0 : weightOf(spots));
}

function isSlowerThanOthers(query: RouteCall, { routes = [] }: Wall): boolean {
  const eachNs = ({ ns, perRequest }: RouteCall) => ns / perRequest;
  const others = routes
    .flatMap(({ calls }) => calls)
    .filter(({ kind, text }) => kind === 'query' && text !== query.text);
  if (others.length === 0 || eachNs(query) >= serving.leastWaitNs.await) return true;
  return eachNs(query) > serving.slowQueryRatio * Math.min(...others.map(eachNs));
}

function poolSentence({ pool, ns: recordedNs }: Wall, blockedNs: number): string {
  const threads = blockedNs / recordedNs;
  const sentences = [
    threads >= 1 && `On average, ${roughCount(threads)} threads wait here.`,
    pool && pool.most > pool.first && `The thread pool grew from ${pool.first} to ${pool.most} threads.`,
    pool &&
      pool.starved > serving.starvedShare &&
      `The thread pool was starved: it had no free thread for ${percent(pool.starved)} of the time.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
