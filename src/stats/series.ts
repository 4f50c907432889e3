// Finds the structure in a long run of calls that was measured in consecutive parts: occasional spikes, and slow change.
import { at } from '../model/collections.js';
import { median, sum } from './moments.js';

/** What so many consecutive calls cost together, in time or in bytes. */
export interface Part {
  calls: number;
  cost: number;
}

/** A part that cost far more than its neighbours. `excess` is what it cost beyond their rate. */
export interface Spike {
  index: number;
  excess: number;
}

/** A part is compared with this many on each side. */
const neighbours = 8;

export function costPerCall(parts: readonly Part[]): number {
  return sum(parts.map(({ cost }) => cost)) / sum(parts.map(({ calls }) => calls));
}

/** A spike's excess is more than `leastExcess`, and more than `leastShare` of what the part should have cost. */
export function findSpikes(parts: readonly Part[], leastExcess: number, leastShare: number): Spike[] {
  const rates = parts.map(({ calls, cost }) => cost / calls);
  return parts.flatMap(({ calls, cost }, index) => {
    const expected = calls * median(rates.slice(Math.max(0, index - neighbours), index + neighbours + 1));
    const excess = cost - expected;
    return excess > Math.max(leastExcess, leastShare * expected) ? [{ index, excess }] : [];
  });
}

/** Returns the size of spike that half of all the excess is in. Many small accidents do not move it, nor does one large one. */
export function typicalExcess(spikes: readonly Spike[]): number {
  const sizes = spikes.map(({ excess }) => excess).sort((a, b) => b - a);
  let rest = sum(sizes) / 2;
  for (const size of sizes) {
    rest -= size;
    if (rest <= 0) return size;
  }
  return 0;
}

/** Leaves out the spikes that are small beside the typical one. */
export function mainSpikes(spikes: readonly Spike[]): Spike[] {
  const least = typicalExcess(spikes) / 3;
  return spikes.filter(({ excess }) => excess >= least);
}

/** Returns each cycle, from just after one spike to the end of the next. Together they give a mean with no phase in it. */
export function wholeCycles<T>(parts: readonly T[], spikes: readonly Spike[]): T[][] {
  return spikes.slice(1).map(({ index }, i) => parts.slice(at(spikes, i).index + 1, index + 1));
}

/**
 * Returns the fewest calls that can lie between the first spike and the last, so that a mean over them is never too low.
 * A spike is known only to lie somewhere in its part. If the spikes come at regular intervals, each pair of them limits
 * that interval, and together they mostly fix it exactly.
 */
export function fewestCallsBetween(parts: readonly Part[], spikes: readonly Spike[]): number {
  let calls = 0;
  const ranges = parts.map((part) => {
    calls += part.calls;
    return { first: calls - part.calls + 1, last: calls };
  });
  const places = spikes.map(({ index }) => at(ranges, index));
  let shortest = 0;
  let longest = Number.POSITIVE_INFINITY;
  for (const [i, earlier] of places.entries()) {
    for (const [gap, later] of places.slice(i + 1).entries()) {
      shortest = Math.max(shortest, Math.ceil((later.first - earlier.last) / (gap + 1)));
      longest = Math.min(longest, (later.last - earlier.first) / (gap + 1));
    }
  }
  const cycles = places.length - 1;
  return shortest <= longest ? shortest * cycles : at(places, cycles).first - at(places, 0).last;
}
