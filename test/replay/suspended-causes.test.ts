// Real runs of `explain` from Linux, changed to hold only what the sampler of Windows would have seen.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { summarize } from '../../src/index.js';
import { fixture } from '../cli.js';

function explained(name: string, edit = (_result) => {}) {
  const run = JSON.parse(gunzipSync(readFileSync(fixture('causes', `${name}.json.gz`))).toString());
  for (const result of run.groups[0].cases) {
    const { profile } = result.study;
    profile.source = 'suspension';
    // The time of a page fault is seen at the instruction that had it.
    const { parent, site, weight } = profile.stacks;
    for (const [i, each] of site.entries()) {
      if (profile.methods[profile.sites[each].method].name !== '[kernel]' || parent[i] < 0) continue;
      weight[parent[i]] += weight[i];
      weight[i] = 0;
    }
    edit(result);
  }
  const { findings, explanation } = summarize(run).cases[1];
  return { findings, ruledOut: explanation.ruledOut, unchecked: explanation.unchecked.map(({ kind }) => kind) };
}

test('page faults are found by their count', () => {
  const { findings } = explained('PageFaultsNative');
  expect(findings).toMatchObject([{ kind: 'page-faults', inferred: expect.stringContaining('does not show') }]);
  expect(findings[0].share).toBeGreaterThan(0.7);
});

test('page faults that were not counted are not ruled out, and nothing else is blamed for them', () => {
  const { findings, unchecked } = explained('PageFaultsNative', ({ study }) => {
    study.counts.counters.pageFaults = { unavailable: 'The counter does not move.' };
  });
  // Freeing the memory is work of its own.
  expect(findings.filter(({ source }) => !source.includes('NativeMemory.Free'))).toEqual([]);
  expect(unchecked).toContain('page-faults');
});

test('a few samples neither blame a cause nor rule one out', () => {
  expect(explained('SlowInstructionModulo').findings[0].kind).toBe('slow-instruction');
  const { findings, unchecked } = explained('SlowInstructionModulo', ({ study }) => {
    study.profile.samples = 10;
  });
  expect(findings).toEqual([]);
  expect(unchecked).toEqual(expect.arrayContaining(['slow-instruction', 'waiting', 'jit-time']));
});

test('the JIT is not blamed for its work on a warm-up that had not finished', () => {
  const withBackgroundJit = (settled: boolean) =>
    explained('SlowInstructionModulo', ({ name, launches, study: { profile } }) => {
      for (const launch of launches) launch.settled = settled;
      if (!name.endsWith('Slow')) return;
      const method = profile.methods.push({ name: '[JIT]', kind: 'overhead', category: 'jit' }) - 1;
      profile.stacks.site.push(profile.sites.push({ method }) - 1);
      profile.stacks.parent.push(-1);
      profile.stacks.weight.push(profile.stacks.weight.reduce((a, b) => a + b) / 2);
    });
  expect(withBackgroundJit(true).findings.map(({ kind }) => kind)).toContain('jit-time');
  expect(withBackgroundJit(false).unchecked).toContain('jit-time');
});
