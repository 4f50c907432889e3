// A caveat is a reason to doubt a figure. It travels with the case that it concerns, and is shown beside that figure.

/** Scripts test for these names, so a kind is never renamed. docs/caveats.md explains each one. */
export type CaveatKind =
  | 'allocations-watched'
  | 'background-allocation'
  | 'busy-machine'
  | 'cleanup-failed'
  | 'code-alignment'
  | 'cut-off'
  | 'deferred'
  | 'different-results'
  | 'drift'
  | 'empty-method'
  | 'evicted-data'
  | 'few-samples'
  | 'few-snapshots'
  | 'harness-left-out'
  | 'imported'
  | 'interrupted'
  | 'isolated'
  | 'jit-active'
  | 'kernel-inferred'
  | 'line-uncertain'
  | 'lost-events'
  | 'machine-drift'
  | 'no-kernel-sampler'
  | 'no-lines'
  | 'no-names'
  | 'no-percentiles'
  | 'not-applied'
  | 'not-confirmed'
  | 'not-counted'
  | 'not-final-tier'
  | 'not-studied'
  | 'not-together'
  | 'other-clock'
  | 'other-code'
  | 'other-threads'
  | 'own-thread-only'
  | 'parameter-not-set'
  | 'partly-traced'
  | 'periodic-sampling'
  | 'precision-not-reached'
  | 'rare-cost'
  | 'retains-memory'
  | 'safepoint-bias'
  | 'simulated'
  | 'slow-processes'
  | 'stopped'
  | 'survivors-followed'
  | 'suspended'
  | 'throttled'
  | 'too-few-launches'
  | 'too-many-threads'
  | 'unoptimized'
  | 'unstable-values';

export interface Caveat {
  kind: CaveatKind;
  text: string;
}

/** This is a caveat as a saved run holds it. A later release may have written a kind that this one does not know. */
export interface SavedCaveat {
  kind: string;
  text: string;
}

export const suspendedCaveat: Caveat = {
  kind: 'suspended',
  text: 'jitlens was suspended during this measurement, for example by Ctrl-Z. The times may include that pause, so run it again.',
};

export function hasCaveat(caveats: readonly SavedCaveat[], kind: CaveatKind): boolean {
  return caveats.some((caveat) => caveat.kind === kind);
}
