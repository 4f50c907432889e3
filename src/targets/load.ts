// This file turns a target of any kind into workloads.
import { basename } from 'node:path';
import { plainLabel, plainTable } from '../model/labels.js';
import { loadBenchmarks } from './benchmarks.js';
import type { OpenTarget } from './open-target.js';
import { loadPrograms, meansMain } from './programs.js';
import type { LoadSettings } from './settings.js';
import type { PlannedCase, WorkloadSet } from './workload.js';

export async function loadWorkloads(opened: OpenTarget, settings: LoadSettings): Promise<WorkloadSet> {
  return (await meansMain(opened, settings)) ? loadPrograms(opened, settings) : loadBenchmarks(opened, settings);
}

export const isRecordedFile = (path: string) => /\.(nettrace|gcdump)$/i.test(path) || /\.data(\.old)?$/.test(path);

/** Returns undefined for a target that has to be built and run. */
export function loadRecordedFile(path: string): WorkloadSet | undefined {
  if (!isRecordedFile(path)) return undefined;
  const name = basename(path);
  const recording: PlannedCase = {
    label: plainLabel(name, '', 0),
    table: plainTable(name),
    workload: { kind: 'recording', path },
    caveats: [],
  };
  return { kind: 'recording', groups: [{ position: 0, cases: [recording] }], sdk: '', builds: [], notes: [] };
}

/** Returns all cases in BenchmarkDotNet's order, which runs across the groups. */
export function casesInOrder({ groups }: Pick<WorkloadSet, 'groups'>): PlannedCase[] {
  return groups.flatMap(({ cases }) => cases).sort((a, b) => a.label.position - b.label.position);
}
