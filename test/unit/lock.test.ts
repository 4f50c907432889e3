import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { withMeasuringLock, withSocketLock } from '../../src/host/measuring-lock.js';
import { platform } from '../../src/platform/current.js';
import { fixture, folderWith, start, startProcess } from '../cli.js';

const untilCalled = (callback) => vi.waitFor(() => expect(callback).toHaveBeenCalled(), { timeout: 20_000 });

describe.each([
  ['an abstract socket', () => `\0${folderWith()}`],
  ['a socket file', () => join(folderWith(), 'lock')],
])('on %s', (_, newAddress) => {
  test('commands run one at a time, and each says once that it waits', async () => {
    const address = newAddress();
    const events = [];
    const command = (name) =>
      withSocketLock(address, { onWait: () => events.push(`${name} waits`) }, async () => {
        events.push('begins');
        await vi.waitFor(() => expect(events).toEqual(expect.arrayContaining(['B waits', 'C waits'])));
        events.push('ends');
      });
    await Promise.all(['A', 'B', 'C'].map(command));
    expect(events.join(' ').replaceAll(/\w waits/g, 'waits')).toBe('begins waits waits ends begins ends begins ends');
  });

  test('a holder that is killed frees the lock', async () => {
    const address = newAddress();
    const script = `require('net').createServer().listen(${JSON.stringify(address)}, () => console.log('held'))`;
    const { child } = startProcess(process.execPath, ['-e', script]);
    await once(child.stdout, 'data');
    const onWait = vi.fn(() => child.kill('SIGKILL'));
    expect(await withSocketLock(address, { onWait }, async () => 'measured')).toBe('measured');
    expect(onWait).toHaveBeenCalledOnce();
  });

  test('a wait can be interrupted', async () => {
    const address = newAddress();
    const interruption = new AbortController();
    const settings = { signal: interruption.signal, onWait: () => interruption.abort('stop') };
    const nested = () => withSocketLock(address, settings, async () => 'measured');
    await expect(withSocketLock(address, {}, nested)).rejects.toBe('stop');
  });
});

test('the command waits and says so, unless JITLENS_NO_LOCK is set', async () => {
  const args = ['bench', fixture('Missing.cs')];
  const waiting = await withSocketLock(platform.lockAddress, {}, async () => {
    expect(await withMeasuringLock({}, async () => 'measured')).toBe('measured');
    const command = start(args, { env: { JITLENS_NO_LOCK: '' } });
    const onData = vi.fn();
    command.child.stderr.on('data', onData);
    await untilCalled(onData);
    expect(command.output.stderr).toMatch(/^Waiting for another jitlens command[^\n]*\n$/);
    return command;
  });
  expect((await waiting.done).stderr).toContain('there is no such file');
});
