// This file provides one process of a benchmark, warmed up exactly as for timing, with an instrument on it.
import { randomInt } from 'node:crypto';
import type { Command } from '../host/processes.js';
import { ProbeProcess } from '../runtimes/probe-client/process.js';
import { seededRandom } from '../stats/random.js';
import type { Benchmark } from '../targets/workload.js';
import type { CollectContext, Collected } from './collector.js';
import { activeCase } from './timing/active-case.js';
import { BenchmarkProcess } from './timing/benchmark-process.js';
import { optimizeOnceFilled } from './timing/tiering-delay.js';

const warmUpBudgetNs = 20e9;

/** `instrument` may be called several times, since a benchmark may have to start again with other tiering. */
export async function withWarmProcess<T>(
  benchmark: Benchmark,
  instrument: (command: Command) => Command,
  { limits, calibration }: Omit<CollectContext, 'scratch'>,
  use: (warm: BenchmarkProcess) => Promise<T>,
): Promise<Collected<T>> {
  const job = { ...benchmark.case.job, strategy: 'Throughput' as const };
  const active = activeCase({ ...benchmark, case: { ...benchmark.case, job } }, { calibration });
  const warm = new BenchmarkProcess(active, {
    startProbe: (command) => new ProbeProcess(instrument(command), limits),
    random: seededRandom(randomInt(2 ** 32)),
  });
  try {
    await warm.start(active, warmUpBudgetNs);
    await optimizeOnceFilled(warm);
    warm.process.thaw();
    const value = await use(warm);
    await warm.close('exit');
    return { value, caveats: active.caveats };
  } finally {
    await warm.close();
  }
}
