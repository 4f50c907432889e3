import type { Frame } from '../../symbols/process-symbols.js';

/** A sample is one thread's stack at one moment, from whichever sampler ran. */
export interface Sample {
  /** This is the system's id of the thread. */
  thread: number;
  /** The time is on the recording's clock. */
  timeNs: number;
  /** EventPipe cannot tell native code from waiting, and reports both as `waiting`. */
  state: 'running' | 'waiting';
  /** The outermost frame comes first. Samples with equal stacks often share one array. */
  frames: readonly Frame[];
  /** The sample stands for so many nanoseconds, or for so many events in a perf.data file that sampled by count. */
  weight: number;
}
