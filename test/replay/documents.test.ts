// What --json prints for saved runs and for failures, and what --top keeps of it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { summarize } from '../../src/index.js';
import { withOriginalPaths } from '../../src/model/copy.js';
import { thinned } from '../../src/model/thinned.js';
import { shortened } from '../../src/render/top.js';
import { BuildFailure } from '../../src/targets/build-failure.js';
import { fixture, folderWith, jitlens } from '../cli.js';
import { expectDocument, recordedRun, recordedRuns, schemaErrors } from '../documents.js';

const summaryOf = (path) => JSON.parse(JSON.stringify(summarize(recordedRun(path))));

/** Returns the length of every list, by its path. */
function lengthsIn(value, path = '') {
  if (Array.isArray(value))
    return [[path, value.length], ...value.flatMap((item, i) => lengthsIn(item, `${path}[${i}]`))];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, field]) => lengthsIn(field, path ? `${path}.${key}` : key));
}

test.for(recordedRuns)('the summary of %s meets its schema, whole and shortened', (path) => {
  const whole = summaryOf(path);
  expectDocument('summary', whole);
  const one = { ...whole, cases: whole.cases.slice(0, 1) };
  const short = shortened(one, () => 2);
  expectDocument('summary', short);
  const { leftOut = {}, ...kept } = short;
  const before = new Map(lengthsIn(one));
  for (const [list, length] of lengthsIn(kept)) {
    if (!/(caveats|collections|heldBy|leadsTo)$/.test(list)) expect(length, list).toBeLessThanOrEqual(2);
    if (/^cases\[0\][\w.]*$/.test(list)) expect(length + (leftOut[list] ?? 0), list).toBe(before.get(list));
  }
});

test('the schema refuses a wrong field, and allows one that a later release adds', () => {
  const summary = summaryOf('runs/compare.json');
  expect(schemaErrors('summary', { ...summary, later: 1 })).toEqual([]);
  expect(schemaErrors('summary', { ...summary, cases: [{ ...summary.cases[0], time: 3 }] })).not.toEqual([]);
});

test('the call tree lists each call under its caller, and stays a tree when it is shortened', () => {
  const [{ callTree, methods }] = summaryOf('runs/profile.json').cases;
  expect(callTree.length).toBeGreaterThan(1);
  expect(callTree[0].total).toBeCloseTo(methods.find(({ name }) => name === callTree[0].name).total);
  const [service] = summaryOf('services/shop.json.gz').cases;
  for (const tree of [callTree, service.callTree, shortened(service, () => 7).callTree]) {
    for (const [i, { depth, total }] of tree.entries()) {
      const caller = tree.slice(0, i).findLast((each) => each.depth < depth) ?? { depth: -1, total: 1.0001 };
      expect([caller.depth, caller.total + 1e-9 >= total]).toEqual([depth - 1, true]);
    }
  }
});

test("the heap's trend runs from the first collection to the last", () => {
  const { collections } = recordedRun('runs/gc.json').groups[0].cases[0].heap;
  const [{ heapTrend }] = summaryOf('runs/gc.json').cases;
  const points = [collections[0], collections.at(-1)].map(({ atNs, generation, heapBytes }) => ({
    time: atNs,
    bytes: heapBytes.reduce((a, b) => a + b),
    generation,
  }));
  expect([heapTrend[0], heapTrend.at(-1), heapTrend.length]).toEqual([...points, Math.min(50, collections.length)]);
  const series = [1, 2, 3, 4, 5];
  expect([0, 1, 3, 9].map((most) => thinned(series, most))).toEqual([[], [5], [1, 3, 5], series]);
});

