import { defineConfig } from 'vitest/config';

const live = (...names) => names.map((name) => `test/live/${name}.test.ts`);
/** These look at times or shares of time, so each has a core to itself. */
const timed = live(
  'engine',
  'hidden-costs',
  'explain',
  'gc',
  'profile',
  'lines',
  'waits',
  'attach',
  'queries',
  'middleware',
);
/** These look at the time of a collector that uses every core, so they have the machine to themselves. */
const alone = live('loops');

/** Installs, other versions of tools and slow variations on other tests. They run with "npm test -- --all". */
const tags = [{ name: 'long', skip: !process.env.JITLENS_TEST_LONG, timeout: 600_000 }];

/** JITLENS_TEST_SEED=7 shuffles the tests of each file, which shows whether one depends on another. */
const seed = Number(process.env.JITLENS_TEST_SEED);

/**
 * The phases run one after another. A worker loads the library once for all its files, so a test must not mock a module
 * or leave the environment changed. Tests import from src/, but get the built library, which Node loads faster.
 */
const project = (name, phase, settings) => ({
  test: {
    name,
    tags,
    isolate: false,
    sequence: { groupOrder: phase },
    testTimeout: 180_000,
    hookTimeout: 180_000,
    server: { deps: { external: [/\/dist\//] } },
    ...settings,
  },
  resolve: { alias: [{ find: /^(\.\.\/)+src\//, replacement: `${import.meta.dirname}/dist/` }] },
});

export default defineConfig({
  test: {
    sequence: seed ? { shuffle: { files: false, tests: true }, seed } : {},
    projects: [
      project('untimed', 0, { include: ['test/*/*.test.ts'], exclude: [...timed, ...alone], maxWorkers: 3 }),
      project('timed', 1, { include: timed, maxWorkers: 2 }),
      project('alone', 2, { include: alone, maxWorkers: 1 }),
    ],
  },
});
