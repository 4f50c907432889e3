import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { asm } from '../../src/index.js';
import { fixture, folderWith, hasMono, jitlens, jsonOf, lineIn, withNet8 } from '../cli.js';
import { refusalOf, withEnv } from '../library.js';
import { csc } from '../sdk.js';

const target = fixture('Code.cs');
const source = readFileSync(target, 'utf8').split('\n');
const lineOf = (text) => lineIn(target, text);
const outcomes = ({ calls }) => calls.map(({ callee, outcome }) => `${callee.replace(/\(.*/, '')} ${outcome}`);
const kinds = ({ marks }) => marks.map(({ kind, line }) => [kind, line]);

const runtimes = [
  ['net10.0', true, {}],
  ['net8.0', withNet8, withNet8],
  ['mono', hasMono, {}],
];
for (const [runtime, available, env] of runtimes) {
  describe.skipIf(!available)(`without running, on ${runtime}`, () => {
    let find = (_) => undefined;
    beforeAll(async () => {
      const { methods } = await withEnv(env, () => asm({ target, method: 'Jit.*', runtimes: [runtime] }));
      find = (name) => methods.find((each) => each.name.startsWith(`Shop.Jit.${name}(`));
    });

    test('each call has its outcome', () => {
      const method = find('Calls');
      expect(outcomes(method)).toEqual([
        ...[
          'String.get_Length instruction',
          'Math.Sqrt instruction',
          'Math.Sin called',
          'Jit.Small inlined',
          'Jit.Kept called',
        ],
        ...['Jit.get_Never inlined', 'Jit.Kept removed', 'Math.Cos removed'],
      ]);
      expect(method.calls[1]).toMatchObject({ reason: expect.stringMatching(/^\w*sqrt/), line: lineOf('Math.Sqrt') });
      expect(method).toMatchObject({
        tier: 'optimized',
        ran: false,
        text: expect.stringContaining('Compiled without running'),
      });
      expect(method.text).toMatch(
        /; Code.cs:\d+ {2}sum \+= .*;\n([> ] L.*\n)*. L\w+ {2}call +(r11 )?Math.Sin\(double\)/,
      );
      if (runtime === 'mono') return;
      expect(method.calls[4].reason).toMatch(/noinline/);
      expect(find('Bits').calls).toMatchObject([{ outcome: 'instruction', reason: expect.stringMatching(/^popcnt/) }]);
      expect(find('Lanes').marks).toContainEqual(expect.objectContaining({ kind: 'vector', bits: 128 }));
    });

    test('bounds checks are found, and whether they are in a loop', () => {
      expect(find('Strided').marks).toMatchObject([
        { kind: 'bounds-check', inLoop: false, line: lineOf('values[1]') },
        { kind: 'bounds-check', inLoop: true, line: lineOf('values[i * i]') },
      ]);
      expect(find('Whole').marks).toHaveLength(runtime === 'mono' ? 1 : 0);
      expect(find('Cloned').marks.map(({ slowCopy }) => slowCopy)).toEqual([runtime === 'mono' ? undefined : true]);
    });

    test('boxing is told from allocation, and from allocation that was removed', () => {
      expect(kinds(find('Heap')).filter(([kind]) => kind !== 'write-barrier')).toEqual([
        ['boxing', lineOf('Sink = value')],
        ['allocation', lineOf('head.Next =')],
        [runtime === 'net10.0' ? 'removed-allocation' : 'allocation', lineOf('var local')],
      ]);
      expect(kinds(find('Heap'))).toContainEqual(['write-barrier', lineOf('head.Next =')]);
    });
  });
}

test('a benchmark shows the code that ran, which its profile changed', async () => {
  const [warm] = (await asm({ target, method: 'Areas.Total' })).methods;
  expect(warm).toMatchObject({ tier: 'tier1', ran: true });
  expect(outcomes(warm)).toEqual(['IShape.Area inlined', 'Areas.Helper called']);
  expect(warm.marks.map(({ kind }) => kind)).toEqual(['guarded-devirtualization', 'virtual-call']);
  const [cold] = (await asm({ target, method: 'Areas.Total', run: false, il: true })).methods;
  expect(outcomes(cold)[0]).toBe('IShape.Area called');
  expect(cold.text).toMatch(/lacks PGO[\s\S]*; {3}IL_\w+ {2}callvirt +double IShape.Area\(\)\n[\s\S]*<- virtual call/);
  const { methods } = await asm({ target, method: 'Helper', tier: 'all' });
  expect(methods.map(({ tier }) => tier)).toEqual(['tier0', 'instrumented', 'tier1']);
  expect(methods[2].text).toMatch(/imul +eax, edi, 41/);
});

