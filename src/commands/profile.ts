import { isNamed } from '../analysis/profile.js';
import { cpuProfile } from '../collectors/recording/cpu-profile.js';
import { UserError } from '../model/errors.js';
import type { Run } from '../model/run.js';
import { sum } from '../stats/moments.js';
import { type ObserveOptions, type Observer, observe } from './observe.js';

export interface ProfileOptions extends ObserveOptions {
  /** A method whose machine code the run must hold, however little it weighs. */
  annotate?: string | undefined;
}

/** Samples where the time goes, in each benchmark or in a program; or opens a .nettrace or perf.data file. */
export function profile(options: ProfileOptions): Promise<Run> {
  return observe(options, cpuObserver(options));
}

export function cpuObserver({ annotate, sampler, target }: ProfileOptions): Observer {
  return {
    samplesBenchmarks: true,
    allocations: false,
    obstacle: ({ lacks, description }) =>
      sampler === 'eventpipe' && lacks.includes('events') ? `${description} has no EventPipe.` : undefined,
    analyse({ evidence, focus, slices, program, region }) {
      const idleNs = slices
        ? sum(evidence.windows.map(([from, to]) => to - from)) - sum(slices.map(({ wallNs }) => wallNs))
        : 0;
      const seen = cpuProfile(evidence, focus, idleNs, (name) => annotate !== undefined && isNamed(name, annotate));
      if (seen.profile.samples > 0 || slices || program || region) return seen;
      throw new UserError(`${target} holds no samples of CPU time.`, {
        remedy: 'Record with "dotnet-trace collect" and no --providers.',
      });
    },
  };
}
