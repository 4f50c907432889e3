// This file reads an assembly's types, methods and the members that its code refers to, from its metadata tables.
import { groupBy } from '../model/collections.js';
import type { Cursor } from './cursor.js';
import { Metadata } from './metadata.js';
import { isIn, rowOf, tokenOf } from './metadata-schema.js';
import { type MethodBody, readMethodBody } from './method-body.js';
import { type Image, readImage } from './pe.js';
import { type NamedType, type Signature, SignatureReader, type Type } from './signatures.js';

export interface MethodReference {
  kind: 'method';
  owner: Type;
  name: string;
  signature: Signature;
  typeArguments: Type[];
  /** This is the method's MethodDef token, if it is referred to by that. */
  definition?: number;
}

export type Reference =
  | MethodReference
  | { kind: 'field'; owner: Type; name: string; type: Type }
  | { kind: 'type'; type: Type }
  | { kind: 'string'; text: string }
  | { kind: 'signature'; signature: Signature };

const userStrings = 0x70;
const fieldSignature = 6;
const deepestNesting = 100;
const methodFlags = { final: 0x20, virtual: 0x40, abstract: 0x400, platformInvoke: 0x2000 };

export class Assembly {
  readonly image: Image;
  readonly metadata: Metadata;
  private readonly types = new Map<number, NamedType>();
  private readonly references = new Map<number, Reference>();
  private nestedTypes: Map<number | undefined, number[]> | undefined;

  constructor(
    bytes: Buffer,
    readonly path: string,
  ) {
    this.image = readImage(bytes, path);
    this.metadata = new Metadata(this.image.metadata);
  }

  get name(): string {
    return this.metadata.text(this.metadata.rows('Assembly') > 0 ? 'Assembly' : 'Module', 1, 'name');
  }

  referencedNames(): string[] {
    return this.metadata.each('AssemblyRef').map((row) => this.metadata.text('AssemblyRef', row, 'name'));
  }

  typeTokens(): number[] {
    return this.metadata.each('TypeDef').map((row) => tokenOf('TypeDef', row));
  }

  methodsOf(type: number): number[] {
    return this.metadata.list('TypeDef', rowOf(type), 'methods', 'MethodDef').map((row) => tokenOf('MethodDef', row));
  }

  methodName(method: number): string {
    return this.metadata.text('MethodDef', rowOf(method), 'name');
  }

  /** Returns the TypeDef that declares a method or a field. */
  ownerOf(member: number): number {
    const column = isIn('Field', member) ? 'fields' : 'methods';
    return tokenOf('TypeDef', this.metadata.ownerOf('TypeDef', column, rowOf(member)));
  }

  /** Returns the type that a TypeDef or TypeRef is nested in. */
  outerOf(type: number): number | undefined {
    const { metadata } = this;
    if (isIn('TypeRef', type)) {
      const scope = metadata.cell('TypeRef', rowOf(type), 'scope');
      return isIn('TypeRef', scope) ? scope : undefined;
    }
    const [row] = metadata.find('NestedClass', 'nested', rowOf(type));
    return row && tokenOf('TypeDef', metadata.cell('NestedClass', row, 'outer'));
  }

  /** Returns the TypeDefs that are nested directly in a type. */
  nestedIn(type: number): number[] {
    this.nestedTypes ??= groupBy(this.typeTokens(), (each) => this.outerOf(each));
    return this.nestedTypes.get(type) ?? [];
  }

  /** Returns the type that a TypeDef or a TypeRef names. */
  namedType(token: number, depth = 0): NamedType {
    const known = this.types.get(token);
    if (known) return known;
    const table = isIn('TypeRef', token) ? 'TypeRef' : 'TypeDef';
    if (!isIn(table, token) || depth > deepestNesting) throw this.metadata.root.damaged('a type has no valid name');
    const outerToken = this.outerOf(token);
    const outer = outerToken === undefined ? undefined : this.namedType(outerToken, depth + 1);
    const names = [...(outer?.names ?? []), this.metadata.text(table, rowOf(token), 'name')];
    const namespace = outer?.namespace ?? this.metadata.text(table, rowOf(token), 'namespace');
    const type: NamedType = { kind: 'named', namespace, names, arguments: [], token };
    this.types.set(token, type);
    return type;
  }

  type(token: number): Type {
    if (!isIn('TypeSpec', token)) return this.namedType(token);
    return this.reader(this.metadata.blob('TypeSpec', rowOf(token), 'signature')).type();
  }

  /** Says whether a TypeDef is a struct or an enum. */
  isValueType(type: number): boolean {
    const base = this.metadata.cell('TypeDef', rowOf(type), 'base');
    if (rowOf(base) === 0 || isIn('TypeSpec', base)) return false;
    const isRoot = ({ namespace, names }: NamedType) => /^System\.(ValueType|Enum)$/.test(`${namespace}.${names}`);
    return isRoot(this.namedType(base)) && !isRoot(this.namedType(type));
  }

  /** Returns the names of a type's or a method's type parameters. A nested type repeats those of its outer types. */
  typeParameters(owner: number): string[] {
    return this.metadata
      .find('GenericParam', 'owner', owner)
      .map((row) => this.metadata.text('GenericParam', row, 'name'));
  }

