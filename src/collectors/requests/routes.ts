// This file puts together what is saved of each route.

import { rangeKey } from '../../model/code.js';
import { groupBy } from '../../model/collections.js';
import type { Heap } from '../../model/heap.js';
import type { CallOrigin, Route, RouteCall } from '../../model/wall.js';
import { ascending, sum } from '../../stats/moments.js';
import { isWithin, overlap } from '../recording/indexed-recording.js';
import type { ProfileBuilder } from '../recording/profile-builder.js';
import type { Activity } from '../waits/activity-watch.js';
import { commonShape, withKnownWords } from './masking.js';
import type { Request, RouteTally } from './request-log.js';
import type { RequestTime } from './request-time.js';

interface RouteSources {
  activity: Activity;
  /** These are the times in which the events of the spells were whole. */
  covered: [number, number][];
  time: RequestTime;
  builder: ProfileBuilder;
  hasCpuSamples: boolean;
  isInCode(word: string): boolean;
  /** Returns what the traced requests of a route allocated, as so many operations. */
  heapOf(route: RouteTally, operations: number): Heap | undefined;
}

/** Each takes another pass over the trace. */
const mostHeaps = 6;
const mostCalls = 20;
const mostAwaits = 20;

/** URLs that one loop calls are one call, with a value in its path. */
function callKey({ kind, shape, origin }: { kind: string; shape: string; origin: CallOrigin | undefined }): string {
  return kind === 'http' && origin?.loop
    ? `${rangeKey(origin.loop)} ${shape.split('/').length} ${shape.split('/', 4)}`
    : shape;
}

/** Counts the requests that began in the windows and have ended. One that outlasts its window counts in part. */
function countWithin(windows: [number, number][], requests: Request[]): number {
  const begun = requests.filter(({ startNs, endNs }) => isWithin(windows, startNs) && endNs > startNs);
  return sum(begun.map(({ startNs, endNs }) => overlap(windows, startNs, endNs) / (endNs - startNs)));
}

/** Returns the routes, those with the most time first, and adds their stacks to the builder. */
export function routesOf(sources: RouteSources): Route[] {
  const { activity, covered, time, builder, hasCpuSamples, isInCode, heapOf } = sources;
  const traced = groupBy(activity.requests.traced.values(), ({ route }) => route);
  const isWhole = ({ startNs, endNs }: Request) =>
    activity.spells.some(({ fromNs, toNs }) => startNs >= fromNs && endNs <= toNs);
  const workOf = (tally: RouteTally) => time.routes.get(tally)?.[hasCpuSamples ? 'cpu' : 'running'].total ?? 0;
  const tallies = [...activity.requests.routes.values()];
  const busiest = tallies
    .filter(workOf)
    .sort((a, b) => workOf(b) - workOf(a))
    .slice(0, mostHeaps);
  const nameOf = ({ name, hasEndpoint }: RouteTally) =>
    hasEndpoint ? name : `${withKnownWords(name, isInCode)} (no endpoint)`;

  const routes = [...groupBy(tallies, nameOf)].map(([route, same]): Route => {
    // Paths without an endpoint can come to have one name once they are masked. The busiest then stands for all.
    const [tally] = same.sort((a, b) => b.latenciesNs.length - a.latenciesNs.length);
    const latencies = ascending(same.flatMap(({ latenciesNs }) => latenciesNs));
    const percentile = (share: number) => latencies[Math.max(0, Math.ceil(share * latencies.length) - 1)] ?? 0;
    const totalNs = sum(latencies);
    const own = time.routes.get(tally);
    time.addStacks(builder, route, tally, totalNs);
    const operations = countWithin(covered, traced.get(tally) ?? []);
    // Allocations are given to a request by its events, so those of untraced work would be missing.
    const hasHeap = operations > 0 && busiest.includes(tally) && !own?.hasUntracedWork;
    const heap = hasHeap ? heapOf(tally, operations) : undefined;
    const shaped = [...tally.calls.values()].map((call) => {
      const shape = call.kind === 'http' ? withKnownWords(call.text, isInCode) : call.text;
      return { ...call, shape, origin: time.originOfCall(own, call.text) };
    });
    const calls = [...groupBy(shaped, callKey).values()].map((all): RouteCall => {
      const text = commonShape(all.map(({ shape }) => shape));
      const total = (figure: 'count' | 'ns' | 'overlapping') => sum(all.map((each) => each[figure]));
      const { origin } = all.find((each) => each.origin) ?? {};
      return {
        kind: all[0].kind,
        text,
        perRequest: total('count') / tally.latenciesNs.length,
        ns: total('ns') / tally.latenciesNs.length,
        overlapping: total('overlapping') / total('count'),
        ...(origin && { origin }),
      };
    });
    const awaits = time.awaitSites(own, traced.get(tally) ?? [], isWhole, totalNs / latencies.length);
    return {
      route,
      count: latencies.length,
      totalNs,
      p50Ns: percentile(0.5),
      p99Ns: percentile(0.99),
      unfinished: sum(same.map(({ unfinished }) => unfinished)),
      ...(time.isStream(own) && { isStream: true }),
      ...(own &&
        hasCpuSamples &&
        operations > 0 && { cpu: { ns: (own.cpu.total - own.tracingNs) / operations, samples: own.cpu.count } }),
      calls: calls.sort((a, b) => b.ns - a.ns).slice(0, mostCalls),
      awaits: awaits.sort((a, b) => b.ns - a.ns).slice(0, mostAwaits),
      ...(heap && { heap }),
    };
  });
  return routes.sort((a, b) => b.totalNs - a.totalNs);
}
