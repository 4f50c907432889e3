import { expect, test } from 'vitest';
import { caseEvidence } from '../../src/analysis/explain/case-evidence.js';

/** Returns the evidence of a case that allocates much, and spends all its 100 ns in this one stack. */
function evidenceOf(frames) {
  const profile = {
    methods: frames.map((name) => ({ name, kind: 'framework' })),
    sites: frames.map((_, method) => ({ method })),
    stacks: {
      parent: frames.map((_, i) => i - 1),
      site: frames.map((_, i) => i),
      weight: frames.map((_, i) => (i === frames.length - 1 ? 1 : 0)),
    },
    bodies: [],
    sources: [],
  };
  return caseEvidence({ study: { profile, lockContentions: 0 } }, { allocatedBytes: 10_000 }, 100);
}

test('a box that the framework makes counts as allocation', () => {
  const box = 'System.Runtime.CompilerServices.CastHelpers.Box(MethodTable*,ref byte)';
  expect(evidenceOf(['Shop.Sell()', 'System.Array.GetValue(int)', box]).time('memory')).toBe(100);
});

test("the runtime's unnamed code counts as allocation, unless it takes or releases a lock", () => {
  expect(evidenceOf(['Shop.Sell()', '[runtime]']).time('memory')).toBe(100);
  expect(evidenceOf(['Shop.Sell()', 'System.Threading.Monitor.Exit(object)', '[runtime]']).time('code')).toBe(100);
});
