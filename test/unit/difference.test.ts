// Where `explain` places a difference. Each stack is written as its frames, outermost first, each as METHOD:LINE. A star
// marks a method that the commit changed.
import { expect, test } from 'vitest';
import { countedLine, located } from '../../src/analysis/explain/cause.js';
import { lineOfGain, methodOfGain, mistakeOfGain } from '../../src/analysis/explain/difference.js';
import { growthRemarks } from '../../src/analysis/explain/growth.js';
import { otherLines } from '../../src/analysis/explain/other-lines.js';

function spotsOf(weights, shift = 0) {
  return Object.entries(weights).map(([stack, weight]) => {
    const [own, beneath] = stack.split(' | ');
    const users = own.split(' ').map((frame) => {
      const [, method, star, line] = /^(\w+)(\*?):(\d+)$/.exec(frame);
      const place = { file: 'A.cs', line: Number(line) + shift };
      return { method, place, text: `${method} statement ${line}`, isInChangedMethod: star === '*' };
    });
    return { weight, users, beneath: beneath?.split(' ') ?? [] };
  });
}

const sidesOf = (slow, fast) => ({ slow: spotsOf(slow), fast: spotsOf(fast, 40) });
const placeOf = (frame) => frame && `${frame.method}:${frame.place.line}`;

test('the line that gained is found, and not the hottest, although the line numbers have moved', () => {
  const sides = sidesOf({ 'Run:1 Parse:5': 100, 'Run:1 Parse:6': 30 }, { 'Run:1 Parse:5': 100, 'Run:1 Parse:6': 2 });
  expect(placeOf(lineOfGain(sides))).toBe('Parse:6');
});

test('a difference is followed down as far as one method holds most of it', () => {
  const slow = { 'Run:1 Load:5 Row:9 Date:20': 40, 'Run:1 Load:5 Row:9 Number:30': 40, 'Run:1 Load:6': 10 };
  expect(placeOf(lineOfGain(sidesOf(slow, { 'Run:1 Load:6': 10 })))).toBe('Row:9');
});

test('a helper that is only called more often is named beneath the changed method that calls it', () => {
  const found = lineOfGain(sidesOf({ 'Run:1 Parse*:5 Skip:20': 90 }, { 'Run:1 Parse*:5 Skip:20': 5 }));
  expect([found, found.spentAt].map(placeOf)).toEqual(['Parse:5', 'Skip:20']);
});

test('of two changed methods that hold the difference, the deeper is the place', () => {
  const slow = { 'Run:1 Open*:5 Buffers*:20': 45, 'Run:1 Open*:5 Buffers*:21': 50 };
  const found = lineOfGain(sidesOf(slow, { 'Run:1 Open*:6': 5 }));
  expect([found, found.spentAt].map(placeOf)).toEqual(['Buffers:21', undefined]);
});

test('a changed method that gained little is not the place', () => {
  const slow = { 'Run:1 Log*:5': 10, 'Run:2 Search:20': 90 };
  expect(placeOf(lineOfGain(sidesOf(slow, { 'Run:1 Log*:5': 5 })))).toBe('Search:20');
});

test('a collection that grows in a helper is placed in the changed method that fills it', () => {
  const resize = 'System.Collections.Generic.Dictionary<TKey,TValue>.Resize(int,bool)';
  const sides = sidesOf({ [`Run:1 Fill*:5 Set:20 | ${resize}`]: 50 }, {});
  const { line, measured, advice } = located(sides, 'allocation', '', '');
  expect([line, line.spentAt].map(placeOf)).toEqual(['Fill:5', 'Set:20']);
  expect([measured, advice]).toEqual([
    expect.stringMatching(/^What the line calls/),
    expect.stringContaining('capacity'),
  ]);
});

test('calls that were counted in code without lines are placed by the samples', () => {
  const sampled = spotsOf({ 'Run:1 Escape:20': 80, 'Run:2': 5 });
  const question = { slow: { spots: () => sampled } };
  const withUnplaced = (weight) => ({ slow: [...spotsOf({ 'Begin:9': 40 }), { weight, users: [] }], fast: [] });
  expect(placeOf(countedLine(question, withUnplaced(5000)))).toBe('Escape:20');
  expect(placeOf(countedLine(question, withUnplaced(5)))).toBe('Begin:9');
});

