import type { Strategy } from '../model/case.js';
import { unique } from '../model/collections.js';
import { splitCounters } from '../model/counter-names.js';
import type { Characteristics, Setting } from '../model/discovery.js';
import { UserError } from '../model/errors.js';
import { frameworkOf } from '../suite/jobs.js';
import type { Selection } from '../suite/select.js';

export type Progress =
  | { phase: 'building'; target: string }
  /** A program starts, and may print. */
  | { phase: 'running'; target: string }
  /** `secondsLeft` is an estimate, undefined until there is something to base it on. */
  | { phase: 'measuring'; label: string; done: number; total: number; secondsLeft: number | undefined };

/** How a target's own Main is run. */
export interface ProgramOptions {
  /** Run Main even if the target has benchmarks. */
  program?: boolean | undefined;
  /** Its arguments. */
  args?: string[] | undefined;
  /** Interrupt it after this long, as Ctrl-C would. */
  durationSeconds?: number | undefined;
  /** Whether it shares our input and output. With `stderr` its output goes there. By default it has none. */
  stdio?: 'inherit' | 'stderr' | 'ignore' | undefined;
}

export const presetNames = {
  dry: 'Dry',
  short: 'ShortRun',
  medium: 'MediumRun',
  long: 'LongRun',
  verylong: 'VeryLongRun',
  default: 'Default',
};

/** What to build and which cases to take from it. */
export interface SuiteOptions extends Selection {
  /** A .cs file, a project file or its folder, or a built assembly. */
  target: string;
  /** Target frameworks such as "net8.0". The first is the baseline. */
  runtimes?: string[] | undefined;
  /** Environment variables for every job. */
  envVars?: Record<string, string> | undefined;
  /** One of BenchmarkDotNet's presets, applied to every job. */
  job?: keyof typeof presetNames | undefined;
  strategy?: Strategy | undefined;
  /** Exactly this many processes for each case. */
  launchCount?: number | undefined;
  /** Exactly this many calls in each timing. */
  invocationCount?: number | undefined;
  /** These two apply to the Monitoring strategy only. */
  warmupCount?: number | undefined;
  iterationCount?: number | undefined;
  memoryRandomization?: boolean | undefined;
  threading?: boolean | undefined;
  exceptions?: boolean | undefined;
  /** Figures from `count` to add, such as "instructions" or "BranchMispredictions+CacheMisses". */
  counters?: string[] | undefined;
  /** Add the size of the machine code. */
  disasm?: boolean | undefined;
  /** Columns to leave out of tables. */
  hide?: string[] | undefined;
  /** The width at which a parameter's text is shortened. */
  maxWidth?: number | undefined;
  /** One part of the suite, counted from 1. */
  shard?: { index: number; count: number } | undefined;
  allowUnoptimized?: boolean | undefined;
  /** How long one setup or one call may take. 60 by default. */
  timeoutSeconds?: number | undefined;
  /** The dotnet executable to use, or its folder. */
  dotnet?: string | undefined;
  /** The mono executable to use. */
  monoPath?: string | undefined;
  /** The folder that NuGet restores to. */
  packages?: string | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface BenchOptions extends SuiteOptions, ProgramOptions {
  /** Measure beside the last build of the target that differed, as `compare` would. */
  against?: 'last' | undefined;
  /** Also time each benchmark's first and second call. */
  firstCall?: boolean | undefined;
  /** Fewer and shorter processes, for a rough answer. */
  quick?: boolean | undefined;
  /** Go on until intervals are this narrow, as a share: 0.01 for ±1%. */
  precision?: number | undefined;
  /** The time to spend on each case. */
  budgetSeconds?: number | undefined;
  /** Never let two cases' processes live at once. */
  isolate?: boolean | undefined;
  stopOnFirstError?: boolean | undefined;
  /** Keep the groups that an interrupted run of the same code and options finished. */
  resume?: boolean | undefined;
  /** Where to save the run. */
  out?: string | undefined;
}

export function checkOptions(options: BenchOptions): void {
  const whole = (least: number) => (value: number) => Number.isSafeInteger(value) && value >= least;
  const positive = (value: number) => value > 0 && Number.isFinite(value);
  const rules: [string, number | undefined, (value: number) => boolean, string][] = [
    ['launchCount', options.launchCount, whole(1), 'a whole number, 1 or more'],
    ['invocationCount', options.invocationCount, whole(1), 'a whole number, 1 or more'],
    ['iterationCount', options.iterationCount, whole(1), 'a whole number, 1 or more'],
    ['warmupCount', options.warmupCount, whole(0), 'a whole number'],
    ['maxWidth', options.maxWidth, whole(1), 'a whole number, 1 or more'],
    ['timeout', options.timeoutSeconds, positive, 'more than 0'],
    ['duration', options.durationSeconds, positive, 'more than 0'],
    ['budget', options.budgetSeconds, positive, 'more than 0'],
    ['precision', options.precision, (share) => share > 0 && share < 1, 'between 0% and 100%'],
  ];
  for (const [name, value, holds, wanted] of rules) {
    if (value !== undefined && !holds(value)) throw new UserError(`--${name} must be ${wanted}.`);
  }
  const { shard } = options;
  if (shard && !(whole(1)(shard.index) && whole(shard.index)(shard.count))) {
    throw new UserError(`There is no shard ${shard.index}/${shard.count}.`, {
      remedy: 'Shards count from 1: 1/3, 2/3 and 3/3.',
    });
  }
  if (options.quick && options.precision !== undefined)
    throw new UserError('--quick and --precision ask for opposite things. Choose one.');
  const unknown = options.runtimes?.find((name) => !/^(net|mono|nativeaot|wasm)[\w.-]*$/i.test(name));
  if (unknown !== undefined)
    throw new UserError(`"${unknown}" is not a runtime.`, { remedy: 'Name them as in: --runtimes net8.0 net10.0' });
}

/** The options as the settings that a BenchmarkDotNet config would hold. */
export function settingsOf(options: SuiteOptions): Setting[] {
  const setting = (kind: Setting['kind'], name: string, values: Characteristics = {}): Setting => ({
    kind,
    name,
    values,
  });
  const runtimes = unique(options.runtimes?.map(frameworkOf) ?? []);
  const tuning = Object.entries({
    Preset: options.job && presetNames[options.job],
    RunStrategy: options.strategy,
    LaunchCount: options.launchCount,
    InvocationCount: options.invocationCount,
    WarmupCount: options.warmupCount,
    IterationCount: options.iterationCount,
    MemoryRandomization: options.memoryRandomization,
    EnvironmentVariables: options.envVars && Object.entries(options.envVars).map(([name, value]) => `${name}=${value}`),
  }).filter(([, value]) => value !== undefined);
  return [
    ...runtimes.map((Runtime, i) => setting('job', '', { Runtime, Baseline: i === 0 && runtimes.length > 1 })),
    setting('job', '', { IsMutator: true, ...Object.fromEntries(tuning) }),
    setting('options', '', { MaxParameterColumnWidth: options.maxWidth }),
    ...(options.hide ?? []).map((name) => setting('hide', name)),
    ...splitCounters(options.counters ?? []).map((name) => setting('counter', name)),
    ...(options.disasm ? [setting('diagnoser', 'DisassemblyDiagnoser')] : []),
    ...(options.threading ? [setting('diagnoser', 'ThreadingDiagnoser')] : []),
    ...(options.exceptions ? [setting('diagnoser', 'ExceptionDiagnoser')] : []),
  ];
}
