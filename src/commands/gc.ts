import { heapRecord } from '../collectors/recording/heap-record.js';
import { MainLoops } from '../collectors/recording/main-loops.js';
import { UserError } from '../model/errors.js';
import type { Run } from '../model/run.js';
import { sum } from '../stats/moments.js';
import { type ObserveOptions, type Observer, observe } from './observe.js';

export type GcOptions = ObserveOptions;

/** Records the collections and samples the allocations, of each benchmark or of a program; or opens a .nettrace file. */
export function gc(options: GcOptions): Promise<Run> {
  return observe(options, heapObserver(options));
}

export function heapObserver(options: GcOptions): Observer {
  return {
    samplesBenchmarks: false,
    allocations: true,
    obstacle: ({ lacks, description }) =>
      lacks.includes('events')
        ? `${description} does not report its collections. "jitlens bench" counts them.`
        : undefined,
    analyse({ evidence, focus, slices, operationsPerInvoke, program, region }) {
      if (slices) {
        const total = (figure: keyof (typeof slices)[number]) => sum(slices.map((slice) => slice[figure]));
        const facts = {
          operations: total('calls') * operationsPerInvoke,
          ns: total('wallNs'),
          countedBytes: total('allBytes'),
        };
        return heapRecord(evidence, focus, facts);
      }
      if (program) {
        const { report, ticks, assembly } = program;
        const main = new MainLoops(evidence.stacks.symbols.library, assembly);
        return heapRecord(evidence, focus, {
          operations: 1,
          countedBytes: (report ?? ticks.at(-1))?.allocatedBytes,
          main,
          ticks,
        });
      }
      if (region) return heapRecord(evidence, focus, { operations: 1, threadBytes: region.totals.allocatedBytes });
      const seen = heapRecord(evidence, focus, { operations: 1 });
      if (seen.heap.collections.length > 0 || seen.heap.allocated) return seen;
      throw new UserError(`${options.target} holds no events of the garbage collector.`, {
        remedy: 'Record with "dotnet-trace collect --profile gc-verbose".',
      });
    },
  };
}
