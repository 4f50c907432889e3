import type { Caveat } from './caveats.js';
import type { HookKind, MethodInfo, Value } from './discovery.js';
import type { CaseLabel, Table } from './run.js';

export type Effort = 'quick' | 'default' | 'long';
export type Strategy = 'Throughput' | 'ColdStart' | 'Monitoring';

/** The garbage collector's settings, under BenchmarkDotNet's names. */
export const gcSettings = [
  'Server',
  'Concurrent',
  'CpuGroups',
  'RetainVm',
  'NoAffinitize',
  'HeapAffinitizeMask',
  'HeapCount',
] as const;
export type GcSettings = Partial<Record<(typeof gcSettings)[number], boolean | number>>;

/** One way to run a benchmark. */
export interface Job {
  /** The user's own name for it. */
  id: string | undefined;
  /** A target framework such as "net8.0"; undefined for the target's own. */
  framework: string | undefined;
  /** Why it cannot be run at all. */
  unsupported: string | undefined;
  /** The CPU that the job asks for, such as "X64". It is undefined if any CPU will do. */
  architecture: string | undefined;
  baseline: boolean;
  environment: Record<string, string>;
  gc: GcSettings;
  strategy: Strategy;
  effort: Effort;
  launchCount: number | undefined;
  invocationCount: number | undefined;
  /** These two count only where the strategy is Monitoring. */
  warmupCount: number | undefined;
  iterationCount: number | undefined;
  randomizeMemory: boolean;
}

/** The values for a member or a method, and their position among the rows that it is given. */
export interface Row {
  position: number;
  values: Value[];
}

/** All that the probe needs to load one case. */
export interface Subject {
  /** The module version id of the assembly in which the case was found. */
  build: string;
  classToken: number;
  classId: string;
  method: MethodInfo;
  arguments: Row;
  members: { name: string; row: Row }[];
  hooks: Partial<Record<HookKind, MethodInfo>>;
}

/** Why a case cannot run, where that is known beforehand. */
export interface Obstacle {
  status: 'failed' | 'skipped';
  message: string;
}

/** One benchmark method with one set of values under one job. */
export interface Case {
  label: CaseLabel;
  table: Table;
  subject: Subject;
  job: Job;
  /** The framework that it runs on: the job's, else the target's. */
  framework: string;
  counts: { threading: boolean; exceptions: boolean };
  /** Figures from `count`, to add to its timing. */
  counters: string[];
  obstacle: Obstacle | undefined;
  caveats: Caveat[];
}

/** Cases to be compared, and their place in the suite. The reference is the first. */
export interface CaseGroup {
  position: number;
  cases: Case[];
}
