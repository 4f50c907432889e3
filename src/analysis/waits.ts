// This file makes views of a wall-clock profile: its waits by line, and its routes.
import { rangeKey } from '../model/code.js';
import { at, groupBy } from '../model/collections.js';
import { savedCategory } from '../model/frame-category.js';
import type { Profile } from '../model/profile.js';
import type { RequestSummary, TimeSplit, Wait } from '../model/summary.js';
import { type CodeLine, stateAt, type Wall, waitKindOf } from '../model/wall.js';
import { sum } from '../stats/moments.js';
import { rankLines, totalWeight, weightedStacks } from './profile.js';

const mostRouteLines = 5;

/** Returns the profile with only the stacks whose root has this name. */
export function beneathRoot(profile: Profile, name: string): Profile {
  const { stacks, sites, methods } = profile;
  const isBeneath: boolean[] = [];
  for (const [stack, parent] of stacks.parent.entries())
    isBeneath.push(
      parent < 0 ? at(methods, at(sites, at(stacks.site, stack)).method).name === name : at(isBeneath, parent),
    );
  return withStacks(profile, (stack) => at(isBeneath, stack));
}

/** Returns the profile with no weight on the other stacks. */
export function withStacks(profile: Profile, isKept: (stack: number) => boolean): Profile {
  const weight = profile.stacks.weight.map((own, stack) => (isKept(stack) ? own : 0));
  return { ...profile, stacks: { ...profile.stacks, weight } };
}

export const isRunning = (profile: Profile, stack: number) => stateAt(profile, stack) === 'running';

/** Returns the time in each state that occurs, divided by `operations`. */
export function timeSplit(profile: Profile, operations: number): TimeSplit {
  const split: TimeSplit = {};
  for (const [stack, weight] of profile.stacks.weight.entries()) {
    const state = weight > 0 ? stateAt(profile, stack) : undefined;
    if (state) split[state] = (split[state] ?? 0) + weight / operations;
  }
  return split;
}

export function holderOf({ holders }: Wall, waiter: Partial<CodeLine>): CodeLine | undefined {
  return holders.find((each) => each.waiter.file === waiter.file && each.waiter.line === waiter.line)?.holder;
}

/** Returns the waits, the longest first. Each is charged to the innermost line of the user's code. */
export function waitsOf(wall: Wall): Wait[] {
  const { profile, operations } = wall;
  const all = [...weightedStacks(profile)].flatMap(({ sites, weight }) => {
    const methodOf = ({ method }: (typeof sites)[number]) => at(profile.methods, method);
    const leaf = at(sites, sites.length - 1);
    const kind = waitKindOf(savedCategory(methodOf(leaf)));
    const own =
      sites.findLast(({ place }) => place) ?? sites.findLast((site) => methodOf(site).kind === 'user') ?? leaf;
    return kind ? { kind, time: weight / operations, method: methodOf(own).name, place: own.place } : [];
  });
  const lines = groupBy(all, ({ kind, method, place }) => `${kind} ${place ? rangeKey(place) : method}`);
  return [...lines.values()]
    .map((own): Wait => {
      const [{ kind, method, place }] = own;
      const holder = kind === 'lock' && place && holderOf(wall, place);
      return { kind, time: sum(own.map(({ time }) => time)), method, ...place, ...(holder && { holder }) };
    })
    .sort((a, b) => b.time - a.time);
}

export function requestsOf({ routes = [], profile }: Wall): RequestSummary[] {
  const allNs = sum(routes.map(({ totalNs }) => totalNs));
  return routes
    .filter(({ count }) => count > 0)
    .map(({ route, count, totalNs, p50Ns, p99Ns, unfinished, isStream, cpu, calls }) => {
      const own = beneathRoot(profile, route);
      const lines = totalWeight(own) > 0 ? rankLines(own).slice(0, mostRouteLines) : [];
      return {
        route,
        count,
        p50: p50Ns,
        p99: p99Ns,
        mean: totalNs / count,
        share: totalNs / allNs,
        unfinished,
        ...(isStream && { isStream }),
        ...(cpu && { cpuTime: cpu.ns }),
        time: timeSplit(own, count),
        lines: lines.map(({ leaves, callees, method, ...line }) => line),
        calls: calls.map(({ kind, text, perRequest, ns, origin }) => ({
          kind,
          text,
          perRequest,
          time: ns,
          ...origin?.at,
        })),
      };
    });
}
