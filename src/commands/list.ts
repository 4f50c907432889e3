import { shardOf } from '../suite/arrange.js';
import { loadSuite } from './load-suite.js';
import { openTarget } from './open-target.js';
import { checkOptions, type SuiteOptions } from './options.js';
import { loadPrograms } from './programs.js';

export interface CaseList {
  version: 1;
  notes: string[];
  cases: {
    name: string;
    variant: string;
    /** The cases with one number are compared with each other. */
    group: number;
    /** BenchmarkDotNet's logical group, which may hold several of those. */
    section: number;
    /** Why the case will fail or be skipped, if that is known without running it. */
    message?: string;
  }[];
}

/** Builds the target and lists the cases that `bench` would measure, in BenchmarkDotNet's order. */
export async function listCases(options: SuiteOptions): Promise<CaseList> {
  checkOptions(options);
  const opened = await openTarget(options);
  const program = await loadPrograms(opened, options);
  if (program) {
    const cases = program.group.cases.map(({ name, variant, message }) => ({
      name,
      variant,
      group: 0,
      section: 0,
      ...(message && { message }),
    }));
    return { version: 1, notes: program.notes, cases };
  }
  const { groups, notes } = await loadSuite(options, opened);
  const cases = (options.shard ? shardOf(groups, options.shard) : groups)
    .flatMap((group) => group.cases.map((each) => ({ ...each, group: group.position })))
    .sort((a, b) => a.label.position - b.label.position)
    .map(({ label: { name, variant, section }, group, obstacle }) => ({
      name,
      variant,
      group,
      section,
      ...(obstacle && { message: obstacle.message }),
    }));
  return { version: 1, notes, cases };
}
