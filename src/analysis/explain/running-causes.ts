// This file weighs the causes that any program can have, on the time in which one route runs, or a process as a whole.
import { percent } from '../../model/percent.js';
import type { Profile } from '../../model/profile.js';
import type { Cause, Finding } from '../../model/summary.js';
import { timeText } from '../../model/time-text.js';
import type { Route } from '../../model/wall.js';
import { sum } from '../../stats/moments.js';
import { isRunning, timeSplit, withStacks } from '../waits.js';
import { explanationOf, type Studied } from './explain.js';
import { mistakeIn } from './mistakes.js';
import type { ExplainedPart, TimedFinding } from './request-causes.js';
import { passesThrough, type Spot, spotsIn, weightOf } from './spots.js';
import { collecting, locating, ranking, serving } from './thresholds.js';

/** The part's spots are those that no wait has claimed. They are of `own`, which is the part's whole profile. */
export function runningFindings(
  { result, summary }: Studied,
  { wall, route, spots: unclaimed }: ExplainedPart,
  own: Profile,
): TimedFinding[] {
  const spots = unclaimed.filter((spot) => isRunning(own, spot.stackIndex));
  const runningNs = weightOf(spots);
  const leastShare = wall.routes ? serving.leastBackgroundShare : serving.leastWorkerShare;
  if (runningNs === 0 || (!route && runningNs < leastShare * wall.ns)) return [];

  const kept = new Set(spots.map(({ stackIndex }) => stackIndex));
  const profile = exactProfile(result, spots) ?? withStacks(own, (stack) => kept.has(stack));
  const heap = wall.routes ? route?.heap : result.study?.heap;
  // A request that is ready to run may wait for a core, so its CPU time can be less than its running time.
  const allRunningNs = timeSplit(own, 1).running ?? runningNs;
  const cpuNs = route ? (route.cpu?.ns ?? allRunningNs / route.count) : allRunningNs;
  const ns = (cpuNs * runningNs) / allRunningNs;

  // A route is explained as if it were a benchmark that takes this long, and a whole process as if it were a program.
  const { caveats, name, variant, status } = summary;
  const figures = { name, variant, status, caveats, ...(route && { time: { mean: ns, low: null, high: null } }) };
  const standIn = { result: { ...result, program: undefined, study: { profile, heap } }, summary: figures };
  const found = withCompilingAsSetup(
    explanationOf(standIn, undefined, 1, ns).findings,
    spots,
    spotsIn(heap?.allocations),
  );

  return found.flatMap(({ share = 0, ...finding }): TimedFinding[] => {
    const { kind, file, line, advice } = finding;
    const ownNs = share * runningNs;
    if (kind === 'waiting' || kind === 'lock-contention') return [];
    if (route && !isWorthAFix(route, kind, { share, cpuNs: share * ns, totalNs: ownNs })) return [];
    const cpuText = route ? `A request uses about ${timeText(cpuNs)} of CPU time. ` : '';
    const text = `${cpuText}${finding.text}`;
    // The framework also works for a request outside its handler, as when it writes the result as JSON.
    const atLine = spots.filter(({ users }) => users.some(({ place }) => place.file === file && place.line === line));
    if (kind !== 'more-work' || weightOf(atLine) >= locating.mistakeShare * ownNs)
      return [{ ...finding, text, ns: ownNs }];
    const inResult = resultFinding(spots, runningNs);
    if (inResult) return [{ kind, text: `${cpuText}${inResult.text}`, advice: inResult.advice, ns: ownNs }];
    const isNotable = !route || ownNs >= serving.leastShareWithoutLine * route.totalNs;
    return isNotable ? [{ kind, text, ...(advice && { advice }), ns: ownNs }] : [];
  });
}

