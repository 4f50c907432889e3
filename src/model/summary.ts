// What `--json` prints. Times are nanoseconds, sizes bytes, shares 0 to 1 and intervals 95%.
// Figures are per operation. One that was not measured is null or absent.
import type { Caveat } from './run.js';

export type Verdict = 'faster' | 'slower' | 'same' | 'unclear';

export interface Summary {
  version: 1;
  /** What concerns the whole run, such as settings that were not applied. */
  notes: string[];
  cases: CaseSummary[];
}

export interface CaseSummary {
  /** BenchmarkDotNet's FullName. */
  name: string;
  /** The runtime and settings, or the job's id. */
  variant: string;
  status: 'ok' | 'failed' | 'skipped';
  message?: string;
  caveats: Caveat[];
  /** The number of processes measured. */
  launches?: number;
  /** With fewer than three processes there is no interval. */
  time?: { mean: number; low: number | null; high: number | null };
  allocatedBytes?: number;
  /** This case's time over the reference's; absent on the reference itself. */
  versus?: { name: string; variant: string; ratio: number; low: number | null; high: number | null; verdict: Verdict };
  /** Each collection counts once, under its oldest generation. */
  gc?: { collections: [number, number, number]; timeShare: number };
  threading?: { completedWorkItems: number; lockContentions: number };
  exceptions?: number;
}
