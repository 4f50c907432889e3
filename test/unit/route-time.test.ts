// The samples here are simulated.
import { expect, test } from 'vitest';
import { RouteTime } from '../../src/collectors/requests/route-time.js';
import { CallPath } from '../../src/collectors/waits/call-path.js';

const path = new CallPath();

function routeWith({ asleep = 0, running = 0, cpuNs }) {
  const time = new RouteTime();
  time.onThreadNs = 1000;
  time.blocked.add(path, 'sleep', asleep);
  time.running.add(path, 'running', running);
  time.cpu.add(path, 'running', cpuNs);
  return time;
}

test.each([
  ['a few samples cannot turn CPU time into a wait', { asleep: 3, cpuNs: 600 }, [400, 600]],
  [
    'many samples count, since several threads can use CPU time at once',
    { asleep: 300, running: 100, cpuNs: 600 },
    [750, 250],
  ],
  ['a thread that waits for a core counts as running', { asleep: 1, running: 3, cpuNs: 100 }, [250, 750]],
  ['without samples, only CPU time is known', { cpuNs: 600 }, [0, 600]],
])('%s', (_, seen, [blockedNs, runningNs]) => {
  expect(routeWith(seen).timeOnThreads()).toEqual({ blockedNs, runningNs });
});

test('the part of an await in which a thread did the work becomes time on a thread', () => {
  const time = new RouteTime();
  time.exact.add(path, 'await', 1000);
  for (const isWorking of [true, true, true, false]) time.addAwaitSample(path, isWorking);
  time.moveAwaitedWork();
  expect([time.exact.total, time.onThreadNs, time.tracedNs]).toEqual([250, 750, 1000]);
});
