// What `--json` prints. Times are nanoseconds, sizes bytes, shares 0 to 1 and intervals 95%.
// Figures are per operation. One that was not measured is null or absent.

import type { SavedCaveat } from './caveats.js';
import type { Counters, Counts, Misses } from './counts.js';

export type Verdict = 'faster' | 'slower' | 'same' | 'unclear';

export interface Summary {
  version: 1;
  /** What concerns the whole run, such as settings that were not applied. */
  notes: string[];
  cases: CaseSummary[];
  /** With a limit such as --fail-above. */
  gate?: Gate;
}

export type LimitKind = 'time' | 'bytes' | 'instructions';

export interface Gate {
  /** This is true only if the status is "passed". */
  passed: boolean;
  /** A gate is inconclusive if nothing failed, but something could not be checked. */
  status: 'passed' | 'failed' | 'inconclusive';
  /** Each is the share by which NEW may exceed OLD. */
  limits: Partial<Record<LimitKind, number>>;
  /** The number of cases that are known to be within every limit. */
  within: number;
  /** The cases that are over a limit. */
  tripped: { name: string; kind: LimitKind; text: string }[];
  /** The cases that may or may not be over a limit. */
  unchecked: Gate['tripped'];
  /** What else fails the gate: a case that failed, or a missing shard. */
  failures: string[];
  /** What else makes it inconclusive, such as an interrupted run. */
  omissions: string[];
}

export interface CaseSummary {
  /** BenchmarkDotNet's FullName. */
  name: string;
  /** The runtime and settings, or the job's id. */
  variant: string;
  /** In a comparison. */
  side?: 'old' | 'new';
  status: 'ok' | 'failed' | 'skipped';
  message?: string;
  caveats: SavedCaveat[];
  /** The number of processes measured. */
  launches?: number;
  /** With fewer than three processes there is no interval. */
  time?: { mean: number; low: number | null; high: number | null };
  allocatedBytes?: number;
  /** The longest run of calls in one process. A cost that first comes later than that was not seen. */
  horizon?: { operations: number; time: number };
  /** The CPU time of all other threads while the benchmark was timed. It is absent where it is negligible. */
  otherThreadsTime?: number;
  /** This case's time over the reference's; absent on the reference itself. */
  versus?: { name: string; variant: string; ratio: number; low: number | null; high: number | null; verdict: Verdict };
  gc?: Gc;
  /** The samples behind `methods` and `lines`. */
  samples?: number;
  /** Shares of the time, hottest first. */
  methods?: { name: string; self: number; total: number }[];
  /** Shares of the time from `profile`, and of the bytes from `gc`. Such a line includes what it calls that has no source. `count` gives the rest. */
  lines?: ({ file: string; line: number; share?: number; hits?: number; instructions?: number } & Partial<Misses>)[];
  counters?: Counters;
  /** How many calls the instruction count rests on. */
  examinedCalls?: Counts['examinedCalls'];
  /** From `count`: how often each method's own code was entered. */
  calls?: { name: string; count: number }[];
  /** For a part of a program that it marked itself. */
  region?: { name: string; entries: number; time: number };
  /** Those of Main, in source order. A loop that no sample fell in has no time. */
  loops?: {
    file: string;
    firstLine: number;
    lastLine: number;
    time: number | null;
    pageFaults: number | null;
    gc: Gc;
  }[];
  /** Weightiest first. */
  findings?: Finding[];
  explanation?: Explanation;
  /** For a whole program. JIT time is that of all threads. */
  program?: { peakBytes: number | null; startUpShare: number; jitShare: number };
  /** Medians of fresh processes, and each method's share of the first call's JIT time. */
  firstCall?: { first: number; second: number; jitTime: number | null; methods: { name: string; share: number }[] };
  threading?: { completedWorkItems: number; lockContentions: number };
  exceptions?: number;
}

export interface Gc {
  /** Each collection counts once, under its oldest generation. */
  collections: [number, number, number];
  /** The share of the time in pauses. */
  timeShare: number;
  /** The rest is given by `gc`. */
  pauseTime?: number;
  /** The time from start to end of the collections that ran beside the program. */
  backgroundTime?: number;
  allocatedBytes?: number;
  promotedBytes?: number;
  /** What only older objects kept alive, and the time spent looking through those. */
  cardBytes?: number;
  cardTime?: number;
  /** These two are sampled. */
  largeObjectBytes?: number;
  types?: { name: string; bytes: number }[];
}

export type Cause =
  | 'allocation'
  | 'boxing'
  | 'gc-survival'
  | 'large-objects'
  | 'cache-misses'
  | 'branch-misses'
  | 'page-faults'
  | 'bounds-checks'
  | 'not-inlined'
  | 'vectorization'
  | 'slow-instruction'
  | 'more-work'
  | 'exceptions'
  | 'lock-contention'
  | 'waiting'
  | 'jit-time'
  | 'dead-code'
  | 'code-alignment';

export interface Finding {
  kind: Cause;
  /** What was measured. */
  text: string;
  file?: string;
  line?: number;
  /** From `explain`: its estimated share of the difference, what that estimate assumes, and what to try. */
  share?: number;
  inferred?: string;
  advice?: string;
}

/** What goes with the findings of `explain`. */
export interface Explanation {
  /** The faster case. Without one, shares are of the case's own time. */
  against?: { name: string; variant: string };
  /** The share that no finding accounts for. */
  unexplained: number;
  ruledOut: Cause[];
  unchecked: { kind: Cause; reason: string }[];
  /** What the faster case costs in code size or memory. */
  price?: string;
}
