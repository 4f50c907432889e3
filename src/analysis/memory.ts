import type { Caveat } from '../model/caveats.js';
import type { CaseResult, Launch } from '../model/run.js';
import { median, sum } from '../stats/moments.js';
import { operationsOf } from './timing.js';

export interface Allocation {
  bytes: number;
  caveats: Caveat[];
}

/**
 * Returns the bytes per operation, on the measuring thread and on the threads that work for it. A caveat tells of any
 * that other threads allocated and that are not counted.
 */
export function allocationOf(result: CaseResult): Allocation {
  const { launches, operationsPerInvoke } = result;
  const perOperation = (bytes: (launch: Launch) => number) =>
    median(launches.map((launch) => bytes(launch) / operationsOf(result, launch)));
  const own = perOperation((launch) => launch.ownBytes);
  // Work moves between the threads from one process to the next, so only their sum has a median that means something.
  const all = perOperation((launch) => launch.ownBytes + sum(launch.slices.otherBytes ?? []));
  const counted = all - own > 0 && othersWorkForIt(result) ? all : own;

  // Where calls differ in their bytes, the long run has the better mean.
  const long = result.lookAhead?.allocated;
  if (long?.withOtherThreads) return { bytes: rounded(long.bytesPerCall / operationsPerInvoke), caveats: [] };
  const bytes = long ? long.bytesPerCall / operationsPerInvoke + counted - own : counted;
  const left = all - counted;
  const text = `Other threads allocated about ${Math.round(left)} B more per operation. They did not do so in step with the calls, so those bytes are not counted.`;
  return { bytes: rounded(bytes), caveats: left >= 1 ? [{ kind: 'background-allocation', text }] : [] };
}

/** Other threads work for a benchmark if they allocate in its typical slice, and far less while it is left idle. */
function othersWorkForIt({ launches }: CaseResult): boolean {
  const whileCalled = launches.flatMap(({ slices }) =>
    slices.wallNs.map((ns, i) => (slices.otherBytes?.[i] ?? 0) / Math.max(1, ns)),
  );
  const whileIdle = launches.flatMap((launch) => launch.idle ?? []).map(({ ns, bytes }) => bytes / ns);
  // A thread that allocates by itself does so at an uneven rate, so only a clear excess is the benchmark's.
  return median(whileCalled) > 3 * (whileIdle.length > 0 ? median(whileIdle) : 0);
}

/** Rounds to whole bytes, except where a fraction is all that there is to see. Halves go to the even number, as in BenchmarkDotNet. */
function rounded(bytes: number): number {
  return bytes < 10 ? Math.round(bytes * 100) / 100 : wholeBytes(bytes);
}

export function wholeBytes(bytes: number): number {
  return bytes % 1 === 0.5 ? 2 * Math.round(bytes / 2) : Math.round(bytes);
}

/** Returns a count per operation, over all processes. It returns undefined if the count was not taken. */
export function rateOf(result: CaseResult, count: (launch: Launch) => number | undefined): number | undefined {
  const counted = result.launches.filter((launch) => count(launch) !== undefined);
  if (counted.length === 0) return undefined;
  return sum(counted.map((launch) => count(launch) ?? 0)) / sum(counted.map((launch) => operationsOf(result, launch)));
}
