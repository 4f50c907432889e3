// This file divides the time of each route's requests.
//
// The events say exactly when a request awaits, waits for a lock or is blocked on a task. For the rest of its time it
// has a thread. Samples of the threads say how much of that is sleep or I/O, and samples of CPU time where the rest goes.
// All this is known only for the requests within the spells, and is then scaled to the time of all requests.

import { rangeKey } from '../../model/code.js';
import { groupBy } from '../../model/collections.js';
import type { AwaitSite, CallOrigin } from '../../model/wall.js';
import { mean, sum } from '../../stats/moments.js';
import type { Library } from '../../symbols/library.js';
import { type Frame, rowFrame } from '../../symbols/process-symbols.js';
import { awaitsCombinator, awaitsOtherTasks, statementFacts } from '../../symbols/statements.js';
import type { ProfileBuilder } from '../recording/profile-builder.js';
import type { CallPath } from '../waits/call-path.js';
import { framesWithRow } from '../waits/elapsed-time.js';
import type { Await, TaskTracker } from '../waits/task-tracker.js';
import { codeLineOf, type ThreadState } from '../waits/thread-states.js';
import { asWaitKind, isUsersCode } from '../waits/wait-frames.js';
import { fromHandlerOn } from './handler-frames.js';
import type { Request, RouteTally } from './request-log.js';
import { RouteTime, Weights } from './route-time.js';
import { servesStream } from './streams.js';
import type { UntracedWork } from './untraced-work.js';

const tracingRow = rowFrame('tracing');

/**
 * Says whether the user's line is in a call to a database or an HTTP client. The runtime's sampler stamps its samples a
 * little late, so one from just before such a call can seem to be within it.
 */
function isInClient({ frames, users }: CallPath): boolean {
  const beneath = users ? frames.slice(frames.lastIndexOf(users) + 1) : [];
  return beneath.some(({ name }) => /Data\.|sql|EntityFramework|Http/i.test(name));
}

export class RequestTime {
  readonly routes = new Map<RouteTally, RouteTime>();
  /** This is what the user's code does outside the traced requests. */
  private readonly outside = new RouteTime();
  private readonly open = new Set<Request>();
  /** Threads that began in these methods were seen to work for these routes, although no event said so. */
  private readonly workersOf = new Map<string | undefined, RouteTime>();

  constructor(
    private readonly library: Library,
    private readonly untraced: UntracedWork,
    private readonly hasCpuSamples: boolean,
  ) {}

  begin(request: Request): void {
    // A request that never ends may be a WebSocket. Its time would say nothing about the others.
    if (Number.isFinite(request.endNs)) this.open.add(request);
  }

  endSpell(): void {
    this.open.clear();
  }

  /** Notes what each open request is doing at one of many moments, which are `stepNs` apart. */
  look(timeNs: number, stepNs: number, tracker: TaskTracker): void {
    if (this.open.size === 0) return;
    const blocks = new Map([...tracker.blocks.values()].map((block) => [block.request, block]));
    for (const request of this.open) {
      const time = timeNs < request.endNs ? this.timeOf(request) : undefined;
      if (!time) {
        this.open.delete(request);
        continue;
      }
      const awaiting = tracker.awaitOfRequest(request);
      const block = blocks.get(request);
      if (awaiting && !tracker.awaitsRunningCode(awaiting)) {
        const branches = this.branchesOf(awaiting, tracker);
        const all = branches.length > 0 ? branches : [awaiting];
        for (const { path } of all) time.exact.add(path, 'await', stepNs / all.length);
      } else if (block) time.exact.add(block.path, block.kind, stepNs);
      else time.onThreadNs += stepNs;
    }
  }

  /** While a request awaits Task.WhenAll or the like, it waits for what each of those tasks awaits. */
  private branchesOf(awaiting: Await, tracker: TaskTracker): Await[] {
    const isCombinator = ({ path }: Await) => awaitsCombinator(path.frame, this.library);
    if (!isCombinator(awaiting)) return [];
    return tracker.startedBeneath(awaiting).filter((each) => !isCombinator(each) && !tracker.awaitsRunningCode(each));
  }

