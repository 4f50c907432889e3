import { defineConfig } from 'vitest/config';

/** These look at times or shares of time, so each has the machine to itself. The others run three at a time. */
const timed = ['engine', 'profile', 'gc', 'explain'].map((name) => `test/${name}.test.ts`);
const limits = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'untimed', include: ['test/*.test.ts'], exclude: timed, maxWorkers: 3, ...limits } },
      { test: { name: 'timed', include: timed, fileParallelism: false, sequence: { groupOrder: 1 }, ...limits } },
    ],
  },
});
