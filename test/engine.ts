import { expect } from 'vitest';
import { failuresOf, fixture } from './cli.js';
import { measure } from './library.js';

/** Measures a class of Engine.cs, whose benchmarks throw when the engine breaks its contract. */
export async function measureClass(className, options = {}) {
  const results = await measure(fixture('Engine.cs'), { filter: [`${className}*`], ...options });
  expect(failuresOf(results)).toEqual([]);
  return results;
}
