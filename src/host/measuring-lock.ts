// This file keeps two jitlens commands of one user from measuring at once, since each would disturb the other's times.
// The lock is a local socket that its holder listens on. So the system frees it however the holder ends, and neither
// holding it nor waiting for it needs a timer.
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { platform } from '../platform/current.js';

export interface LockSettings {
  signal?: AbortSignal | undefined;
  /** This is called once, if another command has the lock. */
  onWait?: (() => void) | undefined;
}

export async function withMeasuringLock<T>(settings: LockSettings, work: () => Promise<T>): Promise<T> {
  const isSkipped = !['', '0'].includes(process.env.JITLENS_NO_LOCK ?? '');
  return isSkipped ? work() : withSocketLock(platform.lockAddress, settings, work);
}

export async function withSocketLock<T>(address: string, settings: LockSettings, work: () => Promise<T>): Promise<T> {
  let { onWait } = settings;
  for (;;) {
    const release = await tryLock(address);
    if (release) return work().finally(release);
    await untilReleased(address, settings.signal, () => {
      onWait?.();
      onWait = undefined;
    });
  }
}

/** Returns the function that releases the lock, or undefined if the lock is taken. */
async function tryLock(address: string): Promise<(() => void) | undefined> {
  const waiters = new Set<Socket>();
  const server = createServer((waiter) => waiters.add(waiter.on('error', () => {})));
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    // A sandbox may forbid sockets. Measuring without the lock is better than not measuring.
    return (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? undefined : () => {};
  }
  return () => {
    server.close();
    for (const waiter of waiters) waiter.destroy();
  };
}

async function untilReleased(address: string, signal: AbortSignal | undefined, onWait: () => void): Promise<void> {
  signal?.throwIfAborted();
  const holder = connect({ path: address, signal });
  const failure = await once(holder, 'connect').then(
    () => undefined,
    (error: NodeJS.ErrnoException) => error,
  );
  if (failure) {
    // Where the socket is a file, a holder that was killed leaves it behind.
    if (failure.code === 'ECONNREFUSED' && address.startsWith('/')) await rm(address, { force: true });
    if (!['ECONNREFUSED', 'ECONNRESET', 'ENOENT', 'ABORT_ERR'].includes(failure.code ?? '')) throw failure;
  } else {
    const closed = new Promise((resolve) => holder.on('error', () => {}).once('close', resolve));
    try {
      onWait();
      holder.resume();
      await closed;
    } finally {
      holder.destroy();
    }
  }
  signal?.throwIfAborted();
}