  signature(method: number): Signature {
    return this.reader(this.metadata.blob('MethodDef', rowOf(method), 'signature')).method();
  }

  /** Returns a method's parameters by position, counted from 1. */
  parameters(method: number): Map<number, { name: string; direction: 'in' | 'out' | 'ref' }> {
    const { metadata } = this;
    return new Map(
      metadata.list('MethodDef', rowOf(method), 'parameters', 'Param').map((row) => {
        const direction = (['ref', 'in', 'out'] as const)[metadata.cell('Param', row, 'flags') & 3] ?? 'ref';
        return [metadata.cell('Param', row, 'sequence'), { name: metadata.text('Param', row, 'name'), direction }];
      }),
    );
  }

  is(flag: keyof typeof methodFlags, method: number): boolean {
    return (this.metadata.cell('MethodDef', rowOf(method), 'flags') & methodFlags[flag]) !== 0;
  }

  hasBody(method: number): boolean {
    const isIl = (this.metadata.cell('MethodDef', rowOf(method), 'implFlags') & 3) === 0;
    return isIl && this.metadata.cell('MethodDef', rowOf(method), 'rva') !== 0;
  }

  body(method: number): MethodBody | undefined {
    if (!this.hasBody(method)) return undefined;
    return readMethodBody(this.image.at(this.metadata.cell('MethodDef', rowOf(method), 'rva')));
  }

  /** Returns where in the file the method's header begins. */
  bodyOffset(method: number): number {
    return this.image.at(this.metadata.cell('MethodDef', rowOf(method), 'rva')).position;
  }

  locals({ locals }: MethodBody): Type[] {
    return locals === 0 ? [] : this.reader(this.metadata.blob('StandAloneSig', rowOf(locals), 'signature')).list();
  }

  /** Returns the custom attributes of a token: each one's type name, and its encoded arguments. */
  attributes(owner: number): { name: string; value: Cursor }[] {
    return this.metadata.find('CustomAttribute', 'parent', owner).map((row) => {
      const { owner } = this.method(this.metadata.cell('CustomAttribute', row, 'maker'));
      const name = (owner.kind === 'named' && owner.names.at(-1)) || '';
      return { name, value: this.metadata.blob('CustomAttribute', row, 'value') };
    });
  }

  /** Returns the first argument of an attribute, where that is a string or a type's name. */
  attributeText(owner: number, name: RegExp): string | undefined {
    const value = this.attributes(owner)
      .find((each) => name.test(each.name))
      ?.value.from(2);
    return value?.take(value.compressed()).rest().toString();
  }

  method(token: number): MethodReference {
    const reference = this.reference(token);
    if (reference.kind !== 'method') throw this.metadata.root.damaged('a call names something that is not a method');
    return reference;
  }

  /** Returns what an instruction's token stands for. */
  reference(token: number): Reference {
    const reference = this.references.get(token) ?? this.readReference(token);
    this.references.set(token, reference);
    return reference;
  }

  private readReference(token: number): Reference {
    const { metadata } = this;
    const row = rowOf(token);
    if (token >>> 24 === userStrings)
      return { kind: 'string', text: metadata.blobAt(row, '#US').rest().toString('utf16le') };
    if (isIn('MethodDef', token)) {
      const owner = this.namedType(this.ownerOf(token));
      const name = this.methodName(token);
      return { kind: 'method', owner, name, signature: this.signature(token), typeArguments: [], definition: token };
    }
    if (isIn('Field', token)) {
      const type = this.reader(metadata.blob('Field', row, 'signature')).field();
      return {
        kind: 'field',
        owner: this.namedType(this.ownerOf(token)),
        name: metadata.text('Field', row, 'name'),
        type,
      };
    }
    if (isIn('MethodSpec', token)) {
      const typeArguments = this.reader(metadata.blob('MethodSpec', row, 'instantiation')).list();
      return { ...this.method(metadata.cell('MethodSpec', row, 'method')), typeArguments };
    }
    if (isIn('StandAloneSig', token))
      return { kind: 'signature', signature: this.reader(metadata.blob('StandAloneSig', row, 'signature')).method() };
    return isIn('MemberRef', token) ? this.memberReference(row) : { kind: 'type', type: this.type(token) };
  }

  private memberReference(row: number): Reference {
    const parent = this.metadata.cell('MemberRef', row, 'parent');
    // The first type of a module holds its global members.
    const ownerToken = isIn('ModuleRef', parent) ? tokenOf('TypeDef', 1) : parent;
    const owner = this.type(isIn('MethodDef', parent) ? this.ownerOf(parent) : ownerToken);
    const name = this.metadata.text('MemberRef', row, 'name');
    const blob = this.metadata.blob('MemberRef', row, 'signature');
    if (blob.from(0).u8() === fieldSignature) return { kind: 'field', owner, name, type: this.reader(blob).field() };
    return { kind: 'method', owner, name, signature: this.reader(blob).method(), typeArguments: [] };
  }

  private reader(blob: Cursor): SignatureReader {
    return new SignatureReader(blob, (token) => this.namedType(token));
  }
}
