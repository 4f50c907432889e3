import { describe, expect, test } from 'vitest';
import { mergeRuns } from '../../src/analysis/merge.js';
import { summarize, viewOf } from '../../src/analysis/view.js';
import { renderTables } from '../../src/render/terminal.js';
import { bytesText, sizeText } from '../../src/render/words.js';
import { kindsOf } from '../cli.js';
import { caseOf, launchOf, runOf, steady } from '../runs.js';

const waves = (count, launch) => Array.from({ length: count }, (_, wave) => launch(wave));
const summaryOf = (launches, rest) => summarize(runOf([caseOf('A', launches, rest)])).cases[0];
const jitter = (wave) => 1 + ((wave * 7) % 5) / 200;

describe('elapsed time', () => {
  const preempted = { calls: [1, 1], wallNs: [100, 500], cpuNs: [100, 100] };

  test('preemption is taken out of code that ran alone', () => {
    expect(summaryOf([launchOf(0, 0, { slices: preempted })]).time.mean).toBe(100);
  });

  test('it stays in where the code waited, used threads, or the system does not tell', () => {
    expect(summaryOf([launchOf(0, 0, { slices: { ...preempted, cpuNs: [100, null] } })]).time.mean).toBe(300);
    expect(summaryOf([launchOf(0, 0, { slices: preempted, otherCpuNs: 200 })]).time.mean).toBe(300);
    // Little beside the elapsed time, but not beside its own 200 ns.
    expect(summaryOf([launchOf(0, 0, { slices: preempted, otherCpuNs: 20 })]).time.mean).toBe(300);
    expect(summaryOf([launchOf(0, 0, { slices: { ...preempted, cpuNs: undefined } })]).time.mean).toBe(300);
  });

  test('a rare costly slice counts in full, and operations divide everything', () => {
    const summary = summaryOf([launchOf(0, [10, 10, 10, 970], { ownBytes: 4000 * 240, collections: [4, 0, 2] })], {
      operationsPerInvoke: 10,
    });
    expect(summary).toMatchObject({
      time: { mean: 25, low: null, high: null },
      allocatedBytes: 24,
      gc: { collections: [1e-4, 0, 5e-5] },
    });
  });

  test('drift that hits a whole wave cancels in the ratio', () => {
    const machine = [1, 1.5, 2, 1, 1.2, 1.9, 1, 1.4];
    const run = runOf([
      steady(
        'A',
        machine.map((speed) => 100 * speed),
      ),
      steady(
        'B',
        machine.map((speed, i) => 105 * speed * (1 + i / 1e4)),
      ),
    ]);
    const [reference, other] = summarize(run).cases;
    expect(reference.versus).toBeUndefined();
    expect(other.versus).toMatchObject({ name: 'Ns.Type.A', verdict: 'slower', ratio: expect.closeTo(1.05, 2) });
  });
});

describe('caveats', () => {
  test.each([
    [[], (wave) => launchOf(wave, 100 * jitter(wave), { codeOffset: (wave % 2) * 32, emptyNs: 2 })],
    [
      ['code-alignment'],
      (wave) => launchOf(wave, (wave % 2 ? 81 : 120) * jitter(wave), { codeOffset: (wave % 2) * 32 }),
    ],
    [[], (wave) => launchOf(wave, (wave % 2 ? 20 : 140) * jitter(wave), { codeOffset: (wave % 2) * 32 })],
    [['drift'], (wave) => launchOf(wave, [100, 110, 120, 130, 140, 150 * jitter(wave)])],
    [['empty-method'], (wave) => launchOf(wave, 2.2, { emptyNs: 2 })],
    [['not-final-tier'], (wave) => launchOf(wave, 100, { settled: false })],
    [['drift', 'jit-active'], (wave) => launchOf(wave, [120, 120, 110, 110, 100, 100], { slicesWithCompiles: 3 })],
    [['jit-active'], (wave) => launchOf(wave, [100, 100], { slicesWithCompiles: 1 })],
    [[], (wave) => launchOf(wave, 100, { slicesWithCompiles: 3 })],
    [['slow-processes'], (wave) => launchOf(wave, wave === 3 ? 300 : 100 * jitter(wave))],
  ])('%j', (kinds, launch) => {
    expect(kindsOf(summaryOf(waves(12, launch)))).toEqual(kinds);
  });

  test.each([
    [true, [1.25, 3.43, 1.1, 1.91, 3.89, 2.25, 2.34, 2.43]],
    [false, [1.5, 0.6, 1.4, 1.3, 0.7, 1.6, 1, 1.5]],
  ])('a drift whose size varies is flagged if most processes show it: %s', (flagged, changes) => {
    const summary = summaryOf(changes.map((change, wave) => launchOf(wave, [100, 100, 100 * change])));
    expect(kindsOf(summary).includes('drift')).toBe(flagged);
  });

  test.each([
    [180, []],
    [105, ['slow-processes']],
  ])('a slow process gets no caveat if its whole wave was slow: reference at %d', (referenceNs, kinds) => {
    const times = (slowNs) => waves(12, (wave) => (wave === 3 ? slowNs : 100 * jitter(wave)));
    const run = runOf([steady('A', times(referenceNs)), steady('B', times(200))]);
    expect(kindsOf(summarize(run).cases[1])).toEqual(kinds);
  });

  test('a slow process is part of the mean where the collector dominates', () => {
    const summary = summaryOf(waves(10, (wave) => launchOf(wave, wave === 3 ? 300 : 100, { pausedNs: 300_000 })));
    expect(summary.time.mean).toBe(120);
  });

  test('two means that contradict the verdict widen its interval, with the reason', () => {
    const run = runOf([steady('A', [100, 101, 99, 200, 200, 200]), steady('B', [110, 111, 109])]);
    expect(summarize(run).cases[1]).toMatchObject({
      versus: { verdict: 'unclear' },
      caveats: [{ kind: 'machine-drift' }],
    });
  });
});

