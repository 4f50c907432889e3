// This file defines what `--json` prints. Times are nanoseconds, sizes bytes, shares 0 to 1 and intervals 95%.
// Figures are per operation. One that was not measured is null or absent.
// The types and the published JSON Schema both come from these schemas. The commands import only the types.
import * as z from 'zod';
import { bisectSummarySchema } from './bisect.js';
import { countsSchema } from './counts.js';
import { type WaitKind, waitRows } from './wall.js';

const text = z.string();
const texts = z.array(text);
const figure = z.number();
const whole = z.int();

const verdict = z.enum(['faster', 'slower', 'same', 'unclear']);

/** `lastLine` is set where only a range of lines is known. */
const range = z.object({ file: text, line: whole, lastLine: whole.optional() });
const codeLine = range.extend({ method: text });

const limitKind = z.enum(['time', 'bytes', 'instructions']);
const limitChecks = z.array(z.object({ name: text, kind: limitKind, text }));

const gate = z.object({
  /** This is true only if the status is "passed". */
  passed: z.boolean(),
  /** A gate is inconclusive if nothing failed, but something could not be checked. */
  status: z.enum(['passed', 'failed', 'inconclusive']),
  /** Each is the share by which NEW may exceed OLD. */
  limits: z.partialRecord(limitKind, figure),
  /** This is the number of cases that are known to be within every limit. */
  within: whole,
  /** These cases are over a limit. */
  tripped: limitChecks,
  /** These cases may or may not be over a limit. */
  unchecked: limitChecks,
  /** This says what else fails the gate: a case that failed, or a missing shard. */
  failures: texts,
  /** This says what else makes it inconclusive, such as an interrupted run. */
  omissions: texts,
});

const waitKinds = Object.keys(waitRows) as WaitKind[];

const wait = z.object({
  kind: z.enum(waitKinds),
  time: figure,
  /** This is the innermost of the user's methods. A wait outside the user's code has a name in brackets. */
  method: text,
  ...range.partial().shape,
  /** While this waits for a lock, the thread that holds the lock is mostly here. */
  holder: codeLine.optional(),
});

/** `unknown` is time that no sample fell in, or that went into tracing. */
const timeSplit = z.partialRecord(z.enum(['running', ...waitKinds, 'unknown']), figure);

/** The times are those of one request, from its start to its end inside the server. */
const request = z.object({
  /** This is a name such as "GET /orders/{id}". */
  route: text,
  count: whole,
  p50: figure,
  p99: figure,
  mean: figure,
  /** This is the route's share of the time of all requests. */
  share: figure,
  /** These requests had not ended when the recording did. They are in no other figure. */
  unfinished: whole,
  /** Each request is a WebSocket or a stream, so its time is the length of a connection. */
  isStream: z.literal(true).optional(),
  /** The next three are sampled. `time` adds up to `mean`, and the shares of `lines` are of that. */
  cpuTime: figure.optional(),
  time: timeSplit,
  lines: z.array(range.extend({ share: figure })),
  /** `time` is that of all such calls of one request. Literals in `text` are masked. */
  calls: z.array(
    z.object({ kind: z.enum(['query', 'http']), text, perRequest: figure, time: figure, ...codeLine.partial().shape }),
  ),
});

const gc = z.object({
  /** Each collection counts once, under its oldest generation. */
  collections: z.tuple([figure, figure, figure]),
  /** This is the share of the time in pauses. */
  timeShare: figure,
  /** The rest is given by `gc`. */
  pauseTime: figure.optional(),
  /** This is the time from start to end of the collections that ran beside the program. */
  backgroundTime: figure.optional(),
  allocatedBytes: figure.optional(),
  promotedBytes: figure.optional(),
  /** Only older objects kept these bytes alive, and `cardTime` was spent looking through those objects. */
  cardBytes: figure.optional(),
  cardTime: figure.optional(),
  /** These two are sampled. */
  largeObjectBytes: figure.optional(),
  types: z.array(z.object({ name: text, bytes: figure })).optional(),
  /** These lines allocated the objects that outlived a collection. They are sampled too, and `share` is of all survivors. */
  survivors: z.array(range.extend({ share: figure, bytes: figure })).optional(),
});

const residentParts = z.object({
  liveHeapBytes: figure,
  /** This is garbage, gaps between objects, and space that the collector keeps for reuse. */
  freeHeapBytes: figure,
  codeBytes: figure,
  stackBytes: figure,
  fileBytes: figure,
  nativeBytes: figure,
});

