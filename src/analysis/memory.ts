import type { Caveat } from '../model/caveats.js';
import { at } from '../model/collections.js';
import type { CaseResult, Launch } from '../model/run.js';
import { median, sum } from '../stats/moments.js';
import { operationsOf } from './timing.js';

export interface Allocation {
  bytes: number;
  caveats: Caveat[];
}

/**
 * Bytes per operation, on the measuring thread and on the threads that work for it. Other threads count when they
 * allocate along with the calls: in the typical slice, and not while the benchmark is left idle.
 */
export function allocationOf(result: CaseResult): Allocation {
  const { launches, operationsPerInvoke } = result;
  const own = median(launches.map((launch) => launch.ownBytes / operationsOf(result, launch)));
  const perSlice = (figure: (launch: Launch, i: number) => number) =>
    median(
      launches.flatMap((launch) =>
        launch.slices.calls.map((calls, i) => figure(launch, i) / calls / operationsPerInvoke),
      ),
    );
  const others = perSlice(({ slices }, i) => slices.otherBytes?.[i] ?? 0);
  const idleRates = launches.flatMap((launch) => launch.idle ?? []).map(({ ns, bytes }) => bytes / ns);
  const unprompted = idleRates.length > 0 ? median(idleRates) * perSlice(({ slices }, i) => at(slices.wallNs, i)) : 0;
  // A thread that allocates by itself does so at an uneven rate, so only a clear excess is the benchmark's.
  const prompted = others > 3 * unprompted ? others - unprompted : 0;

  const allOthers = median(
    launches.map((launch) => sum(launch.slices.otherBytes ?? []) / operationsOf(result, launch)),
  );
  const left = allOthers - prompted;
  const text = `Other threads allocated about ${Math.round(left)} B more per operation, but not in step with the calls. That is not counted.`;
  const worthSaying = left >= Math.max(1, 0.1 * (own + prompted));
  return { bytes: rounded(own + prompted), caveats: worthSaying ? [{ kind: 'background-allocation', text }] : [] };
}

/** Whole bytes, except where a fraction is all that there is to see. Halves go to the even number, as in BenchmarkDotNet. */
function rounded(bytes: number): number {
  return bytes < 10 ? Math.round(bytes * 100) / 100 : wholeBytes(bytes);
}

export function wholeBytes(bytes: number): number {
  return bytes % 1 === 0.5 ? 2 * Math.round(bytes / 2) : Math.round(bytes);
}

/** A count over all processes, per operation. Undefined if it was not taken. */
export function rateOf(result: CaseResult, count: (launch: Launch) => number | undefined): number | undefined {
  const counted = result.launches.filter((launch) => count(launch) !== undefined);
  if (counted.length === 0) return undefined;
  return sum(counted.map((launch) => count(launch) ?? 0)) / sum(counted.map((launch) => operationsOf(result, launch)));
}
