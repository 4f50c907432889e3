import { expect, test } from 'vitest';
import { hasVectorsOfItsOwn } from '../../src/analysis/explain/instruction-evidence.js';

/** A case that takes so long in all, and `searchNs` of that in the framework's vectorized search. */
const side = (ns, searchNs) => ({
  ns,
  spots: () => [
    { method: 'SpanHelpers.IndexOfAny', weight: searchNs, instruction: { vectorBits: 256 } },
    { method: 'Writer.Escape', weight: ns - searchNs, instruction: { vectorBits: 0 } },
  ],
});

test('a vectorized search that both cases call counts for the faster one only if that spends more time in it', () => {
  expect(hasVectorsOfItsOwn({ slow: side(8000, 100), fast: side(3000, 600) })).toBe(true);
  expect(hasVectorsOfItsOwn({ slow: side(8000, 600), fast: side(3000, 600) })).toBe(false);
});
