// This file provides a clock that stands still while jitlens is suspended, as by Ctrl-Z or "docker pause". Timeouts and
// budgets use it.
// No signal announces every kind of suspension, so one is recognized afterwards: a regular timer is late, and the
// process has not spent that time computing.
import { setImmediate } from 'node:timers/promises';

const beatMs = 200;
const longestGapMs = 600;
const longestTimerMs = 2 ** 31 - 1;
/** A tool that limits CPU use suspends a process all the time, so work is not repeated for ever. */
const mostRepeats = 3;

let last: { nowMs: number; cpuMs: number } | undefined;
let suspendedMs = 0;

/** Returns the milliseconds since jitlens started, without those in which it was suspended. */
export function awakeMs(): number {
  const { user, system } = process.cpuUsage();
  const now = { nowMs: 1000 * process.uptime(), cpuMs: (user + system) / 1000 };
  if (!last) setInterval(awakeMs, beatMs).unref();
  const idleMs = last ? now.nowMs - last.nowMs - (now.cpuMs - last.cpuMs) : 0;
  if (idleMs > longestGapMs) suspendedMs += idleMs;
  last = now;
  return performance.now() - suspendedMs;
}

/** This is setTimeout on that clock. It returns the function that cancels it. */
export function setAwakeTimeout(action: () => void, delayMs: number): () => void {
  const dueMs = awakeMs() + delayMs;
  let timer: NodeJS.Timeout;
  const wait = (ms: number, next: () => void) => {
    timer = setTimeout(next, Math.min(ms, longestTimerMs));
  };
  const check = () => {
    const leftMs = dueMs - awakeMs();
    // The last, short wait lets an answer be read that came while jitlens was not running.
    wait(Math.max(1, leftMs), leftMs > 0 ? check : action);
  };
  wait(delayMs, check);
  return () => clearTimeout(timer);
}

/** Does some work, and tells whether jitlens was suspended meanwhile. */
export async function watchForSuspension<T>(work: () => Promise<T>): Promise<{ value: T; wasSuspended: boolean }> {
  // The signal reveals a suspension that is too short for the clock to notice.
  let wasContinued = false;
  const onContinue = () => {
    wasContinued = true;
  };
  awakeMs();
  const beforeMs = suspendedMs;
  process.on('SIGCONT', onContinue);
  try {
    const value = await work();
    await setImmediate();
    awakeMs();
    return { value, wasSuspended: wasContinued || suspendedMs > beforeMs };
  } finally {
    process.off('SIGCONT', onContinue);
  }
}

/** Repeats a measurement that a suspension disturbed. `onDisturbed` is called if the last attempt was disturbed too. */
export async function repeatIfSuspended<T>(work: () => Promise<T>, onDisturbed: () => void): Promise<T> {
  for (let repeats = 0; ; repeats++) {
    const { value, wasSuspended } = await watchForSuspension(work);
    if (wasSuspended && repeats < mostRepeats) continue;
    if (wasSuspended) onDisturbed();
    return value;
  }
}