/** Explains a route that runs mostly after its handler has returned, while the result is written as JSON. */
function resultFinding(spots: Spot[], runningNs: number): { text: string; advice: string } | undefined {
  const writing = spots.filter(writesResultAsJson);
  const querying = writing.filter(({ beneath }) => beneath.some((name) => name.startsWith('System.Linq.')));
  const shareOf = (some: Spot[]) => weightOf(some) / runningNs;
  if (shareOf(querying) > collecting.majority)
    return {
      text: `${percent(shareOf(querying))} of its samples are in a LINQ query that the handler returns. The query runs later, while the result is written as JSON.`,
      advice: "Look for work that the query's lambdas repeat for every item, and do it once before the query.",
    };
  if (shareOf(writing) <= collecting.majority) return undefined;
  return {
    text: `${percent(shareOf(writing))} of its samples are in writing the result as JSON.`,
    advice: 'Return fewer items or fewer properties, such as one page at a time.',
  };
}

const jsonResultWriter =
  /^Microsoft\.AspNetCore\..*(WriteAsJsonAsync|WriteJsonResponse|JsonOutputFormatter|JsonResultExecutor)/;
const writesResultAsJson = ({ users, beneath }: Spot) =>
  users.length === 0 && beneath.some((name) => jsonResultWriter.test(name));

const placedShare = (spots: Spot[]) => weightOf(spots.filter(({ users }) => users.length > 0)) / weightOf(spots);

/**
 * A process that serves no requests has a profile from the kernel's sampler, which is more exact than its `running` spots.
 * But the kernel can lose the user's line beneath a native library, and then that profile is of no use.
 */
function exactProfile({ process, study }: Studied['result'], running: Spot[]): Profile | undefined {
  const profile = process && study?.profile;
  return profile && placedShare(spotsIn(profile)) < locating.placedShare * placedShare(running) ? undefined : profile;
}

/**
 * A compiled Regex that is built for each request spends most of its time in the JIT, when it is first used. The cause is
 * the line that builds it, which shows in the samples of time or in those of allocations.
 */
function withCompilingAsSetup(findings: Finding[], spots: Spot[], allocations: Spot[]): Finding[] {
  const jit = findings.find(({ kind }) => kind === 'jit-time');
  const compiling = spots.filter((spot) => passesThrough(spot, 'jit'));
  const forRegex = compiling.filter(({ beneath }) =>
    beneath.some((name) => name.startsWith('System.Text.RegularExpressions.')),
  );
  if (!jit || weightOf(forRegex) <= collecting.majority * weightOf(compiling)) return findings;

  const setupOf = ({ beneath }: Spot) => mistakeIn(beneath, ['repeated-setup']);
  const building = [...spots, ...allocations].find(
    (spot) => spot.users.length > 0 && setupOf(spot)?.name === 'NewRegex',
  );
  const frame = building?.users.at(-1);
  const mistake = building && setupOf(building);
  if (!frame || !mistake) return findings;
  const merged = findings.filter(
    (each) => each === jit || (each.kind === 'repeated-setup' && each.line === frame.place.line),
  );
  const setup: Finding = {
    kind: 'repeated-setup',
    leadsTo: ['jit-time'],
    text: `The line ${mistake.seen}. ${jit.text}`,
    ...frame.place,
    method: frame.method,
    advice: mistake.advice,
    share: sum(merged.map(({ share = 0 }) => share)),
  };
  return [setup, ...findings.filter((each) => !merged.includes(each))];
}

/** A cause has this `share` of the route's CPU samples, which is `cpuNs` in one request and `totalNs` of elapsed time in all. */
function isWorthAFix(route: Route, kind: Cause, cost: { share: number; cpuNs: number; totalNs: number }): boolean {
  // The first requests of a route compile its code, and set up its caches.
  if ((kind === 'jit-time' || kind === 'repeated-setup') && route.count < serving.fewestRequests) return false;
  if (route.cpu && cost.share * route.cpu.samples < serving.fewestSamples) return false;
  const leastNs: Partial<Record<Cause, number>> = serving.leastCpuNs;
  return (
    cost.cpuNs >= (leastNs[kind] ?? serving.leastCpuNs['more-work']) &&
    cost.totalNs >= ranking.notableShare * route.totalNs
  );
}
