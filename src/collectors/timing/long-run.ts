// A long run calls a benchmark without a pause, far longer than the usual slices do, and keeps the figures of every
// few milliseconds apart. This file takes one, and reads from it what the usual slices would miss.
import { at } from '../../model/collections.js';
import { busyNs, type Slice, sliceFigures } from '../../runtimes/probe-client/commands.js';
import { median, sum } from '../../stats/moments.js';
import {
  costPerCall,
  fewestCallsBetween,
  findSpikes,
  mainSpikes,
  type Part,
  type Spike,
  typicalExcess,
  wholeCycles,
} from '../../stats/series.js';

const ms = 1e6;

/** The usual slices of a process cover about this much of its calls. */
const shortRunNs = 50 * ms;
/** A smaller spike in time cannot be told from the machine's noise. */
const leastSpikeNs = 1 * ms;
/** Waiting and threads make a time far noisier, so such a benchmark has longer parts, and a pattern must be stronger. */
const limits = {
  plain: { partNs: 2 * ms, spikeShare: 0.05, change: 1.2, lateChange: 1.6 },
  threaded: { partNs: 4 * ms, spikeShare: 0.15, change: 1.8, lateChange: 3 },
};
const limitsFor = (threaded: boolean) => (threaded ? limits.threaded : limits.plain);
/** The live bytes can be off by the runtime's own objects, and by the 8 KB that it hands to a thread at a time. */
export const leastGrowthBytes = 10_000;
/** A single allocation below this size is taken to be the runtime's own, or a lazy initialization. */
const leastLoneBytes = 16_384;
/** After a single spike, the run goes on for this many times as long as that took to come, to see whether it recurs. */
const patience = 2.5;
/** A benchmark that keeps all it allocates could otherwise exhaust the machine. */
const mostMemoryBytes = 2 ** 30;
/** Less work than this is a few small methods, which do not change a time. */
const leastJitNs = 3 * ms;
/** A part that lacks a burst is about a whole spike below its neighbours. One that is far less below them is only noise. */
const leastDipShare = 1 / 3;
/** Bursts of the same size differ by less than this share, which is what the runtime allocates beside them. */
const burstTolerance = 0.02;
/** Where bursts are frequent, one comes within this many parts, even while the machine is slow. */
const mostPartsToBurst = 8;
/** A slow call is known only to lie somewhere in its part, so a cycle's length is known to one in this many. */
const fewestPartsInCycle = 16;
const mostSavedSlices = 32;
/** A shared core slows the empty method by less than this factor. A longer time had an interrupt in it. */
const mostCoreFactor = 1.6;

export interface LongRun {
  parts: Slice[];
  /** The run was ended early, because the process took more and more memory. */
  outgrewMemory: boolean;
  /** If the core's speed was watched, this has the time of some empty calls after each part. */
  emptyNs?: number[];
}

/** How the time of a long run differs from that of its beginning. */
export type TimePattern =
  | { kind: 'recurring'; share: number; spikeNs: number; cycleNs: number; cycleCalls: number }
  | { kind: 'once'; share: number; spikeNs: number }
  /** Later calls take `factor` times as long as the first ones. */
  | { kind: 'changing'; factor: number };

export function totalOf(parts: readonly Slice[]): Slice {
  return Object.fromEntries(sliceFigures.map((name) => [name, sum(parts.map((part) => part[name]))])) as Slice;
}

/** Where a cost is known to recur, short parts show where each of its cycles ends. */
export function mostCallsInPart(pattern: TimePattern | undefined): number {
  return pattern?.kind === 'recurring' ? pattern.cycleCalls / fewestPartsInCycle : Number.POSITIVE_INFINITY;
}

/** `next` calls the benchmark for about the given time. */
export async function takeLongRun(
  next: (partNs: number) => Promise<Slice>,
  durationNs: number,
  threaded: boolean,
): Promise<LongRun> {
  const parts: Slice[] = [];
  const freeBytes = process.availableMemory();
  const leastFreeBytes = freeBytes - Math.min(mostMemoryBytes, freeBytes / 8);
  let spentNs = 0;
  const runUntil = async (endNs: number) => {
    while (spentNs < endNs) {
      if (parts.length % 8 === 7 && process.availableMemory() < leastFreeBytes) return false;
      const part = await next(limitsFor(threaded).partNs);
      parts.push(part);
      spentNs += part.wallNs;
    }
    return true;
  };
  let hasRoom = await runUntil(durationNs);
  const endNs = timeToRecur(parts, durationNs, threaded);
  while (hasRoom && spentNs < endNs && loneSpike(parts, threaded))
    hasRoom = await runUntil(Math.min(endNs, spentNs + durationNs / 10));
  return { parts, outgrewMemory: !hasRoom };
}

