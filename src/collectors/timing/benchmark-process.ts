// One process of one benchmark. It is started, warmed up, timed slice by slice, and closed.
import { awakeMs } from '../../host/clock.js';
import { WorkloadFailure } from '../../model/errors.js';
import type { Launch } from '../../model/run.js';
import * as probe from '../../runtimes/probe-client/commands.js';
import type { Probe } from '../../runtimes/probe-client/process.js';
import { sum } from '../../stats/moments.js';
import { below } from '../../stats/random.js';
import type { Benchmark } from '../../targets/workload.js';
import { type ActiveCase, addCaveat, availableCounts, type Calibration, fixedCalls } from './active-case.js';
import { timeEmptyCalls } from './cores.js';
import { countersNs, launchOf } from './launch.js';
import { type LongRun, mostCallsInPart, representativeSlices, takeLongRun } from './long-run.js';
import { useOfThreads } from './other-threads.js';
import type { ProcessSettings } from './settings.js';
import { delayForFirstCall, longerDelay, type Preparation, shortestDelayMs } from './tiering-delay.js';
import type { TimedProcess } from './timed-process.js';
import { calibrateTiering, calibrationLikeReference, type Warm, type Warmed, warmUp } from './warm-up.js';

const ms = 1e6;

/** A case is dominated by the collector above this share of its time. */
const dominantGcShare = 0.1;
/** Collections further apart than this cannot take a large share, and are not waited for. */
const longestCycleNs = 120 * ms;
/** The collector lets at least this much be allocated between two collections that are worth waiting for. */
const leastBudgetBytes = 3e6;
/** The older generations take several collections to grow to their size. */
const untimedCycles = { usual: 2, withOlderGenerations: 6 };

/** Code can take 50% longer in its first milliseconds at full speed, so a process's first turn on a core has this lead-in. */
const firstLeadInNs = 4 * ms;

/** Waking threads takes tens of microseconds, so calls that they share must go on for this long. */
const shortestSharedNs = 2 * ms;
const sharedWarmUpNs = 60 * ms;

export class BenchmarkProcess implements TimedProcess {
  process!: Probe;
  /** The wave sets this once all its processes are warm. */
  schedule = { count: 0, sliceNs: 0, leadInNs: 0 };
  private readonly slices: probe.Slice[] = [];
  private warmed: Warmed = { settled: true, callNs: 1, hooksNs: 0, allocates: false, heapBytes: 0 };
  private warmUpNs: number[] = [];
  private isSetUp = false;
  private firstCall: Preparation = { ns: 0, promotions: 0 };
  private delayMs = shortestDelayMs;
  /** A case's first process notes how much its warm-up, after the first call, added to the live heap. */
  warmUpGrowthBytes = 0;
  /** Closes this process, and starts a fresh one in its place. */
  restart!: () => Promise<void>;
  /** The process took this long before it could be timed. */
  startUpNs = 0;
  /** It has made so many calls since its warm-up, when `heapBytes` was measured. */
  callsSinceWarmUp = 0;
  /** Its slices start on this core. */
  private core: number | undefined;
  private isNewOnCore = true;

  /** These are counted too in each slice. */
  extras: Pick<probe.SliceOrder, 'usage' | 'countsEvents'> = {};

  constructor(
    readonly active: ActiveCase<Benchmark>,
    private readonly settings: ProcessSettings,
  ) {}

  get allocates(): boolean {
    return this.warmed.allocates;
  }

  get heapBytes(): number {
    return this.warmed.heapBytes;
  }

  /** So many threads share its calls. */
  get threads(): number {
    return this.active.workload.case.job.threads ?? 1;
  }

  get sliceCount(): number {
    return this.schedule.count;
  }

  /** Returns the length of the shortest slice that it can give. */
  get stepNs(): number {
    const fixed = fixedCalls(this.active.workload);
    return fixed
      ? fixed * this.warmed.callNs + this.warmed.hooksNs + countersNs
      : (this.active.calibration?.cycleNs ?? this.warmed.callNs);
  }