/** `doubling` is how a collection of plain values looks, whether it leaks or is still filling. */
const growthVerdict = z.enum(['leak', 'levelled', 'doubling', 'unclear']);

/** These are the objects of one holder. `bytes` includes what they refer to, which is mostly of the types in `contents`. */
const heldObjects = z.object({
  name: text,
  contents: texts,
  count: figure,
  bytes: figure,
  heldBy: texts,
  /** So many of the objects were sampled when they were allocated. The shares of `lines` are of those. */
  samples: figure.optional(),
  /** A line in a constructor has the line that calls it. In a running process, a line may stand for code inlined there. */
  lines: z
    .array(
      codeLine.extend({
        share: figure,
        source: text.optional(),
        caller: range.optional(),
        mayBeInlined: z.boolean().optional(),
      }),
    )
    .optional(),
  /** This is the only line of the user's code that creates the type. It is given where `lines` is empty or may be inlined. */
  createdAt: z.object({ file: text, line: whole, method: text, source: text.optional() }).optional(),
});

/** This describes the last snapshot of a heap. Growth is that since the first. */
const memory = z.object({
  liveBytes: figure,
  growthBytes: figure.optional(),
  objects: figure,
  /** This is the longest time for which a snapshot stopped the process. */
  pauseTime: figure.nullable(),
  /** This is the process's physical memory. Its parts add up to the total, and are known only on Linux. */
  resident: z.object({ totalBytes: figure, parts: residentParts.optional() }).nullable(),
  /** `time` counts from when jitlens began to watch. */
  snapshots: z.array(
    z.object({
      time: figure,
      operations: figure.optional(),
      liveBytes: figure,
      residentBytes: figure.nullable(),
      pauseTime: figure.nullable(),
    }),
  ),
  /** These hold the most bytes. Each object counts for one holder, which is the nearest. */
  holders: z.array(heldObjects),
  /** Each verdict of `leak` is also a finding. */
  growing: z.array(heldObjects.extend({ growthBytes: figure, growthCount: figure, verdict: growthVerdict })).optional(),
  /**
   * The type that retains most comes first. A type's growth is that of its own bytes. `heldBy` starts at the root and
   * leads to most of them. It is empty for small types.
   */
  types: z.array(
    z.object({
      name: text,
      count: figure,
      bytes: figure,
      retainedBytes: figure,
      growthBytes: figure.optional(),
      heldBy: texts,
    }),
  ),
});

/** Only a service, or another running process, can have these. */
const requestCause = z.enum(['repeated-queries', 'sequential-awaits', 'blocked-on-task']);

/** Only `memory` finds this. It explains no time. */
const heapCause = z.enum(['memory-leak']);

/** These can explain the time of any code. */
export const timeCause = z.enum([
  'allocation',
  'boxing',
  'gc-survival',
  'large-objects',
  'cache-misses',
  'branch-misses',
  'page-faults',
  'bounds-checks',
  'not-inlined',
  'vectorization',
  'slow-instruction',
  'more-work',
  'exceptions',
  'lock-contention',
  'waiting',
  'jit-time',
  'dead-code',
  'code-alignment',
  'repeated-setup',
  'dependency-chain',
  'false-sharing',
  'forced-gc',
  'system-calls',
  'task-overhead',
]);

const cause = z.enum([...timeCause.options, ...requestCause.options, ...heapCause.options]);

/** `ratio` is the time with the change over the time without it, and `low` and `high` are its interval. */
const triedChange = z.object({
  change: text,
  ratio: figure,
  low: figure,
  high: figure,
  verdict,
  /** `git apply` takes this text. */
  patch: text.optional(),
  /** The patch's paths start from this folder. Without one, they start from where jitlens was run. */
  patchFolder: text.optional(),
  /** For a runtime setting, these are the lines for the project file, and what it costs in memory. */
  projectLines: text.optional(),
  price: text.optional(),
});

