// Runs the user's own Main once, as a shell would: with our input, output and working directory.
import { closeSync, openSync } from 'node:fs';
import { type Command, send, signalGroup, start } from '../host/processes.js';
import { UserError } from '../model/errors.js';

export interface ProgramSettings {
  durationSeconds?: number | undefined;
  stdio?: 'inherit' | 'stderr' | 'ignore' | undefined;
  signal?: AbortSignal | undefined;
  /** A file to read in the place of our own input. */
  input?: string;
  /** Is given a copy of the input that it gets. */
  onInput?: (chunk: Buffer) => void;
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

/** `beforeStart` is awaited while the new process is still stopped, before its runtime has started. */
export async function runProgram(
  command: Command,
  settings: ProgramSettings,
  beforeStart?: () => Promise<void>,
): Promise<ProgramEnd> {
  const { durationSeconds, stdio = 'ignore', signal, input, onInput } = settings;
  signal?.throwIfAborted();
  const copies = onInput !== undefined && stdio !== 'ignore';
  const stdin = input !== undefined ? openSync(input, 'r') : copies ? 'pipe' : stdio === 'ignore' ? 'ignore' : 0;
  const output = stdio === 'ignore' ? (['ignore', 'ignore'] as const) : [stdio === 'stderr' ? 2 : 1, 2];
  let startNs = nowNs();
  // What it starts may be meant to outlive it.
  const child = start(command, [stdin, ...output], 'spare');
  const ended = new Promise<Pick<ProgramEnd, 'endNs' | 'status'>>((resolve, reject) => {
    child.once('error', (cause) =>
      reject(new UserError(`Cannot run ${command.file}: ${cause.message}`, { code: 'unavailable', cause })),
    );
    child.once('exit', (code, killedBy) => resolve({ endNs: nowNs(), status: code ?? killedBy ?? 0 }));
  });
  const timers: NodeJS.Timeout[] = [];
  let stopped: ProgramEnd['stopped'];
  const stop = (why: ProgramEnd['stopped']) => {
    stopped ??= why;
    signalGroup(child, 'SIGINT');
    timers.push(setTimeout(() => send(child, 'SIGKILL'), graceMs));
  };
  const interrupt = () => stop('interrupt');
  signal?.addEventListener('abort', interrupt);
  try {
    if (beforeStart && child.pid !== undefined) {
      send(child, 'SIGSTOP');
      await beforeStart();
      startNs = nowNs();
      send(child, 'SIGCONT');
    }
    if (durationSeconds) timers.push(setTimeout(() => stop('duration'), Math.min(durationSeconds * 1000, 2 ** 31 - 1)));
    // It may end without having read everything.
    if (copies && child.stdin) process.stdin.on('data', onInput).pipe(child.stdin.on('error', () => {}));
    return { startNs, ...(await ended), ...(stopped && { stopped }) };
  } finally {
    send(child, 'SIGKILL');
    signal?.removeEventListener('abort', interrupt);
    for (const timer of timers) clearTimeout(timer);
    if (input !== undefined) closeSync(Number(stdin));
    if (copies) process.stdin.off('data', onInput).unpipe().pause();
  }
}
