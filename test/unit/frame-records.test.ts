// Finding managed frames in the top of a stack, beneath native code that keeps no frame pointer.
import { expect, test } from 'vitest';
import { findFrameRecords } from '../../src/collectors/recording/frame-records.js';

const framed = (aboveSp) => ({ shape: { framePointer: { aboveSp }, grows: false } });
/** The keys are return addresses. The method of 9003 has no machine code, and that of 9004 uses `stackalloc`. */
const callers = {
  9001: framed(32),
  9002: framed(64),
  9003: {},
  9004: { shape: { framePointer: { aboveSp: 16 }, grows: true } },
};

/** The top has the addresses from 0 to 256. Each record is the saved frame pointer and the return address. */
function recordsIn(records) {
  const slots = Array.from({ length: 32 }, (_, i) => 8 * i);
  const wordAt = (address) => (address < 256 ? (records[address]?.[0] ?? records[address - 8]?.[1] ?? 0) : undefined);
  return findFrameRecords({
    slots,
    wordAt,
    callerAt: (address) => callers[address],
    isNative: (address) => address === 7000,
  });
}

const live = { 144: [192, 9001], 192: [272, 9002] };

test('records are followed to the end of the top', () => {
  expect(recordsIn(live)).toEqual({ bp: 144, returns: [9001, 9002] });
});

test('records are followed to the native code that called Main', () => {
  const whole = { 16: [64, 9001], 64: [144, 9002], 144: [200, 7000] };
  expect(recordsIn(whole)).toEqual({ bp: 16, returns: [9001, 9002, 7000] });
});

test('a record of a call that has ended is passed over, if it leads nowhere or does not fit its frame', () => {
  expect(recordsIn({ 16: [64, 9001], 96: [144, 9002], ...live })).toEqual({ bp: 144, returns: [9001, 9002] });
});

test('a lone record counts only if the shape of its frame confirms it', () => {
  expect(recordsIn({ 192: [272, 9002] })).toEqual({ bp: 192, returns: [9002] });
  expect(recordsIn({ 192: [272, 9003] })).toBeUndefined();
});

test('the records of ended calls in the memory of a stackalloc are passed over', () => {
  const ended = { 96: [144, 9001], 144: [192, 9004] };
  expect(recordsIn({ 16: [192, 9004], ...ended, 192: [272, 9002] })).toEqual({ bp: 16, returns: [9004, 9002] });
});

test('a frame of another shape, or native code, does not hide the calls beneath it', () => {
  const inner = { 0: [48, 9001], 48: [128, 9002] };
  const outer = { 144: [192, 9001], 192: [208, 9003], 208: [224, 9003], 224: [272, 9003] };
  for (const between of [9001, 7000]) {
    const { returns } = recordsIn({ ...inner, 128: [144, between], ...outer });
    expect(returns).toEqual([9001, 9002, between, 9001, 9003, 9003, 9003]);
  }
});
