// Seeded damage to a file's bytes, for the readers to survive.
import fc from 'fast-check';
import { expect } from 'vitest';
import { UserError } from '../src/model/errors.js';

/** The bytes cut off, or with a few of them changed to values that make counts huge. */
export function damaged(bytes, from = 0) {
  const position = fc.integer({ min: from, max: bytes.length - 1 });
  const edit = fc.tuple(
    fc.oneof(fc.integer({ min: from, max: from + 600 }), position),
    fc.oneof(fc.constantFrom(0, 0x7f, 0xdf, 0xff), fc.nat(255)),
  );
  const edited = fc.array(edit, { minLength: 1, maxLength: 12 }).map((edits) => {
    const copy = Buffer.from(bytes);
    for (const [at, value] of edits) copy[at] = value;
    return copy;
  });
  return fc.oneof(
    { arbitrary: position.map((end) => bytes.subarray(0, end)), weight: 1 },
    { arbitrary: edited, weight: 4 },
  );
}

export function survives(input, read, numRuns, fewestRefused = numRuns / 10) {
  let refused = 0;
  const property = fc.property(fc.noShrink(input), (bytes) => {
    try {
      read(bytes);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      expect(error.message).toContain('Input');
      refused++;
    }
  });
  fc.assert(property, { seed: 11, numRuns });
  expect(refused).toBeGreaterThan(fewestRefused);
}