test('--top keeps the cases that need attention, with both sides and all their caveats', () => {
  const caveats = ['a', 'b', 'c'].map((kind) => ({ kind, text: kind }));
  const pair = (name, fields) => [
    { name, side: 'old', caveats },
    { name, side: 'new', caveats, ...fields },
  ];
  const cases = [
    ...pair('Same', { versus: { verdict: 'same', ratio: 1 } }),
    ...pair('A little', { versus: { verdict: 'slower', ratio: 1.1 } }),
    ...pair('Much', { versus: { verdict: 'slower', ratio: 3 } }),
    ...pair('Broken', { status: 'failed' }),
  ];
  expect(shortened({ cases }, () => 2)).toEqual({ cases: cases.slice(4), leftOut: { cases: 4 } });
});

test('--top keeps the heaviest lines of a count, which are in the order of the source', () => {
  const lines = [3, 900, 5, 70].map((instructions, line) => ({ line, instructions }));
  expect(shortened({ lines, share: 1 / 3 }, () => 2)).toEqual({
    lines: [lines[1], lines[3]],
    share: 0.33333,
    leftOut: { lines: 2 },
  });
});

test("a build's errors have their places", () => {
  const output = [
    'C:\\My code (x86)\\A.cs(3,9): error CS0103: The name x.y: error is unknown [C:\\A.csproj]',
    '/src/B.fs(1,2,1,8): error FS0039: No such value',
    '/src/B.csproj : error NU1101: No such package',
    'CSC : error CS5001: No Main',
  ];
  expect(new BuildFailure('A', output.join('\n')).diagnostics).toEqual([
    { code: 'CS0103', message: 'The name x.y: error is unknown', file: 'C:\\My code (x86)\\A.cs', line: 3, column: 9 },
    { code: 'FS0039', message: 'No such value', file: '/src/B.fs', line: 1, column: 2 },
    { code: 'NU1101', message: 'No such package', file: '/src/B.csproj' },
    { code: 'CS5001', message: 'No Main' },
  ]);
});

test('paths into a copy lead to the original, in fields and in messages', () => {
  const copies = [{ folders: ['/cache/1/'], original: '/my $& repo/' }];
  expect(withOriginalPaths({ sites: [{ file: '/cache/1/A.cs' }, 3], message: 'at /cache/1/B.cs' }, copies)).toEqual({
    sites: [{ file: '/my $& repo/A.cs' }, 3],
    message: 'at /my $& repo/B.cs',
  });
});

describe('the command', () => {
  test('shortens its document with --top', async () => {
    const { stdout } = await jitlens(['report', fixture('runs', 'profile.json'), '--json', '--top', '1']);
    const [{ methods }] = summaryOf('runs/profile.json').cases;
    expect(JSON.parse(stdout)).toMatchObject({
      cases: [{ methods: [{ name: methods[0].name }] }],
      leftOut: { 'cases[0].methods': methods.length - 1 },
    });
  });

  test.for([
    [['report', 'missing.json', '--json'], 'file-error', 'missing.json'],
    [['ps', '--wrong', '--json'], 'bad-option', '--wrong'],
    [['ps', '--json', '--top', '0'], 'bad-option', '1 or more'],
  ])('prints a failure as a document: %j', async ([args, code, words]) => {
    const result = await jitlens(args);
    const document = JSON.parse(result.stdout);
    expectDocument('failure', document);
    expect(document.error).toMatchObject({ code, message: expect.stringContaining(words) });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  });

  test('prints no second document if it fails after the first', async () => {
    const { code, stdout } = await jitlens(['report', fixture('runs', 'compare.json'), '--json', '--folded', 'stacks']);
    expect([code, JSON.parse(stdout).cases.length > 0]).toEqual([2, true]);
  });

  test('exports the stacks of a run that explain saved', async () => {
    const file = join(folderWith({}), 'stacks.txt');
    const { code } = await jitlens(['report', fixture('runs', 'explain.json'), '--json', '--folded', file]);
    expect([code, readFileSync(file, 'utf8')]).toEqual([0, expect.stringMatching(/Plain\(\).* \d+$/m)]);
  });

  test('refuses --top without --json', async () => {
    expect(await jitlens(['ps', '--top', '3'])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('needs --json'),
    });
  });
});