  /** Leaves the process warm and frozen. */
  async start(reference: ActiveCase, warmUpBudgetNs: number): Promise<void> {
    this.restart = async () => {
      await this.close();
      await this.start(reference, warmUpBudgetNs);
    };
    const { active } = this;
    const { strategy, warmupCount = 0 } = active.workload.case.job;
    // The cases of a group mostly share their setup, so the reference's delay is the best first guess.
    this.delayMs = Math.max(this.delayMs, (active.calibration ?? reference.calibration)?.delayMs ?? 0);
    const began = awakeMs();
    const preparation = await this.open();
    if (strategy === 'Throughput') {
      const setupNs = (awakeMs() - began) * ms;
      if (this.raisesDelay(longerDelay(this.delayMs, preparation))) return this.restart();
      if (!(await this.reachFinalTier(reference, setupNs, warmUpBudgetNs))) return this.restart();
      await this.startThreads();
      await this.calibrateSlices();
      const { calibration } = active;
      const isFirst = active.launches.length === 0 && calibration !== undefined;
      if (isFirst && this.raisesDelay(delayForFirstCall(this.delayMs, this.firstCall, calibration)))
        return this.restart();
      // A short sample of code with threads can be far faster than a slice, which would then get too many calls.
      const { lookAhead } = active;
      if (calibration?.threaded && lookAhead)
        this.warmed.callNs = Math.max(this.warmed.callNs, lookAhead.ns / lookAhead.calls);
      await this.age(calibration?.agingNs ?? 0);
    } else {
      await this.startThreads();
      for (let i = 0; strategy === 'Monitoring' && i < warmupCount; i++) await this.run(0, 0);
    }
    this.startUpNs = (awakeMs() - began) * ms;
    this.process.freeze();
  }

  /** Warm-up has one thread, since its batches are too short to share. What runs only when threads meet is warmed here. */
  private async startThreads(): Promise<void> {
    if (this.threads === 1) return;
    await probe.useThreads(this.process, this.threads);
    if (this.active.workload.case.job.strategy === 'Throughput') await this.age(sharedWarmUpNs);
  }

  private async age(ns: number): Promise<void> {
    for (let spentNs = 0; spentNs < ns; ) spentNs += (await this.run(2 * ms, 0)).wallNs;
  }

  private raisesDelay(longerMs: number | undefined): boolean {
    if (longerMs === undefined || this.active.calibration?.isSlowed) return false;
    this.delayMs = longerMs;
    return true;
  }

  /** Warms the process up. Returns false if it turns out to need other tiering, and so must start again. */
  private async reachFinalTier(reference: ActiveCase, setupNs: number, budgetNs: number): Promise<boolean> {
    const { active } = this;
    const { workload } = active;
    this.warmUpNs = [];
    const watchesHeap = workload.runtime.tiered && !active.calibration;
    let firstHeapBytes = 0;
    const warm: Warm = async (order) => {
      // A plain process calls the benchmark all through the delay, so that its calls outweigh the setup's in any profile.
      const isFirst = this.warmUpNs.length === 0;
      const stepMs = active.calibration ? active.calibration.coldStepNs / ms : shortestDelayMs;
      const fillsDelay = isFirst && this.delayMs > stepMs;
      const seen = await probe.warm(this.process, { ...order, burstNs: fillsDelay ? 0.8 * this.delayMs * ms : 0 });
      if (isFirst) this.firstCall = seen.firstStep;
      if (isFirst && watchesHeap) firstHeapBytes = await probe.collect(this.process);
      this.warmUpNs.push(...seen.firstStepsNs.map((ns) => Number((ns / order.callsPerStep).toPrecision(3))));
      return seen;
    };
    if (!active.calibration) {
      const calibration = await calibrateTiering(warm, workload, reference.calibration, setupNs, budgetNs);
      active.calibration = { ...calibration, delayMs: this.delayMs };
      if (calibration.tiering !== 'prompt') return false;
    }
    const { calibration } = active;
    calibration.delayMs = this.delayMs;
    const { random } = this.settings;
    this.warmed = await warmUp(this.process, warm, workload, calibration, reference.calibration, budgetNs, random);
    this.callsSinceWarmUp = 0;
    if (watchesHeap) this.warmUpGrowthBytes = this.warmed.heapBytes - firstHeapBytes;
    const isFirst = active.launches.length === 0 && !active.lookAhead;
    const fairer = isFirst && calibrationLikeReference(calibration, reference.calibration);
    if (fairer) active.calibration = fairer;
    return !fairer;
  }

  private async open(): Promise<Preparation> {
    const { active, delayMs } = this;
    const { launcher, assembly } = active.workload;
    const { job, subject } = active.workload.case;
    const tiering = job.strategy === 'Throughput' ? (active.calibration?.tiering ?? 'prompt') : 'untouched';
    this.process = this.settings.startProbe(launcher({ tiering, delayMs, gc: job.gc, environment: job.environment }));
    await this.pad();
    let preparation: Preparation = { ns: 0, promotions: 0 };
    const writesFiles = await this.process.writesFilesDuring(async () => {
      const { valuesChanged } = await probe.load(this.process, assembly, subject);
      const text =
        'Its parameter source gives different values in each process, so the value shown is not the one that was measured. Use a fixed seed.';
      if (valuesChanged) addCaveat(active, 'unstable-values', text);
      preparation = await probe.setup(this.process);
    });
    active.writesFiles ??= writesFiles;
    this.isSetUp = true;
    return preparation;
  }

