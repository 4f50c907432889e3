// Runs a benchmark or a program once with the instruments on, and says where they left their files.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from '../../host/processes.js';
import type { Caveat } from '../../model/caveats.js';
import { requireCapability } from '../../model/errors.js';
import type { MemoryMapping } from '../../platform/procfs.js';
import type { Slice } from '../../runtimes/probe-client/commands.js';
import type { ProbeLimits } from '../../runtimes/probe-client/process.js';
import { type Build, type Instruments, plainLaunch, type Runtime, type Traces } from '../../runtimes/runtime.js';
import {
  type HookSettings,
  type ProgramReport,
  readReport,
  readTicks,
  type Tick,
} from '../../runtimes/startup-hook.js';
import { nowNs, type ProgramEnd, type ProgramSettings, runProgram } from '../program.js';
import { type Region, readRegions, regionsFile } from '../regions.js';
import type { Member } from '../timing/member.js';
import { withWarmProcess } from '../warm-process.js';
import { openSampler, type Sampler, type Samples } from './sampler.js';

export interface RecordSettings extends ProbeLimits {
  scratch: string;
  /** Without one, CPU time is not sampled. `auto` takes the kernel's where that is allowed. */
  sampler: 'auto' | 'kernel' | 'eventpipe' | undefined;
  periodNs: number;
  allocations: boolean;
}

export interface Recording extends Traces {
  pid: number;
  /** The stretches of time that count. Absent where all of a file does. */
  windows?: [number, number][];
  samples?: Samples;
  /** The process's native code, where there are no samples to tell. */
  mappings?: MemoryMapping[];
  /** A file that `perf record` wrote. */
  perfData?: string;
  caveats: Caveat[];
}

/** The sampler and the runtime's instruments around one launch. */
export async function withInstruments<T>(
  runtime: Runtime,
  settings: RecordSettings,
  use: (tools: { instrument(command: Command): Command; attach(): Promise<void>; folder(): string }) => Promise<T>,
): Promise<T & { recording: Recording }> {
  const caveats: Caveat[] = [];
  let sampler: Sampler | undefined;
  if (settings.sampler === 'auto' || settings.sampler === 'kernel') {
    const opened = await openSampler((await runtime.launcher())(plainLaunch), settings.periodNs, settings);
    if (opened.ok || settings.sampler === 'kernel' || runtime.lacks.includes('events'))
      sampler = requireCapability(opened);
    else caveats.push({ kind: 'no-kernel-sampler', text: `${opened.reason} ${opened.remedy}` });
  }
  const wanted: Instruments = {
    allocations: settings.allocations,
    ownSampler: settings.sampler !== undefined && !sampler,
  };
  let launch: { folder: string; pid: number; samples?: Samples } = { folder: settings.scratch, pid: 0 };
  const instrument = (command: Command): Command => {
    const own = { folder: mkdtempSync(join(settings.scratch, 'launch-')), pid: 0 };
    launch = own;
    const onSpawn = (pid: number) => {
      own.pid = pid;
    };
    return { ...runtime.instrument(command, own.folder, wanted), onSpawn };
  };
  const attach = async () => {
    if (sampler) launch.samples = requireCapability(await sampler.attach(launch.pid, join(launch.folder, 'samples')));
  };
  let value: T;
  let traces: Traces;
  try {
    value = await use({ instrument, attach, folder: () => launch.folder });
  } finally {
    traces = await runtime.traces(launch.folder, launch.pid);
    await sampler?.close();
  }
  return {
    ...value,
    recording: { ...traces, pid: launch.pid, ...(launch.samples && { samples: launch.samples }), caveats },
  };
}

const sliceNs = 100e6;

export async function recordBenchmark(member: Member, durationNs: number, settings: RecordSettings) {
  const { recording, slices, windows } = await withInstruments(
    member.venue.runtime,
    settings,
    ({ instrument, attach }) =>
      withWarmProcess(member, instrument, settings, async (trial) => {
        trial.process.freeze();
        await attach();
        trial.process.thaw();
        // Tracing brings code of its own to warm up.
        await trial.run(sliceNs / 2, 0);
        const taken = { slices: [] as Slice[], windows: [] as [number, number][] };
        for (const end = nowNs() + durationNs; nowNs() < end; ) {
          const start = nowNs();
          taken.slices.push(await trial.run(sliceNs, 0));
          taken.windows.push([start, nowNs()]);
        }
        return taken;
      }),
  );
  return { recording: { ...recording, windows }, slices };
}

export interface ProgramLaunch extends ProgramSettings {
  runtime: Runtime;
  build: Build;
  args: string[];
  environment: Record<string, string>;
}

export interface ProgramRecording {
  recording: Recording;
  end: ProgramEnd;
  report: ProgramReport | undefined;
  ticks: Tick[];
  regions: Region[];
}

/** With the runtime's hook if it has one, and with a place for the program's regions. */
export async function hooked(
  command: Command,
  { runtime, environment }: ProgramLaunch,
  settings: Omit<HookSettings, 'kept'>,
): Promise<Command> {
  const marked = { ...command, env: { ...command.env, JITLENS_REGIONS: regionsFile(settings.folder) } };
  return (await runtime.hook?.(marked, { ...settings, kept: Object.keys(environment) })) ?? marked;
}

export async function recordProgram(launch: ProgramLaunch, settings: RecordSettings): Promise<ProgramRecording> {
  const { runtime, build, args, environment } = launch;
  const { recording, end, folder } = await withInstruments(
    runtime,
    settings,
    async ({ instrument, attach, folder }) => {
      const watched = instrument({ ...(await runtime.program(build, args)), env: environment });
      const command = await hooked(watched, launch, { folder: folder(), ticks: settings.allocations });
      return { end: await runProgram(command, launch, attach), folder: folder() };
    },
  );
  const { pid } = recording;
  return {
    recording: { ...recording, windows: [[end.startNs, end.endNs]] },
    end,
    report: readReport(folder, pid),
    ticks: readTicks(folder, pid),
    regions: readRegions(folder),
  };
}
