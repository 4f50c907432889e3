// This file follows tasks through their events. At each moment it knows what every async method awaits, which threads
// are blocked, and on whose behalf each thread runs. From that it joins stacks across awaits.
import { covering } from '../../model/code.js';
import type { Frame } from '../../symbols/process-symbols.js';
import type { Request } from '../requests/request-log.js';
import { CallPath } from './call-path.js';
import type { ThreadEvent } from './spell-events.js';
import { blockingCallIn, isAsyncIterator, isTracing, sinceLastResume, waitsForWorkers } from './wait-frames.js';

export interface Await {
  /** This ends in the async method that awaits. */
  path: CallPath;
  task: number;
  waiter: number;
  sinceNs: number;
  request: Request | undefined;
}

export interface BlockedThread {
  kind: 'lock' | 'task';
  path: CallPath;
  request: Request | undefined;
  /** This is the awaited task, or the thread that held the lock when the wait began. */
  target: number | undefined;
}

/** This is the await that a thread resumes, or the place that queued the thread's work. */
interface Cause {
  path: CallPath;
  isAwait: boolean;
  waiter?: number;
}

type JoinedStacks = WeakMap<readonly Frame[], CallPath | undefined>;

/** From `offset` on, a thread runs on behalf of this. */
interface Assignment {
  offset: number;
  request: Request | undefined;
  /** This led to the work. It is absent if the thread's own stack tells that. */
  cause?: Cause | undefined;
}

/** Tasks that await each other in a ring would make a chain without end. */
const deepestChain = 1000;

export class TaskTracker {
  /** The keys are the tasks that stand for the awaiting methods. */
  readonly awaits = new Map<number, Await>();
  /** The keys are threads. */
  readonly blocks = new Map<number, BlockedThread>();
  /** This has the task that each thread blocks on, also where that wait does not count. */
  private readonly blockedOn = new Map<number, number>();
  private readonly awaitsOfTask = new Map<number, Await[]>();
  private readonly awaitsOfRequest = new Map<Request, Set<Await>>();
  /** The web server awaits these for the end of a request. */
  private readonly roots = new Map<Request, Await>();
  /** These awaits are in async iterators. No event says who waits for an iterator, since it has no task to wait for. */
  private readonly inIterators = new Set<Await>();
  /** These awaits are in Razor components. A request waits for them through a task that stands for no method. */
  private readonly inComponents = new Set<Await>();
  /** These tasks are async methods or delegates that have begun to run. */
  private readonly begun = new Set<number>();
  private readonly queued = new Map<number, { path: CallPath; request: Request | undefined }>();
  private readonly assignments = new Map<number, Assignment[]>();
  /** Many events have the same stack, so each stack is joined only once to each cause, and once to none. */
  private readonly afterAwait = new Map<CallPath, JoinedStacks>();
  private readonly afterQueue = new Map<CallPath, JoinedStacks>();
  private readonly withoutCause = new WeakMap<readonly Frame[], CallPath>();
  /** This has the awaits whose stacks were cut off, each with a copy that has the callers. */
  private readonly completed = new WeakMap<Await, Await>();
  /** This is the empty path. */
  readonly root = new CallPath();

  constructor(private readonly onAwaitEnd: (ended: Await, timeNs: number) => void) {}

  /** Forgets all that is pending, since the events between two spells are missing. */
  endSpell(timeNs: number): void {
    for (const pending of this.awaits.values()) this.onAwaitEnd(pending, timeNs);
    for (const each of [
      this.awaits,
      this.blocks,
      this.blockedOn,
      this.awaitsOfTask,
      this.awaitsOfRequest,
      this.roots,
      this.inIterators,
      this.inComponents,
      this.begun,
      this.queued,
    ])
      each.clear();
    for (const assignments of this.assignments.values()) assignments.push({ offset: timeNs, request: undefined });
  }

