// Each fixture is a real run of `explain` on a pair of examples/Mistakes.cs, which benchmarks/record-fixtures.js saved.
// The faster method of each pair follows the advice.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { mistakeIn, mistakes } from '../../src/analysis/explain/mistakes.js';
import { summarize } from '../../src/index.js';
import { fixture } from '../cli.js';

test.for(mistakes)('$name is found on its line, and its advice was measured to help', ({ name, advice }) => {
  const run = JSON.parse(gunzipSync(readFileSync(fixture('mistakes', `${name}.json.gz`))).toString());
  const [, slow] = summarize(run).cases;
  expect(slow.versus).toMatchObject({ name: `${name}.Fast`, verdict: 'slower' });
  expect(slow.findings).toContainEqual(
    expect.objectContaining({ advice, source: expect.stringContaining('// Mistake') }),
  );
});

test('what a query allocates while ToList runs it is not put down to the copy', () => {
  const toList = 'System.Linq.Enumerable.ToList<TSource>(IEnumerable<TSource>)';
  const nameOf = (...beneath) => mistakeIn([toList, ...beneath], ['allocation'])?.name;
  expect(nameOf('System.Collections.Generic.List<T>..ctor(int)')).toBe('CopiedSequence');
  expect(nameOf('System.Linq.Enumerable.GroupByIterator<TSource,TKey>.MoveNext()')).toBeUndefined();
});

test('counting the items that fit a predicate is not taken for running a query again', () => {
  const nameOf = (parameters) =>
    mistakeIn([`System.Linq.Enumerable.Count<TSource>(${parameters})`], ['more-work'])?.name;
  expect(nameOf('IEnumerable<TSource>')).toBe('RepeatedEnumeration');
  expect(nameOf('IEnumerable<TSource>,Func<TSource,bool>')).toBeUndefined();
});
