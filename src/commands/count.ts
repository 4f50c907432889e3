import { dirname } from 'node:path';
import { isNamed } from '../analysis/profile.js';
import { countBenchmark } from '../collectors/counting/count-benchmark.js';
import { countProgram } from '../collectors/counting/count-program.js';
import type { CountEngine } from '../collectors/counting/figures.js';
import { unique } from '../model/collections.js';
import { counterNamed, counterTitles, splitCounters, usualCounters } from '../model/counter-names.js';
import { UserError } from '../model/errors.js';
import type { Run } from '../model/run.js';
import { type EachCaseOptions, eachCase } from './each-case.js';
import { limitsOf } from './load-suite.js';
import { endOf, regionResult } from './programs.js';

export interface CountOptions extends EachCaseOptions {
  /** The figures to give, by default all. A raw hardware event is written as "r01c2". */
  counters?: string[] | undefined;
  /** The only engine to use. By default each figure comes from the best that the machine has. */
  source?: CountEngine | undefined;
  /** A method whose machine code the run must hold, however little it weighs. */
  annotate?: string | undefined;
}

const mostCounters = 40;

/** Counts instructions, branches, misses, page faults and line hits: per operation for a benchmark, in all for a program. */
export async function count(options: CountOptions): Promise<Run> {
  const { annotate, source } = options;
  const names = options.counters ? unique(splitCounters(options.counters).map(requireCounter)) : usualCounters;
  if (names.length > mostCounters) throw new UserError(`At most ${mostCounters} counters can be asked for.`);
  const settings = {
    ...limitsOf(options),
    names,
    source,
    hits: (name: string) => annotate !== undefined && isNamed(name, annotate),
  };
  return eachCase(options, {
    secondsEach: source === 'stepped' || source === 'hardware' ? 1 : 6,
    obstacle: () => undefined,
    async benchmark(member, scratch) {
      const folders = [dirname(member.venue.assembly), member.venue.runtime.libraries.folder];
      const { counts, caveats } = await countBenchmark(member, { ...settings, scratch, folders });
      member.result.counts = counts;
      member.result.caveats.push(...caveats);
    },
    async program(launch, result, scratch) {
      const folders = [dirname(launch.build.assembly), launch.runtime.libraries.folder];
      const { end, counts, caveats, regions } = await countProgram(launch, { ...settings, scratch, folders });
      const parts = regions.map((each) => ({ ...regionResult(result, each.region), counts: each.counts }));
      result.counts = counts;
      result.caveats.push(...caveats);
      endOf(end, result);
      return parts;
    },
  });
}

function requireCounter(text: string): string {
  const name = counterNamed(text);
  if (name) return name;
  throw new UserError(`There is no counter "${text}".`, {
    remedy: `Choose from ${Object.keys(counterTitles).join(', ')}, or give a raw event as r01c2.`,
  });
}
