import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { traceVariables } from '../../src/runtimes/coreclr/event-pipe.js';
import { dotnet, fixture, folderWith, jitlens, jsonOf, kindsOf, root, sourceFile, withNet8 } from '../cli.js';
import { csc } from '../sdk.js';

const example = join(root, 'examples', 'Loops.cs');
const source = readFileSync(example, 'utf8').split('\n');
const lineOf = (text) => source.findIndex((line) => line.includes(text)) + 1;
const expectNear = (value, truth, share, slack = 0) =>
  expect(Math.abs(value - truth), `${value} against ${truth}`).toBeLessThan(share * truth + slack);

describe.each([
  ['workstation', []],
  ['server', ['--envVars', 'DOTNET_gcServer:1', 'DOTNET_GCDynamicAdaptationMode:0']],
])("the five loops, under the %s collector, against the program's own figures", (collector, flags) => {
  let [summary, own] = [{}, ''];
  beforeAll(async () => {
    const result = await jsonOf(['gc', example, ...flags]);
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
      text: expect.stringContaining('older objects hold them'),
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
  const [{ findings }] = (await jsonOf(['gc', file, '--envVars', 'DOTNET_GCgen0size:1000000'])).cases;
  expect(findings).toContainEqual(
    expect.objectContaining({ line: 4, text: expect.stringContaining('pays for the survivors of the loop at line 3') }),
  );
});

const twoTypes = `public class T {
  private object? kept;
  [Benchmark] public void Two() {
    kept = new byte[2976];
    kept = new int[244];
  }
  [Benchmark] public void Large() => kept = new byte[999_976];
}`;

test("a benchmark's figures are per operation", async () => {
  const [two, large] = (await jsonOf(['gc', sourceFile(twoTypes), '--duration', '0.4'])).cases;
  expectNear(two.gc.allocatedBytes, 4000, 0.001);
  expect(two.gc.types.map(({ name }) => name)).toEqual(['byte[]', 'int[]']);
  expectNear(two.gc.types[0].bytes, 3000, 0.05);
  expect(two.lines.map(({ line }) => line)).toEqual([5, 6]);
  expect(two.gc.largeObjectBytes).toBe(0);
  expectNear(large.gc.largeObjectBytes, 1e6, 0.02);
  expect(large.gc.collections[2]).toBeGreaterThan(0);
});

test.skipIf(!withNet8)('.NET 8 samples in a way that gets a caveat', async () => {
  const [two] = (
    await jsonOf(['gc', sourceFile(twoTypes), '--duration', '0.3', '-f', '*Two', '-r', 'net8.0'], { env: withNet8 })
  ).cases;
  expectNear(two.gc.allocatedBytes, 4000, 0.001);
  expect(kindsOf(two)).toContain('periodic-sampling');
  expect(two.gc.types[0].name).toMatch(/^(byte|int)\[\]$/);
});

test('a trace that lost events says so, and one without the collector is refused', async () => {
  const program = csc('Behaviours', [fixture('Behaviours.cs')], ['-target:exe', '-debug:portable']);
  const traced = (keywords, more) => {
    const folder = folderWith();
    dotnet([program, 'deep'], folder, { ...traceVariables(folder, keywords), ...more });
    return join(folder, readdirSync(folder)[0]);
  };
  const overflowing = traced(['gc'], { DOTNET_EventPipeOutputStreaming: '0', DOTNET_EventPipeCircularMB: '1' });
  expect(kindsOf((await jsonOf(['gc', overflowing])).cases[0])).toContain('lost-events');
  expect(await jitlens(['gc', traced(['jit'])])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no events of the garbage collector'),
  });
});