  /** The events must come in order of time. */
  apply({ what, thread, timeNs, frames, request: named }: ThreadEvent): void {
    const assign = (request: Request | undefined, cause?: Cause) => {
      const assignments = this.assignments.get(thread) ?? [];
      this.assignments.set(thread, assignments);
      assignments.push({ offset: timeNs, request, cause });
    };
    const here = () => {
      const { path, request } = this.joined(thread, timeNs, frames);
      if (named && named !== request) assign(named);
      return { path, request: named ?? request };
    };
    switch (what.kind) {
      case 'serve':
        assign(named);
        return;
      case 'await': {
        const { path, request } = here();
        const pending = { path, request, task: what.task, waiter: what.waiter, sinceNs: timeNs };
        this.awaits.set(what.waiter, pending);
        this.awaitsOfTask.set(what.task, [...(this.awaitsOfTask.get(what.task) ?? []), pending]);
        this.begun.add(what.waiter);
        if (request) this.awaitsOfRequest.set(request, (this.awaitsOfRequest.get(request) ?? new Set()).add(pending));
        if (isAsyncIterator(path.frame)) this.inIterators.add(pending);
        if (request && path.isInComponent && path.frame === path.users) this.inComponents.add(pending);
        const isRoot = request !== undefined && isServerLoop(path.frame);
        if (isRoot) this.roots.set(request, pending);
        // The thread is free for other work once the method that it resumed awaits again.
        if (isRoot || this.assignments.get(thread)?.at(-1)?.cause?.waiter === what.waiter) assign(undefined);
        return;
      }
      case 'block': {
        this.blockedOn.set(thread, what.task);
        const call = blockingCallIn(frames);
        if (call === 'host' || (call && waitsForWorkers(call))) return;
        this.blocks.set(thread, { kind: 'task', ...here(), target: what.task });
        return;
      }
      // Waiting for a task takes locks of its own, and so does raising an event. Neither is the user's.
      case 'contend':
        if (this.blocks.get(thread)?.kind === 'task' || frames.some(isTracing)) return;
        this.blocks.set(thread, { kind: 'lock', ...here(), target: what.owner });
        return;
      case 'acquire':
        if (this.blocks.get(thread)?.kind === 'lock') this.blocks.delete(thread);
        return;
      case 'resume': {
        if (this.blockedOn.get(thread) === what.task) {
          this.blockedOn.delete(thread);
          this.blocks.delete(thread);
          return;
        }
        const ended = this.endAwait(what.task, timeNs);
        assign(ended?.request, ended && { path: ended.path, isAwait: true, waiter: ended.waiter });
        return;
      }
      case 'queue':
        this.queued.set(what.task, here());
        return;
      case 'run': {
        const { path = this.root, request } = this.queued.get(what.task) ?? {};
        this.queued.delete(what.task);
        this.begun.add(what.task);
        // A thread that waits for a task may run it itself.
        if (this.blockedOn.get(thread) === what.task) {
          this.blocks.delete(thread);
          return;
        }
        assign(request, { path, isAwait: false });
        return;
      }
    }
  }

  /** Returns a thread's stack beneath the async methods that led to it, and the request that it serves. */
  joined(thread: number, timeNs: number, frames: readonly Frame[]): { path: CallPath; request: Request | undefined } {
    const { cause } = covering(this.assignments.get(thread) ?? [], timeNs) ?? {};
    const path = cause ? this.joinedTo(cause, frames) : this.ownPath(frames);
    return path
      ? { path, request: this.requestOf(thread, timeNs) }
      : { path: this.ownPath(frames), request: undefined };
  }

  private joinedTo(cause: Cause, frames: readonly Frame[]): CallPath | undefined {
    const byPath = cause.isAwait ? this.afterAwait : this.afterQueue;
    const known: JoinedStacks = byPath.get(cause.path) ?? new WeakMap();
    byPath.set(cause.path, known);
    if (!known.has(frames)) known.set(frames, join(cause, frames));
    return known.get(frames);
  }

  private ownPath(frames: readonly Frame[]): CallPath {
    const path = this.withoutCause.get(frames) ?? this.root.extended(sinceLastResume(frames));
    this.withoutCause.set(frames, path);
    return path;
  }

  requestOf(thread: number, timeNs: number): Request | undefined {
    const request = covering(this.assignments.get(thread) ?? [], timeNs)?.request;
    return request && timeNs <= request.endNs ? request : undefined;
  }

