// The usual slices see only a process's first moments. So each benchmark's first process looks further ahead, with one
// long run. If that shows a cost which they would miss, every process of the benchmark is timed by a long run.
import { percent } from '../../model/percent.js';
import { roughCount, roughSize, roughTime } from '../../model/rough.js';
import { busyNs, liveBytes, type Slice } from '../../runtimes/probe-client/commands.js';
import { median, sum } from '../../stats/moments.js';
import { addCaveat, type Calibration } from './active-case.js';
import type { BenchmarkProcess } from './benchmark-process.js';
import { noteColdStart, settlingTime } from './caches.js';
import {
  coreExplainsChange,
  keepsResizing,
  type LongRun,
  leastGrowthBytes,
  steadyParts,
  type TimePattern,
  timePattern,
  totalOf,
  unevenBytes,
  warmUpParts,
} from './long-run.js';
import { noteOtherThreads, othersAllocateUnprompted } from './other-threads.js';
import { optimizeOnceFilled } from './tiering-delay.js';
import { allDone, type Guard } from './timed-process.js';

/** With fewer calls than this in the horizon, the usual slices cover about as much. */
const fewestCalls = 4;
/** Growth of this size changes what a call costs. A smaller jump may also be the runtime's, and no list that doubles. */
const largeGrowthBytes = 4e6;
/** Between two doublings of a dictionary, only its items are added, which may be this small a share of its growth. */
const leastPaceShare = 0.15;
/** A recurring cost is measured over this many cycles, as far as the horizon has room for them. */
const wantedCycles = 10;
/** A process runs alone for this long, to check a change that its long run showed. */
const aloneNs = 20e6;

/** Takes the long run of each benchmark that has not had one. */
export async function lookAhead(
  processes: BenchmarkProcess[],
  horizonNs: number,
  cores: number,
  guard: Guard,
): Promise<void> {
  const due = processes.filter(
    ({ active, stepNs }) => active.calibration && !active.lookAhead && stepNs * fewestCalls < horizonNs,
  );
  const runs = new Map<BenchmarkProcess, LongRun>();
  const workThrough = async (queue: BenchmarkProcess[]) => {
    for (let timed = queue.shift(); timed; timed = queue.shift()) {
      const current = timed;
      await guard(current, () =>
        current.turn(async () => {
          const run = await current.longRun(horizonNs, { watchesCore: true });
          runs.set(current, run);
          await noteFindings(current, run, horizonNs);
          await current.passFirstCycles();
        }),
      );
    }
  };
  // These times are not kept, so benchmarks that need one core each can run together.
  const plain = due.filter(({ active }) => !active.calibration?.threaded);
  const threaded = due.filter((timed) => !plain.includes(timed));
  await allDone(Array.from({ length: cores }, () => workThrough(plain)));
  await workThrough(threaded);
  for (const [timed, run] of runs) {
    await guard(timed, async () => {
      await chooseMethod(timed, run, horizonNs);
      await optimizeOnceFilled(timed);
    });
  }
}

/** Notes all but the time: how far the run looked, the bytes, the work of other threads, and growth. */
async function noteFindings(timed: BenchmarkProcess, run: LongRun, horizonNs: number): Promise<void> {
  const { active } = timed;
  const { parts } = run;
  const { calls, wallNs, allBytes, ownBytes } = totalOf(parts);
  noteColdStart(timed, parts);
  const withOtherThreads = allBytes > ownBytes && !(await othersAllocateUnprompted(timed, parts, horizonNs));
  const bytesPerCall = unevenBytes(steadyParts(parts), withOtherThreads ? 'allBytes' : 'ownBytes');
  const allocated = bytesPerCall === undefined ? undefined : { bytesPerCall, withOtherThreads };
  active.lookAhead = { calls, ns: wallNs, busyNs: sum(parts.map(busyNs)), ...(allocated && { allocated }) };

  // This collection also hands every object with a finalizer to its thread, whose work is then seen.
  const grownBytes = allBytes > 0 ? (await liveBytes(timed.process)) - timed.heapBytes : 0;
  await noteOtherThreads(timed, parts, allBytes > 0);
  const retainedBytes = grownBytes < leastGrowthBytes ? 0 : await retainedByCall(timed, run, grownBytes);
  active.lookAhead.retainedBytesPerCall = retainedBytes;
  if (retainedBytes === 0) return;
  const text = `It keeps growing: each operation leaves about ${roughSize(retainedBytes / active.operationsPerInvoke)} alive, which came to ${roughSize(grownBytes)} in ${roughTime(wallNs)} of calls. Its time and bytes may depend on how long it runs. Does each call add to a collection that is never emptied?`;
  addCaveat(active, grownBytes < largeGrowthBytes ? 'retains-memory' : 'rare-cost', text);
}