  addTick(states: ThreadState[], timeNs: number, weight: number, tracker: TaskTracker): void {
    const threadsOf = groupBy(states, ({ request }) => request);
    const unassigned = new Set(states.filter(({ request, path }) => !request && path.users));
    /** These do the work that a request awaits. */
    const workers = new Map<ThreadState, Request>();
    for (const request of this.open) {
      const time = timeNs < request.endNs ? this.timeOf(request) : undefined;
      if (!time) continue;
      const awaiting = tracker.awaitOfRequest(request);
      if (awaiting && this.branchesOf(awaiting, tracker).length > 0) continue;
      const assigned = threadsOf.get(request) ?? [];
      const found = awaiting && assigned.length === 0 ? this.takeWorker(unassigned, awaiting, request) : undefined;
      if (found) workers.set(found, request);
      if (awaiting && !tracker.awaitsRunningCode(awaiting)) {
        const own = awaitsOtherTasks(awaiting.path.frame, this.library) ? assigned : [];
        for (const state of own) workers.set(state, request);
        time.addAwaitSample(awaiting.path, found !== undefined || own.length > 0);
      } else if (!found && assigned.length === 0) {
        // The request has no thread after all. It awaits something that raises no event, such as a channel or a socket.
        time.blocked.add(awaiting?.path ?? tracker.root, 'await', 1);
      }
    }
    for (const state of states) {
      const request = workers.get(state);
      // The events of a worker's waits were not counted, since its request was awaiting. So its samples count.
      this.addThread(request ? { ...state, request, block: undefined } : state, timeNs, weight);
    }
  }

  /** Finds a thread that does what a request awaits, among those that no event has given to a request. */
  private takeWorker(threads: Set<ThreadState>, awaiting: Await, request: Request): ThreadState | undefined {
    const time = this.timeOf(request);
    for (const state of threads) {
      const first = state.path.firstUsers;
      if (!time || !request.route || !first || !this.untraced.isAwaitedBy(awaiting.path, request.route, first))
        continue;
      threads.delete(state);
      time.hasUntracedWork = true;
      this.workersOf.set(first.name, time);
      return state;
    }
    return undefined;
  }

  private addThread({ doing, path, request, block, isTracing }: ThreadState, timeNs: number, weight: number): void {
    if (doing === 'host') return;
    const time = request && Number.isFinite(request.endNs) ? this.timeOf(request) : undefined;
    if (!request || !time) {
      const counts = doing === 'lock' || doing === 'task' || (doing === 'running' && !this.hasCpuSamples);
      if (counts && path.users && !isTracing) this.outside.exact.add(path, doing, weight);
      return;
    }
    if (request.calls.length > 0 && isInClient(path)) this.noteCaller(time, request, path, timeNs);
    if (block) return;
    if (isTracing) time.running.add(undefined, 'running', 1);
    else if (doing === 'running' || doing === 'native') time.running.add(path, doing, 1);
    else time.blocked.add(path, asWaitKind(doing), 1);
  }

  addCpu(path: CallPath, request: Request | undefined, isTracing: boolean, timeNs: number, weight: number): void {
    const time = request ? this.timeOf(request) : this.workersOf.get(path.firstUsers?.name);
    if (request && time) this.noteCaller(time, request, path, timeNs);
    if (time && isTracing) time.tracingNs += weight;
    if (time) time.cpu.add(isTracing ? undefined : path, 'running', weight);
    else if (!isTracing && path.users) this.outside.exact.add(path, 'running', weight);
  }

  addAwait(ended: Await, timeNs: number): void {
    const { request, path, sinceNs } = ended;
    const time = request && this.timeOf(request);
    if (!request || !time) return;
    this.noteCaller(time, request, path, sinceNs);
    if (path.frame?.place) time.awaits.push({ ...ended, ns: Math.min(timeNs, request.endNs) - sinceNs });
  }

  /** Adds a route's stacks beneath a root of its name. They add up to `totalNs`. */
  addStacks(builder: ProfileBuilder, name: string, route: RouteTally, totalNs: number): void {
    const time = this.routes.get(route);
    time?.moveAwaitedWork();
    const root = builder.stackOf([{ name, kind: 'overhead', category: 'request' }]);
    const unseen = (ns: number) => ns > 0 && builder.add(builder.stackOf([rowFrame('not-sampled')], root), ns, 0);
    if (!time || time.tracedNs === 0) return void unseen(totalNs);
    const scale = totalNs / time.tracedNs;
    const { blockedNs, runningNs } = time.timeOnThreads();
    this.addWeights(builder, root, time.exact, scale * time.exact.total, route);
    this.addWeights(builder, root, time.blocked, scale * blockedNs, route);
    this.addWeights(builder, root, time.cpu.total > 0 ? time.cpu : time.running, scale * runningNs);
    unseen(scale * (time.onThreadNs - blockedNs - runningNs));
  }

