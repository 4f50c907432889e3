import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { report } from '../../src/index.js';
import { fixture, folderWith, jsonOf, kindsOf } from '../cli.js';

test('a run of format 1 opens whole, also as a Windows editor saves it', async () => {
  const saved = JSON.parse(readFileSync(fixture('run-format-1.json'), 'utf8'));
  expect(await report({ runs: [fixture('run-format-1.json')] })).toEqual(saved);
  const edited = `\uFEFF${JSON.stringify(saved, null, 2).replaceAll('\n', '\r\n')}`;
  expect(await report({ runs: [join(folderWith({ 'a.json': edited }), 'a.json')] })).toEqual(saved);
});

test('a saved run opens alike as UTF-16, and one with an absurd stack is refused', async () => {
  const text = readFileSync(fixture('runs', 'gc.json'), 'utf8');
  const deep = JSON.parse(text);
  const parent = Array.from({ length: 100_000 }, (_, i) => i - 1);
  deep.groups[0].cases[0].heap.allocations.stacks = { parent, site: parent.map(() => 0), weight: parent.map(() => 1) };
  const little = Buffer.from(`\uFEFF${text}`, 'utf16le');
  const cwd = folderWith({
    'little.json': little,
    'big.json': Buffer.from(little).swap16(),
    'deep.json': JSON.stringify(deep),
  });
  for (const name of ['little.json', 'big.json'])
    expect(await report({ runs: [join(cwd, name)] })).toEqual(JSON.parse(text));
  await expect(report({ runs: [join(cwd, 'deep.json')] })).rejects.toThrow(/more than 10,000 frames/);
});

test("BenchmarkDotNet's reports are compared with a caveat, and bytes that they lack are not 0", async () => {
  const classic = (...OriginalValues) =>
    JSON.stringify({ Benchmarks: [{ FullName: 'T.M', Type: 'T', Method: 'M', Statistics: { OriginalValues } }] });
  const cwd = folderWith({ 'a.json': classic(99, 100, 101), 'b.json': `\uFEFF${classic(148, 150, 152, 150)}` });
  const run = await jsonOf(['compare', 'a.json', 'b.json', '--fail-above', '5%'], { cwd });
  const current = run.cases.find(({ side }) => side === 'new');
  expect([current.versus.ratio, current.allocatedBytes, run.code]).toEqual([1.5, undefined, 1]);
  expect(kindsOf(current)).toContain('not-together');
});
