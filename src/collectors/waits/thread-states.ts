// This file says what the threads are doing in one tick of the runtime's sampler, and what the ticks show of the
// holders of locks and of the thread pool.
import { rangeKey } from '../../model/code.js';
import { groupBy } from '../../model/collections.js';
import type { CodeLine, Wall } from '../../model/wall.js';
import type { Library } from '../../symbols/library.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { statementFacts } from '../../symbols/statements.js';
import type { Request } from '../requests/request-log.js';
import type { CallPath } from './call-path.js';
import type { SamplerTick } from './spell-events.js';
import type { BlockedThread, TaskTracker } from './task-tracker.js';
import { type Blocking, blockingOf, isIdlePoolThread, isPoolThread, isTracing } from './wait-frames.js';

export interface ThreadState {
  thread: number;
  /** `native` is outside managed code, in no wait that is known. */
  doing: Blocking | 'running' | 'native';
  path: CallPath;
  request: Request | undefined;
  /** This is set if an event has told of the wait, so that its length is known exactly. */
  block: BlockedThread | undefined;
  /** The thread is raising an event that jitlens asked for. */
  isTracing: boolean;
}

export function threadStates({ threads, timeNs }: SamplerTick, tracker: TaskTracker): ThreadState[] {
  return threads.map(({ thread, frames, managed }) => {
    const block = tracker.blocks.get(thread);
    // An idle thread of the pool spins for a while before it sleeps.
    const isIdle = isIdlePoolThread(frames);
    const doing = isIdle ? 'other' : managed ? 'running' : (blockingOf(frames) ?? 'native');
    if (block && doing !== 'host')
      return { thread, doing: block.kind, path: block.path, request: block.request, block, isTracing: false };
    const { path, request } = tracker.joined(thread, timeNs, frames);
    return {
      thread,
      doing,
      path,
      request: isIdle ? undefined : request,
      block: undefined,
      isTracing: frames.some(isTracing),
    };
  });
}

/** Native code and I/O can keep a CPU busy. The runtime's own threads also sit in them, so they count only beneath the user's code. */
export const isAtWork = ({ doing, path }: ThreadState) =>
  doing === 'running' || ((doing === 'native' || doing === 'io') && path.users !== undefined);

export function codeLineOf({ name, place }: Frame): CodeLine | undefined {
  return place && { method: name, ...place };
}

/** A place with less than this share of a lock's sightings is left out. */
const leastHolderShare = 0.1;

export class LockHolders {
  private readonly sightings: { waiter: CodeLine; holder: CodeLine }[] = [];

  constructor(private readonly library: Library) {}

  /**
   * A lock changes hands while a thread waits. So a holder must be seen inside a lock statement: the one at which the
   * thread waits, or any, if the runtime named it as the owner when the wait began.
   */
  note(states: ThreadState[]): void {
    const waiters = states.filter(({ doing, path }) => doing === 'lock' && path.users);
    if (waiters.length === 0) return;
    const inside = states.flatMap((state) => {
      const locks = state.doing === 'lock' || !state.path.users ? [] : this.locksAround(state.path);
      return locks.length > 0 ? { ...state, locks } : [];
    });
    for (const [place, own] of groupBy(waiters, ({ path }) => path.users?.place && rangeKey(path.users.place))) {
      const owners = own.map(({ block }) => block?.target);
      const found =
        inside.find(({ locks }) => locks.includes(place ?? '')) ?? inside.find(({ thread }) => owners.includes(thread));
      const [waiter, holder] = [own[0], found].map((state) => state?.path.users && codeLineOf(state.path.users));
      if (waiter && holder) this.sightings.push({ waiter, holder });
    }
  }

  result(): Wall['holders'] {
    return [...groupBy(this.sightings, ({ waiter }) => rangeKey(waiter)).values()].flatMap((all) =>
      [...groupBy(all, ({ holder }) => rangeKey(holder)).values()]
        .map((own) => ({ ...own[0], share: own.length / all.length }))
        .filter(({ share }) => share >= leastHolderShare)
        .sort((a, b) => b.share - a.share),
    );
  }

  private locksAround({ frames }: CallPath): string[] {
    return frames.flatMap((frame) => {
      const line = frame.place && statementFacts(frame, this.library).lockLine;
      return frame.place && line ? rangeKey({ file: frame.place.file, line }) : [];
    });
  }
}

export function poolOf(ticks: SamplerTick[]): Wall['pool'] {
  const pools = ticks.map(({ threads }) => threads.filter(({ frames }) => isPoolThread(frames)));
  const most = pools.reduce((largest, { length }) => Math.max(largest, length), 0);
  if (most === 0) return undefined;
  const starved = pools.filter((pool) => pool.length > 0 && !pool.some(({ frames }) => isIdlePoolThread(frames)));
  return { first: pools[0]?.length ?? 0, most, starved: starved.length / ticks.length };
}
