import type { StartProbe } from '../../runtimes/probe-client/process.js';
import type { Random } from '../../stats/random.js';

/** How much time the user wants to spend on timing. */
export interface EffortSettings {
  quick: boolean;
  /** The half-width that intervals should reach, as a share. */
  precision: number | undefined;
  /** The time to spend on each case. It is undefined for the default. */
  budgetMs: number | undefined;
  /** Each case gets exactly this many processes. A benchmark has this in its job too. */
  launchCount: number | undefined;
  /** Two cases' processes never live at once. */
  isolate: boolean;
}

/** What one process of a benchmark needs from outside. */
export interface ProcessSettings {
  startProbe: StartProbe;
  random: Random;
}

export interface TimingSettings extends EffortSettings, ProcessSettings {
  signal: AbortSignal | undefined;
  /** The processes may use so many cores. */
  cores: number;
  /** This is called before each wave, when nothing is being timed. `launches` counts the group's processes so far. */
  onWave(launches: number): void;
  /** This is called before a program runs with the user's own input and output. */
  onProgramStart(): void;
}