/** Returns the time by which a lone spike should have come again. Without one, that is 0. */
function timeToRecur(parts: Slice[], durationNs: number, threaded: boolean): number {
  const spike = loneSpike(parts, threaded);
  if (!spike) return 0;
  const beforeNs = totalOf(parts.slice(0, spike.index)).wallNs;
  return at(parts, spike.index).wallNs + Math.max(durationNs, patience * beforeNs);
}

function loneSpike(parts: Slice[], threaded: boolean): Spike | undefined {
  const bytes = bytesOf(parts, 'allBytes');
  const leastBytes = Math.max(leastLoneBytes, 0.01 * sum(bytes.map(({ cost }) => cost)));
  const ofBytes = mainSpikes(findSpikes(bytes, leastBytes, 0));
  return [timeSpikes(parts, threaded), ofBytes].find((spikes) => spikes.length === 1)?.[0];
}

const elapsedOf = (parts: Slice[]): Part[] => parts.map(({ calls, wallNs }) => ({ calls, cost: wallNs }));
const busyOf = (parts: Slice[]): Part[] => parts.map((part) => ({ calls: part.calls, cost: busyNs(part) }));

function bytesOf(parts: Slice[], figure: 'ownBytes' | 'allBytes'): Part[] {
  return parts.map((part) => ({ calls: part.calls, cost: part[figure] }));
}

/** Preemption shows in elapsed time only. In a loop that runs until a deadline, it shows in CPU time only. A real cost shows in both. */
function allTimeSpikes(parts: Slice[]): Spike[] {
  const inElapsed = new Set(findSpikes(elapsedOf(parts), leastSpikeNs, 0.6).map(({ index }) => index));
  return findSpikes(busyOf(parts), leastSpikeNs, 0.6).filter(({ index }) => inElapsed.has(index));
}

/** Returns the main spikes, or none if they are too small a share of the time to matter. */
function timeSpikes(parts: Slice[], threaded: boolean): Spike[] {
  const spikes = mainSpikes(allTimeSpikes(parts));
  const share = shareOf(spikes, parts);
  // Where a benchmark waits, preemption makes spikes too. Those come at random, and are rarely most of the time.
  const mayBePreemption = threaded && share < 0.5 && !isEvenlySpaced(parts, spikes);
  return share > limitsFor(threaded).spikeShare && !mayBePreemption ? spikes : [];
}

function isEvenlySpaced(parts: Slice[], spikes: Spike[]): boolean {
  const gaps = wholeCycles(parts, spikes).map((cycle) => totalOf(cycle).calls);
  const usual = median(gaps);
  return gaps.filter((gap) => Math.abs(gap / usual - 1) < 0.25).length >= 0.7 * gaps.length;
}

function shareOf(spikes: Spike[], parts: Slice[]): number {
  return sum(spikes.map(({ excess }) => excess)) / sum(parts.map(busyNs));
}

/** Returns undefined if the usual slices see all that there is. Their first `settlingNs` are not timed, if that is faster. */
export function timePattern(parts: Slice[], threaded: boolean, settlingNs: number): TimePattern | undefined {
  const factor = changeOf(parts, threaded, settlingNs);
  const change: TimePattern | undefined = factor === 1 ? undefined : { kind: 'changing', factor };
  const spikes = timeSpikes(parts, threaded);
  const share = shareOf(spikes, parts);
  const spikeNs = typicalExcess(spikes);
  // Spikes are the better account unless the calls between them change more.
  if (spikes.length === 0 || (change && Math.abs(Math.log(factor)) > Math.max(0.4, -Math.log(1 - share))))
    return change;
  if (spikes.length === 1) return share > 0.1 ? { kind: 'once', share, spikeNs } : change;

  const { wallNs, calls } = totalOf(wholeCycles(parts, spikes).flat());
  const cycles = spikes.length - 1;
  // Spikes that come many times in each process's usual slices are measured well by those.
  const isFrequent = sum(parts.map(busyNs)) / spikes.length < shortRunNs / 8;
  return isFrequent
    ? change
    : { kind: 'recurring', share, spikeNs, cycleNs: wallNs / cycles, cycleCalls: calls / cycles };
}

