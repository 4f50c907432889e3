// This file says why the runtime started a collection. A saved run holds these words, so they are part of its format.

export const gcReasons = {
  allocation: 'allocation',
  induced: 'GC.Collect',
  lowMemory: 'low memory',
  empty: 'empty',
  largeAllocation: 'large allocation',
  outOfSpace: 'out of space',
  outOfLargeSpace: 'out of large-object space',
  internal: 'internal',
  memoryLoad: 'memory load',
  tuning: 'tuning',
  other: 'other',
} as const;

export function triggerOf(reason: string): 'induced' | 'large-objects' | 'other' {
  if (reason === gcReasons.induced) return 'induced';
  return reason === gcReasons.largeAllocation || reason === gcReasons.outOfLargeSpace ? 'large-objects' : 'other';
}
