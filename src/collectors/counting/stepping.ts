// Counts by having the CPU trap after every instruction of the real, warm code. It needs no tool and no privilege.

import { countingStubs, cursorOffset, mostSteps, stepsOffset, stubDataBytes } from '../../isa/x64/counting-stubs.js';
import type { Capability } from '../../model/errors.js';
import { platform } from '../../platform/current.js';
import { callBetween, installStubs, readMemory } from '../../runtimes/probe-client/commands.js';
import type { Probe } from '../../runtimes/probe-client/process.js';
import { readEffects, type Tally, type Trace } from './executed.js';

export const canTrace = platform.canTraceInstructions;

export const traceRoute = {
  reason: 'Instructions can be counted exactly on Linux x64 only.',
  remedy: 'Use WSL or a container.',
};

/** A step takes some 15 µs, so a long operation is repeated less. */
const repeatsFor = (count: number) => (count > 20_000 ? 2 : 3);

export const tooLong = {
  reason: `It has more than ${mostSteps.toLocaleString('en')} instructions, which is too many to step through.`,
  remedy: '',
};

export async function step(probe: Probe, calls: number, operations: number): Promise<Capability<Trace>> {
  const { code, offsetOf } = countingStubs();
  const base = await installStubs(probe, code, stubDataBytes, offsetOf('onTrap'));
  const read = async (offset: number, length: number) =>
    (await readMemory(probe, [base + offset], length))[0] ?? Buffer.alloc(0);
  let entry = 0;
  const once = async (count: number): Promise<Capability<{ tally: Tally; length: number }>> => {
    entry = await callBetween(probe, offsetOf('startStepping'), offsetOf('stopStepping'), count);
    const length = (Number((await read(cursorOffset, 8)).readBigUInt64LE()) - base - stepsOffset) / 8;
    const bytes = await read(stepsOffset, 8 * length);
    const tally: Tally = new Map();
    let address = 0;
    for (let i = 0; i < length; i++) {
      address = Number(bytes.readBigUInt64LE(8 * i));
      tally.set(address, { runs: (tally.get(address)?.runs ?? 0) + 1 });
    }
    if (address > base + offsetOf('stopStepping') && address < base + offsetOf('onTrap'))
      return { ok: true, value: { tally, length } };
    if (length >= mostSteps) return { ok: false, ...tooLong };
    const last = (await readEffects(probe, [new Map([[address, { runs: 1 }]])])).get(address);
    const what = last?.isSystemCall
      ? 'starts a thread or a process'
      : 'raises a hardware exception, such as NullReferenceException';
    return { ok: false, reason: `It ${what}, which stepping cannot follow.`, remedy: '' };
  };

  const repeats: Tally[] = [];
  // The first call binds the harness's own calls, which takes the runtime many instructions.
  await callBetween(probe, offsetOf('stopStepping'), offsetOf('stopStepping'), 0);
  const idle = await once(0);
  if (!idle.ok) return idle;
  for (let wanted = 2; repeats.length < wanted; ) {
    const repeat = await once(calls);
    if (!repeat.ok) return repeat;
    repeats.push(repeat.value.tally);
    wanted = repeatsFor(repeat.value.length);
  }
  return {
    ok: true,
    value: { repeats, operations, idle: idle.value.tally, entry, effects: await readEffects(probe, repeats) },
  };
}