/** Returns how many times as long the later calls take as the first ones, spikes apart. A change that may be noise counts as 1. */
function changeOf(parts: Slice[], threaded: boolean, settlingNs: number): number {
  const spiked = new Set(allTimeSpikes(parts).map(({ index }) => index));
  const smooth = parts.filter((_, index) => !spiked.has(index));
  const slowing = changeFrom(smooth, threaded);
  if (slowing >= 1 || settlingNs === 0) return slowing;
  return Math.min(1, changeFrom(smooth.slice(partsWithin(smooth, settlingNs)), threaded));
}

/** Tells whether a change is gone once each part is corrected for the speed that its core had. */
export function coreExplainsChange({ parts, emptyNs = [] }: LongRun, factor: number, settlingNs: number): boolean {
  if (emptyNs.length === 0) return false;
  const fastestNs = Math.min(...emptyNs);
  const corrected = parts.map((part, i) => {
    const slowness = Math.min(mostCoreFactor, at(emptyNs, i) / fastestNs);
    return { ...part, wallNs: part.wallNs / slowness, threadCpuNs: part.threadCpuNs / slowness };
  });
  return Math.sign(Math.log(changeOf(corrected, false, settlingNs))) !== Math.sign(Math.log(factor));
}

function changeFrom(parts: Slice[], threaded: boolean): number {
  const early = parts.slice(0, Math.max(3, partsWithin(parts, shortRunNs)));
  const later = parts.slice(early.length);
  if (later.length < 3) return 1;
  const last = later.slice(-Math.max(3, Math.round(later.length / 10)));
  const factorOf = (some: Slice[]) =>
    median([1, ...[elapsedOf, busyOf].map((costs) => costPerCall(costs(some)) / costPerCall(costs(early)))]);
  const exceeds = (factor: number, limit: number) => factor > limit || factor < 1 / limit;
  // A short stretch is more easily hit by noise, so it must differ more.
  if (exceeds(factorOf(last), limitsFor(threaded).lateChange)) return factorOf(last);
  return exceeds(factorOf(later), limitsFor(threaded).change) ? factorOf(later) : 1;
}

/**
 * Returns how many parts at the start of a run are still warm-up: the JIT optimizes code that is called only now and
 * then, or collections grow to their final size.
 */
export function warmUpParts(parts: Slice[], threaded: boolean): number {
  // The thread pool's own code is optimized bit by bit for seconds, which is not worth waiting for.
  const compiling = threaded ? 0 : lastBusyCompile(parts) + 1;
  return Math.max(parts.length - steadyParts(parts).length, compiling);
}

/** Leaves out the start of a run, if collections grew to their final size in it. */
export function steadyParts(parts: Slice[]): Slice[] {
  const lastResize = findSpikes(bytesOf(parts, 'allBytes'), leastLoneBytes, 0.5).at(-1)?.index ?? -1;
  // A collection goes on filling for about as long after its last resize as it did before.
  const filling = 2 * (lastResize + 1);
  return filling <= parts.length / 2 ? parts.slice(filling) : parts;
}

/** Returns the part by which the JIT had done nine tenths of its work, or -1 if it had next to none. */
function lastBusyCompile(parts: Slice[]): number {
  const totalNs = sum(parts.map(({ jitNs }) => jitNs));
  let doneNs = 0;
  const index = parts.findIndex(({ jitNs }) => {
    doneNs += jitNs;
    return doneNs >= 0.9 * totalNs;
  });
  return totalNs > leastJitNs ? index : -1;
}

/** Returns how many parts it takes, from the first on, to cover so much time. */
function partsWithin(parts: Slice[], ns: number): number {
  let count = 0;
  for (let spentNs = 0; count < parts.length && spentNs < ns; count++) spentNs += at(parts, count).wallNs;
  return count;
}

/** Regular cycles cover at least a third of a run. Spikes that cluster in less than that are no cycle of it. */
function coversRun<T>(inCycles: T[], parts: T[]): boolean {
  return inCycles.length >= parts.length / 3;
}