  private pad(): Promise<void> {
    const { random } = this.settings;
    const largeBytes = 85_000 + 8 * below(random, 512);
    return probe.pad(this.process, {
      methods: below(random, 16),
      smallBytes: 8 * below(random, 512),
      largeBytes,
      stackBytes: 16 * below(random, 256),
    });
  }

  /** Learns from the first process whether the case needs longer slices, and lets a collector-bound one reach its stride. */
  private async calibrateSlices(): Promise<void> {
    const { calibration } = this.active;
    if (!calibration || fixedCalls(this.active.workload) || this.warmed.callNs > 5 * ms) return;
    if (calibration.cycleNs === undefined) {
      const sample = await this.run(10 * ms, 0);
      const began = awakeMs();
      Object.assign(calibration, await useOfThreads(this, sample));
      const mayCollect =
        sample.gen0 > 0 || (sample.allBytes / probe.busyNs(sample)) * longestCycleNs > leastBudgetBytes;
      Object.assign(calibration, sample.allBytes > 0 && mayCollect ? await this.findCycle() : { cycleNs: null });
      calibration.beginning = {
        callNs: probe.busyNs(sample) / sample.calls,
        bytesPerCall: sample.allBytes / sample.calls,
        ns: sample.wallNs + (awakeMs() - began) * ms,
      };
    } else await this.passFirstCycles();
  }

  /** The first collections of a process, or after a forced one, are dearer than later ones. The process must be thawed. */
  async passFirstCycles(): Promise<void> {
    const { cycleNs, collectsOlder } = this.active.calibration ?? {};
    const cycles = collectsOlder ? untimedCycles.withOlderGenerations : untimedCycles.usual;
    for (let i = 0; cycleNs && i < cycles; i++) await this.run(0, 0);
  }

  private async findCycle(): Promise<Pick<Calibration, 'cycleNs' | 'collectsOlder'>> {
    const cycles: probe.Slice[] = [];
    // The first ends the cycle that priming began with garbage, so it tells nothing.
    for (let i = 0; i < 4 && cycles.at(-1)?.gen0 !== 0; i++) cycles.push(await this.untilCollection(longestCycleNs));
    const total = (figure: keyof probe.Slice) => sum(cycles.slice(1).map((cycle) => cycle[figure]));
    if (total('pausedNs') <= dominantGcShare * total('wallNs')) return { cycleNs: null };
    return { cycleNs: total('wallNs') / total('gen0'), collectsOlder: total('gen1') > 0 };
  }

  private untilCollection(patienceNs: number): Promise<probe.Slice> {
    const calls = Math.ceil((0.5 * ms) / this.warmed.callNs);
    return this.call({ ...this.calling(), calls, untilCollectionNs: patienceNs });
  }

  private async call(order: probe.SliceOrder): Promise<probe.Slice> {
    const { threads } = this;
    const fewestCalls = threads > 1 && !fixedCalls(this.active.workload) ? shortestSharedNs / this.warmed.callNs : 0;
    const calls = Math.ceil(Math.max(order.calls, fewestCalls) / threads) * threads;
    const slice = await probe.slice(this.process, { ...order, calls });
    this.callsSinceWarmUp += slice.calls + (order.leadInCalls ?? 0);
    return slice;
  }

  private calling() {
    return {
      unrolled: this.active.calibration?.unrolled ?? false,
      counts: availableCounts(this.active.workload),
      timesJit: this.active.workload.runtime.tiered,
      core: this.core,
      ...this.extras,
    };
  }

  /** Calls the benchmark for about so long, after an untimed lead-in. The process must be thawed. */
  async run(sliceNs: number, leadInNs: number): Promise<probe.Slice> {
    const { workload, calibration } = this.active;
    if (calibration?.cycleNs) return this.untilCollection(20 * calibration.cycleNs);
    // The lead-in varies, so that it cannot fall in step with a cost that comes every so many calls.
    const leadIn = leadInNs * (1 + this.settings.random() / 2);
    const calls = fixedCalls(workload);
    if (!calls) {
      const callsIn = (ns: number) => Math.round(ns / this.warmed.callNs);
      return this.call({
        ...this.calling(),
        leadInCalls: callsIn(leadIn),
        calls: Math.max(1, callsIn(sliceNs)),
      });
    }
    const timingsIn = (ns: number) => (workload.case.job.strategy === 'Throughput' ? Math.round(ns / this.stepNs) : 0);
    if (timingsIn(leadIn) > 0) await this.call({ ...this.calling(), calls, timings: timingsIn(leadIn) });
    return this.call({ ...this.calling(), calls, timings: Math.max(1, timingsIn(sliceNs)) });
  }

  /** Calls an empty method in the same way. */
  runEmpty(calls: number, timings = 1): Promise<probe.Slice> {
    return probe.slice(this.process, { callee: 'empty', ...this.calling(), calls, timings });
  }