describe("other threads' bytes", () => {
  const bytesWith = (otherBytes, idleBytes) =>
    summaryOf(
      waves(3, (wave) => launchOf(wave, 100, { slices: { otherBytes }, idle: [{ ns: 100_000, bytes: idleBytes }] })),
    );

  test('count when they follow the calls', () => {
    expect(bytesWith([64_000, 64_000, 64_000, 64_000, 64_000, 64_512], 0)).toMatchObject({
      allocatedBytes: 64,
      caveats: [],
    });
  });

  test('are named and left out when they come unprompted', () => {
    const background = { allocatedBytes: 0, caveats: [{ kind: 'background-allocation' }] };
    expect(bytesWith(new Array(6).fill(64_000), 60_000)).toMatchObject(background);
    expect(bytesWith([0, 0, 64_000, 0, 0, 0], 0)).toMatchObject(background);
  });
});

test('the table gives the verdict in words, with each doubt beside its number', () => {
  const run = runOf([
    steady('Plain', [39, 40, 38]),
    steady('Unrolled', [33.2, 34.4, 32.3]),
    steady('Huge', [39_000, 40_400, 37_900], { caveats: [{ kind: 'x', text: 'A doubt.' }] }),
    caseOf('漢字\x1b[2J', [], { status: 'failed', message: 'It threw.\nat Here()' }),
  ]);
  expect(`\n${renderTables(viewOf(run), run.sessions, ['A note.'], (_, text) => text)}`).toMatchInlineSnapshot(`
    "
    Type    .NET 10.0.0, x64, Test CPU    3 processes each, 4.1 s

      Method           Time             Versus Plain                  Allocated
      Plain            39.0 ns ± 2.5                                        0 B
      Unrolled         33.3 ns ± 2.7    1.17x faster (1.15-1.19x)           0 B
      Huge             39.1 μs ± 3.2    1,002x slower (986-1,019x)          0 B    [1]
      漢字\\u001b[2J    failed                                                      [2]

      [1] A doubt.
      [2] It threw.
          at Here()

      Each case was followed for 210 μs of calls. A rare cost that comes later is not included.

    Note: A note.
    "
  `);
});

test('an orderer sorts by the measured time', () => {
  const cases = [steady('B', [2, 2, 2]), steady('A', [1, 1, 1]), steady('C', [3, 3, 3])];
  const order = (policy) =>
    summarize(runOf(cases, { order: policy }))
      .cases.map(({ name }) => name.at(-1))
      .join('');
  expect(['Default', 'FastestToSlowest', 'SlowestToFastest'].map(order)).toEqual(['BAC', 'ABC', 'CBA']);
});

describe('merging', () => {
  const shard = (index, count) => {
    const run = runOf([steady(`M${index}`, [1, 1, 1])]);
    Object.assign(run.sessions[0], { shard: { index, count } });
    Object.assign(run.groups[0], { position: index });
    return run;
  };

  test('names a missing shard until it arrives', () => {
    const partial = mergeRuns([shard(3, 3), shard(1, 3)]);
    expect(partial.notes).toEqual(['Missing from this report: shard 2 of 3.']);
    expect(mergeRuns([partial, shard(2, 3)]).notes).toEqual([]);
  });

  test('refuses shards that overlap', () => {
    expect(() => mergeRuns([shard(1, 2), shard(1, 2)])).toThrow('more than once');
    expect(() => mergeRuns([shard(1, 2), shard(2, 3)])).toThrow('different splits');
  });

  test('never compares runs that were measured apart', () => {
    const merged = mergeRuns([runOf([steady('A', [1, 1, 1])]), runOf([steady('A', [2, 2, 2])])]);
    expect(viewOf(merged)).toHaveLength(2);
    expect(summarize(merged).cases.map((each) => each.versus)).toEqual([undefined, undefined]);
  });
});

test('a megabyte is a million bytes in every column', () => {
  expect([bytesText(105e6), sizeText(105e6)]).toEqual(['105.00 MB', '105 MB']);
});

test.for([
  [1.012, 0.008, 'same'],
  [1.012, 0.004, 'slower'],
  [1.03, 0.02, 'slower'],
])('a ratio of %d that varies by %d between processes reads %s', ([ratio, spread, verdict]) => {
  const times = (factor, by) => waves(8, (wave) => 100 * factor * (1 + (wave % 2 ? by : -by)));
  const [, { versus }] = summarize(runOf([steady('A', times(1, 0)), steady('B', times(ratio, spread))])).cases;
  expect([versus.low > 1, versus.verdict]).toEqual([true, verdict]);
});
