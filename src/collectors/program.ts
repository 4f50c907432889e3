// Runs the user's own Main once, as a shell would: with our input, output and working directory.
import { type Command, signalGroup, start } from '../host/processes.js';
import { UserError } from '../model/errors.js';

export interface ProgramSettings {
  durationSeconds?: number | undefined;
  stdio?: 'inherit' | 'stderr' | 'ignore' | undefined;
  signal?: AbortSignal | undefined;
}

export interface ProgramEnd {
  /** On the monotonic clock that the kernel's samples and the runtime's events use. */
  startNs: number;
  endNs: number;
  /** An exit code, or the name of a signal. */
  status: number | string;
  /** Why jitlens interrupted it, if it did. */
  stopped?: 'duration' | 'interrupt';
}

/** A program may take this long over an interrupt before it is killed. */
const graceMs = 5000;

export const nowNs = () => Number(process.hrtime.bigint());

export function runProgram(
  command: Command,
  { durationSeconds, stdio = 'ignore', signal }: ProgramSettings,
): Promise<ProgramEnd> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const startNs = nowNs();
    // What it starts may be meant to outlive it.
    const child = start(command, stdio === 'stderr' ? [0, 2, 2] : stdio, 'spare');
    const timers: NodeJS.Timeout[] = [];
    let stopped: ProgramEnd['stopped'];
    const stop = (why: ProgramEnd['stopped']) => {
      stopped ??= why;
      signalGroup(child, 'SIGINT');
      timers.push(setTimeout(() => signalGroup(child, 'SIGKILL'), graceMs));
    };
    const interrupt = () => stop('interrupt');
    signal?.addEventListener('abort', interrupt);
    if (durationSeconds) timers.push(setTimeout(() => stop('duration'), Math.min(durationSeconds * 1000, 2 ** 31 - 1)));
    child.once('error', (cause) => reject(new UserError(`Cannot run ${command.file}: ${cause.message}`, { cause })));
    child.once('close', (code, killedBy) => {
      const endNs = nowNs();
      signal?.removeEventListener('abort', interrupt);
      for (const timer of timers) clearTimeout(timer);
      resolve({ startNs, endNs, status: code ?? killedBy ?? 0, ...(stopped && { stopped }) });
    });
  });
}
