// This file says how much the process's counters grew during a loop of Main. They are read every few milliseconds, in ticks.
import { covering } from '../../model/code.js';
import { at } from '../../model/collections.js';
import type { Tick } from '../../runtimes/startup-hook.js';
import { sum } from '../../stats/moments.js';
import { type LoopSegment, reachNs } from './main-loops.js';

/** Returns how much a counter grew during the segments, by straight lines between the ticks. */
export function growthIn(
  segments: Pick<LoopSegment, 'offset' | 'endNs'>[],
  ticks: Tick[],
  figure: 'allocatedBytes' | 'pageFaults',
): number | undefined {
  if (ticks[0]?.[figure] === undefined) return undefined;
  const valueAt = (timeNs: number) => {
    const before = covering(ticks, timeNs) ?? ticks[0];
    const after = ticks[ticks.indexOf(before as Tick) + 1];
    const from = before?.[figure] ?? 0;
    const to = after?.[figure] ?? from;
    return before && after
      ? from + ((to - from) * Math.max(0, timeNs - before.offset)) / (after.offset - before.offset)
      : from;
  };
  return Math.max(0, Math.round(sum(segments.map(({ offset, endNs }) => valueAt(endNs) - valueAt(offset)))));
}

/**
 * This adds up the bytes that one loop allocated. Near the loop's ends, the counter can include a neighbour's bytes, such
 * as those of a buffer that is made just before the loop. So the loop's own samples are used there, and the counter elsewhere.
 */
export class LoopBytes {
  /** The key is the last tick before the samples. */
  private readonly sampled = new Map<Tick | undefined, number>();

  constructor(private readonly ticks: Tick[]) {}

  addSample(bytes: number, timeNs: number): void {
    const tick = covering(this.ticks, timeNs);
    this.sampled.set(tick, (this.sampled.get(tick) ?? 0) + bytes);
  }

  /** Returns undefined if the loop is so short that the counter gives less than half of its bytes. */
  total(segments: Pick<LoopSegment, 'offset' | 'endNs'>[]): number | undefined {
    const atEnds = new Map(this.sampled);
    let counted = 0;
    for (const [i, next] of this.ticks.slice(1).entries()) {
      const tick = at(this.ticks, i);
      const segment = covering(segments, tick.offset - reachNs);
      if (!segment || next.offset > segment.endNs - reachNs) continue;
      counted += next.allocatedBytes - tick.allocatedBytes;
      atEnds.delete(tick);
    }
    const estimated = sum([...atEnds.values()]);
    return counted > estimated ? Math.round(counted + estimated) : undefined;
  }
}
