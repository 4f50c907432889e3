// The events here are simulated.
import { expect, test } from 'vitest';
import { TaskTracker } from '../../src/collectors/waits/task-tracker.js';

const stackOf = (...names) => names.map((name) => ({ name }));
const namesIn = ({ path }) => path.frames.map(({ name }) => name);
const [busyThread, freshThread] = [1, 2];

/** The task was queued before the recording began, so nothing is known of the code that queued it. */
function runningAnUnknownTask() {
  const tracker = new TaskTracker(() => {});
  tracker.apply({ what: { kind: 'run', task: 7 }, thread: busyThread, timeNs: 10, frames: [], request: undefined });
  return tracker;
}

test('a thread that has gone on from an unknown task to other work has its own stack', () => {
  const other = stackOf('Shop.Listen', 'Shop.Accept');
  expect(namesIn(runningAnUnknownTask().joined(busyThread, 20, other))).toEqual(['Shop.Listen', 'Shop.Accept']);
});

test.each([[[busyThread, freshThread]], [[freshThread, busyThread]]])(
  'a stack is joined for each thread alike, whichever is seen first: %j',
  (order) => {
    const tracker = runningAnUnknownTask();
    const inTask = stackOf('Shop.Main', 'System.Threading.Tasks.Task.ExecuteEntry', 'Shop.Work');
    const names = Object.fromEntries(order.map((thread) => [thread, namesIn(tracker.joined(thread, 20, inTask))]));
    expect(names).toEqual({ [busyThread]: ['Shop.Work'], [freshThread]: ['Shop.Main', 'Shop.Work'] });
  },
);
