// Keeps a wave on a core that runs at full speed. A CPU may have slower efficiency cores, and any core is much slower
// while its second hardware thread is busy. In a virtual machine, that thread can belong to another tenant. A loop that
// never pauses meets such a core less often than processes that take short turns do, so a wave has to avoid it itself.
// Only an empty method is used to judge a core. A slow benchmark is never a reason to move, and no slice is left out.
import { awakeMs } from '../../host/clock.js';
import { type SliceOrder, slice } from '../../runtimes/probe-client/commands.js';
import { quantile } from '../../stats/moments.js';
import { shuffled } from '../../stats/random.js';
import type { BenchmarkProcess } from './benchmark-process.js';
import { settlingTime } from './caches.js';
import type { TimingSettings } from './settings.js';
import type { Guard } from './timed-process.js';

/** Even on a CPU with few fast cores, so many nearly always include one. */
const mostCandidates = 8;
/** A core is judged by the time of so many calls to the empty method, which is about 40 µs. */
const emptyCalls = 20_000;
/** A core that was idle is slow at first, so another core gets about 0.5 ms of untimed calls. */
const leadInCalls = { ownCore: 5000, otherCore: 250_000 };
/** A busy second hardware thread makes the empty method take about 1.45 times as long. */
const slowFactor = 1.25;
const checkIntervalMs = 5;
/** A wave may spend this long on looking for a fast core. */
const patienceMs = 50;

/** Measures the speed of the core that a process is on, or of a given one. The process must be thawed. */
export async function timeEmptyCalls(
  { process }: BenchmarkProcess,
  where: Pick<SliceOrder, 'core' | 'leadInCalls'> = { leadInCalls: leadInCalls.ownCore },
): Promise<number> {
  const { wallNs } = await slice(process, { callee: 'empty', unrolled: false, calls: emptyCalls, ...where });
  return wallNs;
}

/** Chooses the one core on which the processes of a wave take their slices. */
export class CoreChooser {
  private readonly candidates: number[];
  private core: number | undefined;
  private nextCheckMs = Number.NEGATIVE_INFINITY;
  private patienceLeftMs = patienceMs;
  /** This is the least time of the empty method in this wave. */
  private fastestNs = Number.POSITIVE_INFINITY;
  /** These are the same figures from the earlier waves that this case judged. They depend on its runtime. */
  private readonly earlierNs: number[];

  /** `judge` is the one of the processes that runs the empty method. */
  private constructor(
    private readonly judge: BenchmarkProcess,
    private readonly processes: BenchmarkProcess[],
    { cores, random }: TimingSettings,
  ) {
    const all = Array.from({ length: cores }, (_, core) => core);
    this.candidates = shuffled(random, all).slice(0, mostCandidates);
    this.earlierNs = judge.active.calibration?.fastestEmptyNs ?? [];
  }

  /** Code with threads is left to the scheduler, and gets no chooser. Judging means extra turns, so the cases share that job. */
  static forWave(processes: BenchmarkProcess[], settings: TimingSettings): CoreChooser | undefined {
    const timesJudged = ({ active }: BenchmarkProcess) => active.calibration?.fastestEmptyNs?.length ?? 0;
    const [judge] = processes.toSorted((a, b) => timesJudged(a) - timesJudged(b));
    const isPlain = processes.every(({ active: { calibration } }) => calibration && !calibration.threaded);
    return judge && isPlain ? new CoreChooser(judge, processes, settings) : undefined;
  }

  /** The first call chooses a core. A later one moves the processes if their core has become slow. */
  async keepOnFastCore(guard: Guard): Promise<void> {
    if (this.patienceLeftMs <= 0 || awakeMs() < this.nextCheckMs) return;
    await guard(this.judge, async () => {
      const core = await this.judge.turn(() => this.choose());
      for (const timed of this.processes) timed.moveTo(core);
      this.core = core;
    });
    const { calibration } = this.judge.active;
    if (calibration) calibration.fastestEmptyNs = [...this.earlierNs, this.fastestNs];
    // A process with much data would have to fill the caches again after each move. A long run cannot stop to look for
    // a fast core, so the cases that it is compared with must not have that advantage either.
    const mayMoveAgain = this.processes.every(
      (timed) => settlingTime(timed) === 0 && !timed.active.calibration?.longRun,
    );
    this.nextCheckMs = mayMoveAgain ? awakeMs() + checkIntervalMs : Number.POSITIVE_INFINITY;
  }

  private async choose(): Promise<number> {
    if (this.core !== undefined && this.isFast(await this.timeOn(this.core, leadInCalls.ownCore))) return this.core;
    const deadlineMs = awakeMs() + this.patienceLeftMs;
    for (;;) {
      const times: { core: number; ns: number }[] = [];
      for (const core of this.candidates) times.push({ core, ns: await this.timeOn(core, leadInCalls.otherCore) });
      this.patienceLeftMs = deadlineMs - awakeMs();
      // A move costs a long lead-in, so the wave stays if its own core has recovered.
      const recovered = times.find(({ core, ns }) => core === this.core && this.isFast(ns));
      const best = recovered ?? times.reduce((fastest, each) => (each.ns < fastest.ns ? each : fastest));
      if (this.isFast(best.ns) || this.patienceLeftMs <= 0) return best.core;
    }
  }

  private async timeOn(core: number, leadInCalls: number): Promise<number> {
    const ns = await timeEmptyCalls(this.judge, { core, leadInCalls });
    this.fastestNs = Math.min(this.fastestNs, ns);
    return ns;
  }

  /** The quartile leaves out a wave that had a lucky code alignment, or a short burst of the CPU's clock. */
  private isFast(ns: number): boolean {
    const usualNs = this.earlierNs.length > 0 ? quantile(this.earlierNs, 0.25) : this.fastestNs;
    return ns <= slowFactor * Math.min(this.fastestNs, usualNs);
  }
}
