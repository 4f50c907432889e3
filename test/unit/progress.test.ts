import { expect, onTestFinished, test, vi } from 'vitest';
import { ProgressTracker } from '../../src/pipeline/progress.js';

test("the time left follows the pace of the later processes, not that of each case's slow first one", () => {
  let nowMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  onTestFinished(() => clock.mockRestore());
  const planned = { label: { parameters: [] }, table: { type: 'Pair' } };
  const group = { position: 0, cases: [planned, planned] };
  const estimates = [];
  const tracker = new ProgressTracker([group], undefined, ({ secondsLeft }) => estimates.push(secondsLeft));
  const progress = tracker.begin(group);
  for (const [wave, waveMs] of [0, 1500, 300, 300].entries()) {
    nowMs += waveMs;
    progress.timing(2 * wave, { launchCount: 6 });
  }
  expect(estimates).toEqual([undefined, undefined, expect.closeTo(1.2), expect.closeTo(0.9)]);
});