function agingNeeded({ threaded = false, beginning }: Calibration, parts: Slice[], horizonNs: number): number {
  const youngNs = totalOf(parts.slice(0, warmUpParts(parts, threaded))).wallNs;
  const { allBytes, calls } = totalOf(parts);
  // Collections that grew before the long run began show only in how much more was allocated then.
  const grewBefore = beginning !== undefined && beginning.bytesPerCall > Math.max(1, (3 * allBytes) / calls);
  return Math.min(horizonNs, youngNs + (grewBefore || youngNs > 0 ? 2 * (beginning?.ns ?? 0) : 0));
}

/**
 * Returns the bytes that a call leaves alive. A cache or a ring buffer fills and then levels off, and gets 0. A leak goes
 * on in each of two further runs.
 */
async function retainedByCall(timed: BenchmarkProcess, run: LongRun, grownBytes: number): Promise<number> {
  const { wallNs } = totalOf(run.parts);
  const meanBytes = grownBytes / timed.callsSinceWarmUp;
  if (run.outgrewMemory) return meanBytes;
  let leastBytes = Number.POSITIVE_INFINITY;
  let before = timed.heapBytes + grownBytes;
  for (let i = 0; i < 2 && leastBytes > leastPaceShare * meanBytes; i++) {
    const more = totalOf((await timed.longRun(wallNs / 20)).parts);
    const after = await liveBytes(timed.process);
    leastBytes = Math.min(leastBytes, (after - before) / more.calls);
    before = after;
  }
  // The mean includes the storage of the collection that holds the items, but also whatever was built only once.
  if (leastBytes > leastPaceShare * meanBytes) return Math.min(meanBytes, 4 * leastBytes);
  return grownBytes >= largeGrowthBytes && keepsResizing(run.parts, grownBytes) ? meanBytes : 0;
}

/** The machine's noise can look like any pattern, so a pattern counts only if fresh processes show it again. */
async function chooseMethod(timed: BenchmarkProcess, first: LongRun, horizonNs: number): Promise<void> {
  const { active } = timed;
  const { calibration } = active;
  if (!calibration) return;
  const agingNs = agingNeeded(calibration, first.parts, horizonNs);
  const untimedNs = Math.max(settlingTime(timed), agingNs);
  const patternIn = (run: LongRun) => {
    const found = timePattern(run.parts, calibration.threaded ?? false, untimedNs);
    return isFaintChange(found) && coreExplainsChange(run, found.factor, untimedNs) ? undefined : found;
  };
  let pattern = patternIn(first) ?? changeSinceBeginning(calibration, first.parts);
  const faint = isFaintChange(pattern) ? pattern : undefined;
  if (faint && !(await changeShowsAlone(timed, faint.factor))) pattern = undefined;
  for (let repeats = faint ? 2 : 1; pattern && repeats > 0; repeats--) {
    await timed.restart();
    const again = patternIn(await timed.turn(() => timed.longRun(horizonNs, { watchesCore: true })));
    pattern = again && agree(pattern, again) ? again : undefined;
  }
  // The processes above were not aged, so that they showed the benchmark from its beginning.
  calibration.agingNs = agingNs;
  if (!pattern) return;

  const warning = warningFor(pattern, horizonNs, first);
  if (warning) addCaveat(active, 'rare-cost', warning);
  if (pattern.kind === 'changing') {
    const { factor } = pattern;
    const change = factor > 1 ? `${factor.toFixed(1)}x slower` : `${(1 / factor).toFixed(1)}x faster`;
    const text = `Its speed drifts: it became ${change} within ${roughTime(horizonNs)}. Does state build up between calls?`;
    addCaveat(active, 'drift', text);
  }
  if (pattern.kind === 'once') return;
  // A benchmark that changes is timed in the second half of its run, which lies beyond the horizon.
  const durationNs = pattern.kind === 'changing' ? 2 * horizonNs : Math.min(horizonNs, wantedCycles * pattern.cycleNs);
  calibration.longRun = { pattern, durationNs };
  if (pattern.kind === 'changing' || first.outgrewMemory) await timed.restart();
}

