import type { Launch } from '../../model/run.js';
import type { ActiveCase } from './active-case.js';

/** One process of one case, as a wave drives it. If the user's code fails, a method throws a WorkloadFailure. */
export interface TimedProcess {
  readonly active: ActiveCase;
  /** How many slices the wave should take. */
  readonly sliceCount: number;
  /** Gets ready to be timed, and then uses no CPU until its first slice. */
  start(reference: ActiveCase, warmUpBudgetNs: number): Promise<void>;
  takeSlice(): Promise<void>;
  /** Returns all that was observed. */
  finish(wave: number): Promise<Launch>;
  close(): Promise<void>;
}

/** Runs some work for a process. If the user's code fails, the process is dropped from its wave. */
export type Guard = (timed: TimedProcess, work: () => Promise<void>) => Promise<void>;

/** This is like Promise.all, but nothing is still running when it rejects. */
export async function allDone<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
