// A noisy neighbour: busy for 5 to 300 ms, then idle for 5 to 500 ms. It ends with its parent.
import { setTimeout } from 'node:timers/promises';

const memory = Buffer.alloc(process.argv[2] === 'write' ? 64 * 2 ** 20 : 1024);
for (const parent = process.ppid; process.ppid === parent; await setTimeout(5 + 495 * Math.random())) {
  for (const end = performance.now() + 5 + 295 * Math.random(); performance.now() < end; ) memory.fill(end % 256);
}
