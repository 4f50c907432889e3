// The bytes of a loop, from a counter that is read every 2 ms and from the loop's own samples.
import { expect, test } from 'vitest';
import { LoopBytes } from '../../src/collectors/recording/loop-counters.js';

const [ms, mb] = [1e6, 1e6];

/** The loop allocates 1 MB in each millisecond. Its samples overstate that by a tenth. Each buffer has 80 MB. */
function bytesOfLoop({ fromMs, toMs, buffersAtMs }) {
  const allocatedBy = (time) =>
    mb * (Math.min(Math.max(time, fromMs), toMs) - fromMs + 80 * buffersAtMs.filter((at) => at <= time).length);
  const ticks = Array.from({ length: 100 }, (_, i) => ({ offset: 2 * i * ms, allocatedBytes: allocatedBy(2 * i) }));
  const bytes = new LoopBytes(ticks);
  for (let time = fromMs + 0.5; time < toMs; time++) bytes.addSample(1.1 * mb, time * ms);
  // The loop seems to begin a little early and to end a little late.
  return bytes.total([{ offset: (fromMs - 0.5) * ms, endNs: (toMs + 1.5) * ms }]);
}

test('a buffer that is made just before or after a loop does not count for the loop', () => {
  // The counter gives the 96 ms from 14 to 110, and the samples give the other 5 ms.
  expect(bytesOfLoop({ fromMs: 11, toMs: 112, buffersAtMs: [10.2, 112.2] })).toBe((96 + 5.5) * mb);
});

test('a loop of a few milliseconds is left to its samples', () => {
  expect(bytesOfLoop({ fromMs: 11, toMs: 17, buffersAtMs: [] })).toBeUndefined();
});
