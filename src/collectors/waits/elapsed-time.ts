// This file divides the elapsed time of a benchmark, a program or a process that serves no requests. All that is under
// way in a tick shares that tick equally, so the parts add up to the time on the clock.

import { type WaitKind, waitRows } from '../../model/wall.js';
import type { Library } from '../../symbols/library.js';
import { type Frame, rowFrame } from '../../symbols/process-symbols.js';
import { awaitsOtherTasks, statementFacts } from '../../symbols/statements.js';
import type { Focus } from '../recording/focus.js';
import type { ProfileBuilder } from '../recording/profile-builder.js';
import { rows } from '../recording/stacks.js';
import type { CallPath } from './call-path.js';
import type { TaskTracker } from './task-tracker.js';
import type { ThreadState } from './thread-states.js';
import { asWaitKind, waitsForShutdown, waitsForWorkers } from './wait-frames.js';

export type Doing = WaitKind | 'running' | 'native';

/** Returns a path's frames with the row for what it is doing on top. An await also names the method that it awaits. */
export function framesWithRow(frames: readonly Frame[], doing: Doing, library: Library): readonly Frame[] {
  if (doing === 'running') return frames;
  // With a token or a timeout, SemaphoreSlim.WaitAsync awaits in a method of its own. The wait is still that of the user's line.
  const inSemaphore = frames.findLastIndex(({ name }) => !name.startsWith('System.Threading.SemaphoreSlim.')) + 1;
  if (doing === 'await' && inSemaphore < frames.length && frames[inSemaphore - 1]?.place)
    return [
      ...frames.slice(0, inSemaphore),
      { name: 'SemaphoreSlim.WaitAsync', kind: 'framework' },
      rowFrame(waitRows.lock),
    ];
  const last = frames.at(-1);
  const awaited = doing === 'await' && last && statementFacts(last, library).awaited;
  const callee: Frame[] = awaited ? [{ name: awaited, kind: 'framework' }] : [];
  if (doing === 'native') return [...frames, rows.outside];
  // A SemaphoreSlim is the lock of async code.
  return [...frames, ...callee, rowFrame(waitRows[awaited === 'SemaphoreSlim.WaitAsync' ? 'lock' : doing])];
}

export class ElapsedTime {
  private readonly stacks = new Map<CallPath, Partial<Record<Doing, number>>>();

  /** If `countsIdleTime` is set, a tick in which nothing is under way counts as a wait with no line. */
  constructor(
    private readonly builder: ProfileBuilder,
    private readonly focus: Focus,
    private readonly library: Library,
    private readonly countsIdleTime: boolean,
  ) {}

  add(weight: number, states: ThreadState[], tracker: TaskTracker): void {
    const active: number[] = [];
    /** These wait for other work, and count only while none of that is seen. */
    const supervising: number[] = [];
    const blockedOn = new Set<number | undefined>();
    for (const { doing, path, block, isTracing } of states) {
      if (isTracing) {
        active.push(this.builder.stackOf([rowFrame('tracing')]));
        continue;
      }
      // A thread that does not run is idle, unless it is in the user's code, or in generated code that may hold some.
      if (doing === 'host' || (doing !== 'running' && !path.users && !path.hasGeneratedCode)) continue;
      (waitsForWorkers(doing) ? supervising : active).push(this.stackOf(path, asWaitKind(doing)));
      if (block?.kind === 'task') blockedOn.add(block.target);
    }
    const outermost = tracker.outermostAwaits().filter(({ waiter }) => !blockedOn.has(waiter));
    // The chain of an iterator is also reached from the method that loops over it.
    for (const inner of new Set(outermost.map((outer) => tracker.innermost(outer)))) {
      if (!inner.path.users) continue;
      (tracker.awaitsRunningCode(inner) || awaitsOtherTasks(inner.path.frame, this.library)
        ? supervising
        : active
      ).push(this.stackOf(inner.path, 'await'));
    }
    const counted = [active, supervising]
      .map((all) => all.filter((stack) => stack >= 0))
      .find(({ length }) => length > 0);
    const stacks = counted ?? (this.countsIdleTime ? [this.builder.stackOf([rows.waiting])] : []);
    for (const stack of stacks) this.builder.add(stack, weight / stacks.length, 0);
    if (stacks.length > 0) this.builder.samples++;
  }

  /** Returns -1 for a path that does not count. */
  private stackOf(path: CallPath, doing: Doing): number {
    const known = this.stacks.get(path) ?? {};
    this.stacks.set(path, known);
    if (known[doing] === undefined) {
      const { frames } = path;
      const own = waitsForShutdown(frames) ? undefined : this.focus(frames);
      const isHarnessWait = own?.[0]?.category === 'awaiting';
      known[doing] = own?.length && !isHarnessWait ? this.builder.stackOf(framesWithRow(own, doing, this.library)) : -1;
    }
    return known[doing];
  }
}
