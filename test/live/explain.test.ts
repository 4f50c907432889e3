import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, jitlens, jsonOf, root, sourceFile } from '../cli.js';

const example = (name) => join(root, 'examples', 'causes', `${name}.cs`);
const explained = (file, name, env = {}) =>
  jsonOf(['explain', file, '--filter', `${name}.*`, '--launchCount', '5'], { env });

async function findsCause([file, name, kind]) {
  const [fast, slow] = (await explained(example(file), name, { JITLENS_VALGRIND: '/absent' })).cases;
  expect([fast.findings, slow.findings[0].kind]).toEqual([undefined, kind]);
  expect(readFileSync(example(file), 'utf8').split('\n')[slow.findings[0].line - 1]).toContain(
    kind === 'dead-code' ? 'Fast()' : 'Slow()',
  );
  expect(slow.explanation.ruledOut).toContain('waiting');
}

test.for([
  ['Heap', 'BoxingList', 'boxing'],
  ['Code', 'DeadCodeLoop', 'dead-code'],
])('%s: %s, without valgrind', findsCause);

test.for([
  ['Runtime', 'ExceptionsParse', 'exceptions'],
  ['Code', 'SlowInstructionAtomic', 'slow-instruction'],
])('%s: %s, without valgrind', { tags: 'long' }, findsCause);

test('gives no cause where no difference was shown', async () => {
  const file = sourceFile(
    'public class T { long x = 3; [Benchmark] public long A() => x * x; [Benchmark] public long B() => x * x; }',
  );
  expect((await jsonOf(['explain', file, '--launchCount', '2'])).cases.map(({ findings }) => findings)).toEqual([
    undefined,
    undefined,
  ]);
});

test('gives a program the arguments after --', async () => {
  const file = join(folderWith({ 'P.cs': 'Console.WriteLine($"got {args[0]}");' }), 'P.cs');
  expect((await jitlens(['explain', file, '--', '--mine'])).stdout).toContain('got --mine');
});

test('says that the first of the five loops is slow because its objects survive', async () => {
  const { stdout } = await jitlens(['explain', join(root, 'examples', 'Loops.cs')]);
  expect(stdout).toContain('Loops.cs:13 is slow because its objects survive');
});
