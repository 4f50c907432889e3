import type { Session } from './run.js';

export interface Check {
  name: string;
  ok: boolean;
  /** This says what was found, or why nothing was. */
  detail: string;
  remedy?: string;
}

/** This is what `doctor` finds. */
export interface Diagnosis {
  version: 1;
  /** This says whether `bench` can run. */
  ready: boolean;
  machine: Session['machine'];
  checks: Check[];
  /** These are the places that were searched for .NET, in order of preference. */
  places: { source: string; path: string; sdks: string[]; runtimes: string[] }[];
}
