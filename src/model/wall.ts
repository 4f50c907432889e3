// This file defines what is observed of elapsed time: waits, and the requests of a service. It is part of the saved
// format; see run.ts.
import * as z from 'zod';
import { at } from './collections.js';
import { type FrameCategory, savedCategory } from './frame-category.js';
import { heapSchema } from './heap.js';
import { type Profile, profileSchema } from './profile.js';

const amount = z.number().nonnegative();
const index = z.int().nonnegative();

/** Each stack of a wall-clock profile that is not running ends in the row for its kind of wait. */
export const waitRows = {
  lock: 'lock-wait',
  task: 'task-block',
  sleep: 'sleep',
  io: 'io-wait',
  await: 'await',
  other: 'waiting',
} as const satisfies Record<string, FrameCategory>;

export type WaitKind = keyof typeof waitRows;

export function waitKindOf(category: FrameCategory | undefined): WaitKind | undefined {
  return (Object.keys(waitRows) as WaitKind[]).find((kind) => waitRows[kind] === category);
}

/** Returns what the end of a stack is doing. */
export function stateAt({ stacks, sites, methods }: Profile, stack: number): WaitKind | 'running' | 'unknown' {
  const category = savedCategory(at(methods, at(sites, at(stacks.site, stack)).method));
  if (category === 'not-sampled' || category === 'tracing') return 'unknown';
  return waitKindOf(category) ?? 'running';
}

/** This is a line of the user's code. Its text is among the sources of the profile. */
const codeLine = z.object({ method: z.string(), file: z.string(), line: index, lastLine: index.optional() });

/** `loop` is the innermost of the user's lines above it that lies in a loop, and `startLine` is where that loop starts. */
const origin = z.object({ at: codeLine, loop: codeLine.extend({ startLine: index }).optional() });

/** These are queries with one text, or HTTP calls with one shape of URL. The figures are means for one request. */
const call = z.object({
  kind: z.enum(['query', 'http']),
  text: z.string(),
  perRequest: amount,
  ns: amount,
  /** This share of the calls began while another call of the request was still open. */
  overlapping: amount,
  origin: origin.optional(),
});

/** One async method awaits at this line, `perRequest` times in a request and for `ns` in all. */
const awaitSite = z.object({
  origin,
  /** This is the method whose task is awaited, such as "Task.Delay". */
  callee: z.string().optional(),
  perRequest: amount,
  /** This is the mean number of times that one call of the method awaits here. */
  perCall: amount,
  ns: amount,
});

const route = z.object({
  /** This is a name such as "GET /orders/{id}". The profile has a root of this name. */
  route: z.string(),
  /** These requests began and ended during the recording. The next three figures are theirs. */
  count: index,
  totalNs: amount,
  p50Ns: amount,
  p99Ns: amount,
  /** These had not ended when the recording did. */
  unfinished: index,
  /** Each request is a WebSocket or a stream, and lasts as long as its connection. */
  isStream: z.literal(true).optional(),
  /** This is the CPU time of one request, from so many samples. Only the kernel's sampler gives it. */
  cpu: z.object({ ns: amount, samples: index }).optional(),
  calls: z.array(call),
  awaits: z.array(awaitSite),
  /** Only the routes that take the most CPU time have this. */
  heap: heapSchema.optional(),
});

export const wallSchema = z.object({
  /** So much time was observed, and so many operations were done in it. A program or a process is one operation. */
  ns: amount,
  operations: z.number().positive(),
  /** A benchmark or a program was seen from start to end, and waits even while nothing is under way. A process is then idle. */
  isWholeRun: z.boolean(),
  /**
   * Without routes, its weights add up to the elapsed time, and things that happen at once share a moment equally. With
   * routes, each request's time counts in full.
   */
  profile: profileSchema,
  /** While threads waited at a line for a lock, its holder was seen at `holder` in this share of the samples. */
  holders: z.array(z.object({ waiter: codeLine, holder: codeLine, share: amount })),
  /** These are the numbers of threads in the thread pool. It was `starved` for the share of the time in which none was free. */
  pool: z.object({ first: index, most: index, starved: amount }).optional(),
  routes: z.array(route).optional(),
});

export type Wall = z.infer<typeof wallSchema>;
export type Route = z.infer<typeof route>;
export type RouteCall = z.infer<typeof call>;
export type AwaitSite = z.infer<typeof awaitSite>;
export type CodeLine = z.infer<typeof codeLine>;
export type CallOrigin = z.infer<typeof origin>;
