// This file holds what has been seen of one route's time.
import type { CallPath } from '../waits/call-path.js';
import type { Doing } from '../waits/elapsed-time.js';
import type { Await } from '../waits/task-tracker.js';

/** This adds up weights for each path and what it was doing. A path that is undefined stands for the cost of tracing. */
export class Weights {
  total = 0;
  count = 0;
  private readonly weights = new Map<CallPath | undefined, Partial<Record<Doing, number>>>();

  add(path: CallPath | undefined, doing: Doing, weight: number): void {
    const own = this.weights.get(path) ?? {};
    own[doing] = (own[doing] ?? 0) + weight;
    this.weights.set(path, own);
    this.total += weight;
    this.count++;
  }

  /** Takes away a share of one weight, and returns how much that is. */
  take(path: CallPath, doing: Doing, share: number): number {
    const own = this.weights.get(path) ?? {};
    const taken = share * (own[doing] ?? 0);
    if (taken > 0) own[doing] = (own[doing] ?? 0) - taken;
    this.total -= taken;
    return taken;
  }

  *entries(): Generator<[CallPath | undefined, Doing, number]> {
    for (const [path, own] of this.weights)
      for (const [doing, weight] of Object.entries(own)) yield [path, doing as Doing, weight];
  }
}

/** Threads are sampled in bursts. So fewer samples may all be of one or two requests, and miss the time in which those ran. */
const manyThreadSamples = 200;

export class RouteTime {
  /** The traced requests spent this long on a thread, in no wait that has an event. */
  onThreadNs = 0;
  /** These are nanoseconds. */
  readonly exact = new Weights();
  readonly cpu = new Weights();
  /** So much of `cpu` went into tracing. */
  tracingNs = 0;
  /** These are numbers of samples. */
  readonly blocked = new Weights();
  readonly running = new Weights();
  /** For the text of each call, this counts the paths that were seen while it was open. */
  readonly callers = new Map<string, Map<CallPath, number>>();
  readonly awaits: (Await & { ns: number })[] = [];
  /** Some of the route's work ran on threads that no event gave to a request. */
  hasUntracedWork = false;
  /** For each await, this counts the samples, and those in which a thread was doing the awaited work. */
  private readonly awaitSamples = new Map<CallPath, { all: number; working: number }>();

  addAwaitSample(path: CallPath, isWorking: boolean): void {
    const { all = 0, working = 0 } = this.awaitSamples.get(path) ?? {};
    this.awaitSamples.set(path, { all: all + 1, working: working + Number(isWorking) });
  }

  /** While a thread does the awaited work, the request is not waiting. That part of each await becomes time on a thread. */
  moveAwaitedWork(): void {
    for (const [path, { all, working }] of this.awaitSamples)
      this.onThreadNs += this.exact.take(path, 'await', working / all);
    this.awaitSamples.clear();
  }

  /** Divides `onThreadNs`. A part is left over if no thread was sampled. */
  timeOnThreads(): { blockedNs: number; runningNs: number } {
    const samples = this.blocked.total + this.running.total;
    const cpuNs = Math.min(this.onThreadNs, this.cpu.total);
    // Without samples of its threads, only the time on a CPU is known to be no wait.
    if (samples === 0) return { blockedNs: 0, runningNs: cpuNs };
    const sampledNs = (this.onThreadNs * this.running.total) / samples;
    const runningNs = samples < manyThreadSamples ? Math.max(sampledNs, cpuNs) : sampledNs;
    return { blockedNs: this.onThreadNs - runningNs, runningNs };
  }

  get tracedNs(): number {
    return this.exact.total + this.onThreadNs;
  }
}
