import { expect, test } from 'vitest';
import { collectorLoad, loadBeyond, whyCollectionsAreSlow } from '../../src/analysis/explain/slow-collections.js';

const usual = { reason: 'allocation', pauseNs: 100, promotedBytes: 10, cardNs: 0 };

/** Each collection is the usual one with some changes. Together they follow 1,000 allocated bytes. */
function load(changes: object[], largeBytes = 0) {
  const collections = changes.map((change) => ({ ...usual, ...change }));
  return collectorLoad(collections, { bytes: 1000, largeBytes });
}

test.for([
  ['volume', [{}, {}]],
  ['induced', [{}, { reason: 'GC.Collect', pauseNs: 200, promotedBytes: 900 }]],
  ['large-objects', [{}, { reason: 'out of large-object space', pauseNs: 200, promotedBytes: 900 }]],
  ['survivors', [{ reason: 'large allocation' }, { pauseNs: 200, promotedBytes: 900, cardNs: 150 }]],
  ['writes-to-old-objects', [{ cardNs: 50 }]],
])('the cause is %s', ([cause, changes]) => expect(whyCollectionsAreSlow(load(changes))).toBe(cause));

test('large bytes decide only where no collection was seen', () => {
  expect(whyCollectionsAreSlow(load([], 900))).toBe('large-objects');
  expect(whyCollectionsAreSlow(load([], 100))).toBe('volume');
  expect(whyCollectionsAreSlow(load([{}], 900))).toBe('volume');
});

test('survivors that both cases have do not explain their difference', () => {
  const slow = load([{ promotedBytes: 900 }, {}]);
  expect(whyCollectionsAreSlow(loadBeyond(slow, load([{}])))).toBe('survivors');
  expect(whyCollectionsAreSlow(loadBeyond(slow, load([{ promotedBytes: 900 }])))).toBe('volume');
});
