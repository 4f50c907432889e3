// The runtime starts to count calls once no new method has been called for 100 ms. jitlens shortens that delay, since
// it is most of a warm-up. But a setup that outlasts the delay gets shared code optimized for what the setup does with
// it, which would not happen in a plain process. So the delay is raised again until the setup promotes no method.
import type { Calibration } from './active-case.js';
import type { BenchmarkProcess } from './benchmark-process.js';
import { leastGrowthBytes } from './long-run.js';

export const shortestDelayMs = 1;
export const runtimeDelayMs = 100;

/** What the user's code did before the benchmark's own calls: its constructors, sources and setup, or its first call. */
export interface Preparation {
  /** The time of the JIT is left out. */
  ns: number;
  /** The methods that the JIT promoted to a higher tier meanwhile. */
  promotions: number;
}

/** Returns the delay with which to start the process again, or undefined if the preparation did no harm. */
export function longerDelay(delayMs: number, { ns, promotions }: Preparation): number | undefined {
  const preparationMs = ns / 1e6;
  // Code that runs for less than the delay cannot cause a promotion, so those are the probe's own.
  if (promotions === 0 || preparationMs < delayMs || delayMs >= runtimeDelayMs) return undefined;
  // Each try repeats the preparation, so a long one is not worth several.
  return preparationMs > runtimeDelayMs ? runtimeDelayMs : Math.min(runtimeDelayMs, 4 * delayMs);
}

/** The runtime's own first-use work takes up to this long, and starting its thread pool longer. */
const usualFirstUseMs = { plain: 5, threaded: 40 };

/** A first call that is far slower than the next ones initializes something, which is a setup too. */
export function delayForFirstCall(
  delayMs: number,
  firstCall: Preparation,
  calibration: Calibration,
): number | undefined {
  const extraMs = (firstCall.ns - 3 * calibration.coldStepNs) / 1e6;
  const isUsual = extraMs < usualFirstUseMs[calibration.threaded ? 'threaded' : 'plain'];
  if (isUsual || longerDelay(delayMs, { ...firstCall, ns: extraMs * 1e6 }) === undefined) return undefined;
  // Each try would cost a whole warm-up, so this goes straight to a delay that is long enough.
  return Math.min(runtimeDelayMs, Math.ceil(1.5 * extraMs));
}

/**
 * A plain process fills a cache during the tiering delay, so PGO sees the hits. With a short delay it would see the misses.
 * So a benchmark whose first calls build something up gets the runtime's own delay, unless it is known to grow for ever.
 */
export async function optimizeOnceFilled(timed: BenchmarkProcess): Promise<void> {
  const { calibration, lookAhead } = timed.active;
  const fills = timed.warmUpGrowthBytes > leastGrowthBytes && !lookAhead?.retainedBytesPerCall;
  if (!fills || !calibration || calibration.delayMs === runtimeDelayMs) return;
  calibration.delayMs = runtimeDelayMs;
  await timed.restart();
}
