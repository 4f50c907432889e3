// This file lets a recording of a running process take its time, and meanwhile keeps the cost of sampling low.
//
// The kernel's sampler costs a process a little at each switch of threads, however rarely it samples. So on a busy
// process it is paused for most of the time, and each sample stands for the pause too. It also pauses while no sample is of use.
import { setTimeout } from 'node:timers/promises';
import { platform } from '../../platform/current.js';
import { nowNs } from '../program.js';
import type { SampleDemand } from '../waits/activity-watch.js';
import { busyMeter } from '../waits/busy-meter.js';
import type { Sampler, Samples } from './sampler.js';

interface Pace {
  pid: number;
  seconds: number;
  signal: AbortSignal;
  sampler: Sampler | undefined;
  demand(): SampleDemand;
  /** This is called at the start, and then about twice a second. */
  onTick(secondsLeft: number): void;
}

const samplingMs = 20;
const meanPauseMs = 130;
const tickNs = 0.5e9;

export async function letTimePass({
  pid,
  seconds,
  signal,
  sampler,
  demand,
  onTick,
}: Pace): Promise<Pick<Samples, 'cpuNs' | 'scales'>> {
  const endNs = nowNs() + seconds * 1e9;
  const cpuAtStart = platform.usage(pid)?.cpuNs ?? 0;
  const setPaused = sampler?.setPaused;
  const isBusy = busyMeter(pid);
  const wait = (ms: number) =>
    setTimeout(Math.max(0, Math.min(ms, (endNs - nowNs()) / 1e6)), undefined, { signal }).catch(() => {});
  let isPaused = false;
  async function pauseIf(shouldPause: boolean) {
    if (shouldPause !== isPaused) await setPaused?.(shouldPause);
    isPaused = shouldPause;
  }
  const scales: Samples['scales'] = [];
  let cpuNs = 0;
  let nextTickNs = 0;
  for (let startNs = nowNs(); startNs < endNs && !signal.aborted; startNs = nowNs()) {
    if (startNs >= nextTickNs) {
      onTick((endNs - startNs) / 1e9);
      nextTickNs = startNs + tickNs;
    }
    const wanted = setPaused ? demand() : 'all';
    let scale = 1;
    await pauseIf(wanted === 'none');
    await wait(samplingMs);
    if (wanted === 'some' && isBusy()) {
      await pauseIf(true);
      const sampledNs = nowNs() - startNs;
      // Pauses of one length could fall in step with a timer of the process.
      await wait(meanPauseMs * (0.5 + Math.random()));
      scale = (nowNs() - startNs) / sampledNs;
    }
    if (scale !== scales.at(-1)?.scale) scales.push({ offset: startNs, scale });
    cpuNs = Math.max(cpuNs, (platform.usage(pid)?.cpuNs ?? 0) - cpuAtStart);
  }
  return { cpuNs, scales };
}
