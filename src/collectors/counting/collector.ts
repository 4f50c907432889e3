import type { Collector, Observation } from '../collector.js';
import { supported } from '../collector.js';
import { programOutcome } from '../program.js';
import { countBenchmark } from './count-benchmark.js';
import { countProgram } from './count-program.js';
import type { CountSettings } from './figures.js';

/** Counts instructions, misses and the like: for each operation of a benchmark, or for a whole program. */
export function countingCollector(settings: CountSettings): Collector<Observation> {
  const reason = '"count" has to run the code, so it cannot use a recorded trace or a running process.';
  return {
    supports(workload) {
      if (workload.kind === 'benchmark') return workload.runtime.onlyTimed ?? supported;
      return workload.kind === 'program' ? supported : { ok: false, reason, remedy: '' };
    },
    async collect(workload, context) {
      if (workload.kind === 'recording' || workload.kind === 'process') throw new TypeError(reason);
      if (workload.kind === 'benchmark') {
        const { value: counts, caveats } = await countBenchmark(workload, settings, context);
        return { value: { costs: { counts } }, caveats };
      }
      const program = await countProgram(workload, settings, context);
      const regions = program.regions.map(({ region, counts }) => ({ region, value: { counts }, caveats: [] }));
      const { failure, caveats } = programOutcome(program.end);
      return {
        value: { costs: { counts: program.counts }, regions, failure },
        caveats: [...program.caveats, ...caveats],
      };
    },
  };
}