  /** Returns the await at the end of a chain of awaits. If its stack is cut off, the awaits before it give the callers. */
  innermost(outer: Await): Await {
    let last = outer;
    let lastWhole = outer;
    for (let depth = 0; depth < deepestChain; depth++) {
      const next = this.awaits.get(last.task) ?? this.iteratorBeneath(last) ?? this.componentBeneath(last);
      if (!next) break;
      last = next;
      if (!last.path.isCutOff) lastWhole = last;
    }
    if (last === lastWhole || lastWhole.path.isCutOff) return last;
    const completed = this.completed.get(last) ?? { ...last, path: lastWhole.path.continuedBy(last.path) };
    this.completed.set(last, completed);
    return completed;
  }

  /** Returns the await of an iterator that the awaited method goes through with `await foreach`. */
  private iteratorBeneath(outer: Await): Await | undefined {
    for (const inner of this.inIterators) {
      if (inner.request !== outer.request || !leadsToIterator(outer, inner)) continue;
      // Between two awaits of the iterator, the loop's body runs.
      this.begun.add(outer.task);
      return inner;
    }
    return undefined;
  }

  /** Returns the oldest await of the components that a request is rendering. */
  private componentBeneath(outer: Await): Await | undefined {
    if (outer.path.isInComponent) return undefined;
    for (const inner of this.inComponents) if (inner.request === outer.request) return inner;
    return undefined;
  }

  /** Says whether the awaited task is code that has begun, and awaits no task itself. It then probably has a thread. */
  awaitsRunningCode({ task }: Await): boolean {
    return this.begun.has(task);
  }

  awaitOfRequest(request: Request): Await | undefined {
    const root = this.roots.get(request);
    return root && this.innermost(root);
  }

  /**
   * No event says which tasks were given to Task.WhenAll. They are taken to be the request's async methods that were
   * started beneath the method that awaits it, and that nothing else awaits. This returns the innermost await of each.
   */
  startedBeneath({ request, path, waiter }: Await): Await[] {
    const all = (request && this.awaitsOfRequest.get(request)) ?? [];
    const outermost = [...all].filter(
      (each) => each.waiter !== waiter && !this.awaitsOfTask.has(each.waiter) && each.path.parent?.includes(path.frame),
    );
    return [...new Set(outermost.map((each) => this.innermost(each)))];
  }

  /** Returns the awaits of methods that no other method awaits. */
  outermostAwaits(): Await[] {
    return [...this.awaits.values()].filter(({ waiter }) => !this.awaitsOfTask.has(waiter));
  }

  private endAwait(task: number, timeNs: number): Await | undefined {
    const [ended, ...others] = this.awaitsOfTask.get(task) ?? [];
    if (others.length > 0) this.awaitsOfTask.set(task, others);
    else this.awaitsOfTask.delete(task);
    if (!ended) return undefined;
    this.awaits.delete(ended.waiter);
    if (ended.request) this.awaitsOfRequest.get(ended.request)?.delete(ended);
    this.inIterators.delete(ended);
    this.inComponents.delete(ended);
    if (ended.request && this.roots.get(ended.request) === ended) this.roots.delete(ended.request);
    this.onAwaitEnd(ended, timeNs);
    return ended;
  }
}

/** The outer await must be on the way to the iterator, and not within it. Without a line, its request has to do as proof. */
function leadsToIterator({ path, request }: Await, iterator: Await): boolean {
  if (path.frames.some(({ name }) => name === iterator.path.frame?.name)) return false;
  const { users } = path;
  if (!users) return request !== undefined;
  return iterator.path.frames.some(({ name, place }) => name === users.name && place?.line === users.place?.line);
}

/** Kestrel, IIS and HTTP.sys each have one method that runs a request and awaits its end. */
function isServerLoop(frame: Frame | undefined): boolean {
  return /^Microsoft\.AspNetCore\.Server\..*\.(ProcessRequests|ProcessRequestAsync|ExecuteAsync)\b/.test(
    frame?.name ?? '',
  );
}

/** Returns undefined if the stack shows that the thread has gone on to other work. */
function join({ path, isAwait }: Cause, frames: readonly Frame[]): CallPath | undefined {
  const start = frames.findLastIndex(({ name }) =>
    isAwait ? name === path.frame?.name : /^System\.Threading\.Tasks\.Task\.Execute/.test(name),
  );
  // A stack that is cut off cannot show that, and so counts for the work that the thread was last given.
  if (start < 0 && frames[0]?.category !== 'cut-off') return undefined;
  return (isAwait ? path.parent : path)?.extended(frames.slice(Math.max(0, start)));
}
