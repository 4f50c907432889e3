// This file records a process that is already running, through its diagnostics port. Each thing that it starts in the
// process is stopped again, also if something fails.
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { TracingSettings } from '../../formats/diagnostics-ipc.js';
import { nettraceHeaderBytes } from '../../formats/nettrace.js';
import type { Caveat } from '../../model/caveats.js';
import { requireCapability } from '../../model/errors.js';
import { platform } from '../../platform/current.js';
import { filesOf, holdRoot, threadsOf } from '../../platform/linux-processes.js';
import { codeMappings } from '../../platform/procfs.js';
import { PortClosed } from '../../runtimes/coreclr/diagnostics-port.js';
import { liveSessions } from '../../runtimes/coreclr/event-pipe.js';
import { startJitdump } from '../../runtimes/coreclr/live-jitdump.js';
import type { LiveProcess } from '../../targets/workload.js';
import type { CollectContext } from '../collector.js';
import { nowNs } from '../program.js';
import { watchActivity } from '../waits/activity-watch.js';
import { letTimePass } from './pacing.js';
import type { InstrumentSettings, Recording } from './record.js';
import { noKernelSampler, openSampler, type Sampler, type Samples } from './sampler.js';

export interface AttachedRecording {
  recording: Recording;
  notes: string[];
  /** Call this once the recording has been analysed. Until then, the files of a container stay readable. */
  release(): void;
}

export interface AttachTerms {
  seconds: number;
  /** This ends the recording early. */
  signal: AbortSignal | undefined;
  /** The samples of a program also cover its children, which then need no sampler of their own. */
  inherited?: { samples: Samples | undefined };
}

export async function recordProcess(
  target: Pick<LiveProcess, 'port' | 'probeCommand'>,
  settings: InstrumentSettings,
  { seconds, signal, inherited }: AttachTerms,
  { limits, scratch, onSecondsLeft }: CollectContext,
): Promise<AttachedRecording> {
  const { port } = target;
  const { pid } = port.access;
  const root = holdRoot(port.access);
  const recording: Recording = { pid, caveats: [], isAttached: true, root: root.path };
  const notes: string[] = [];
  /** These run in reverse order. */
  const endings: (() => Promise<unknown>)[] = [];
  const files: string[] = [];
  /** These settle early if the process ends, or if a trace cannot be written. */
  const lasting: Promise<void>[] = [];
  async function traceToFile(name: string, session: TracingSettings) {
    const file = join(scratch, `${name}-${pid}.nettrace`);
    const started = await port.startTracing(session, (chunk) => appendFileSync(file, chunk));
    endings.push(started.stop);
    files.push(file);
    if (name !== 'methods') lasting.push(started.ended);
    return started;
  }

  try {
    const sampler = inherited ? undefined : await samplerFor(target, settings, recording.caveats, limits.timeoutMs);
    if (sampler) endings.push(() => sampler.close());
    // The machine code also tells which of a method's lines an allocation is from.
    if (sampler?.source === 'kernel' || inherited?.samples || (settings.allocations && platform.hasJitdump)) {
      const dump = await startJitdump(port, root.path);
      endings.push(async () => {
        const finished = await dump.finish(scratch);
        recording.jitdump = finished.jitdump;
        notes.push(...finished.notes);
      });
    }
    const ownSampler = settings.sampler !== undefined && !sampler && !inherited?.samples && !settings.watch;
    const sessions = liveSessions({ allocations: settings.allocations, ownSampler });
    await traceToFile('code', sessions.code);
    const innerIds = new Map<number, number>();
    const threads = new Map<number, string>();
    const listThreads = () => {
      for (const { id, innerId, name } of threadsOf(pid)) {
        innerIds.set(id, innerId);
        threads.set(id, name);
      }
      return threads;
    };
    let samples = inherited?.samples;
    const watch = await watchActivity(port, scratch, settings.watch ? 'gentle' : 'routes', async () => {
      const leadIn = setTimeout(settings.watch ? leadInMs(pid) : 0);
      // A process that is killed gives no list of its methods at the end, so one is taken now.
      await (await traceToFile('methods', sessions.methodList)).stop();
      await leadIn;
      const file = join(scratch, 'samples');
      if (sampler)
        samples = requireCapability(
          await sampler.attach(pid, file, async () => ({ threads: listThreads(), mappings: codeMappings(pid) })),
        );
      await traceToFile('events', sessions.events);
    });
    endings.push(async () => {
      recording.activity = await watch.stop();
    });

    let hasEnded = false;
    const ending = new AbortController();
    const onEnd = () => {
      hasEnded = true;
      ending.abort();
    };
    Promise.race(lasting).then(onEnd, () => ending.abort());
    const early = AbortSignal.any([ending.signal, ...(signal ? [signal] : [])]);
    const onTick = (secondsLeft: number) => {
      if (!inherited) onSecondsLeft?.(secondsLeft);
      // The sampler does not report the threads that start while it pauses.
      if (sampler?.setPaused) listThreads();
    };
    const startNs = nowNs();
    const paced = await letTimePass({ pid, seconds, signal: early, sampler, demand: watch.sampleDemand, onTick });
    recording.windows = [[startNs, nowNs()]];
    if (samples) recording.samples = { ...samples, ...paced, innerIds };
    const after = `after ${((nowNs() - startNs) / 1e9).toFixed(1)} s`;
    const why = hasEnded ? `The process ended ${after}.` : `The recording was ended by Ctrl-C ${after}.`;
    if (early.aborted && !inherited)
      recording.caveats.push({ kind: 'stopped', text: `${why} The figures are of the time until then.` });
  } catch (error) {
    await endAll(endings).catch(() => {});
    root.release();
    throw (error as NodeJS.ErrnoException).path?.startsWith(`/proc/${pid}/`)
      ? new PortClosed(`Process ${pid} has ended.`)
      : error;
  }
  await endAll(endings);
  const [code, methods, trace] = files.map((file) => (statSync(file).size >= nettraceHeaderBytes ? file : undefined));
  const codeTraces = [code, methods].filter((file) => file !== undefined);
  return { recording: { ...recording, trace, codeTraces }, notes, release: root.release };
}

/**
 * The first events make the process compile the code that raises them, which holds up its requests. And EF Core asks only
 * once a second whether anyone listens to its queries.
 */
function leadInMs(pid: number): number {
  const files = filesOf(pid);
  if (files.length === 0 || files.some((file) => file.endsWith('/Microsoft.EntityFrameworkCore.dll'))) return 1100;
  return files.some((file) => file.endsWith('/Microsoft.AspNetCore.Hosting.dll')) ? 300 : 0;
}

async function samplerFor(
  { port, probeCommand }: Pick<LiveProcess, 'port' | 'probeCommand'>,
  { sampler, periodNs }: InstrumentSettings,
  caveats: Caveat[],
  timeoutMs: number,
): Promise<Sampler | undefined> {
  if (sampler !== 'auto' && sampler !== 'kernel') return undefined;
  const command = await probeCommand();
  const wanted = { periodNs, switches: false, pid: port.access.pid };
  const opened = command.ok ? await openSampler(command.value, wanted, { timeoutMs }) : command;
  if (opened.ok || sampler === 'kernel') return requireCapability(opened);
  caveats.push(noKernelSampler(opened));
  return undefined;
}

/** Runs them all, the last first, and then throws the first error. */
async function endAll(endings: (() => Promise<unknown>)[]): Promise<void> {
  const errors: unknown[] = [];
  for (const end of endings.toReversed()) await end().catch((error) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}