const finding = z.object({
  kind: cause,
  /** This says what was measured. */
  text,
  ...range.partial().shape,
  /** The rest comes from `explain`. The line is in this method, and has this text. */
  method: text.optional(),
  source: text.optional(),
  /** In a comparison, this is set if the other side does not have the line. */
  changed: z.boolean().optional(),
  /** In a comparison, this is set if the two sides differ anywhere in the method. */
  inChangedMethod: z.boolean().optional(),
  /** If the line is in a changed method or in a loop, this is the deepest line beneath it that holds the difference. */
  spentAt: codeLine.optional(),
  /** This is the estimated share of the difference. It is above 1 if the slower case saves time elsewhere. */
  share: figure.optional(),
  /** In a service, `share` is of the time of all requests. The cause is in this route, and has this share of its time. */
  route: text.optional(),
  routeShare: figure.optional(),
  /** The cause leads to these, in this order. Its share includes theirs. */
  leadsTo: z.array(cause).optional(),
  /** Its share is a part of that finding's. */
  partOf: cause.optional(),
  /** The evidence cannot tell these causes apart, so their common time was divided in proportion to their estimates. */
  overlaps: z.array(cause).optional(),
  /** For a leak, this is the path from the root to the objects. */
  heldBy: texts.optional(),
  /** These say what the estimate assumes, and what to try. */
  inferred: text.optional(),
  advice: text.optional(),
  /** `explain --try` made this change in a copy, and a second measurement confirmed the gain. */
  tried: triedChange.optional(),
});

/** This is what goes with the findings of `explain`. */
const explanation = z.object({
  /** This is the faster case. Without one, shares are of the case's own time. */
  against: z.object({ name: text, variant: text }).optional(),
  /** This is the share that no finding accounts for. */
  unexplained: figure,
  /** The evidence that could have shown these causes did not. */
  ruledOut: z.array(cause),
  /** These causes were seen, but have no notable share of their own. */
  minor: z.array(cause).optional(),
  unchecked: z.array(z.object({ kind: cause, reason: text })),
  /** This says what the faster case costs in code size or memory. */
  price: text.optional(),
  /** With a numeric parameter, this says if the time of one case grows faster than that of the other. */
  growth: text.optional(),
  /** For a service or a running process, this says if its heap rose. */
  heapRise: text.optional(),
  /** `explain --try` also tried these changes, and does not offer them. */
  rejected: z.array(z.object({ change: text, reason: text })).optional(),
});

const interval = { low: figure.nullable(), high: figure.nullable() };

