import { defineConfig } from 'vitest/config';

// One file at a time, since most of them time real code.
export default defineConfig({
  test: { include: ['test/*.test.ts'], fileParallelism: false, testTimeout: 180_000, hookTimeout: 180_000 },
});
