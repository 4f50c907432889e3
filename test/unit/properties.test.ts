import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob } from '../../src/model/glob.js';
import { shardOf } from '../../src/suite/arrange.js';
import { textOfValue } from '../../src/suite/names.js';

const seeded = { seed: 11, numRuns: 300 };
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });

test('a glob matches what the same regular expression matches', () => {
  fc.assert(
    fc.property(textOf('a', 'b', '*', '?', '[', '.'), textOf('a', 'b', '[', '.', '*'), (pattern, text) => {
      const source = pattern.replace(/[[.]/g, '\\$&').replaceAll('?', '.').replaceAll('*', '.*');
      expect(matchesGlob(pattern, text)).toBe(new RegExp(`^${source}$`).test(text));
    }),
    { ...seeded, numRuns: 5000 },
  );
});

test('shards hold every group once, and differ by no more than the largest group', () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 1, max: 9 }), { maxLength: 40 }),
      fc.integer({ min: 1, max: 7 }),
      (sizes, count) => {
        const groups = sizes.map((size, position) => ({ position, cases: new Array(size).fill(0) }));
        const shards = Array.from({ length: count }, (_, i) => shardOf(groups, { index: i + 1, count }));
        expect(shards.flat().sort((a, b) => a.position - b.position)).toEqual(groups);
        const loads = shards.map((shard) => shard.flatMap((group) => group.cases).length);
        expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(Math.max(0, ...sizes));
      },
    ),
    seeded,
  );
});

test('shortening never splits a character', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', '😀'), maxLength: 60 }),
      fc.integer({ min: 1, max: 40 }),
      (text, width) => {
        expect(textOfValue({ type: 'System.String', text }, width)).toMatch(/^(a|😀)*(\(\.\.\.\)(a|😀)* \[\d+\])?$/u);
      },
    ),
    seeded,
  );
});
