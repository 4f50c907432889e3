import type { Session } from './run.js';

export interface Check {
  name: string;
  ok: boolean;
  /** What was found, or why not. */
  detail: string;
  remedy?: string;
}

/** What `doctor` finds. */
export interface Diagnosis {
  version: 1;
  /** Whether `bench` can run. */
  ready: boolean;
  machine: Session['machine'];
  checks: Check[];
  /** Where .NET was looked for, in order of preference. */
  places: { source: string; path: string; sdks: string[]; runtimes: string[] }[];
}
