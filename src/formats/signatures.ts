// This file reads signature blobs (ECMA-335 II.23.2). Custom modifiers and array bounds are read and left out.
import type { Cursor } from './cursor.js';
import { tokenOf } from './metadata-schema.js';

export interface NamedType {
  kind: 'named';
  namespace: string;
  /** The names run from the outermost type inwards, each with its arity as in "List`1". */
  names: string[];
  /** The arguments of the outer types come first. */
  arguments: Type[];
  /** This is the type's TypeDef or TypeRef, or 0 for a type that signatures spell with one byte. */
  token: number;
  /** This is known only where a signature says so. */
  isValue?: boolean;
}

export type Type =
  | NamedType
  | { kind: 'variable'; ofMethod: boolean; index: number }
  /** Rank 0 is the ordinary array of one dimension. */
  | { kind: 'array'; of: Type; rank: number }
  | { kind: 'pointer' | 'byref' | 'pinned'; of: Type }
  | { kind: 'function'; signature: Signature };

export interface Signature {
  instance: boolean;
  unmanaged: boolean;
  genericArity: number;
  returns: Type;
  parameters: Type[];
}

const simpleTypes: Record<number, string> = {
  ...'- Void Boolean Char SByte Byte Int16 UInt16 Int32 UInt32 Int64 UInt64 Single Double String'.split(' '),
  22: 'TypedReference',
  24: 'IntPtr',
  25: 'UIntPtr',
  28: 'Object',
};
const deepest = 100;
const mostDimensions = 32;

export class SignatureReader {
  private depth = 0;

  constructor(
    private readonly data: Cursor,
    private readonly named: (token: number) => NamedType,
  ) {}

  method(): Signature {
    const header = this.data.u8();
    const genericArity = header & 0x10 ? this.data.compressed() : 0;
    const count = this.data.count(this.data.compressed());
    return {
      instance: (header & 0x20) !== 0,
      unmanaged: ![0, 5].includes(header & 0x0f),
      genericArity,
      returns: this.type(),
      parameters: Array.from({ length: count }, () => this.type()),
    };
  }

  field(): Type {
    this.data.skip(1);
    return this.type();
  }

  /** Reads local variables, or the type arguments of a method. */
  list(): Type[] {
    this.data.skip(1);
    return this.types();
  }

  type(): Type {
    if (++this.depth > deepest) throw this.data.damaged(`a type is nested more than ${deepest} deep`);
    const type = this.typeAfter(this.data.u8());
    this.depth--;
    return type;
  }

  private types(): Type[] {
    return Array.from({ length: this.data.count(this.data.compressed()) }, () => this.type());
  }

  private typeAfter(code: number): Type {
    const { data } = this;
    const simple = code > 0 && simpleTypes[code];
    if (simple) {
      const isValue = simple !== 'String' && simple !== 'Object';
      return { kind: 'named', namespace: 'System', names: [simple], arguments: [], token: 0, isValue };
    }
    switch (code) {
      case 0x0f:
        return { kind: 'pointer', of: this.type() };
      case 0x10:
        return { kind: 'byref', of: this.type() };
      case 0x11:
      case 0x12: {
        const coded = data.compressed();
        if (coded & 2) throw data.damaged('a signature names a type that is neither defined nor referenced');
        return { ...this.named(tokenOf(coded & 1 ? 'TypeRef' : 'TypeDef', coded >>> 2)), isValue: code === 0x11 };
      }
      case 0x13:
      case 0x1e:
        return { kind: 'variable', ofMethod: code === 0x1e, index: data.compressed() };
      case 0x14: {
        const of = this.type();
        const rank = data.compressed();
        if (rank < 1 || rank > mostDimensions) throw data.damaged(`an array has ${rank} dimensions`);
        for (let lists = 2; lists > 0; lists--) for (let i = data.compressed(); i > 0; i--) data.compressed();
        return { kind: 'array', of, rank };
      }
      case 0x15: {
        const generic = this.type();
        if (generic.kind !== 'named') throw data.damaged('a type without a name has type arguments');
        return { ...generic, arguments: this.types() };
      }
      case 0x1b:
        return { kind: 'function', signature: this.method() };
      case 0x1d:
        return { kind: 'array', of: this.type(), rank: 0 };
      case 0x1f:
      case 0x20:
        data.compressed();
        return this.type();
      // This is the mark before the extra arguments of a varargs call.
      case 0x41:
        return this.type();
      case 0x45:
        return { kind: 'pinned', of: this.type() };
      default:
        throw data.damaged(`a signature has the unknown type code ${code}`);
    }
  }
}