/** The machine alone can change a time by this much. */
function isFaintChange(pattern: TimePattern | undefined): pattern is TimePattern & { kind: 'changing' } {
  return pattern?.kind === 'changing' && Math.abs(Math.log(pattern.factor)) < Math.log(2);
}

/**
 * Long runs that share the machine can slow each other down for a while, which looks like a change. So this compares two
 * moments at which the process ran alone: its first calls, and now. That is far quicker than a fresh process.
 */
async function changeShowsAlone(timed: BenchmarkProcess, factor: number): Promise<boolean> {
  const beginning = timed.active.calibration?.beginning;
  if (!beginning) return true;
  const { parts } = await timed.turn(() => timed.longRun(aloneNs));
  const nowNs = median(parts.map((part) => busyNs(part) / part.calls));
  // At least half of the change must still be there.
  return Math.log(nowNs / beginning.callNs) / Math.log(factor) > 0.5;
}

/** Calibration can take long enough for a benchmark to have slowed down before the first long run begins. */
function changeSinceBeginning({ beginning, threaded }: Calibration, parts: Slice[]): TimePattern | undefined {
  const factor = beginning ? sum(parts.map(busyNs)) / totalOf(parts).calls / beginning.callNs : 1;
  return !threaded && factor > 2 ? { kind: 'changing', factor } : undefined;
}

function agree(first: TimePattern, second: TimePattern): boolean {
  if (first.kind === 'changing' || second.kind === 'changing') {
    // Spikes that grow with the heap can count as a change in one process and as recurring in the next.
    const slows = (pattern: TimePattern) => (pattern.kind === 'changing' ? pattern.factor > 1 : pattern.share > 0.3);
    return first.kind === second.kind ? slows(first) === slows(second) : slows(first) && slows(second);
  }
  const isAlike = (a: number, b: number) => a < 2 * b && b < 2 * a;
  const cyclesDiffer =
    first.kind === 'recurring' && second.kind === 'recurring' && !isAlike(first.cycleCalls, second.cycleCalls);
  return isAlike(first.spikeNs, second.spikeNs) && !cyclesDiffer;
}

/** A cost that comes many times in every long run is simply part of the mean, and needs no warning. */
function warningFor(pattern: TimePattern, horizonNs: number, { parts }: LongRun): string | undefined {
  const further = 'A larger --budget looks further.';
  switch (pattern.kind) {
    case 'recurring': {
      const { cycleNs, cycleCalls, spikeNs, share } = pattern;
      if (cycleNs < horizonNs / 4 || share < 0.1) return undefined;
      return `About one call in ${roughCount(cycleCalls)} takes ${roughTime(spikeNs)} longer, which is ${percent(share)} of all the time. That is included, but each process saw only a few such calls. ${further}`;
    }
    case 'once':
      return `One call took ${roughTime(pattern.spikeNs)} longer, and no other did in the first ${roughCount(totalOf(parts).calls)} calls. That call is not included in the time. ${further}`;
    case 'changing':
      return `Later calls are ${pattern.factor > 1 ? 'slower' : 'faster'} than the first ones, so the time shown is that of the calls after ${roughTime(horizonNs)}. It may go on changing. ${further}`;
  }
}
