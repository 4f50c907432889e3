// This file replays the spells of a recording, and makes from them its profile of elapsed time.
import type { Caveat } from '../../model/caveats.js';
import { groupBy } from '../../model/collections.js';
import { percent } from '../../model/percent.js';
import type { Wall } from '../../model/wall.js';
import { sum } from '../../stats/moments.js';
import { RouteHandlers } from '../../symbols/route-handlers.js';
import { visitSamples, withFewerSamples } from '../recording/cpu-samples.js';
import type { Focus } from '../recording/focus.js';
import { heapRecord } from '../recording/heap-record.js';
import { type IndexedRecording, overlap } from '../recording/indexed-recording.js';
import { fewerBodies, ProfileBuilder } from '../recording/profile-builder.js';
import { fromHandlerOn } from '../requests/handler-frames.js';
import type { Request } from '../requests/request-log.js';
import { RequestTime } from '../requests/request-time.js';
import { routesOf } from '../requests/routes.js';
import { UntracedWork } from '../requests/untraced-work.js';
import type { Activity } from './activity-watch.js';
import { ElapsedTime } from './elapsed-time.js';
import { readSpell, type SamplerTick } from './spell-events.js';
import { TaskTracker } from './task-tracker.js';
import { isAtWork, LockHolders, poolOf, threadStates } from './thread-states.js';
import { isTracing } from './wait-frames.js';

export interface WallFacts {
  operations: number;
  /** This is given where the time that counts is less than the windows. */
  ns?: number | undefined;
  isWholeRun: boolean;
  keepsCode(name: string): boolean;
}

/** The open requests are looked at no more often than this, and about so many times in all. */
const shortestStepNs = 100_000;
const mostLooks = 200_000;
/** A service that jitlens starts is sampled all the time. Naming all those samples would take longer than the recording did. */
const mostServiceSamples = 10_000;
/** With fewer requests, the first one is too large a part of its route to be left out. */
const manyRequests = 20;
/** With less of the time in spells, the profile of a program may lack a whole phase. */
const fullCoverage = 0.9;
/** If more of the time is only assumed to be waiting, the longest wait may be another than the one that is shown. */
const mostAssumedShare = 0.25;

const noAwaits: Caveat = {
  kind: 'partly-traced',
  text: 'The trace has no events of tasks, so awaits are not shown. To see them, give jitlens the running process as pid:NUMBER.',
};

