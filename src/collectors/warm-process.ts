// One process of a benchmark, warmed exactly as for timing, with an instrument on it.
import { randomInt } from 'node:crypto';
import type { Command } from '../host/processes.js';
import type { ProbeLimits } from '../runtimes/probe-client/process.js';
import { seededRandom } from '../stats/random.js';
import type { Member } from './timing/member.js';
import { Trial } from './timing/trial.js';

const warmUpBudgetNs = 20e9;

/** `instrument` may be called twice, since a slow case starts again with other tiering. A fault in the user's code throws a ProbeFailure. */
export async function withWarmProcess<T>(
  { case: measured, venue, result, pace }: Member,
  instrument: (command: Command) => Command,
  limits: ProbeLimits,
  use: (trial: Trial) => Promise<T>,
): Promise<T> {
  const member: Member = {
    case: { ...measured, job: { ...measured.job, strategy: 'Throughput' } },
    venue: { ...venue, launcher: (settings) => instrument(venue.launcher(settings)) },
    result,
    ...(pace && { pace }),
  };
  const care = { quick: false, precision: undefined, budgetMs: undefined, isolate: true };
  const trial = new Trial(member, { ...limits, ...care, random: seededRandom(randomInt(2 ** 32)), onWave() {} });
  try {
    await trial.start(member, warmUpBudgetNs);
    trial.process.thaw();
    const value = await use(trial);
    await trial.close('exit');
    return value;
  } finally {
    await trial.close();
  }
}
