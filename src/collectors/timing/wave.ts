// A wave is one fresh process for each case. They live side by side if they can, and otherwise one after another.
import { awakeMs } from '../../host/clock.js';
import { WorkloadFailure } from '../../model/errors.js';
import type { Launch } from '../../model/run.js';
import { sum } from '../../stats/moments.js';
import { type Random, shuffled } from '../../stats/random.js';
import { type ActiveCase, isBenchmark, isProgramCase } from './active-case.js';
import { BenchmarkProcess } from './benchmark-process.js';
import { CoreChooser } from './cores.js';
import { lookAhead } from './look-ahead.js';
import { ProgramProcess } from './program-process.js';
import { scheduleSlices } from './schedule.js';
import type { TimingSettings } from './settings.js';
import { timeAlike } from './time-alike.js';
import { allDone, type Guard, type TimedProcess } from './timed-process.js';

export interface WaveOrder {
  number: number;
  /** The reference is the first. */
  cases: [ActiveCase, ...ActiveCase[]];
  isolated: boolean;
  quick: boolean;
  warmUpBudgetNs: number;
  /** A benchmark's first process looks this far ahead for rare costs. With 0 it does not. */
  horizonNs: number;
}

export interface WaveResult {
  /** This part of the wave went into looking ahead, which later waves will not repeat. */
  lookAheadMs: number;
  launches: Map<ActiveCase, Launch>;
  /** `inCompany` tells whether another case's process was alive. */
  failures: Map<ActiveCase, { failure: WorkloadFailure; inCompany: boolean }>;
}

/** Returns why these cases' processes must not live at once, as far as is known of them. */
export function reasonToIsolate(cases: ActiveCase[], memoryBytes: number): string | undefined {
  if (cases.length < 2) return undefined;
  if (cases.some((active) => active.writesFiles)) return 'a setup writes files, which another could overwrite';
  const largest = Math.max(...cases.map((active) => active.memoryBytes ?? 0));
  const needed = sum(cases.map((active) => active.memoryBytes ?? largest));
  return needed > memoryBytes / 2 ? 'together they would take more than half of the free memory' : undefined;
}

export async function runWave(order: WaveOrder, settings: TimingSettings): Promise<WaveResult> {
  const { cases } = order;
  const result: WaveResult = { lookAheadMs: 0, launches: new Map(), failures: new Map() };
  const memoryBytes = process.availableMemory();
  // A case's first process starts alone and in order, since what it shows decides whether the next may join it.
  const exploring = cases.some((active) => active.memoryBytes === undefined);
  const waiting = exploring ? [...cases] : shuffled(settings.random, cases);
  const mayJoin = () => !order.isolated && !(exploring && reasonToIsolate(cases, memoryBytes));

  while (waiting.length > 0) {
    const alive: TimedProcess[] = [];
    const hasFailed = (timed: TimedProcess) => result.failures.has(timed.active);
    const guard: Guard = async (timed, work) => {
      try {
        await work();
      } catch (failure) {
        if (!(failure instanceof WorkloadFailure)) throw failure;
        if (!hasFailed(timed)) result.failures.set(timed.active, { failure, inCompany: alive.length > 1 });
        await timed.close().catch(() => {});
      }
    };
    const unlessFailed: Guard = async (timed, work) => {
      if (!hasFailed(timed)) await guard(timed, work);
    };
    const startMore = async () => {
      while (alive.length === 0 || mayJoin()) {
        const active = waiting.shift();
        if (!active) return;
        const timed = newProcess(active, settings);
        alive.push(timed);
        const freeBytes = process.availableMemory();
        await guard(timed, () => timed.start(cases[0], order.warmUpBudgetNs));
        active.memoryBytes ??= Math.max(0, freeBytes - process.availableMemory());
      }
    };

    try {
      const starters = exploring ? 1 : Math.min(settings.cores, cases.length);
      await allDone(Array.from({ length: starters }, startMore));
      const benchmarks = () =>
        alive.filter((timed) => timed instanceof BenchmarkProcess).filter((timed) => !hasFailed(timed));
      const began = awakeMs();
      await lookAhead(benchmarks(), order.horizonNs, settings.cores, unlessFailed);
      timeAlike(cases);
      result.lookAheadMs += awakeMs() - began;
      const ready = alive.filter((timed) => !hasFailed(timed));
      const chooser = CoreChooser.forWave(benchmarks(), settings);
      await chooser?.keepOnFastCore(unlessFailed);
      await scheduleSlices(benchmarks(), order.quick, unlessFailed);
      await takeTurns(ready, chooser, settings.random, unlessFailed);
      for (const timed of ready) {
        await unlessFailed(timed, async () => {
          result.launches.set(timed.active, await timed.finish(order.number));
        });
      }
    } finally {
      await allDone(alive.map((timed) => guard(timed, () => timed.close())));
    }
  }
  return result;
}

function newProcess(active: ActiveCase, settings: TimingSettings): TimedProcess {
  if (isBenchmark(active)) return new BenchmarkProcess(active, settings);
  if (isProgramCase(active)) return new ProgramProcess(active, settings.signal);
  throw new TypeError(`A ${active.workload.kind} cannot be timed.`);
}

/** The processes take one slice each, in random order and round after round, so that the machine's drift hits them alike. */
async function takeTurns(
  processes: TimedProcess[],
  chooser: CoreChooser | undefined,
  random: Random,
  guard: Guard,
): Promise<void> {
  const rounds = Math.max(...processes.map((timed) => timed.sliceCount));
  for (let round = 0; round < rounds; round++) {
    await chooser?.keepOnFastCore(guard);
    for (const timed of shuffled(random, processes)) {
      // A case with fewer slices has them spread over the whole wave.
      const dueAfter = (roundsDone: number) => Math.round((roundsDone * timed.sliceCount) / rounds);
      if (dueAfter(round + 1) > dueAfter(round)) await guard(timed, () => timed.takeSlice());
    }
  }
}
