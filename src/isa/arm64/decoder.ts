// This file decodes arm64 machine code with Capstone, and spells it as RyuJIT does. Loading it takes some time.
import { disassembler } from '../capstone.js';
import type { DecodedInstruction, Decoder, FrameShape } from '../cpu.js';
import { arm64RegistersIn, constantIn, isArm64Address, resultsOf } from './registers.js';
import { arm64Flow } from './syntax.js';

const disassemble = disassembler('ARCH_ARM64', 'MODE_LITTLE_ENDIAN');

function decode(code: Buffer, address: number): DecodedInstruction[] {
  return disassemble(code, address).map(({ offset, bytes, ...text }) => {
    const mnemonic = text.mnemonic.replace(/^b\./, 'b');
    const operands = text.operands.replace(/\bx29\b/g, 'fp').replace(/\bx30\b/g, 'lr');
    const flow = arm64Flow(mnemonic);
    const target = flow === 'next' || flow === 'stop' ? undefined : /#(\w+)$/.exec(operands)?.[1];
    return { offset, bytes, mnemonic, operands, flow, stackChange: 0, ...(target && { target: Number(target) }) };
  });
}

const setsFramePointer = ({ mnemonic, operands }: DecodedInstruction) =>
  /^(mov|add)$/.test(mnemonic) && operands.startsWith('fp, sp');
const savesRegisters = ({ mnemonic, operands }: DecodedInstruction) =>
  /^(st[rp]|sub)$/.test(mnemonic) && /^sp, |\[sp\b/.test(operands);

/** The JIT saves the registers and sets the frame pointer, in either order. */
function shapeOf(code: DecodedInstruction[]): FrameShape {
  const end = code.findIndex(({ flow }) => flow !== 'next');
  const sets = code.slice(0, end).findIndex(setsFramePointer);
  const first = code.findIndex((each, i) => i > sets && !savesRegisters(each));
  const prologBytes = code[first]?.offset ?? 0;
  return { prologBytes, depth: 0, ...(sets >= 0 && { framePointer: { from: 4 * (sets + 1), aboveSp: 0 } }) };
}

/** Before the frame pointer is set and after it is restored, the return address is in a register, and the chain lacks it. */
function returnSlotAt(code: DecodedInstruction[], { framePointer }: FrameShape, i: number) {
  if (!framePointer || (code[i]?.offset ?? 0) < framePointer.from) return 'register';
  const start = code.slice(0, i).findLastIndex(({ flow }) => flow !== 'next') + 1;
  const isRestored = code
    .slice(start, i)
    .some(({ mnemonic, operands }) => mnemonic === 'ldp' && operands.startsWith('fp, lr'));
  return isRestored ? 'register' : 'frame-pointer';
}

/** Instrumented code passes a constant pointer to the runtime too, when it counts a branch. Such a call has no result. */
function pointerArgument(code: readonly DecodedInstruction[], call: number): number | undefined {
  // A bounds check can come between a new array and its first use, so the search goes on past a branch.
  const next = code
    .slice(call + 1)
    .find(({ flow, operands }) => (flow !== 'next' && flow !== 'branch') || /\b[xw]0\b/.test(operands));
  // Instrumented code has several counters, so a call that is the only one of its kind may return what the method does.
  const usesResult =
    next?.flow === 'return'
      ? code.filter(({ target }) => target === code[call]?.target).length === 1
      : next !== undefined && arm64RegistersIn(next.operands).slice(resultsOf(next).length).includes('x0');
  return usesResult ? [constantIn(code, call, 'x0')].find(isArm64Address) : undefined;
}

export const arm64Decoder: Decoder = {
  decode,
  frames: { shapeOf, returnSlotAt },
  pointerArgument,
};