export const caseSummarySchema = z.object({
  /** This is BenchmarkDotNet's FullName. */
  name: text,
  /** This names the runtime and settings, or the job's id. */
  variant: text,
  /** These are its cells in the columns that the suite's config adds, such as a TagColumn. */
  columns: z.array(z.object({ name: text, text })).optional(),
  /** This is set in a comparison. */
  side: z.enum(['old', 'new']).optional(),
  status: z.enum(['ok', 'failed', 'skipped']),
  message: text.optional(),
  caveats: z.array(z.object({ kind: text, text })),
  /** This is the number of processes measured. */
  launches: whole.optional(),
  /** With fewer than three processes there is no interval. */
  time: z.object({ mean: figure, ...interval }).optional(),
  allocatedBytes: figure.optional(),
  /** With --threads, so many threads called at once. The rate is that of all together, and `time` is one over it. */
  threads: whole.optional(),
  operationsPerSecond: figure.optional(),
  /** With --percentiles, these are the times of whole calls. One is null if the calls were too short or too few for it. */
  percentiles: z
    .object({
      calls: figure,
      p50: figure.nullable(),
      p90: figure.nullable(),
      p99: figure.nullable(),
      max: figure.nullable(),
    })
    .optional(),
  /** The time grows as the parameter to the power of `exponent`. This is on a method's case with the largest value. */
  growth: z.object({ parameter: text, exponent: figure, low: figure, high: figure }).optional(),
  /** The longest run of calls in one process. A cost that first comes later than that was not seen. */
  horizon: z.object({ operations: figure, time: figure }).optional(),
  /** The CPU time of all other threads while the benchmark was timed. It is absent where it is negligible. */
  otherThreadsTime: figure.optional(),
  /** The ratio is this case's time over the reference's. This is absent on the reference itself. */
  versus: z.object({ name: text, variant: text, ratio: figure, ...interval, verdict }).optional(),
  /** One operation of a benchmark leaves this much alive. It is absent where the calls were too few to tell. */
  retainedBytes: figure.optional(),
  gc: gc.optional(),
  /** These are the sizes of the heap after collections, at even steps from the first to the last. `time` counts from the start. */
  heapTrend: z.array(z.object({ time: figure, bytes: figure, generation: whole })).optional(),
  memory: memory.optional(),
  /** This is the number of samples behind `methods` and `lines`. */
  samples: figure.optional(),
  /** These are shares of the time, with the hottest method first. */
  methods: z.array(z.object({ name: text, self: figure, total: figure })).optional(),
  /** These are the user's methods. `own` includes what a method calls in the framework, in packages and in the runtime. */
  ownMethods: z.array(z.object({ name: text, own: figure, total: figure })).optional(),
  /**
   * Each call is followed by the calls that it makes, whose `depth` is one more. `total` is a share of the time, or of
   * the bytes in `gc`. Calls with less than 1% are left out. Of a chain of framework methods that only call each other,
   * the first stands for all, and `skipped` counts the others.
   */
  callTree: z.array(z.object({ name: text, depth: whole, total: figure, skipped: whole.optional() })).optional(),
  /**
   * `share` is of the time in `profile` and of the bytes in `gc`, and includes calls to code without source. The other
   * figures come from `count`.
   */
  lines: z
    .array(
      range.extend({
        share: figure.optional(),
        hits: figure.optional(),
        instructions: figure.optional(),
        l1Misses: figure.optional(),
        cacheMisses: figure.optional(),
        branchMisses: figure.optional(),
      }),
    )
    .optional(),
  /** This is the share that is on no line. For `count`, it is a share of the instructions. */
  unplacedShare: figure.optional(),
  /** The longest wait comes first. For a service, each time is the sum over all requests. */
  waits: z.array(wait).optional(),
  /** The route with the most time comes first. */
  requests: z.array(request).optional(),
  /** This is set for a process that jitlens attached to, or that the measured program started. */
  process: z.object({ pid: whole, isChild: z.boolean() }).optional(),
  counters: countsSchema.shape.counters.optional(),
  /** This says how many calls the instruction count rests on. */
  examinedCalls: countsSchema.shape.examinedCalls,
  /** `count` says here how often each method's own code was entered. */
  calls: countsSchema.shape.calls,
  /** This is set on a part of a program that the program marked. */
  region: z.object({ name: text, entries: whole, time: figure }).optional(),
  /** These are the loops of Main, in source order. A loop that no sample fell in has no time. */
  loops: z
    .array(
      z.object({
        file: text,
        firstLine: whole,
        lastLine: whole,
        time: figure.nullable(),
        /** This is given if the loop may have waited unseen. Its time is then between `time` and this. */
        longestTime: figure.optional(),
        pageFaults: figure.nullable(),
        gc,
      }),
    )
    .optional(),
  /** The most important finding comes first. */
  findings: z.array(finding).optional(),
  explanation: explanation.optional(),
  /** This is set for a whole program. JIT time is that of all threads. */
  program: z.object({ peakBytes: figure.nullable(), startUpShare: figure, jitShare: figure }).optional(),
  /** The times are medians over fresh processes. Each method has its share of the first call's JIT time. */
  firstCall: z
    .object({
      first: figure,
      second: figure,
      jitTime: figure.nullable(),
      methods: z.array(z.object({ name: text, share: figure })),
    })
    .optional(),
  threading: z.object({ completedWorkItems: figure, lockContentions: figure }).optional(),
  exceptions: figure.optional(),
});

export const summarySchema = z.object({
  version: z.literal(1),
  /** Notes concern the whole run. For example, they name settings that were not applied. */
  notes: texts,
  cases: z.array(caseSummarySchema),
  /** This is present with a limit such as --fail-above. */
  gate: gate.optional(),
  /** This comes from `bisect`. */
  bisect: bisectSummarySchema.optional(),
});

export type Summary = z.infer<typeof summarySchema>;
export type CaseSummary = z.infer<typeof caseSummarySchema>;
export type Verdict = z.infer<typeof verdict>;
export type LimitKind = z.infer<typeof limitKind>;
export type Gate = z.infer<typeof gate>;
export type Wait = z.infer<typeof wait>;
export type TimeSplit = z.infer<typeof timeSplit>;
export type RequestSummary = z.infer<typeof request>;
export type Gc = z.infer<typeof gc>;
export type MemorySummary = z.infer<typeof memory>;
export type ResidentParts = z.infer<typeof residentParts>;
export type GrowthVerdict = z.infer<typeof growthVerdict>;
export type HeldObjects = z.infer<typeof heldObjects>;
export type Cause = z.infer<typeof cause>;
export type HeapCause = z.infer<typeof heapCause>;
export type RequestCause = z.infer<typeof requestCause>;
export type Finding = z.infer<typeof finding>;
export type TriedChange = z.infer<typeof triedChange>;
export type Explanation = z.infer<typeof explanation>;
