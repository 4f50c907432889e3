// x64 machine code, decoded by iced-x86 and written as RyuJIT writes it. Loading this file takes some time.
import { createRequire } from 'node:module';

// An import would have Node scan the whole package for its exports first.
export const iced: typeof import('iced-x86') = createRequire(import.meta.url)('iced-x86');

const { Decoder, DecoderOptions, FlowControl, Formatter, FormatterSyntax, MemorySizeOptions, OpKind } = iced;

export interface DecodedInstruction {
  offset: number;
  bytes: number;
  mnemonic: string;
  operands: string;
  flow: 'next' | 'jump' | 'branch' | 'call' | 'return' | 'stop';
  /** The address that a direct jump or call goes to. */
  target?: number;
  /** The address of an operand that is relative to the instruction pointer. */
  memory?: number;
  /** The constant of `mov register, constant`. */
  constant?: number;
  /** What it adds to the stack pointer, where it says so itself. */
  stackChange: number;
}

const flows = new Map<number, DecodedInstruction['flow']>([
  [FlowControl.UnconditionalBranch, 'jump'],
  [FlowControl.IndirectBranch, 'jump'],
  [FlowControl.ConditionalBranch, 'branch'],
  [FlowControl.Call, 'call'],
  [FlowControl.IndirectCall, 'call'],
  [FlowControl.Return, 'return'],
  [FlowControl.Interrupt, 'stop'],
  [FlowControl.Exception, 'stop'],
]);

const formatter = Object.assign(new Formatter(FormatterSyntax.Intel), {
  hexPrefix: '0x',
  hexSuffix: '',
  spaceAfterOperandSeparator: true,
  showBranchSize: false,
  branchLeadingZeros: false,
  memorySizeOptions: MemorySizeOptions.Always,
});

/** Bytes that are no instruction become `db`. */
export function decodeX64(code: Buffer, address: number): DecodedInstruction[] {
  const decoder = new Decoder(64, code, DecoderOptions.None);
  const decoded = new iced.Instruction();
  const instructions: DecodedInstruction[] = [];
  decoder.ip = BigInt(address);
  while (decoder.canDecode) {
    const offset = decoder.position;
    decoder.decodeOut(decoded);
    const bytes = decoder.position - offset;
    if (decoded.isInvalid) {
      const operands = code
        .toString('hex', offset, offset + bytes)
        .replace(/../g, '0x$& ')
        .trim();
      instructions.push({ offset, bytes, mnemonic: 'db', operands, flow: 'stop', stackChange: 0 });
      continue;
    }
    const [mnemonic, operands] = [formatter.formatMnemonic(decoded), formatter.formatAllOperands(decoded)];
    const number = /^\w+, (0x[\dA-F]+|\d+)$/.exec(operands)?.[1];
    const adjusts = number && operands.startsWith('rsp,') ? { add: 1, sub: -1 }[mnemonic] : undefined;
    instructions.push({
      ...{ offset, bytes, mnemonic, operands },
      flow: flows.get(decoded.flowControl) ?? 'next',
      ...(decoded.op0Kind === OpKind.NearBranch64 && { target: Number(decoded.nearBranchTarget) }),
      ...(decoded.isIpRelMemoryOperand && { memory: Number(decoded.ipRelMemoryAddress) }),
      ...(mnemonic === 'mov' && number && { constant: Number(number) }),
      stackChange: adjusts
        ? adjusts * Number(number)
        : /^(push|pop)$/.test(mnemonic)
          ? decoded.stackPointerIncrement
          : 0,
    });
  }
  decoded.free();
  decoder.free();
  return instructions;
}

export interface InstructionEffects {
  bytes: number;
  /** Whether it is a jump, a call or a return; and whether it is a conditional jump. */
  branches: boolean;
  conditional: boolean;
  loads: number;
  stores: number;
  /** A string instruction with a rep prefix, which a tracer sees once for each round. */
  repeats: boolean;
  isSystemCall: boolean;
}

const { OpAccess, InstructionInfoFactory } = iced;
const reading = [OpAccess.Read, OpAccess.CondRead, OpAccess.ReadWrite, OpAccess.ReadCondWrite];
const writing = [OpAccess.Write, OpAccess.CondWrite, OpAccess.ReadWrite, OpAccess.ReadCondWrite];
const infoFactory = new InstructionInfoFactory();

/** Of the instruction that the bytes start with. The stack counts as memory. */
export function effectsOf(code: Buffer): InstructionEffects {
  const decoder = new Decoder(64, code, DecoderOptions.None);
  const decoded = decoder.decode();
  const info = infoFactory.info(decoded);
  const memory: InstanceType<typeof iced.UsedMemory>[] = info.usedMemory();
  const flow = flows.get(decoded.flowControl);
  const isSystemCall = decoded.mnemonic === iced.Mnemonic.Syscall;
  const effects = {
    bytes: decoded.length,
    branches: flow !== undefined && flow !== 'stop' && !isSystemCall,
    conditional: flow === 'branch',
    loads: memory.filter(({ access }) => reading.includes(access)).length,
    stores: memory.filter(({ access }) => writing.includes(access)).length,
    repeats: decoded.isStringInstruction && (decoded.hasRepPrefix || decoded.hasRepnePrefix),
    isSystemCall,
  };
  for (const each of [...memory, info, decoded, decoder]) each.free();
  return effects;
}