  moveTo(core: number): void {
    this.isNewOnCore ||= core !== this.core;
    this.core = core;
  }

  /** Lets this process alone run for a while. */
  async turn<T>(work: () => Promise<T>): Promise<T> {
    this.process.thaw();
    try {
      return await work();
    } finally {
      this.process.freeze();
    }
  }

  /** Takes a slice that is not kept, and returns the time of a call without collections. */
  async rehearse(sliceNs: number, leadInNs: number): Promise<{ callNs: number; wallNs: number }> {
    const slice = await this.run(sliceNs, leadInNs);
    this.learn(slice, probe.busyNs(slice) / slice.calls);
    return { callNs: Math.max(1, probe.busyNs(slice) - slice.pausedNs) / slice.calls, wallNs: slice.wallNs };
  }

  async takeSlice(): Promise<void> {
    const { longRun, threaded = false } = this.active.calibration ?? {};
    if (longRun) {
      const { parts } = await this.turn(() => this.longRun(longRun.durationNs));
      this.slices.push(...representativeSlices(parts, longRun.pattern, threaded));
      return;
    }
    const { count, sliceNs, leadInNs } = this.schedule;
    const isHalfway = this.slices.length > 0 && this.slices.length === Math.floor(count / 2);
    if (isHalfway && this.active.workload.case.job.randomizeMemory) await this.reshuffle();
    const ownLeadInNs = this.isNewOnCore ? Math.max(leadInNs, firstLeadInNs) : leadInNs;
    this.isNewOnCore = false;
    const slice = await this.turn(() => this.run(sliceNs, ownLeadInNs));
    this.slices.push(slice);
    this.learn(slice, this.total('wallNs') / this.total('calls'));
  }

  /** Calls the benchmark without a pause. The process must be thawed. Code with threads has no one core to watch. */
  async longRun(durationNs: number, { watchesCore = false } = {}): Promise<LongRun> {
    const { threaded = false, longRun } = this.active.calibration ?? {};
    const mostCalls = mostCallsInPart(longRun?.pattern);
    const emptyNs: number[] = [];
    let calls = 0;
    let spentNs = 0;
    const next = async (partNs: number) => {
      const part = await this.run(Math.min(partNs, mostCalls * this.warmed.callNs), 0);
      // Only the first part moves to the wave's core.
      this.core = undefined;
      if (watchesCore && !threaded) emptyNs.push(await timeEmptyCalls(this));
      calls += part.calls;
      spentNs += part.wallNs;
      // Parts are sized by the mean, so that none holds many slow calls, and they shrink at once if calls get slower.
      this.warmed.callNs = Math.max(0.1, this.warmed.callNs / 2, spentNs / calls, probe.busyNs(part) / part.calls);
      return part;
    };
    return { ...(await takeLongRun(next, durationNs, threaded)), emptyNs };
  }

  private learn(slice: probe.Slice, callNs: number): void {
    const { calibration } = this.active;
    if (calibration)
      calibration.fastestNs = Math.min(
        calibration.fastestNs ?? Number.POSITIVE_INFINITY,
        probe.busyNs(slice) / slice.calls,
      );
    // Slices grow by no more than double, since the last ones may have missed a cost that comes every so many calls.
    this.warmed.callNs = Math.max(0.1, this.warmed.callNs / 2, callNs);
  }

  /** Under MemoryRandomization, the setup builds its data again, at other addresses. */
  private reshuffle(): Promise<void> {
    return this.turn(async () => {
      await probe.cleanup(this.process);
      await this.pad();
      await probe.setup(this.process);
      await probe.collect(this.process);
      await probe.warm(this.process, { callsPerStep: fixedCalls(this.active.workload) ?? 1, deadlineNs: 0 });
    });
  }

  private total(figure: keyof probe.Slice): number {
    return sum(this.slices.map((slice) => slice[figure]));
  }

  /** Takes the control measurements, and gives all that was observed. */
  finish(wave: number): Promise<Launch> {
    const { slices, warmUpNs } = this;
    return this.turn(() => launchOf(this, { wave, slices, warmUpNs, ...this.warmed }));
  }

  /** Runs the cleanup if the setup ran, and ends the process. As in BenchmarkDotNet, a cleanup that throws costs no result. */
  async close(ending: 'kill' | 'exit' = 'kill'): Promise<void> {
    try {
      if (!this.isSetUp || !this.active.workload.case.subject.hooks.GlobalCleanup || !this.process.isAlive) return;
      this.isSetUp = false;
      this.process.thaw();
      await probe.cleanup(this.process);
    } catch (error) {
      if (!(error instanceof WorkloadFailure) || error.timedOut) throw error;
      addCaveat(this.active, 'cleanup-failed', error.message);
    } finally {
      await this.process?.[ending]();
    }
  }
}
