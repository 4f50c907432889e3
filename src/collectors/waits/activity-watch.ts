// This file traces what a running process waits for, and which requests it serves, through its diagnostics port.
//
// The events of requests are cheap, and are taken all the time. Those of tasks and locks have stacks, and are dear. So
// they are taken in spells: a spell ends once it has used its allowance of bytes, and the next one starts with the next
// period. On a quiet process, one spell lasts the whole time. The runtime's sampler, which shows where threads are
// blocked, stops every thread a thousand times a second. It runs within the spells, and on a busy process only in bursts.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { ProviderSettings } from '../../formats/diagnostics-ipc.js';
import { NettraceStream, nettraceHeaderBytes } from '../../formats/nettrace.js';
import { requestProviders } from '../../formats/request-events.js';
import { UserError } from '../../model/errors.js';
import { platform } from '../../platform/current.js';
import type { DiagnosticsPort, TracingSession } from '../../runtimes/coreclr/diagnostics-port.js';
import { threadSampler, waitProviders } from '../../runtimes/coreclr/event-pipe.js';
import { nowNs } from '../program.js';
import { RequestLog } from '../requests/request-log.js';
import { busyMeter } from './busy-meter.js';

export interface Spell {
  fromNs: number;
  toNs: number;
  /** These traces hold the events of tasks and locks, and the samples of threads. */
  files: string[];
}

export interface Activity {
  spells: Spell[];
  requests: RequestLog;
  lostRequestEvents: number;
}

/**
 * `routes` only learns which routes run on which threads, for a short while. `gentle` spares a process that serves others
 * or is being profiled, and `thorough` samples its threads without a pause.
 */
export type WatchMode = 'routes' | 'gentle' | 'thorough';

/** This says how many samples of CPU time are of use at the moment. */
export type SampleDemand = 'all' | 'some' | 'none';

export interface ActivityWatch {
  sampleDemand(): SampleDemand;
  stop(): Promise<Activity>;
}

const bufferMb = 64;
const pollMs = 25;
const shortestPeriodNs = 5e9;
/** A megabyte holds about 15,000 events, which cost the process a few tenths of a second. */
const allowanceBytes: Record<WatchMode, number> = { routes: 5e5, gentle: 1.2e6, thorough: 3e7 };
const burstMs = 25;
/**
 * The cost of a sample grows with the number of threads, so a service with more is sampled in bursts even if it is quiet.
 * Its requests are all alike over time. Any other process may have phases, which a few bursts would miss.
 */
const mostThreads = 16;
/** Within a period, even a quiet process is sampled without a pause for only so long. */
const longestSamplingNs = 5e9;
/** So much of a service's CPU time in each spell is sampled without a pause. More samples would delay the answer. */
const denseCpuNs = 0.6e9;