  /** `scale` is the length of the recording over that of its spells. */
  addOutside(builder: ProfileBuilder, scale: number): void {
    // A request that began before its spell is not known, but its methods give it away.
    const ofRoutes = [...this.routes.values()].flatMap(({ exact, cpu, blocked, running }) =>
      [exact, cpu, blocked, running].flatMap((weights) =>
        [...weights.entries()].flatMap(([path]) => path?.frames ?? []),
      ),
    );
    const handlers = new Set(ofRoutes.filter(isUsersCode).map(({ name }) => name));
    const own = new Weights();
    for (const [path, doing, weight] of this.outside.exact.entries())
      if (!handlers.has(path?.firstUsers?.name ?? '')) own.add(path, doing, weight);
    if (own.total > 0)
      this.addWeights(builder, builder.stackOf([rowFrame('outside-requests')]), own, scale * own.total);
  }

  /** Tells whether most of a route's awaits are those of an open WebSocket or stream. */
  isStream(time: RouteTime | undefined): boolean {
    const isMostlyInStream = (weights: Weights) => {
      const inStream = [...weights.entries()].filter(
        ([path, doing]) => doing === 'await' && path && servesStream(path.frames, this.library),
      );
      return sum(inStream.map(([, , weight]) => weight)) > weights.total / 2;
    };
    return time !== undefined && [time.exact, time.blocked].some(isMostlyInStream);
  }

  originOfCall(time: RouteTime | undefined, text: string): CallOrigin | undefined {
    const byLine = groupBy(time?.callers.get(text) ?? [], ([{ users }]) => users?.place && rangeKey(users.place));
    const depthOf = ([path]: [CallPath, number]) => path.frames.filter(({ place }) => place).length;
    const lines = [...byLine.values()].map((all) => ({ all, count: sum(all.map(([, count]) => count)) }));
    const most = Math.max(...lines.map(({ count }) => count));
    const [deepest] = lines
      .filter(({ count }) => count >= most / 2)
      .sort((a, b) => depthOf(b.all[0]) - depthOf(a.all[0]));
    return deepest && this.originOf(deepest.all[0][0]);
  }

  /**
   * Only the requests that ended within their spell have all their awaits, so those are used if there are any. Tracing
   * slows them, so their times are scaled to `meanNs`, which is that of all requests.
   */
  awaitSites(
    time: RouteTime | undefined,
    requests: Request[],
    isWhole: (request: Request) => boolean,
    meanNs: number,
  ): AwaitSite[] {
    const used = new Set(requests.some(isWhole) ? requests.filter(isWhole) : requests);
    const scale = requests.some(isWhole) ? meanNs / mean([...used].map(({ startNs, endNs }) => endNs - startNs)) : 1;
    const awaits = time?.awaits.filter(({ request }) => request && used.has(request)) ?? [];
    const sites = [...groupBy(awaits, ({ path }) => path.frame?.place && rangeKey(path.frame.place)).values()];
    return sites.flatMap((all) => {
      const [{ path }] = all;
      const origin = this.originOf(path);
      const callee = path.frame && statementFacts(path.frame, this.library).awaited;
      const perCall = all.length / new Set(all.map(({ waiter }) => waiter)).size;
      const ns = (scale * sum(all.map((each) => each.ns))) / used.size;
      return origin ? { origin, ...(callee && { callee }), perRequest: all.length / used.size, perCall, ns } : [];
    });
  }

  private originOf({ frames, users }: CallPath): CallOrigin | undefined {
    const at = users && codeLineOf(users);
    const loopLineOf = (frame: Frame) => statementFacts(frame, this.library).loopLine;
    const looping = frames.findLast((frame) => loopLineOf(frame) !== undefined);
    const loop = looping && codeLineOf(looping);
    return at && { at, ...(loop && { loop: { ...loop, startLine: loopLineOf(looping) ?? loop.line } }) };
  }

  private addWeights(builder: ProfileBuilder, root: number, weights: Weights, ns: number, route?: RouteTally): void {
    if (ns === 0) return;
    for (const [path, doing, weight] of weights.entries()) {
      const handler = route && path && doing === 'await' && this.untraced.handlerAwaitedIn(path, route);
      const own = handler ? [handler] : path && fromHandlerOn(path.frames, this.library);
      const frames = own ? framesWithRow(own, doing, this.library) : [tracingRow];
      builder.add(builder.stackOf(frames, root), (ns * weight) / weights.total, 0);
    }
    builder.samples += weights.count;
  }

  private noteCaller(time: RouteTime, request: Request, path: CallPath, timeNs: number): void {
    if (!path.users) return;
    const call = request.calls.findLast(({ startNs, endNs }) => startNs <= timeNs && timeNs <= endNs);
    if (!call) return;
    const paths = time.callers.get(call.text) ?? new Map<CallPath, number>();
    time.callers.set(call.text, paths.set(path, (paths.get(path) ?? 0) + 1));
  }

  private timeOf({ route }: Request): RouteTime | undefined {
    if (route && !this.routes.has(route)) this.routes.set(route, new RouteTime());
    return route && this.routes.get(route);
  }
}
