// That explain gathers its evidence from the real runtime. The weighing of each cause is tested on saved runs.

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { explain } from '../../src/index.js';
import { example, folderWith, jsonOf, samples, sourceFile } from '../cli.js';
import { casesOf, resultsOf, withEnv } from '../library.js';

const withoutValgrind = { JITLENS_VALGRIND: '/absent' };

function expectCause([fast, slow], file, kind) {
  expect([fast.findings, slow.findings[0].kind]).toEqual([undefined, kind]);
  expect(readFileSync(file, 'utf8').split('\n')[slow.findings[0].line - 1]).toContain(
    kind === 'dead-code' ? 'Fast()' : 'Slow()',
  );
  expect(slow.explanation.ruledOut).toContain('waiting');
}

test('boxing is found on its line without valgrind, and the page is under 1 MB', async () => {
  const cwd = folderWith();
  const file = example('causes', 'Heap.cs');
  const args = ['explain', file, '--filter', 'BoxingList.*', '--launchCount', '4', '--html', 'a.html'];
  const { code, cases } = await jsonOf(args, { cwd, env: withoutValgrind });
  expect(code).toBe(0);
  expectCause(cases, file, 'boxing');
  expect(statSync(join(cwd, 'a.html')).size).toBeLessThan(1e6);
});

test.for([
  ['Code', 'DeadCodeLoop', 'dead-code'],
  ['Runtime', 'ExceptionsParse', 'exceptions'],
  ['Code', 'SlowInstructionAtomic', 'slow-instruction'],
])('%s: %s, without valgrind', { tags: 'long' }, async ([stem, name, kind]) => {
  const target = example('causes', `${stem}.cs`);
  const options = { target, filter: [`${name}.*`], launchCount: 5 };
  expectCause(await withEnv(withoutValgrind, () => casesOf(explain(options))), target, kind);
});

// Equal code is called different in one run of twenty, by design. So the test has four tries.
test('equal methods get an interval that holds 1, and no evidence or cause', { retry: 3 }, async () => {
  const { run, cases } = await resultsOf(explain({ target: samples, filter: ['Twins.*'], launchCount: 3 }));
  const { low, high } = cases[1].versus;
  expect(low).toBeGreaterThan(0);
  expect([low <= 1, high >= 1]).toEqual([true, true]);
  expect(run.groups[0].cases.map(({ study }) => study)).toEqual([undefined, undefined]);
  expect(cases.map(({ findings }) => findings)).toEqual([undefined, undefined]);
});

test('a program whose threads queue for a lock is explained by that lock', { tags: 'long' }, async () => {
  const cwd = folderWith({
    'Queue.cs': `var gate = new object();
      void Work()
      {
          for (int i = 0; i < 30; i++)
          {
              lock (gate)
              {
                  Thread.Sleep(3);
              }
          }
      }
      var threads = Enumerable.Range(0, 6).Select(_ => new Thread(Work)).ToList();
      threads.ForEach(thread => thread.Start());
      threads.ForEach(thread => thread.Join());`,
  });
  const { cases } = await jsonOf(['explain', 'Queue.cs'], { cwd });
  expect(cases[0].findings[0]).toMatchObject({ kind: 'lock-contention', line: 6 });
  expect(cases[0].findings[0].share).toBeGreaterThan(0.5);
});

test('a comparison names the changed method, and the unchanged helper that it spends the time in', {
  tags: 'long',
}, async () => {
  const source = (check) => `using BenchmarkDotNet.Attributes;
    public class Names
    {
        readonly string[] names = Enumerable.Range(0, 200).Select(i => "name number " + i % 20).ToArray();

        [Benchmark]
        public long Sum()
        {
            long sum = 0;
            foreach (var name in names)
            {
                ${check}
                sum += Digest(name);
            }
            return sum;
        }

        static long Digest(string text)
        {
            long hash = 17;
            foreach (char c in text) hash = hash * 31 + c;
            return hash;
        }
    }`;
  const cwd = folderWith({ 'old/Names.cs': source(''), 'new/Names.cs': source("if (name[^1] != '7') continue;") });
  const args = ['compare', 'old/Names.cs', 'new/Names.cs', '--explain'];
  const { cases } = await jsonOf(args, { cwd, env: withoutValgrind });
  const [first] = cases.find(({ findings }) => findings).findings;
  expect(first).toMatchObject({ line: 13, inChangedMethod: true, spentAt: { line: 21 } });
});

test.for([
  [
    'boxing',
    'foreach (var name in (IEnumerable<string>)names) total += name.Length;',
    'foreach (var name in names) total += name.Length;',
  ],
  ['slow-instruction', 'if (i * step % 1 == 0) total++;', 'if (double.IsInteger(i * step)) total++;'],
])('%s is found where it is not written out', { tags: 'long' }, async ([kind, slow, fast]) => {
  const method = (name, statement) =>
    `[Benchmark] public long ${name}() { long total = 0; for (int i = 0; i < 100; i++) { ${statement} } return total; }`;
  const fields = 'List<string> names = ["a"]; double step = 1234.5;';
  const target = sourceFile(`public class Pair { ${fields}\n${method('Fast', fast)}\n${method('Slow', slow)} }`);
  // Without this, the JIT would keep the enumerator on the stack.
  const options = { target, launchCount: 5, envVars: { DOTNET_JitObjectStackAllocation: '0' } };
  const [, { findings }] = await withEnv(withoutValgrind, () => casesOf(explain(options)));
  expect(findings).toContainEqual(expect.objectContaining({ kind, source: expect.stringContaining('Slow()') }));
});
