import { expect, test } from 'vitest';
import { caseTitle } from '../../src/render/explanation.js';
import { profileBlocks } from '../../src/render/profile.js';
import { caseOf } from '../runs.js';

test('the call tree says how many framework methods it leaves out, and only where it does', () => {
  const names = ['Main', 'Outer', 'Middle', 'Inner', 'Leaf'];
  const profile = {
    methods: names.map((name, i) => ({ name, kind: i === 0 ? 'user' : 'framework' })),
    sites: names.map((_, method) => ({ method })),
    stacks: { parent: [-1, 0, 1, 2, 3], site: [0, 1, 2, 3, 4], weight: [0, 0, 0, 0, 1] },
    bodies: [],
    sources: [],
  };
  const [, ...tree] = profileBlocks(profile, undefined).find(([header]) => header?.includes('Call tree'));
  expect(tree.map((line) => line.replace(/.*% +/, ''))).toEqual(['Main', 'Outer, and 2 more', 'Leaf']);
});

test('a program that is compared by path is named once', () => {
  const program = (title, variant, side) => caseOf('Main', [], { title, variant, side });
  const old = program('P.cs', 'old/P.cs', 'old');
  expect(caseTitle(old, program('Q.cs', 'Q.cs', 'new'))).toBe('old/P.cs');
  expect(caseTitle(program('P.cs', 'working tree', 'new'), old)).toBe('P.cs (working tree)');
});