test("a program's loop shows as OSR code, also when the program is interrupted", async () => {
  const { methods, stderr, notes } = await jsonOf(['asm', target, 'Main', '--program', '--', '10000000']);
  expect(notes).toEqual([]);
  expect(stderr).toMatch(/^sum \d+$/m);
  expect(methods).toMatchObject([{ tier: 'osr', ran: true }]);
  expect(outcomes(methods[0])[0]).toBe('Int64.Parse removed');
  const endless = await asm({ target, method: 'Main', program: true, args: ['9000000000000'], durationSeconds: 1.5 });
  expect(endless.methods).toMatchObject([{ tier: 'osr' }]);
  await expect(asm({ target, method: 'Whole', program: true, args: ['1'] })).rejects.toThrow(
    /was not compiled in the program/,
  );
});

test('generic code is compiled for the type arguments given, or says which it assumed', async () => {
  const text = async (method) => (await asm({ target, method })).methods.map((each) => each.text).join();
  expect(await text('Sum<double>')).toContain('It is the code of Names.Sum<double>(double)');
  expect(await text('Cart<Money>.Map<Node[]>')).toContain('Cart<Money>.Map<__Canon>');
  expect(await text('Cart.Add')).toContain('T = int was assumed');
  await expect(text('Shape')).rejects.toThrow(/constraints do not allow T = int/);
  await expect(text('Shape<Circle>')).rejects.toThrow('The type argument Circle was not found.');
});

test('methods that implement an interface are compiled too', async () => {
  const { methods, notes } = await asm({ target, method: 'Area' });
  expect([methods.map(({ name }) => name), notes.length]).toEqual([['Shop.Square.Area()'], 1]);
  expect((await asm({ target, method: 'Money.CompareTo' })).methods).toHaveLength(1);
});

test('a method of the framework needs no target', async () => {
  const { methods } = await asm({ method: 'System.String.Concat(string,string)' });
  expect(methods).toMatchObject([{ name: 'System.String.Concat(string,string)', tier: 'optimized' }]);
  expect(outcomes(methods[0])).toContain('String.IsNullOrEmpty inlined');
  expect(await refusalOf(asm({ method: 'Math.Sin' }))).toContain('the runtime itself supplies it');
});

test('--diff masks addresses, and gives the change in size', async () => {
  const edited = join(
    folderWith({ 'Code.cs': source.join('\n').replace('{ Value = value }', '{ Value = value * 77 }') }),
    'Code.cs',
  );
  expect((await asm({ target, method: 'Heap', diff: target })).diff).toMatchObject({ same: true, codeBytesChange: 0 });
  const { diff, methods } = await asm({ target, method: 'Heap', diff: edited });
  expect(diff.text.match(/^[-+] \w+ {2}.*/gm)).toContainEqual(expect.stringMatching(/^\+ imul .*77/));
  expect(diff.codeBytesChange).toBe(methods[1].codeBytes - methods[0].codeBytes);
  expect((await jitlens(['asm', target, 'Whole', '--diff', 'Cloned'])).stdout).toMatch(
    /^\d+ to \d+ bytes: \d+ bytes more\./,
  );
  await expect(asm({ target, method: 'Names.Sum', diff: true })).rejects.toThrow(/two listings, but found 4/);
});

test.skipIf(!hasMono)('one benchmark on two runtimes can be diffed', async () => {
  const { methods, diff } = await asm({ target, method: 'Areas.Total', runtimes: ['net10.0', 'mono'], diff: true });
  expect(methods.map(({ runtime, ran }) => [runtime.split(' ')[0], ran])).toEqual([
    ['.NET', true],
    ['Mono', true],
  ]);
  expect(diff.text).toMatch(/^\+ call +<wait for[\s\S]*^ {2}call +Areas.Helper\(int\)/m);
});

test('a missing dependency is named', async () => {
  const folder = folderWith({
    'Lib.cs': 'public class Lib { public int X; }',
    'App.cs': 'class App { int Read(Lib lib) => lib.X; }',
  });
  const dependency = csc('Parts', [join(folder, 'Lib.cs')], [], folder);
  const app = csc('App', [join(folder, 'App.cs')], [`-r:${dependency}`], folder);
  expect((await asm({ target: app, method: 'Read' })).methods[0].text).toMatch(/mov +eax, dword ptr \[rsi\+0x08\]/);
  rmSync(dependency);
  await expect(asm({ target: app, method: 'Read' })).rejects.toThrow(/needs the assembly Parts/);
});

test('with a filter and no method, only the selected benchmarks are listed', async () => {
  const { methods, notes } = await asm({ target: 'examples/Fill.cs', filter: ['*.Plain'], run: false });
  expect({ names: methods.map(({ name }) => name), notes }).toEqual({ names: ['Fill.Plain()'], notes: [] });
});
