// Finds the structure in a long run of calls that was measured in consecutive parts: occasional spikes, and slow change.
import { at } from '../model/collections.js';
import { mean, median, sum } from './moments.js';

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
 * Returns the number of calls from one spike to the next, if they come at regular intervals. A spike is known only to
 * lie somewhere in its part, so a line is fitted through all of them.
 */
export function regularPeriod(parts: readonly Part[], spikes: readonly Spike[]): number | undefined {
  let calls = 0;
  const middles = parts.map((part) => {
    calls += part.calls;
    return calls - part.calls / 2;
  });
  const places = spikes.map(({ index }) => at(middles, index));
  const middleRank = (places.length - 1) / 2;
  const slope =
    sum(places.map((place, rank) => place * (rank - middleRank))) /
    sum(places.map((_, rank) => (rank - middleRank) ** 2));
  const center = mean(places);
  const fits = spikes.every(
    ({ index }, rank) => Math.abs(at(places, rank) - center - slope * (rank - middleRank)) <= at(parts, index).calls,
  );
  return places.length >= 3 && fits ? Math.round(slope) : undefined;
}
