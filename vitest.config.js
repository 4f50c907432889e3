import { defineConfig } from 'vitest/config';

const files = (...names) => names.map((name) => `test/${name}.test.ts`);
/** These look at times or shares of time, so each has a core to itself. */
const timed = files('live/engine', 'live/profile');
/** These weigh causes by time, so each has the machine to itself. */
const alone = files('live/gc', 'live/explain');

/** Slow variations on what other tests cover. They run only when asked for, to keep CI short. */
const tags = [{ name: 'long', skip: !process.env.JITLENS_TEST_LONG, timeout: 600_000 }];

const project = (name, groupOrder, maxWorkers, include, exclude = []) => ({
  test: {
    name,
    include,
    exclude,
    maxWorkers,
    tags,
    sequence: { groupOrder },
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});

export default defineConfig({
  test: {
    projects: [
      project('untimed', 0, 3, files('*/*'), [...timed, ...alone]),
      project('timed', 1, 2, timed),
      project('alone', 2, 1, alone),
    ],
  },
});
