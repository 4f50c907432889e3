import type { Case } from '../../model/case.js';
import type { CaseResult } from '../../model/run.js';
import type { ProbeLimits } from '../../runtimes/probe-client/process.js';
import type { Launcher, Runtime, Tiering } from '../../runtimes/runtime.js';
import type { Random } from '../../stats/random.js';

/** What runs the cases of one framework. */
export interface Venue {
  runtime: Runtime;
  launcher: Launcher;
  assembly: string;
}

export interface TimingSettings extends ProbeLimits {
  random: Random;
  quick: boolean;
  /** The half-width that intervals should reach, as a share. */
  precision: number | undefined;
  /** The time to spend on each case; undefined for the default. */
  budgetMs: number | undefined;
  /** Never let two cases' processes live at once. */
  isolate: boolean;
  /** Called between waves, when nothing is being timed. */
  onWave(): void;
}

/** What a case's first process showed. Later ones start from it. */
export interface Pace {
  /** One step of warm-up before optimization, which is what decides the tiering. */
  coldStepNs: number;
  tiering: Tiering;
  /** One call to the optimized code. */
  callNs?: number;
  /** The least that a call has taken, on average over a slice. */
  fastestNs?: number;
  unrolled?: boolean;
  /** Whether it waits or uses other threads. */
  threaded?: boolean;
  /** Whether other threads do a good part of its work. */
  parallel?: boolean;
  /** For a case that spends much of its time in rare collections, the time from one to the next; else null. */
  cycleNs?: number | null;
  /** How long it takes to get its data back into the caches after another process ran. */
  leadInNs?: number;
  /** For a case whose time comes in a few long calls among many short ones, the length of such a call. */
  lumpNs?: number | undefined;
}

/** A case while it is being measured. */
export interface Member {
  case: Case;
  venue: Venue;
  result: CaseResult;
  pace?: Pace;
  writesFiles?: boolean;
  memoryBytes?: number;
}

export function addCaveat({ result }: Member, kind: string, text: string): void {
  if (!result.caveats.some((caveat) => caveat.kind === kind)) result.caveats.push({ kind, text });
}

/** Those that the case asks for and its runtime has. */
export function countsOf({ case: { counts }, venue: { runtime } }: Member): Case['counts'] {
  return {
    threading: counts.threading && !runtime.lacks.includes('threading'),
    exceptions: counts.exceptions && !runtime.lacks.includes('exceptions'),
  };
}

/** The calls in each timing, where they are not ours to choose. */
export function fixedCalls({ job, subject }: Case): number | undefined {
  const hooked = subject.hooks.IterationSetup ?? subject.hooks.IterationCleanup;
  return job.invocationCount ?? (hooked || job.strategy !== 'Throughput' ? 1 : undefined);
}
