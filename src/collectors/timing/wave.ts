// A wave is one fresh process for each case, side by side if they can be and else one after another.
import { availableParallelism } from 'node:os';
import type { Launch } from '../../model/run.js';
import { platform } from '../../platform/current.js';
import { ProbeFailure } from '../../runtimes/probe-client/process.js';
import { sum } from '../../stats/moments.js';
import { shuffled } from '../../stats/random.js';
import type { Member, TimingSettings } from './member.js';
import { runRounds } from './rounds.js';
import { Trial } from './trial.js';

export interface WaveOrder {
  number: number;
  /** The reference is the first. */
  members: [Member, ...Member[]];
  isolated: boolean;
  quick: boolean;
  warmUpBudgetNs: number;
}

export interface WaveResult {
  launches: Map<Member, Launch>;
  /** `inCompany` if another case's process was alive. */
  failures: Map<Member, { failure: ProbeFailure; inCompany: boolean }>;
}

/** Why these cases' processes must not live at once, as far as is known of them. */
export function reasonToIsolate(members: Member[], memoryBytes: number): string | undefined {
  if (members.length < 2) return undefined;
  if (members.some((member) => member.writesFiles)) return 'a setup writes files, which another could overwrite';
  if (!platform.hasProcessGroups && members.some((member) => member.pace?.threaded))
    return 'idle processes cannot be frozen on this system';
  const largest = Math.max(...members.map((member) => member.memoryBytes ?? 0));
  const needed = sum(members.map((member) => member.memoryBytes ?? largest));
  return needed > memoryBytes / 2 ? 'together they would take more than half of the free memory' : undefined;
}

export async function runWave(order: WaveOrder, settings: TimingSettings): Promise<WaveResult> {
  const { members } = order;
  const result: WaveResult = { launches: new Map(), failures: new Map() };
  const memoryBytes = process.availableMemory();
  // A first process starts alone and in order: what it shows decides whether the next may join it.
  const exploring = members.some((member) => member.memoryBytes === undefined);
  const waiting = exploring ? [...members] : shuffled(settings.random, members);
  const mayJoin = () => !order.isolated && !(exploring && reasonToIsolate(members, memoryBytes));

  while (waiting.length > 0) {
    const trials: Trial[] = [];
    const hasFailed = (trial: Trial) => result.failures.has(trial.member);
    const guard = async (trial: Trial, work: () => Promise<void>) => {
      try {
        await work();
      } catch (failure) {
        if (!(failure instanceof ProbeFailure)) throw failure;
        if (!hasFailed(trial)) result.failures.set(trial.member, { failure, inCompany: trials.length > 1 });
        await trial.close().catch(() => {});
      }
    };
    const whileSound = async (trial: Trial, work: () => Promise<void>) =>
      hasFailed(trial) ? undefined : guard(trial, work);
    const startMore = async () => {
      while (trials.length === 0 || mayJoin()) {
        const member = waiting.shift();
        if (!member) return;
        const trial = new Trial(member, settings);
        trials.push(trial);
        const freeBytes = process.availableMemory();
        await guard(trial, () => trial.start(members[0], order.warmUpBudgetNs));
        member.memoryBytes ??= Math.max(0, freeBytes - process.availableMemory());
      }
    };

    try {
      await allDone(
        Array.from({ length: exploring ? 1 : Math.min(availableParallelism(), members.length) }, startMore),
      );
      const ready = trials.filter((trial) => !hasFailed(trial));
      if (ready.length > 0) await runRounds(ready, order.quick, settings.random, whileSound);
      for (const trial of ready)
        await whileSound(trial, async () => void result.launches.set(trial.member, await trial.finish(order.number)));
    } finally {
      await allDone(trials.map((trial) => guard(trial, () => trial.close())));
    }
  }
  return result;
}

/** Like Promise.all, but nothing is still running when it rejects. */
async function allDone(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