test('DynamicInvoke is a call through reflection, whatever it looks up inside', () => {
  const stack = 'Run:1 | System.Delegate.DynamicInvoke(object[]) System.RuntimeType.GetMethodImpl(string)';
  expect(mistakeOfGain(sidesOf({ [stack]: 50 }, {}), 'more-work').mistake.name).toBe('ReflectionCall');
});

test('time in native code counts for the framework method that the line calls, and not for a lighter method', () => {
  const spot = (weight, ...beneath) => {
    const stack = [['Run', 'user'], ...beneath].map(([name, kind]) => ({ name, kind }));
    return { weight, stack, method: stack.at(-1).name, beneath: beneath.map(([name]) => name) };
  };
  const heaviestOf = (heavy) => methodOfGain({ slow: [heavy, spot(5, ['List.Add', 'framework'])], fast: [] });
  const copy = spot(60, ['Array.Copy', 'framework'], ['Buffer.Move', 'framework'], ['[runtime]', 'overhead']);
  expect(heaviestOf(copy)).toBe('Array.Copy');
  expect(heaviestOf(spot(60, ['[libm.so.6]', 'native']))).toBe('[libm.so.6]');
  expect(heaviestOf(spot(60, ['[runtime stub]', 'overhead']))).toBe('Run');
});

function growthOf(ratios) {
  const points = Object.entries(ratios).map(([size, ratio]) => {
    const parameters = [{ name: 'N', text: size }];
    const [own, other] = ['Nested', 'Hashed'].map((title) => ({ title, method: title, parameters }));
    return { own, other, ownNs: Number(size) * ratio, ratio, low: 0.95 * ratio, high: 1.05 * ratio };
  });
  return [...growthRemarks(points).values()];
}

test('work that grows faster on one side is said once, and a constant factor is not', () => {
  expect(growthOf({ 10: 2, 100: 20, 1000: 200 })).toEqual([
    'The work grows faster in Nested. From N=10 to N=1000, its time grows 10,000x, and that of Hashed 100x.',
  ]);
  expect(growthOf({ 10: 5, 100: 6, 1000: 5.5 })).toEqual([]);
});

test.each([
  [{ 'Main:1 Sort:5': 80, 'Main:2 Count:9': 20 }, undefined],
  [
    { 'Main:1 Sort:5': 45, 'Main:2 Count:9': 30, 'Main:3': 20, 'Main:4': 5 },
    'A.cs:5 has only 45% of this cause. A.cs:9 has 30%, and A.cs:3 has 20%.',
  ],
  [
    { 'Main:1': 20, ...Object.fromEntries(Array.from({ length: 10 }, (_, i) => [`Main:${i + 2}`, 8])) },
    'A.cs:1 has only 20% of this cause. The rest is spread over many lines.',
  ],
])('a finding says when its line has only a part of its cause (%#)', (weights, sentences) => {
  expect(otherLines(located(sidesOf(weights, {}), 'more-work', '', ''))).toBe(sentences);
});

test('a finding says when most of its cause has no line', () => {
  const slow = [...spotsOf({ 'Main:1': 5 }), { weight: 95, users: [], beneath: [] }];
  expect(otherLines(located({ slow, fast: [] }, 'more-work', '', ''))).toBe(
    'A.cs:1 has only 5% of this cause. For most of the rest, no line is known.',
  );
});

test("native code on a pool thread counts for the method that calls it, and not for the thread's start", () => {
  const names = ['Thread.StartCallback()', 'Deflater.Deflate()', 'libz.so'];
  const stack = names.map((name) => ({ name, kind: name.endsWith('.so') ? 'native' : 'framework' }));
  const spot = { weight: 1, method: 'libz.so', stack, users: [], beneath: names };
  expect(methodOfGain({ slow: [spot], fast: [] })).toBe('Deflater.Deflate()');
});
