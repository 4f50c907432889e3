// Each fixture is a real run of `explain` on a pair of examples/causes/, which benchmarks/record-fixtures.js saved.
// The machine had no hardware counters, so the cache and branch misses in them come from valgrind's simulator.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { queuesMore } from '../../src/analysis/explain/overhead-causes.js';
import { summarize } from '../../src/index.js';
import { runSchema } from '../../src/model/run.js';
import { timeCause } from '../../src/model/summary.js';
import { findingWords } from '../../src/render/explanation.js';

const root = join(import.meta.dirname, '..', '..');
const fixtures = join(root, 'test', 'fixtures', 'causes');

/** `edit` is given each key and value, as by JSON.parse. */
function savedRun(name: string, edit?: (key: string, value) => unknown) {
  const text = gunzipSync(readFileSync(join(fixtures, `${name}.json.gz`))).toString();
  return runSchema.parse(JSON.parse(text, edit));
}

function explained(run) {
  const [fast, slow] = summarize(run).cases;
  expect([fast.name, fast.findings]).toEqual([expect.stringMatching(/\.Fast$/), undefined]);
  return slow;
}

const sourceAt = ({ file, line }) => readFileSync(join(root, file), 'utf8').split('\n')[line - 1];

/** Each row has the pair, its planted cause, the least share that this must get, its source line, and its evidence. */
const pairs: [string, string, number, string | undefined, RegExp][] = [
  ['AllocationPoints', 'allocation', 0.8, 'reference = new(i', /2,400 bytes \(faster case: 0.*Reference/],
  ['BoundsChecksFields', 'bounds-checks', 0.7, 'c[i] = a[i] + b[i]', /3,000 bounds checks \(faster case: \d\)/],
  ['BoundsChecksTable', 'bounds-checks', 0.7, 'own[own[own[each]]]', /3,072 bounds checks \(faster case: \d\)/],
  ['BoxingList', 'boxing', 0.6, 'untyped.Add(i)', /4,800 bytes \(faster case: 0.*boxed values such as int/],
  ['BranchMissesCoin', 'branch-misses', 0.8, 'heads += i', /mispredicted branches.*simulated/],
  ['CacheMissesColumns', 'cache-misses', 0.8, 'column++) for (int row', /L1 cache 262,\d+ times \(faster case: 16,\d+/],
  ['CodeAlignmentStores', 'code-alignment', 0.8, 'all[i] = (i + 100_003)', /blocks of 32 bytes|at some addresses/],
  ['DeadCodeLoop', 'dead-code', 0.99, 'void Fast() { int hash', /500 iterations of an empty loop/],
  ['DeadCodeUnused', 'dead-code', 0.99, 'void Fast() => Math.Sqrt', /empty method/],
  ['DependencyChainSum', 'dependency-chain', 0.6, 'Slow()', /needs a result of the round before/],
  ['ExceptionsParse', 'exceptions', 0.8, 'int.Parse(text)', /throwing and catching/],
  ['FalseSharingCounters', 'false-sharing', 0.6, 'Interlocked.Increment', /on several threads at once/],
  ['ForcedGcImport', 'forced-gc', 0.8, 'GC.Collect()', /samples are in GC.Collect/],
  ['GcSurvivalChain', 'gc-survival', 0.8, 'head = new Node', /objects survive/],
  ['GcSurvivalFinalizers', 'gc-survival', 0.4, 'new Finalized', /objects survive/],
  ['JitTimeEmit', 'jit-time', 0.3, 'Emit()(3)', /JIT/],
  ['LargeObjectsPool', 'large-objects', 0.7, 'new double[50_000]', /400,0\d\d bytes \(faster case: 0/],
  ['LargeObjectsSize', 'large-objects', 0.8, 'new byte[86_000]', /86,0\d\d bytes \(faster case: 84,0\d\d/],
  ['LockContentionCounter', 'lock-contention', 0.8, 'lock (gate)', /lock contentions/],
  ['MoreWorkCopy', 'more-work', 0.8, 'CopyTo', /copies a block of memory/],
  ['MoreWorkIndexer', 'more-work', 0.5, 'builder[i]', /counted exactly/],
  ['MoreWorkSearch', 'more-work', 0.8, 'value >= wanted', /counted exactly/],
  ['NotInlinedAttribute', 'not-inlined', 0.8, 'sum = MixApart', /500 calls \(faster case: 0.*MixApart/],
  ['PageFaultsNative', 'page-faults', 0.7, 'memory[i] = 1', /page faults \(faster case: 0/],
  ['RepeatedSetupRegex', 'repeated-setup', 0.6, 'Slow() => new', /builds a Regex each time/],
  ['SlowInstructionModulo', 'slow-instruction', 0.7, '% size', /500 slow instructions \(faster case: 0.*"div"/],
  ['SystemCallsUnbuffered', 'system-calls', 0.7, 'stream.ReadByte()', /mainly from FileStream.ReadByte/],
  ['TaskOverheadPerItem', 'task-overhead', 0.5, 'Task.Run', /pool 100 work items \(faster case: 0\)/],
  ['VectorizationLines', 'vectorization', 0.7, "text[i] == '\\n'", /spends 1?\d% of its time in SIMD code/],
  ['VectorizationSearch', 'vectorization', 0.8, "text[i] != 'b'", /about (128|256|512) bits wide/],
  ['VectorizationSum', 'vectorization', 0.8, 'sum += value', /about (128|256|512) bits wide/],
  // A wait has no stack, and so no line.
  ['WaitingSleep', 'waiting', 0.8, undefined, /waiting/],
];

describe.for(pairs)('%s', ([name, kind, leastShare, source, evidence]) => {
  test(`is put down to ${kind}, on its line`, () => {
    const { findings, explanation } = explained(savedRun(name));
    const [first] = findings;
    expect(first).toMatchObject({ kind, text: expect.stringMatching(evidence) });
    expect(first.share).toBeGreaterThan(leastShare);
    if (source) expect(sourceAt(first)).toContain(source);
    else expect(first.line).toBeUndefined();
    const shares = findings.map(({ share }) => share);
    expect(shares).toEqual(shares.toSorted((a, b) => b - a));
    const explainedShare = findings.reduce((all, { share, partOf }) => (partOf ? all : all + share), 0);
    expect(explanation.unexplained).toBeCloseTo(Math.max(0, 1 - explainedShare));
    // Time that two findings claim is marked as a part, so the rest is not far above the whole.
    expect(explainedShare).toBeLessThan(1.25);
    // Older fixtures have no count of exceptions, and without one they cannot be ruled out.
    const uncounted = explanation.unchecked.filter(({ reason }) => reason === 'Exceptions were not counted.');
    const notBlamed = [...explanation.ruledOut, ...uncounted.map((each) => each.kind)];
    expect(notBlamed).toContain(kind === 'exceptions' ? 'jit-time' : 'exceptions');
    expect(explanation.ruledOut).toContain(kind === 'waiting' ? 'jit-time' : 'waiting');
  });

  test('gets the same answer as release 0.1.0 would have saved it, without classes and categories', () => {
    const laterFields = ['category', 'flow', 'operation', 'vectorBits', 'boundsCheck', 'usesPointer'];
    const released = savedRun(name, (key, value) => (laterFields.includes(key) ? undefined : value));
    expect(released).not.toEqual(savedRun(name));
    expect(explained(released)).toEqual(explained(savedRun(name)));
  });

  test('gets the same answer whatever the rows are called and the operands say', () => {
    const renamed = savedRun(name, (key, value) => {
      // These two causes are about the registers and the memory that the operands name.
      if (key === 'operands' && !/dependency-chain|false-sharing/.test(kind)) return '';
      return value?.category ? { ...value, name: 'renamed' } : value;
    });
    const shares = ({ findings }) => findings.map(({ kind, share, line }) => ({ kind, share, line }));
    expect(shares(explained(renamed))).toEqual(shares(explained(savedRun(name))));
  });
});

test('every cause has a pair, and every fixture is used', () => {
  expect(new Set(pairs.map(([, kind]) => kind))).toEqual(new Set(timeCause.options));
  expect(readdirSync(fixtures).sort()).toEqual(pairs.map(([name]) => `${name}.json.gz`).sort());
});

test('no cause is given where the times do not differ, whatever the evidence says', () => {
  const run = savedRun('BoxingList');
  const [fast, slow] = run.groups[0].cases;
  slow.launches = fast.launches;
  expect(explained(run)).not.toHaveProperty('findings');
});

test('a cause that needs counts is unchecked without them, and is not ruled out', () => {
  const run = savedRun('BoundsChecksFields', (key, value) => (key === 'counts' ? undefined : value));
  const { explanation } = explained(run);
  expect(explanation.unchecked.map(({ kind }) => kind)).toContain('bounds-checks');
  expect(explanation.ruledOut).not.toContain('bounds-checks');
});

test('allocation is not ruled out where no bytes were counted', () => {
  const run = savedRun('BoundsChecksFields');
  const [{ cases }] = run.groups;
  run.groups[0].cases = [{ ...cases[1], launches: [] }];
  const [{ explanation }] = summarize(run).cases;
  expect(explanation.unchecked).toContainEqual({ kind: 'allocation', reason: 'The allocations were not counted.' });
  expect(explanation.ruledOut).not.toContain('boxing');
});

test('calls of a framework method that the faster case does not need are extra work, and calls of your own are not', () => {
  const kinds = (run) => explained(run).findings.map(({ kind }) => kind);
  expect(kinds(savedRun('MoreWorkIndexer'))).not.toContain('not-inlined');
  const asOwn = (_, value) => (value?.name?.includes('get_Chars') && value.kind ? { ...value, kind: 'user' } : value);
  expect(kinds(savedRun('MoreWorkIndexer', asOwn))).toContain('not-inlined');
});

test.for([
  ['callgrind', 1.4, false],
  ['callgrind', 3, true],
  ['hardware', 1.4, true],
] as const)('branch misses from %s at %f times the usual rate are a finding: %s', ([source, ratio, isFinding]) => {
  const run = savedRun('BranchMissesCoin');
  const [fast, slow] = run.groups[0].cases.map(({ study }) => study.counts.counters);
  const perInstruction = slow.branchMisses.value / slow.instructions.value;
  fast.branchMisses.value = (perInstruction / ratio) * fast.instructions.value;
  slow.branchMisses.source = source;
  const { findings, explanation } = explained(run);
  expect(findings.some(({ kind }) => kind === 'branch-misses')).toBe(isFinding);
  expect(explanation.ruledOut).not.toContain('branch-misses');
});

test.for(['AllocationPoints', 'GcSurvivalChain', 'LargeObjectsPool'])(
  'gc and explain give %s the same reason for its collections',
  (name) => {
    const run = savedRun(name);
    const { kind } = explained(run).findings[0];
    const { study, ...slow } = run.groups[0].cases[1];
    // `gc` speaks only where the pauses are a notable part of the time, so the time is set to theirs.
    const ns = study.heap.collections.reduce((all, { pauseNs }) => all + pauseNs, 0);
    run.groups[0].cases = [{ ...slow, heap: { ...study.heap, ns } }];
    expect(summarize(run).cases[0].findings).toMatchObject([{ kind }]);
  },
);

test('objects that only the slower case makes are allocation first, and their survival is a part of that', () => {
  const run = savedRun('GcSurvivalChain');
  for (const launch of run.groups[0].cases[0].launches) launch.ownBytes = 0;
  const [first, second] = explained(run).findings;
  expect(first).toMatchObject({ kind: 'allocation', leadsTo: ['gc-survival'] });
  expect(second).toMatchObject({ kind: 'gc-survival', partOf: 'allocation' });
});

test('extra time in a method that builds objects is more work if the slower case allocates less', () => {
  const asIfSplit = (_, value) =>
    typeof value === 'string' && value.startsWith('System.Text.StringBuilder.') ? 'System.String.Split(char)' : value;
  const run = savedRun('MoreWorkIndexer', asIfSplit);
  expect(JSON.stringify(run)).toContain('System.String.Split(char)');
  for (const launch of run.groups[0].cases[0].launches) launch.ownBytes = 1e9;
  const [first] = explained(run).findings;
  expect(first.kind).toBe('more-work');
  expect(first.share).toBeGreaterThan(0.5);
});

test("EventPipe's samples without counts rule out no cause that lies in single instructions", () => {
  const causes = ['slow-instruction', 'vectorization', 'false-sharing'];
  const exact = explained(savedRun('ExceptionsParse')).explanation;
  const asIfRough = (key, value) =>
    key === 'counts' ? undefined : key === 'source' && value === 'kernel' ? 'eventpipe' : value;
  const run = savedRun('ExceptionsParse', asIfRough);
  const rough = explained(run).explanation;
  expect(exact.ruledOut).toEqual(expect.arrayContaining(causes));
  expect(rough.unchecked.filter(({ reason }) => reason.includes('EventPipe')).map(({ kind }) => kind)).toEqual(causes);
  expect(rough.ruledOut.filter((kind) => causes.includes(kind))).toEqual([]);
});

test('without counts, time in framework methods that only the slower case calls is still more work', () => {
  const withoutCounts = (name) => explained(savedRun(name, (key, value) => (key === 'counts' ? undefined : value)));
  expect(withoutCounts('MoreWorkIndexer').findings[0]).toMatchObject({
    kind: 'more-work',
    text: expect.stringMatching(/was not seen to call, mainly StringBuilder\.(get_Chars|this)/),
    inferred: expect.stringContaining('not counted'),
    source: expect.stringContaining('builder[i]'),
  });
  const { findings, explanation } = withoutCounts('CacheMissesColumns');
  expect(findings).toEqual([]);
  expect(explanation.unchecked.map(({ kind }) => kind)).toContain('more-work');
});

test("a lone case is not told to inline the framework's methods", () => {
  const run = savedRun('MoreWorkIndexer');
  run.groups[0].cases.shift();
  const [{ findings }] = summarize(run).cases;
  expect(findings.map(({ kind }) => kind)).toEqual(['more-work']);
});

test('samples on a division that both cases have are no cause while chance explains their difference', () => {
  const run = savedRun('SlowInstructionModulo');
  const [fast, slow] = run.groups[0].cases;
  fast.study = slow.study;
  const kindsAt = (ratio) => {
    fast.launches = structuredClone(slow.launches);
    for (const { slices } of fast.launches) slices.calls = slices.calls.map((calls) => Math.round(calls * ratio));
    return explained(run).findings.map(({ kind }) => kind);
  };
  expect(kindsAt(1.04)).not.toContain('slow-instruction');
  expect(kindsAt(1.5)).toContain('slow-instruction');
});

test('a share far above the whole is put into words, and a range of lines is not shown as one line', () => {
  const finding = { kind: 'allocation' as const, text: 'It allocates.', file: 'A.cs', line: 3, source: 'var a = 1;' };
  expect(findingWords({ ...finding, share: 1.1 }).title).toBe('Allocation, about 110%, at A.cs:3');
  const { title, points } = findingWords({ ...finding, share: 10.9, lastLine: 5 });
  expect(title).toBe('Allocation, more than the whole difference, at A.cs:3-5');
  expect(Object.fromEntries(points)).toMatchObject({
    'First of those lines': 'var a = 1;',
    Share: expect.stringContaining('about 11 times as long as the difference'),
  });
});

test("bounds checks in the framework's methods are extra work, since the user cannot remove them", () => {
  const asFramework = (_, value) => (value?.kind === 'user' ? { ...value, kind: 'framework' } : value);
  const { findings } = explained(savedRun('BoundsChecksFields', asFramework));
  expect(findings.map(({ kind }) => kind)).toEqual(['more-work']);
});

test('the time in the thread pool is no cause if both cases queue as many work items', () => {
  const run = savedRun('TaskOverheadPerItem');
  const { findings } = explained(run);
  const [fast, slow] = summarize(run).cases;
  expect(findings[0].kind).toBe('task-overhead');
  expect([queuesMore(slow, fast), queuesMore(slow, slow)]).toEqual([true, false]);
});

test('only objects with finalizers get the advice to remove those', () => {
  const adviceOf = (name) => explained(savedRun(name)).findings[0].advice;
  expect(adviceOf('GcSurvivalFinalizers')).toContain('Remove the finalizer');
  expect(adviceOf('GcSurvivalChain')).not.toContain('finalizer');
});