/** Returns the stretch of a long run that stands for the benchmark, in a few slices: whole cycles, where it has cycles. */
export function representativeSlices(parts: Slice[], pattern: TimePattern, threaded: boolean): Slice[] {
  // The part that spans the middle is left out, because one long part can hold calls from before the change.
  const secondHalf = parts.slice(Math.min(partsWithin(parts, totalOf(parts).wallNs / 2), parts.length - 1));
  const timed = pattern.kind === 'changing' ? secondHalf : parts;
  const cycles = wholeCycles(timed, timeSpikes(timed, threaded));
  const pieces = coversRun(cycles.flat(), timed) ? cycles : timed.map((part) => [part]);
  const each = Math.ceil(pieces.length / mostSavedSlices);
  return Array.from({ length: Math.ceil(pieces.length / each) }, (_, i) =>
    totalOf(pieces.slice(i * each, (i + 1) * each).flat()),
  );
}

/** Returns the bytes of a call, if calls differ in what they allocate. Otherwise the usual slices give the exact figure. */
export function unevenBytes(slices: Slice[], figure: 'ownBytes' | 'allBytes'): number | undefined {
  const parts = bytesOf(slices, figure);
  const usual = median(parts.map(({ calls, cost }) => cost / calls));
  if (parts.filter(({ calls, cost }) => Math.abs(cost - usual * calls) >= 1).length < 2) return undefined;
  const outstanding = mainSpikes(findSpikes(parts, 1, 0));
  const spikes = hasDips(parts, outstanding) ? equalBursts(parts) : outstanding;
  if (!spikes) return costOfFrequentBursts(parts);
  const cycles = wholeCycles(parts, spikes).flat();
  if (!coversRun(cycles, parts)) return costPerCall(parts);
  const excess = sum(spikes.slice(1).map((spike) => spike.excess));
  const calls = sum(cycles.map((part) => part.calls));
  return costPerCall(cycles) - excess / calls + excess / fewestCallsBetween(parts, spikes);
}

/** Where most parts have a burst, those do not stand out as spikes. The parts with fewer bursts stand out as dips instead. */
function hasDips(parts: Part[], spikes: Spike[]): boolean {
  const negated = parts.map(({ calls, cost }) => ({ calls, cost: -cost }));
  return findSpikes(negated, Math.max(1, leastDipShare * typicalExcess(spikes)), 0).length > 0;
}

/** Returns what the parts cost beyond the cheapest rate, if that is either next to nothing or one burst of the same size. */
function equalBursts(parts: Part[]): Spike[] | undefined {
  const leastRate = Math.min(...parts.map(({ calls, cost }) => cost / calls));
  const bursts = mainSpikes(parts.map(({ calls, cost }, index) => ({ index, excess: cost - leastRate * calls })));
  const size = typicalExcess(bursts);
  return bursts.every(({ excess }) => Math.abs(excess - size) <= burstTolerance * size) ? bursts : undefined;
}

/**
 * Returns the mean from just after a burst near the start of the run to a burst near its end. The calls that follow that
 * last burst in its part have not had their own burst yet. Their share is added, so that the mean is not too low.
 */
function costOfFrequentBursts(parts: Part[]): number {
  const reach = Math.min(mostPartsToBurst, Math.ceil(parts.length / 4));
  const rates = parts.map(({ calls, cost }) => cost / calls);
  const first = rates.indexOf(Math.max(...rates.slice(0, reach)));
  const last = rates.lastIndexOf(Math.max(...rates.slice(-reach)));
  const cycles = parts.slice(first + 1, last + 1);
  const mean = costPerCall(cycles);
  // Those calls owe less than one burst, and the parts differ from each other by at least that much.
  const deviations = parts.map(({ calls, cost }) => cost - mean * calls).sort((a, b) => a - b);
  const owed = Math.min(mean * (at(parts, last).calls - 1), at(deviations, parts.length - 1) - at(deviations, 0));
  return mean + owed / sum(cycles.map(({ calls }) => calls));
}

/**
 * Tells whether much of the heap's growth came in one late allocation. That is how a collection looks that is still
 * growing: it doubles its capacity, so its last resize is the largest, and lies in the second half of its life.
 */
export function keepsResizing(parts: Slice[], grownBytes: number): boolean {
  const last = parts.findLastIndex(({ ownBytes }) => ownBytes > grownBytes / 4);
  const { calls, ownBytes } = totalOf(parts);
  // The benchmark has been called before the run, which makes the second half of its life begin earlier in the run.
  return totalOf(parts.slice(0, last + 1)).calls > 0.3 * calls && ownBytes < 4 * grownBytes;
}
