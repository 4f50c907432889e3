// How often jitlens raises a false alarm, and how often it finds real extra work.
import { join } from 'node:path';
import { bench, summarize } from '../dist/index.js';
import { conditions, here, printTable, under } from './harness.js';

/** Fixed beforehand: 300 in all. The kinds that take longer get fewer. */
const trialsOf = {
  Hash: 66,
  Lookup: 56,
  Linq: 50,
  Allocate: 44,
  Format: 30,
  Slow: 12,
  Chase: 10,
  Aligned: 24,
  Survive: 4,
  Threaded: 4,
};
/** Those whose time depends on the collector or on alignment are reported apart. */
const hardKinds = ['Aligned', 'Survive'];

/** The kinds take turns, so that each meets the machine in all its moods. Every other trial of a kind is beside the neighbour. */
function scheduleOf(counts, order) {
  return Object.entries(counts)
    .flatMap(([kind, count]) =>
      Array.from({ length: count }, (_, i) => ({
        kind,
        at: (i + 0.5) / count,
        condition: conditions[i % 2],
        ...order(i),
      })),
    )
    .sort((a, b) => a.at - b.at);
}

/** One in three also has 3% more work. */
const defaultTrials = scheduleOf(trialsOf, (i) => ({ arms: i % 3 === 0 ? ['Same', 'Plus3'] : ['Same'] }));
const preciseTrials = scheduleOf(
  { Hash: 4, Lookup: 4, Linq: 4, Allocate: 2, Format: 2, Slow: 2, Chase: 2, Aligned: 2, Survive: 1 },
  () => ({ arms: ['Plus3'], precision: 0.01 }),
);

async function trial({ kind, condition, arms, precision }) {
  const filter = ['Reference', ...arms].map((arm) => `${kind}.${arm}`);
  const run = await under(condition, () => bench({ target: join(here, 'Kinds.cs'), filter, precision }));
  const [, ...others] = summarize(run).cases;
  return { kind, condition, precision, ...Object.fromEntries(others.map(({ versus }, i) => [arms[i], versus])) };
}

/** Wilson's 95% interval for a rate. */
function rate(hits, count) {
  const z2 = 1.96 ** 2;
  const center = (hits + z2 / 2) / (count + z2);
  const margin = Math.sqrt(z2 * ((hits * (count - hits)) / count + z2 / 4)) / (count + z2);
  const percent = (share) => (share * 100).toFixed(1);
  return `${hits} of ${count}: ${percent(hits / count)}% (${percent(Math.max(0, center - margin))}-${percent(center + margin)}%)`;
}

function printTrials(results) {
  const tally = (rows, arm, precision, test, text = (hits, count) => `${hits} of ${count}`) => {
    const own = rows.filter((row) => row[arm] && row.precision === precision).map((row) => row[arm]);
    return own.length > 0 ? text(own.filter(test).length, own.length) : '';
  };
  const isSlower = ({ verdict }) => verdict === 'slower';
  const cells = (name, rows, text) => [
    name,
    tally(rows, 'Same', undefined, ({ verdict }) => /faster|slower/.test(verdict), text),
    tally(rows, 'Same', undefined, ({ low, high }) => low <= 1 && high >= 1, text),
    tally(rows, 'Same', undefined, ({ ratio }) => Math.abs(ratio - 1) > 0.03),
    tally(rows, 'Plus3', undefined, isSlower),
    tally(rows, 'Plus3', 0.01, isSlower),
  ];
  printTable(
    ['Trials', 'A/A called different', 'Interval holds 1', 'Ratio off by over 3%', '+3% found', 'At 1% precision'],
    [
      ...Object.keys(trialsOf).map((name) =>
        cells(
          name,
          results.filter(({ kind }) => kind === name),
        ),
      ),
      ...conditions.map((name) =>
        cells(
          name,
          results.filter(({ condition }) => condition === name),
        ),
      ),
      cells(
        `All but ${hardKinds.join(' and ')}`,
        results.filter(({ kind }) => !hardKinds.includes(kind)),
      ),
      cells('All', results, rate),
    ],
  );
}

export async function accuracy() {
  const results = [];
  for (const each of [...defaultTrials, ...preciseTrials]) {
    results.push(await trial(each));
    console.error(JSON.stringify(results.at(-1)));
  }
  printTrials(results);
}

/** Thirty trials of 3% more work, in code whose time goes to the collector or to memory. */
export async function memoryBound() {
  const results = [];
  for (const each of scheduleOf({ Survive: 15, Chase: 15 }, () => ({ arms: ['Plus3'] })))
    results.push(await trial(each));
  const rows = ['Survive', 'Chase'].flatMap((kind) =>
    conditions.map((condition) => {
      const own = results.filter((each) => each.kind === kind && each.condition === condition);
      return [kind, condition, `${own.filter(({ Plus3 }) => Plus3.verdict === 'slower').length} of ${own.length}`];
    }),
  );
  printTable(['Kind', 'Machine', '+3% found'], rows);
}

export async function known() {
  const rows = [];
  for (let i = 1; i <= 10; i++) {
    const [, { versus }] = summarize(await bench({ target: join(here, '..', 'examples', 'Fill.cs') })).cases;
    const [array, wait] = summarize(await bench({ target: join(here, 'Known.cs') })).cases;
    rows.push([
      i,
      `${versus.verdict}, ${versus.ratio.toFixed(2)}`,
      (wait.time.mean / 1000).toFixed(1),
      array.allocatedBytes,
    ]);
  }
  printTable(['Run', 'Unrolled against plain', '200 µs busy-wait, µs', '`new byte[1000]`, B'], rows);
}

/** The floor under every time. A fixed number of calls is not unrolled, so the two columns show what unrolling does to it. */
export async function callCost() {
  const ns = async (options) =>
    summarize(await bench({ target: join(here, 'Call.cs'), launchCount: 8, ...options })).cases[0].time.mean.toFixed(1);
  const rows = [];
  for (let i = 1; i <= 5; i++) rows.push([i, await ns({}), await ns({ invocationCount: 500_000 })]);
  printTable(['Run', 'An empty method, ns', 'Not unrolled, ns'], rows);
}
