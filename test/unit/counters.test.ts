import { expect, test } from 'vitest';
import { combined, counterAttributes } from '../../src/collectors/counting/hardware.js';
import { readCallgrind } from '../../src/formats/callgrind.js';
import { assemble } from '../../src/isa/x64/assembler.js';

test('a shared counter is scaled up and says so, and the kinds of core add up', () => {
  expect(combined([[[50, 100, 25]]], false)).toMatchObject({
    value: 200,
    note: 'estimated, because it was counted only 25% of the time',
  });
  expect(
    combined(
      [
        [
          [30, 100, 60],
          [10, 100, 40],
        ],
      ],
      false,
    ),
  ).toEqual({ value: 40, exact: false, source: 'hardware' });
  expect(combined([[[0, 100, 0]]], false).unavailable).toMatch(/in use by something else/);
});

test('events are spelt as perf_event_open(2) says', () => {
  const spelt = (name, unit) => {
    const attributes = counterAttributes(name, unit, { stopped: true, inherited: false });
    return [attributes.readUInt32LE(0), attributes.readBigUInt64LE(8)];
  };
  expect(spelt('l1Misses')).toEqual([3, 0x10000n]);
  expect(spelt('r01c2')).toEqual([4, 0x1c2n]);
  expect(spelt('instructions', 10)).toEqual([0, 0xa_0000_0001n]);
  expect(spelt('r01c2', 10)).toEqual([10, 0x1c2n]);
});

test("the assembler gives the encodings in Intel's manual", () => {
  const { code } = assemble('top:\n pushfq\n mov [rax+8], rcx ; a comment\n jne top\n ret');
  expect(code.toString('hex')).toBe(['9c', '48894808', '0f85f5ffffff', 'c3'].join(''));
});

test("callgrind's output is read without the cost of calls, and refused when cut off", () => {
  const text = 'events: Ir Dr\nob=???\n0x10 3 1\ncalls=1 0x20\n0x12 99 99\nob=/lib/c.so\n0x20 4\n';
  expect(readCallgrind(`${text}totals: 7 1\n`, 'out')).toEqual([
    { object: undefined, address: 16, events: { Ir: 3, Dr: 1 } },
    { object: '/lib/c.so', address: 32, events: { Ir: 4, Dr: 0 } },
  ]);
  expect(() => readCallgrind(text, 'out')).toThrow(/cut off/);
});
