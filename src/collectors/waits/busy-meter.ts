import { platform } from '../../platform/current.js';
import { nowNs } from '../program.js';

/** A process is busy if it uses this share of one core. */
const busyShare = 0.5;
/** The system counts CPU time in steps of 10 ms, so a shorter look would say little. */
const shortestLookNs = 40e6;

/** Returns a function that says whether the process has been busy lately. It also counts as busy if the system does not tell. */
export function busyMeter(pid: number): () => boolean {
  let last = { atNs: nowNs(), usage: platform.usage(pid) };
  let isBusy = !last.usage;
  return () => {
    if (nowNs() - last.atNs < shortestLookNs) return isBusy;
    const now = { atNs: nowNs(), usage: platform.usage(pid) };
    const cpuNs = (now.usage?.cpuNs ?? 0) - (last.usage?.cpuNs ?? 0);
    isBusy = !now.usage || cpuNs >= busyShare * (now.atNs - last.atNs);
    last = now;
    return isBusy;
  };
}
