import { expect, test } from 'vitest';
import { profileBlocks } from '../../src/render/profile.js';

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