/** `warmUp` runs once the events of requests are on. Nothing counts until it has ended. */
export async function watchActivity(
  port: DiagnosticsPort,
  folder: string,
  mode: WatchMode,
  warmUp = async () => {},
): Promise<ActivityWatch> {
  const spells: Spell[] = [];
  const requests = new RequestLog((timeNs) => {
    if (spells.some(({ fromNs, toNs }) => timeNs >= fromNs && timeNs < toNs)) return 'traced';
    return timeNs > (spells[0]?.fromNs ?? timeNs) ? 'counted' : 'ignored';
  });
  const stream = new NettraceStream(
    'The trace of requests',
    (event) => requests.accept(event),
    () => requests.settle(),
  );
  const stopping = new AbortController();
  const pause = (ms: number) => setTimeout(ms, undefined, { signal: stopping.signal }).catch(() => {});
  const isBusy = busyMeter(port.access.pid);
  const isLargeService = () =>
    requests.hasSeenResponse && (platform.usage(port.access.pid)?.threads ?? 0) > mostThreads;
  const cpuNs = () => platform.usage(port.access.pid)?.cpuNs ?? 0;
  let usedBytes = 0;
  let receivedBytes = 0;
  let files = 0;
  let isBeginning = false;
  let cpuAtSpellStart = 0;

  const requestSession = await port.startTracing(
    { providers: requestProviders, bufferMb, rundown: false, stacks: false },
    (chunk) => {
      usedBytes += chunk.length;
      receivedBytes += chunk.length;
      stream.push(chunk);
    },
  );
  requestSession.ended.catch(() => {}).finally(() => stopping.abort());

  function traceToFile(
    spell: Spell,
    providers: ProviderSettings[],
    onBytes = (_: number) => {},
  ): Promise<TracingSession> {
    const file = join(folder, `spell-${port.access.pid}-${files++}.nettrace`);
    let bytes = 0;
    return port.startTracing({ providers, bufferMb, rundown: false, stacks: true }, (chunk) => {
      appendFileSync(file, chunk);
      bytes += chunk.length;
      if (bytes >= nettraceHeaderBytes && !spell.files.includes(file)) spell.files.push(file);
      onBytes(chunk.length);
    });
  }

  const sampleThreads = (spell: Spell) => traceToFile(spell, [threadSampler]);

  async function beginSpell(): Promise<{ spell: Spell; sessions: TracingSession[] }> {
    const spell: Spell = { fromNs: nowNs(), toNs: Number.POSITIVE_INFINITY, files: [] };
    usedBytes = 0;
    isBeginning = true;
    const count = (bytes: number) => {
      usedBytes += bytes;
    };
    const sessions =
      mode === 'routes' ? [] : [await traceToFile(spell, waitProviders, count), await sampleThreads(spell)];
    spell.fromNs = nowNs();
    spells.push(spell);
    isBeginning = false;
    cpuAtSpellStart = cpuNs();
    return { spell, sessions };
  }

  /** A period is half as long as all the time before it, so that a long recording has few of them. */
  async function takeSpells(first: Awaited<ReturnType<typeof beginSpell>>): Promise<void> {
    const beganNs = first.spell.fromNs;
    let periodStartNs = beganNs;
    const periodEndNs = () => periodStartNs + Math.max(shortestPeriodNs, (periodStartNs - beganNs) / 2);
    const goesOn = () => {
      if (nowNs() > periodEndNs() && mode !== 'routes') [periodStartNs, usedBytes] = [nowNs(), 0];
      return !stopping.signal.aborted && usedBytes < allowanceBytes[mode];
    };
    const sparesProcess = () =>
      mode === 'gentle' && (isBusy() || isLargeService() || nowNs() - periodStartNs > longestSamplingNs);

    for (let { spell, sessions } = first; ; { spell, sessions } = await beginSpell()) {
      let [tasks, threads] = sessions;
      try {
        while (goesOn()) {
          await pause(burstMs);
          if (!threads || !sparesProcess()) continue;
          await threads.stop();
          // The pauses double, so that a short spell has several bursts, and a long one few more.
          const nextBurstNs = Math.min(2 * nowNs() - periodStartNs, periodEndNs());
          while (goesOn() && nowNs() < nextBurstNs && sparesProcess()) await pause(pollMs);
          threads = goesOn() ? await sampleThreads(spell) : undefined;
        }
      } finally {
        spell.toNs = nowNs();
        await Promise.all([tasks?.stop(), threads?.stop()]);
      }
      if (mode === 'routes') return requestSession.stop();
      await pause(Math.max(0, periodEndNs() - nowNs()) / 1e6);
      if (stopping.signal.aborted) return;
      periodStartNs = nowNs();
    }
  }

  const first = await warmUp()
    .then(beginSpell)
    .catch(async (error) => {
      await requestSession.stop();
      throw error;
    });
  // A runtime that is shutting down refuses new sessions. The spells until then still hold.
  const taken = takeSpells(first).catch((error) => (error instanceof UserError ? undefined : error));
  return {
    // A service is explained by its routes, and a sample can be given to a route only within a spell.
    sampleDemand() {
      const { toNs } = spells.at(-1) ?? first.spell;
      if (mode === 'routes' || !requests.hasSeenResponse) return 'some';
      if (Number.isFinite(toNs)) return isBeginning ? 'all' : 'none';
      return cpuNs() - cpuAtSpellStart < denseCpuNs ? 'all' : 'some';
    },
    async stop() {
      stopping.abort();
      const [failure] = await Promise.all([taken, requestSession.stop()]);
      if (failure) throw failure;
      // A process that is killed at once may not have sent even the trace's header.
      const lostRequestEvents = receivedBytes >= nettraceHeaderBytes ? stream.end().lostEvents : 0;
      requests.finish();
      return { spells, requests, lostRequestEvents };
    },
  };
}
