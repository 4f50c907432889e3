// This file holds the one definition of why garbage collections are slow. `gc` applies it to a program or one of its
// loops, and `explain` to what one case has beyond another.
import { triggerOf } from '../../model/gc-reasons.js';
import type { Allocated, Collection } from '../../model/heap.js';
import { sum } from '../../stats/moments.js';
import { collecting } from './thresholds.js';

/** This is what some code asks of the collector. */
export interface CollectorLoad {
  /** This is undefined if the trace has no allocation events. */
  allocatedBytes: number | undefined;
  largeBytes: number;
  promotedBytes: number;
  pauseNs: number;
  /** This part of the pauses was asked for with GC.Collect. */
  inducedPauseNs: number;
  /** This part of the pauses was triggered by large objects. */
  largePauseNs: number;
  /** This part of the pauses was spent looking through older objects that had been written to. */
  cardNs: number;
}

/** With `volume`, no collection is slow by itself, and their cost follows from how much is allocated. */
export type CollectionCause = 'induced' | 'large-objects' | 'survivors' | 'writes-to-old-objects' | 'volume';

export function whyCollectionsAreSlow(load: CollectorLoad): CollectionCause {
  const { allocatedBytes, pauseNs } = load;
  if (load.inducedPauseNs > collecting.majority * pauseNs) return 'induced';
  if (load.largePauseNs > collecting.majority * pauseNs) return 'large-objects';
  // A short recording may hold no collection. The bytes then tell what will trigger the next one.
  if (pauseNs === 0 && load.largeBytes > collecting.majority * (allocatedBytes ?? 0)) return 'large-objects';
  if (allocatedBytes !== undefined && load.promotedBytes > collecting.survivingShare * allocatedBytes)
    return 'survivors';
  return load.cardNs > collecting.olderObjectsShare * pauseNs ? 'writes-to-old-objects' : 'volume';
}

/** Returns the load of one operation. */
export function collectorLoad(
  collections: Collection[],
  allocated: Allocated | undefined,
  operations = 1,
): CollectorLoad {
  const mean = (figure: (collection: Collection) => number) => sum(collections.map(figure)) / operations;
  return {
    allocatedBytes: allocated && allocated.bytes / operations,
    largeBytes: (allocated?.largeBytes ?? 0) / operations,
    promotedBytes: mean(({ promotedBytes }) => promotedBytes),
    pauseNs: mean(({ pauseNs }) => pauseNs),
    inducedPauseNs: mean(({ reason, pauseNs }) => (triggerOf(reason) === 'induced' ? pauseNs : 0)),
    largePauseNs: mean(({ reason, pauseNs }) => (triggerOf(reason) === 'large-objects' ? pauseNs : 0)),
    cardNs: mean(({ cardNs }) => cardNs),
  };
}

/**
 * Returns what `own` has beyond `other`. The allocated bytes stay whole, since the other bytes are judged against them.
 */
export function loadBeyond(own: CollectorLoad, other: CollectorLoad): CollectorLoad {
  const beyond = (figure: Exclude<keyof CollectorLoad, 'allocatedBytes'>) => Math.max(0, own[figure] - other[figure]);
  return {
    allocatedBytes: own.allocatedBytes,
    largeBytes: beyond('largeBytes'),
    promotedBytes: beyond('promotedBytes'),
    pauseNs: beyond('pauseNs'),
    inducedPauseNs: beyond('inducedPauseNs'),
    largePauseNs: beyond('largePauseNs'),
    cardNs: beyond('cardNs'),
  };
}
