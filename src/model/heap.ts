// This file defines what `gc` observes. It is part of the saved format; see run.ts.
import * as z from 'zod';
import { profileSchema } from './profile.js';

const amount = z.number().nonnegative();
const index = z.int().nonnegative();

const collection = z.object({
  /** The time counts from the start of what was observed. */
  atNs: amount,
  generation: index.max(2),
  reason: z.string(),
  pauseNs: amount,
  /** A background collection took this long from its start to its end. */
  backgroundNs: amount.optional(),
  promotedBytes: amount,
  /** Only older objects kept these bytes alive, and `cardNs` was spent looking through those objects. */
  cardBytes: amount,
  cardNs: amount,
  /** These are the sizes afterwards of generations 0 to 2, the large-object heap and the pinned one. */
  heapBytes: z.array(amount),
  /** This loop of Main was running. */
  loop: index.optional(),
});

/** These figures are sampled, except that the total is counted where `counted` says so. */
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
  /** This says when it was first and last seen, and how long it ran in all. */
  fromNs: amount,
  toNs: amount,
  ns: amount,
  /** It may also have waited for up to this long, just before or after it was seen. */
  unseenNs: amount.optional(),
  pageFaults: amount.optional(),
  /** This says what was in generations 0 and 1 when it began, dead or alive. */
  youngBytes: amount.optional(),
  allocated,
});

export const heapSchema = z.object({
  /** So much time was observed, and so many operations were done in it. A program is one operation. */
  ns: amount,
  operations: z.number().positive(),
  /** The server collector has more than one heap. */
  heaps: index,
  /** Mono's collector tells nothing of cards, and what was promoted only for generation 0. Those figures are then 0. */
  isSgen: z.boolean().optional(),
  collections: z.array(collection),
  /** This is absent if the trace has no allocation events. */
  allocated: allocated.optional(),
  allocations: profileSchema,
  /** These are the allocations whose objects outlived a collection. They may come from a recording of their own. */
  survivors: profileSchema.optional(),
  loops: z.array(loop).optional(),
});

export type Heap = z.infer<typeof heapSchema>;
export type Collection = z.infer<typeof collection>;
export type Allocated = z.infer<typeof allocated>;
export type Loop = z.infer<typeof loop>;
