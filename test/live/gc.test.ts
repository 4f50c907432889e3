import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gc } from '../../src/index.js';
import { traceVariables } from '../../src/runtimes/coreclr/event-pipe.js';
import { dotnet, fixture, folderWith, kindsOf, lineIn, samples, withNet8 } from '../cli.js';
import { casesOf, refusalOf, withEnv } from '../library.js';
import { expectNear } from '../near.js';
import { csc } from '../sdk.js';

const garbage = { target: samples, filter: ['Garbage.*'] };

test("a benchmark's figures are per operation", async () => {
  const [two, large] = await casesOf(gc({ ...garbage, durationSeconds: 0.4 }));
  expectNear(two.gc.allocatedBytes, 4000, 0.001);
  expect(two.gc.types.map(({ name }) => name)).toEqual(['byte[]', 'int[]']);
  expectNear(two.gc.types[0].bytes, 3000, 0.05);
  expect(two.lines.map(({ line }) => line)).toEqual([
    lineIn(samples, 'new byte[2976]'),
    lineIn(samples, 'new int[244]'),
  ]);
  expect(two.gc.largeObjectBytes).toBe(0);
  expectNear(large.gc.largeObjectBytes, 1e6, 0.02);
  expect(large.gc.collections[2]).toBeGreaterThan(0);
});

test.skipIf(!withNet8)('.NET 8 samples in a way that gets a caveat', async () => {
  const options = { ...garbage, filter: ['Garbage.Two'], durationSeconds: 0.3, runtimes: ['net8.0'] };
  const [two] = await withEnv(withNet8, () => casesOf(gc(options)));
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
  expect(kindsOf((await casesOf(gc({ target: overflowing })))[0])).toContain('lost-events');
  expect(await refusalOf(gc({ target: traced(['jit']) }))).toContain('no GC events');
});
