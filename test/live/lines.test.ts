// That costs land on the line which makes them. benchmarks/lines/Methods.cs marks that line in each of its methods.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gc, profile } from '../../src/index.js';
import { withNet8 } from '../cli.js';
import { casesOf, withEnv } from '../library.js';

const target = join(import.meta.dirname, '..', '..', 'benchmarks', 'lines', 'Methods.cs');
const source = readFileSync(target, 'utf8').split('\n');

async function expectDearLines(command, methods, runtime = 'net10.0') {
  const filter = methods.map((method) => `*.${method}`);
  const cases = await casesOf(command({ target, filter, runtimes: [runtime], durationSeconds: 0.2 }));
  expect(cases).toHaveLength(methods.length);
  for (const { name, lines, unplacedShare } of cases) {
    expect(source[lines[0].line - 1]).toMatch(new RegExp(`// dear: ${name.split('.').at(-1)}$`));
    expect(lines[0].lastLine, name).toBeUndefined();
    expect(lines.reduce((all, { share }) => all + share, unplacedShare)).toBeCloseTo(1, 1);
  }
  return cases;
}

const harder = ['InConstructor', 'SecondOfTwoArrays', 'SameCalleeTwice', 'ByIndex', 'LocalFunction', 'InForEach'];

test('bytes go to a line that the map lacks, and to a lambda that was inlined into the framework', () =>
  expectDearLines(gc, ['OverList', 'InForEach', 'Grid']));

test("time in the allocator's slow path goes to the line that allocates, also in a recursive method", async () => {
  const cases = await expectDearLines(profile, ['SecondOfTwoArrays', 'GrowingPath']);
  const { lines } = cases.find(({ name }) => name.endsWith('.GrowingPath'));
  const atCall = lines.find(({ line }) => source[line - 1].includes('return Depth('));
  expect(atCall?.share ?? 0).toBeLessThan(0.1);
});

test('a helper keeps its line if it ends in a tail call, or if it is inlined with the virtual methods that it calls', () =>
  expectDearLines(profile, ['EndsInACall', 'ThroughReflection']));

test.for([profile, gc])('harder methods get their line from $name', { tags: 'long' }, (command) =>
  expectDearLines(command, harder),
);

test.runIf(withNet8).for([profile, gc])('and so they do on .NET 8, from $name', { tags: 'long' }, (command) =>
  withEnv(withNet8, () => expectDearLines(command, harder, 'net8.0')),
);
