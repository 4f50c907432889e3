// Runs a benchmark or a program once with the instruments on, and says where they left their files.

import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { repeatIfSuspended } from '../../host/clock.js';
import type { Command } from '../../host/processes.js';
import { type Caveat, suspendedCaveat } from '../../model/caveats.js';
import { requireCapability } from '../../model/errors.js';
import type { MemoryMapping } from '../../platform/procfs.js';
import type { Slice } from '../../runtimes/probe-client/commands.js';
import { type Instruments, plainLaunch, type Runtime, type Traces } from '../../runtimes/runtime.js';
import {
  type HookSettings,
  type ProgramReport,
  readReport,
  readTicks,
  type Tick,
} from '../../runtimes/startup-hook.js';
import type { Benchmark, Program } from '../../targets/workload.js';
import type { CollectContext } from '../collector.js';
import { nowNs, type ProgramEnd, programCommand, runProgram } from '../program.js';
import { type Region, readRegions, regionsFile } from '../regions.js';
import { withWarmProcess } from '../warm-process.js';
import { openSampler, type Sampler, type Samples } from './sampler.js';

export interface InstrumentSettings {
  /** Without one, CPU time is not sampled. `auto` takes the kernel's where that is allowed. */
  sampler: 'auto' | 'kernel' | 'eventpipe' | undefined;
  periodNs: number;
  allocations: boolean;
  lockWaits?: boolean | undefined;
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
  /** Whether another tool made the recording. */
  isImported?: boolean;
  caveats: Caveat[];
}

/** Puts the sampler and the runtime's instruments around one launch. */
export async function withInstruments<T>(
  runtime: Runtime,
  settings: InstrumentSettings,
  { limits, scratch }: CollectContext,
  use: (tools: { instrument(command: Command): Command; attach(): Promise<void>; folder(): string }) => Promise<T>,
): Promise<T & { recording: Recording }> {
  const caveats: Caveat[] = [];
  let sampler: Sampler | undefined;
  if (settings.sampler === 'auto' || settings.sampler === 'kernel') {
    const opened = await openSampler((await runtime.launcher())(plainLaunch), settings.periodNs, limits);
    if (opened.ok || settings.sampler === 'kernel' || runtime.lacks.includes('events'))
      sampler = requireCapability(opened);
    else caveats.push({ kind: 'no-kernel-sampler', text: `${opened.reason} ${opened.remedy}` });
  }
  const wanted: Instruments = {
    allocations: settings.allocations,
    lockWaits: settings.lockWaits,
    ownSampler: settings.sampler !== undefined && !sampler,
  };
  let launch: { folder: string; pid: number; samples?: Samples } = { folder: scratch, pid: 0 };
  const instrument = (command: Command): Command => {
    const own = { folder: mkdtempSync(join(scratch, 'launch-')), pid: 0 };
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

export async function recordBenchmark(
  benchmark: Benchmark,
  durationNs: number,
  settings: InstrumentSettings,
  context: CollectContext,
): Promise<{ recording: Recording; slices: Slice[] }> {
  const { recording, value, caveats } = await withInstruments(benchmark.runtime, settings, context, (tools) =>
    withWarmProcess(benchmark, tools.instrument, context, async (warm) => {
      warm.process.freeze();
      await tools.attach();
      warm.process.thaw();
      // Tracing brings code of its own to warm up.
      await warm.run(sliceNs / 2, 0);
      const slices: Slice[] = [];
      const windows: [number, number][] = [];
      let isDisturbed = false;
      const takeSlice = async () => {
        const startNs = nowNs();
        return { startNs, slice: await warm.run(sliceNs, 0), endNs: nowNs() };
      };
      for (let recordedNs = 0; recordedNs < durationNs; ) {
        const { startNs, slice, endNs } = await repeatIfSuspended(takeSlice, () => {
          isDisturbed = true;
        });
        slices.push(slice);
        windows.push([startNs, endNs]);
        recordedNs += endNs - startNs;
      }
      return { slices, windows, isDisturbed };
    }),
  );
  const { slices, windows, isDisturbed } = value;
  const all = [...caveats, ...recording.caveats, ...(isDisturbed ? [suspendedCaveat] : [])];
  return { recording: { ...recording, windows, caveats: all }, slices };
}

export interface ProgramRecording {
  recording: Recording;
  end: ProgramEnd;
  report: ProgramReport | undefined;
  ticks: Tick[];
  regions: Region[];
}

/** Adds the runtime's start-up hook if it has one, and a place for the program's regions. */
export async function hooked(
  command: Command,
  { runtime, environment }: Program,
  settings: Omit<HookSettings, 'kept'>,
): Promise<Command> {
  const marked = { ...command, env: { ...command.env, JITLENS_REGIONS: regionsFile(settings.folder) } };
  return (await runtime.hook?.(marked, { ...settings, kept: Object.keys(environment) })) ?? marked;
}

export async function recordProgram(
  program: Program,
  settings: InstrumentSettings,
  context: CollectContext,
): Promise<ProgramRecording> {
  const { recording, end, folder } = await withInstruments(program.runtime, settings, context, async (tools) => {
    const watched = tools.instrument(await programCommand(program));
    const command = await hooked(watched, program, { folder: tools.folder(), ticks: settings.allocations });
    const end = await runProgram(command, { ...program, signal: context.limits.signal, beforeStart: tools.attach });
    return { end, folder: tools.folder() };
  });
  const { pid } = recording;
  return {
    recording: { ...recording, windows: [[end.startNs, end.endNs]] },
    end,
    report: readReport(folder, pid),
    ticks: readTicks(folder, pid),
    regions: readRegions(folder),
  };
}