export function wallRecord(
  evidence: IndexedRecording,
  activity: Activity,
  focus: Focus,
  facts: WallFacts,
): { wall: Wall; caveats: Caveat[] } {
  const { recording, windows, stacks } = evidence;
  const { library } = stacks.symbols;
  const { traced, routes: tallies } = activity.requests;
  const isService = [...tallies.values()].some(({ latenciesNs }) => latenciesNs.length > 0);
  const hasCpuSamples = recording.samples !== undefined;
  const builder = new ProfileBuilder(fewerBodies, false);
  const elapsed = new ElapsedTime(builder, focus, library, facts.isWholeRun);
  const untraced = new UntracedWork(library, new RouteHandlers(library, stacks.symbols.usersAssemblies()));
  const requestTime = new RequestTime(library, untraced, hasCpuSamples);
  const holders = new LockHolders(library);
  const tracker = new TaskTracker((ended, timeNs) => requestTime.addAwait(ended, timeNs));
  const finished = [...traced.values()].filter(({ endNs }) => Number.isFinite(endNs));
  const stepNs = Math.max(shortestStepNs, sum(finished.map(({ startNs, endNs }) => endNs - startNs)) / mostLooks);
  const allTicks: SamplerTick[] = [];
  const covered: [number, number][] = [];
  let hasAwaits = false;
  let assumedWaitNs = 0;
  let lost = activity.lostRequestEvents;

  for (const spell of activity.spells) {
    const { events, ticks, endNs, lost: lostInSpell } = readSpell(evidence, spell, traced);
    hasAwaits ||= events.some(({ what }) => what.kind === 'await');
    let nextEvent = 0;
    let nextLookNs = spell.fromNs;
    const advanceTo = (timeNs: number) => {
      const applyUntil = (untilNs: number) => {
        for (let event = events[nextEvent]; event && event.timeNs <= untilNs; event = events[++nextEvent]) {
          if (event.what.kind === 'serve' && event.request) requestTime.begin(event.request);
          tracker.apply(event);
        }
      };
      for (; isService && nextLookNs <= timeNs; nextLookNs += stepNs) {
        applyUntil(nextLookNs);
        requestTime.look(nextLookNs, stepNs, tracker);
      }
      applyUntil(timeNs);
    };
    for (const tick of ticks) {
      advanceTo(tick.timeNs);
      const states = threadStates(tick, tracker);
      holders.note(states);
      if (!states.some(isAtWork)) assumedWaitNs += tick.pausedNs;
      allTicks.push(tick);
      if (isService) requestTime.addTick(states, tick.timeNs, tick.weight, tracker);
      else elapsed.add(tick.weight, states, tracker);
    }
    advanceTo(endNs);
    tracker.endSpell(endNs);
    requestTime.endSpell();
    covered.push([spell.fromNs, endNs]);
    lost += lostInSpell;
  }

  const windowsNs = sum(windows.map(([from, to]) => to - from));
  const coveredNs = sum(covered.map(([from, to]) => overlap(windows, from, to)));
  const { operations, ns = windowsNs } = facts;
  const inSpells = { ...evidence, windows: covered };
  if (isService && hasCpuSamples) {
    const warmingUp = facts.isWholeRun ? firstOfManyRequests(finished) : undefined;
    const sampled = facts.isWholeRun ? withFewerSamples(inSpells, mostServiceSamples) : inSpells;
    visitSamples(sampled, ({ thread, timeNs, frames, weight }) => {
      const { path, request } = tracker.joined(thread, timeNs, frames);
      if (request && warmingUp?.has(request)) return;
      requestTime.addCpu(path, request, frames.some(isTracing), timeNs, weight);
    });
  }
  const routes = isService
    ? routesOf({
        activity,
        covered,
        time: requestTime,
        builder,
        hasCpuSamples,
        isInCode: library.wordsOf(stacks.symbols.usersAssemblies()),
        heapOf(route, count) {
          const counts = (thread: number, timeNs: number) => tracker.requestOf(thread, timeNs)?.route === route;
          const fromHandler: Focus = (frames) => focus(fromHandlerOn(frames, library));
          const { heap } = heapRecord(inSpells, fromHandler, { operations: count, counts });
          return heap.allocated && heap;
        },
      })
    : undefined;
  if (isService) requestTime.addOutside(builder, windowsNs / coveredNs);

  const scale = isService || coveredNs === 0 ? 1 : ns / coveredNs;
  const profile = builder.finish({ unit: 'nanoseconds', source: 'eventpipe' }, stacks.symbols, scale, facts.keepsCode);
  const pool = poolOf(allTicks);
  const wall = {
    ns,
    operations,
    isWholeRun: facts.isWholeRun,
    profile,
    holders: holders.result(),
    ...(pool && { pool }),
    ...(routes && { routes }),
  };
  const caveats = isService
    ? wallCaveats(lost, 1, 0)
    : wallCaveats(lost, coveredNs / windowsNs, assumedWaitNs / coveredNs);
  return { wall, caveats: recording.isImported && !hasAwaits ? [...caveats, noAwaits] : caveats };
}

/** The first request of a route compiles its code and fills its caches, so its CPU time says nothing about the others. */
function firstOfManyRequests(requests: Request[]): Set<Request> {
  const byRoute = [...groupBy(requests, ({ route }) => route).values()];
  return new Set(byRoute.flatMap((all) => (all.length >= manyRequests ? all[0] : [])));
}

function wallCaveats(lostEvents: number, coverage: number, assumedShare: number): Caveat[] {
  const caveats: Caveat[] = [];
  if (lostEvents > 0)
    caveats.push({
      kind: 'lost-events',
      text: `${lostEvents} events of requests and tasks were lost because a buffer was full. Counts are too low, and some waits may have the wrong length.`,
    });
  if (coverage < fullCoverage)
    caveats.push({
      kind: 'partly-traced',
      text: `The code awaits so often that waits were traced for only ${percent(coverage)} of the time. The rest is assumed to be alike. Tracing also slows such code.`,
    });
  else if (assumedShare > mostAssumedShare)
    caveats.push({
      kind: 'partly-traced',
      text: `Threads were sampled in short bursts, to spare the process. For ${percent(assumedShare)} of the time, they are only assumed to wait where they were last seen.`,
    });
  return caveats;
}
