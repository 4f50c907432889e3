import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encode, replyReader } from '../../src/runtimes/probe-client/wire.js';

const seeded = { seed: 11, numRuns: 300 };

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
