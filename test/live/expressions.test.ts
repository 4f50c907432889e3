// Expressions that are typed on the command line, in the place of a target.
import { expect, test } from 'vitest';
import { bench, expressionTarget, listCases } from '../../src/index.js';
import { jitlens, jsonOf, kindsOf } from '../cli.js';
import { measure, refusalOf } from '../library.js';

test('each expression is a case with its text as the name, whatever it returns or uses', async () => {
  const setup = ['var size = await Task.FromResult(1000)', 'var list = new List<int> { 2, 1 };'];
  const code = ['new byte[size]', 'new byte[76]', 'list.Sort();', '"a b".AsSpan(size - 999)', 'await Task.Yield()'];
  const { cases } = await measure(await expressionTarget({ code, setup }), { quick: true, budgetSeconds: 0.1 });
  expect(cases.map(({ name, status }) => [name, status])).toEqual(code.map((text) => [text.replace(';', ''), 'ok']));
  // The arrays are allocated although nothing uses them, and the setup has run.
  expect(cases.slice(0, 4).map(({ allocatedBytes }) => allocatedBytes)).toEqual([1024, 104, 0, 0]);
  expect(cases.slice(1).map(({ versus }) => versus.name)).toEqual(code.slice(1).map(() => code[0]));
  expect(kindsOf(cases[4])).not.toContain('deferred');
});

test('expressions get the six processes of --quick, unless the effort is chosen', async () => {
  const target = await expressionTarget({ setup: ['var text = "12"'], code: ['int.Parse(text)'] });
  const processesWith = async (options) => (await bench({ target, ...options })).groups[0].cases[0].launches.length;
  expect(await processesWith({})).toBeLessThanOrEqual(6);
  expect(await processesWith({ budgetSeconds: 10 })).toBeGreaterThan(6);
});

test("the setup's variables are not folded into constants", async () => {
  const { methods } = await jsonOf(['asm', '--setup', 'int a = 7, b = 3', '--code', 'a / b']);
  expect(methods.map(({ text }) => /\bidiv\b/.test(text))).toEqual([true]);
});

test('a compiler error points into what was typed', async () => {
  const errorOf = async (options) => refusalOf(listCases({ target: await expressionTarget(options) }));
  expect(await errorOf({ setup: ['var s = "x"'], code: ['s.Length', '1 + s.Lenght'] })).toMatch(
    /^The code did not build\.\nIn --code, error CS1061: .*\n {2}1 \+ s\.Lenght\n {8}\^$/,
  );
  expect(await errorOf({ setup: ['var n = Math.Abs(2'], code: ['n'] })).toMatch(/In --setup.*\n.*Abs\(2\n {20}\^$/);
});

test.for([
  [['bench', 'Fill.cs', '--code', '1'], 'takes the place of a target'],
  [['profile', '--setup', 'var n = 1'], 'need --code'],
  [['gc', '--code', '1', '--nuget', 'Humanizer'], 'not a package with a version'],
  [['compare', '--code', '1', '2'], 'needs two versions'],
])('%j is refused', async ([args, text]) => {
  expect(await jitlens(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(text) });
});

test('an expression can use a package, and the hint repeats what was typed', { tags: ['long'] }, async () => {
  const given = [
    '--nuget',
    'Newtonsoft.Json@13.0.3',
    '--using',
    'Newtonsoft.Json',
    '--code',
    'JsonConvert.ToString(1.5)',
  ];
  const { code, stdout } = await jitlens(['bench', ...given, '--launchCount', '1']);
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining("--using Newtonsoft.Json --code 'JsonConvert.ToString(1.5)'"),
  ]);
  expect(stdout).not.toContain('Expressions.cs');
});
