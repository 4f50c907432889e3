// This file reads a method's header, instructions and exception clauses (ECMA-335 II.25.4).
import type { Cursor } from './cursor.js';
import { type OperandKind, opcodes } from './opcodes.js';

export interface Operation {
  offset: number;
  name: string;
  kind: OperandKind;
  /** This is a constant, a variable's number or a token. */
  value: number | bigint | undefined;
  /** It may jump to these offsets. */
  targets: number[];
}

export interface Clause {
  kind: 'catch' | 'filter' | 'finally' | 'fault';
  /** Each of these ranges is a start and an end. */
  guarded: [number, number];
  handler: [number, number];
  /** This is the token of the type that is caught, or the offset of the filter. */
  detail: number;
}

export interface MethodBody {
  codeBytes: number;
  maxStack: number;
  /** This is the token of the local variables' signature, or 0. */
  locals: number;
  operations: Operation[];
  clauses: Clause[];
}

const flags = { format: 3, tiny: 2, fat: 3, moreSections: 8 };
const sectionFlags = { clauses: 1, fat: 0x40, more: 0x80 };

export function readMethodBody(data: Cursor): MethodBody {
  const start = data.position;
  const first = data.u8();
  if ((first & flags.format) === flags.tiny) {
    const codeBytes = first >> 2;
    return { codeBytes, maxStack: 8, locals: 0, operations: readOperations(data.take(codeBytes)), clauses: [] };
  }
  if ((first & flags.format) !== flags.fat) throw data.damaged('a method has no valid header');
  data.skip(1);
  const maxStack = data.u16();
  const codeBytes = data.u32();
  const locals = data.u32();
  const operations = readOperations(data.take(codeBytes));
  const clauses: Clause[] = [];
  for (let more = first & flags.moreSections; more; ) {
    data.skip((start - data.position) & 3);
    const header = data.u32();
    const fat = (header & sectionFlags.fat) !== 0;
    const section = data.take((fat ? header >>> 8 : (header >>> 8) & 0xff) - 4);
    while (header & sectionFlags.clauses && section.left >= (fat ? 24 : 12)) clauses.push(readClause(section, fat));
    more = header & sectionFlags.more;
  }
  return { codeBytes, maxStack, locals, operations, clauses };
}

function readClause(data: Cursor, fat: boolean): Clause {
  const span = (): [number, number] => {
    const start = fat ? data.u32() : data.u16();
    return [start, start + (fat ? data.u32() : data.u8())];
  };
  const code = fat ? data.u32() : data.u16();
  const kind = code & 1 ? 'filter' : code & 2 ? 'finally' : code & 4 ? 'fault' : 'catch';
  return { kind, guarded: span(), handler: span(), detail: data.u32() };
}

const constants: Partial<Record<OperandKind, (code: Cursor) => number | bigint>> = {
  i8: (code) => code.i8(),
  u8: (code) => code.u8(),
  u16: (code) => code.u16(),
  i32: (code) => code.i32(),
  token: (code) => code.u32(),
  i64: (code) => code.bytes.readBigInt64LE(code.skip(8)),
  f32: (code) => code.bytes.readFloatLE(code.skip(4)),
  f64: (code) => code.bytes.readDoubleLE(code.skip(8)),
};

function readOperations(code: Cursor): Operation[] {
  const start = code.position;
  const operations: Operation[] = [];
  while (code.left > 0) {
    const offset = code.position - start;
    const first = code.u8();
    const opcode = first === 0xfe ? opcodes.afterFe[code.u8()] : opcodes.oneByte[first];
    if (!opcode) throw code.damaged('a method has an instruction that does not exist');
    const { name, operand: kind } = opcode;
    const value = constants[kind]?.(code);
    const count = kind === 'switch' ? code.count(code.u32(), 4) : Number(kind === 'near' || kind === 'far');
    const distances = Array.from({ length: count }, () => (kind === 'near' ? code.i8() : code.i32()));
    operations.push({ offset, name, kind, value, targets: distances.map((each) => code.position - start + each) });
  }
  return operations;
}
