// The engine's own state for a case while it is being timed. None of it leaves this folder, except as a returned value.

import type { Case } from '../../model/case.js';
import { type Caveat, hasCaveat } from '../../model/caveats.js';
import type { Returned } from '../../model/returned.js';
import type { CaseResult, Launch } from '../../model/run.js';
import type { ValueDifference } from '../../model/value-difference.js';
import type { Tiering } from '../../runtimes/runtime.js';
import type { Benchmark, Program } from '../../targets/workload.js';
import type { TimePattern } from './long-run.js';

/** What a benchmark's first process showed. Later processes start from it. */
export interface Calibration {
  /** The time of one warm-up step before optimization. It decides the tiering. */
  coldStepNs: number;
  tiering: Tiering;
  /** The tiering delay that its setup needs. */
  delayMs?: number;
  /** The process runs far slower than usual, so its setup's time must not raise the delay. */
  isSlowed?: boolean;
  /** The time of one call to the optimized code. */
  callNs?: number;
  /** The least that a call has taken, on average over a slice. */
  fastestNs?: number;
  /** This is the mean time of a call at the end of the long run, without GC pauses, for a case with much data. */
  settledNs?: number;
  /** The least time that a batch of empty calls took, in each wave whose cores this case judged. See cores.ts. */
  fastestEmptyNs?: number[];
  unrolled?: boolean;
  /** Whether the benchmark waits or uses other threads. */
  threaded?: boolean;
  /** Whether other threads do a good part of its work. */
  parallel?: boolean;
  /** If it spends much of its time in rare collections, this is the time from one to the next. Otherwise it is null. */
  cycleNs?: number | null;
  /** Whether those collections include the older generations. */
  collectsOlder?: boolean;
  /** How long it takes to get its data back into the caches after another process ran. */
  leadInNs?: number;
  /** The first process spent this long on calibration before its long run, and its first calls cost this much. */
  beginning?: { callNs: number; bytesPerCall: number; ns: number };
  /** After its warm-up, a process is called for this much longer, because the long run showed that it was not yet steady. */
  agingNs?: number;
  /** If this is set, the usual slices would miss some of its cost, and each process takes one long run in their place. */
  longRun?: { pattern: TimePattern; durationNs: number };
}

/** What the engine has found out about a case. A second measurement of the case starts from it. */
export interface Learned {
  calibration?: Calibration | undefined;
  lookAhead?: CaseResult['lookAhead'];
  writesFiles?: boolean | undefined;
  /** How much memory one of its processes takes. */
  memoryBytes?: number | undefined;
  /** What a program's first run counted, and the input that it read. */
  countedRun?: { program: NonNullable<CaseResult['program']>; input: Buffer } | undefined;
}

export interface ActiveCase<W extends Benchmark | Program = Benchmark | Program> extends Learned {
  readonly workload: W;
  readonly operationsPerInvoke: number;
  launches: Launch[];
  /** The error rate that is left for its comparison. */
  alpha: number;
  caveats: Caveat[];
  /** Whether its next process is asked what the benchmark returns. `results` has the answers of each process so far. */
  wantsResult?: boolean;
  results?: Returned[][];
  /** This is set if its result surely differs from the reference's. */
  difference?: ValueDifference | undefined;
  /** How the user's code failed. */
  failure?: string | undefined;
}

export function activeCase<W extends Benchmark | Program>(workload: W, learned: Learned = {}): ActiveCase<W> {
  return {
    ...learned,
    calibration: learned.calibration && { ...learned.calibration },
    workload,
    operationsPerInvoke: workload.kind === 'benchmark' ? workload.case.label.operationsPerInvoke : 1,
    launches: [],
    alpha: 0.05,
    caveats: [],
  };
}

export function isBenchmark(active: ActiveCase): active is ActiveCase<Benchmark> {
  return active.workload.kind === 'benchmark';
}

export function isProgramCase(active: ActiveCase): active is ActiveCase<Program> {
  return active.workload.kind === 'program';
}

/** A program that had to be interrupted has no time of its own, so it is not run again. */
export function canRunAgain({ failure, caveats }: ActiveCase): boolean {
  return failure === undefined && !hasCaveat(caveats, 'stopped');
}

export function addCaveat({ caveats }: ActiveCase, kind: Caveat['kind'], text: string): void {
  if (!hasCaveat(caveats, kind)) caveats.push({ kind, text });
}

/** Returns the counts that the benchmark asks for and that its runtime has. */
export function availableCounts({ case: { counts }, runtime }: Benchmark): Case['counts'] {
  return {
    threading: counts.threading && !runtime.lacks.includes('threading'),
    exceptions: counts.exceptions && !runtime.lacks.includes('exceptions'),
  };
}

/** Returns the number of calls in each timing, if the job or an iteration hook fixes it. */
export function fixedCalls({ case: { job, subject } }: Benchmark): number | undefined {
  const hooked = subject.hooks.IterationSetup ?? subject.hooks.IterationCleanup;
  return job.invocationCount ?? (hooked || job.strategy !== 'Throughput' ? 1 : undefined);
}
