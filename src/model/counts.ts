// What `count` observes. It is part of the saved format; see run.ts.
import { z } from 'zod';
import { profileSchema } from './profile.js';

const amount = z.number().nonnegative();

const counter = z.union([
  z.object({
    value: amount,
    /** Whether it is a count on which repeats agreed. */
    exact: z.boolean(),
    source: z.enum(['hardware', 'kernel', 'stepped', 'callgrind', 'simulated', 'jit']),
    note: z.string().optional(),
  }),
  z.object({ unavailable: z.string() }),
]);

/** Per operation for a benchmark, and totals for a program. */
export const countsSchema = z.object({
  counters: z.record(z.string(), counter),
  /** Each instruction is a stack of its own, whose weight is how often it ran. */
  hits: profileSchema.optional(),
  /** For each of those stacks. */
  misses: z
    .object({ l1Misses: z.array(amount), cacheMisses: z.array(amount), branchMisses: z.array(amount) })
    .optional(),
  /** How often each method's own code was entered. Where it was inlined, it was not. */
  calls: z.array(z.object({ name: z.string(), count: amount })).optional(),
});

export type Counts = z.infer<typeof countsSchema>;
export type Counter = z.infer<typeof counter>;
export type Counters = Counts['counters'];
export type Misses = Record<keyof NonNullable<Counts['misses']>, number>;
