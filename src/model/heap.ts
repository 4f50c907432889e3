// What `gc` observes. It is part of the saved format; see run.ts.
import { z } from 'zod';
import { profileSchema } from './profile.js';

const amount = z.number().nonnegative();
const index = z.int().nonnegative();

const collection = z.object({
  /** From the start of what was observed. */
  atNs: amount,
  generation: index.max(2),
  reason: z.string(),
  pauseNs: amount,
  /** For a background collection, the time from its start to its end. */
  backgroundNs: amount.optional(),
  promotedBytes: amount,
  /** What only older objects kept alive, and the time spent looking through those. */
  cardBytes: amount,
  cardNs: amount,
  /** Afterwards: generations 0 to 2, the large-object heap and the pinned one. */
  heapBytes: z.array(amount),
  /** The loop of Main that was running. */
  loop: index.optional(),
});

/** Sampled, except that the total is counted where `counted` says so. */
const allocated = z.object({
  bytes: amount,
  counted: z.boolean(),
  largeBytes: amount,
  types: z.array(z.object({ name: z.string(), bytes: amount, boxed: z.boolean().optional() })),
});

const loop = z.object({
  file: z.string(),
  firstLine: index,
  lastLine: index,
  /** When it was first and last seen, and how long it ran in all. */
  fromNs: amount,
  toNs: amount,
  ns: amount,
  pageFaults: amount.optional(),
  /** What was in generations 0 and 1 when it began, dead or alive. */
  youngBytes: amount.optional(),
  allocated,
});

export const heapSchema = z.object({
  /** The time observed, and the operations done in it: 1 for a program. */
  ns: amount,
  operations: z.number().positive(),
  /** More than one under the server collector. */
  heaps: index,
  collections: z.array(collection),
  /** Absent if the trace has no allocation events. */
  allocated: allocated.optional(),
  allocations: profileSchema,
  loops: z.array(loop).optional(),
});

export type Heap = z.infer<typeof heapSchema>;
export type Collection = z.infer<typeof collection>;
export type Allocated = z.infer<typeof allocated>;
export type Loop = z.infer<typeof loop>;
