// How often the default settings raise a false alarm, and how often they find real extra work.
import { join } from 'node:path';
import { bench, summarize } from '../dist/index.js';
import { here, printTable } from './harness.js';

/** Fixed beforehand: 200 in all. The kinds that take longer get fewer. */
const singleThreaded = {
  Hash: 30,
  Lookup: 40,
  Linq: 35,
  Allocate: 40,
  Format: 25,
  Slow: 8,
  Chase: 8,
  Aligned: 10,
  Survive: 4,
};

const isDifferent = ({ verdict }) => verdict === 'faster' || verdict === 'slower';

/** Wilson's 95% interval for a rate. */
function rate(hits, count) {
  const z2 = 1.96 ** 2;
  const center = (hits + z2 / 2) / (count + z2);
  const margin = Math.sqrt(z2 * ((hits * (count - hits)) / count + z2 / 4)) / (count + z2);
  const percent = (share) => (share * 100).toFixed(1);
  return `${hits} of ${count}: ${percent(hits / count)}% (${percent(Math.max(0, center - margin))}-${percent(center + margin)}%)`;
}

export const accuracy = () => tryKinds(singleThreaded);
export const threads = () => tryKinds({ Threaded: 8 });

async function tryKinds(trials) {
  const results = Object.fromEntries(Object.keys(trials).map((kind) => [kind, []]));
  // The kinds take turns, so that each meets the machine in all its moods.
  const schedule = Object.entries(trials)
    .flatMap(([kind, count]) => Array.from({ length: count }, (_, i) => ({ kind, at: (i + 0.5) / count })))
    .sort((a, b) => a.at - b.at);
  for (const { kind } of schedule) {
    const run = await bench({ target: join(here, 'Kinds.cs'), filter: [`${kind}.*`] });
    const [, same, plus3, plus10] = summarize(run).cases.map((each) => each.versus);
    const { seconds } = run.sessions[0];
    results[kind].push({ same, plus3, plus10, seconds });
    console.error(
      kind,
      seconds.toFixed(1),
      [same, plus3, plus10].map((each) => `${each.verdict} ${each.ratio.toFixed(3)}`).join(', '),
    );
  }
  const count = (rows, test) => rows.filter(test).length;
  printTable(
    [
      'Kind',
      'Trials',
      'A/A called different',
      '+3% found',
      '+10% found',
      'More work called faster',
      '+10% called same',
      'Seconds a case',
    ],
    Object.entries(results).map(([kind, rows]) => [
      kind,
      rows.length,
      count(rows, ({ same }) => isDifferent(same)),
      count(rows, ({ plus3 }) => plus3.verdict === 'slower'),
      count(rows, ({ plus10 }) => plus10.verdict === 'slower'),
      count(rows, ({ plus3, plus10 }) => plus3.verdict === 'faster' || plus10.verdict === 'faster'),
      count(rows, ({ plus10 }) => plus10.verdict === 'same'),
      (rows.reduce((total, { seconds }) => total + seconds, 0) / rows.length / 4).toFixed(1),
    ]),
  );
  const all = Object.values(results).flat();
  console.log(
    `A/A called different: ${rate(
      count(all, ({ same }) => isDifferent(same)),
      all.length,
    )}`,
  );
  console.log(
    `A/A intervals that hold 1: ${rate(
      count(all, ({ same }) => same.low <= 1 && same.high >= 1),
      all.length,
    )}\n`,
  );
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
