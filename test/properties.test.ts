import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesGlob } from '../src/model/glob.js';
import { encode, replyReader } from '../src/runtimes/probe-client/wire.js';
import { shardOf } from '../src/suite/arrange.js';
import { textOfValue } from '../src/suite/names.js';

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

test('a reply is read whole wherever the stream cuts it', () => {
  fc.assert(
    fc.property(fc.array(fc.double({ noNaN: true })), fc.integer({ min: 1, max: 20 }), (numbers, step) => {
      const bytes = Buffer.from(new Float64Array([0, numbers.length * 8, ...numbers]).buffer);
      const read = replyReader();
      const replies = [];
      for (let i = 0; i < bytes.length; i += step) replies.push(read(bytes.subarray(i, i + step)));
      expect(replies.filter(Boolean)).toEqual([{ numbers }]);
    }),
    seeded,
  );
});

test('a request states its own size, in whole words', () => {
  const request = encode([7, 'hello']);
  expect([...new Float64Array(request.buffer).slice(0, 3)]).toEqual([32, 7, 5]);
  expect(Buffer.from(request).toString('utf16le', 24, 34)).toBe('hello');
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
