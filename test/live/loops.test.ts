// A program's loops, and which of them the collector makes slow.

import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { gc } from '../../src/index.js';
import { example, jitlens, jsonOf, lineIn, sourceFile } from '../cli.js';
import { casesOf } from '../library.js';
import { expectNear } from '../near.js';

const loops = example('Loops.cs');
const source = readFileSync(loops, 'utf8').split('\n');
const lineOf = (text) => lineIn(loops, text);

describe.each([
  ['workstation', []],
  ['server', ['--envVars', 'DOTNET_gcServer:1', 'DOTNET_GCDynamicAdaptationMode:0']],
])("the five loops, under the %s collector, against the program's own figures", (collector, flags) => {
  let [summary, own] = [{}, ''];
  beforeAll(async () => {
    const result = await jsonOf(['gc', loops, ...flags]);
    [summary, own] = [result.cases[0], result.stderr];
  });

  test("each loop's time, the one that allocates nothing included", () => {
    const times = /Loops: (.*) ms/.exec(own)[1].split(' ').map(Number);
    expect(summary.loops).toHaveLength(5);
    for (const [i, { time }] of summary.loops.entries()) expectNear(time / 1e6, times[i], 0.1, 8);
  });

  test('the total pause', () => expectNear(summary.gc.pauseTime / 1e6, Number(/Paused: (\d+)/.exec(own)[1]), 0.05, 5));

  test('the bytes, by loop, type and line', () => {
    for (const i of [0, 1, 3, 4]) expectNear(summary.loops[i].gc.allocatedBytes, 240e6, 0.08);
    expect(summary.loops[2].gc).toMatchObject({ allocatedBytes: 0, collections: [0, 0, 0] });
    expectNear(summary.gc.allocatedBytes, 1040e6, 0.01);
    expectNear(summary.gc.largeObjectBytes, 80e6, 0.05);
    expect(summary.gc.types.slice(0, 2).map(({ name }) => name)).toEqual(['object', 'object[]']);
    expectNear(summary.lines.find(({ line }) => line === lineOf('new object[Count]')).share, 80 / 1040, 0.05);
    // The first loop's objects are all new memory.
    expect(summary.loops[0].pageFaults).toBeGreaterThan(10 * summary.loops[2].pageFaults);
  });

  test('only the loops whose objects survive are said to be slow for that', () => {
    const blamed = summary.findings
      .filter(({ text }) => text.includes('its objects survive'))
      .map(({ line }) => source[line - 1].trim());
    expect(blamed.filter((text) => text !== 'slots[i] = new object();')).toEqual([]);
    // The server collector may let the whole first loop pass without a collection.
    if (collector === 'server') return;
    expect(summary.loops[0].gc.cardBytes).toBeGreaterThan(100e6);
    const about = (text) => summary.findings.find(({ line }) => line === lineOf(text));
    expect(about('slots[i] = new object()')).toMatchObject({
      kind: 'gc-survival',
      text: expect.stringContaining('Older objects refer to them'),
    });

    expect(summary.loops[1].gc.promotedBytes).toBeLessThan(summary.loops[0].gc.promotedBytes / 2);
  });
});

test('a loop that pays for the survivors of the one before is named', async () => {
  const file = sourceFile(`var kept = new List<byte[]>(200_000); object last = kept;
    for (int i = 0; i < 200_000; i++) kept.Add(new byte[200]);
    for (int i = 0; i < 1_500_000; i++) Keep.Last = new byte[100];
    GC.KeepAlive(kept);
    static class Keep { public static object? Last; }`);
  const [{ findings }] = await casesOf(gc({ target: file, envVars: { DOTNET_GCgen0size: '1000000' } }));
  expect(findings).toContainEqual(
    expect.objectContaining({ line: 4, text: expect.stringContaining('pays for the survivors of the loop at line 3') }),
  );
});

test('explain says that the first of the five loops is slow because its objects survive', async () => {
  const { stdout } = await jitlens(['explain', loops]);
  expect(stdout).toContain('Loops.cs:13 is slow because its objects survive');
});
