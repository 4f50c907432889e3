// This file lists the metadata tables of ECMA-335 II.22, and those that the Portable PDB format adds. A column is a
// number of bytes, a heap, another table, or one of the coded indexes.

export const tables = {
  Module: [0x00, { generation: 2, name: 'string', mvid: 'guid', encId: 'guid', encBaseId: 'guid' }],
  TypeRef: [0x01, { scope: 'ResolutionScope', name: 'string', namespace: 'string' }],
  TypeDef: [
    0x02,
    { flags: 4, name: 'string', namespace: 'string', base: 'TypeDefOrRef', fields: 'Field', methods: 'MethodDef' },
  ],
  FieldPtr: [0x03, { field: 'Field' }],
  Field: [0x04, { flags: 2, name: 'string', signature: 'blob' }],
  MethodPtr: [0x05, { method: 'MethodDef' }],
  MethodDef: [0x06, { rva: 4, implFlags: 2, flags: 2, name: 'string', signature: 'blob', parameters: 'Param' }],
  ParamPtr: [0x07, { parameter: 'Param' }],
  Param: [0x08, { flags: 2, sequence: 2, name: 'string' }],
  InterfaceImpl: [0x09, { type: 'TypeDef', implemented: 'TypeDefOrRef' }],
  MemberRef: [0x0a, { parent: 'MemberRefParent', name: 'string', signature: 'blob' }],
  Constant: [0x0b, { type: 2, parent: 'HasConstant', value: 'blob' }],
  CustomAttribute: [0x0c, { parent: 'HasCustomAttribute', maker: 'CustomAttributeType', value: 'blob' }],
  FieldMarshal: [0x0d, { parent: 'HasFieldMarshal', type: 'blob' }],
  DeclSecurity: [0x0e, { action: 2, parent: 'HasDeclSecurity', permissions: 'blob' }],
  ClassLayout: [0x0f, { packing: 2, size: 4, parent: 'TypeDef' }],
  FieldLayout: [0x10, { offset: 4, field: 'Field' }],
  StandAloneSig: [0x11, { signature: 'blob' }],
  EventMap: [0x12, { parent: 'TypeDef', events: 'Event' }],
  EventPtr: [0x13, { event: 'Event' }],
  Event: [0x14, { flags: 2, name: 'string', type: 'TypeDefOrRef' }],
  PropertyMap: [0x15, { parent: 'TypeDef', properties: 'Property' }],
  PropertyPtr: [0x16, { property: 'Property' }],
  Property: [0x17, { flags: 2, name: 'string', signature: 'blob' }],
  MethodSemantics: [0x18, { semantics: 2, method: 'MethodDef', owner: 'HasSemantics' }],
  MethodImpl: [0x19, { type: 'TypeDef', body: 'MethodDefOrRef', declaration: 'MethodDefOrRef' }],
  ModuleRef: [0x1a, { name: 'string' }],
  TypeSpec: [0x1b, { signature: 'blob' }],
  ImplMap: [0x1c, { flags: 2, member: 'MemberForwarded', name: 'string', scope: 'ModuleRef' }],
  FieldRva: [0x1d, { rva: 4, field: 'Field' }],
  EncLog: [0x1e, { token: 4, code: 4 }],
  EncMap: [0x1f, { token: 4 }],
  Assembly: [0x20, { hash: 4, version: 8, flags: 4, key: 'blob', name: 'string', culture: 'string' }],
  AssemblyProcessor: [0x21, { processor: 4 }],
  AssemblyOs: [0x22, { platform: 12 }],
  AssemblyRef: [0x23, { version: 8, flags: 4, key: 'blob', name: 'string', culture: 'string', hash: 'blob' }],
  AssemblyRefProcessor: [0x24, { processor: 4, assembly: 'AssemblyRef' }],
  AssemblyRefOs: [0x25, { platform: 12, assembly: 'AssemblyRef' }],
  File: [0x26, { flags: 4, name: 'string', hash: 'blob' }],
  ExportedType: [0x27, { flags: 4, hint: 4, name: 'string', namespace: 'string', home: 'Implementation' }],
  ManifestResource: [0x28, { offset: 4, flags: 4, name: 'string', home: 'Implementation' }],
  NestedClass: [0x29, { nested: 'TypeDef', outer: 'TypeDef' }],
  GenericParam: [0x2a, { number: 2, flags: 2, owner: 'TypeOrMethodDef', name: 'string' }],
  MethodSpec: [0x2b, { method: 'MethodDefOrRef', instantiation: 'blob' }],
  GenericParamConstraint: [0x2c, { owner: 'GenericParam', constraint: 'TypeDefOrRef' }],
  Document: [0x30, { name: 'blob', algorithm: 'guid', hash: 'blob', language: 'guid' }],
  MethodDebugInformation: [0x31, { document: 'Document', points: 'blob' }],
  LocalScope: [
    0x32,
    {
      method: 'MethodDef',
      imports: 'ImportScope',
      variables: 'LocalVariable',
      constants: 'LocalConstant',
      start: 4,
      length: 4,
    },
  ],
  LocalVariable: [0x33, { flags: 2, index: 2, name: 'string' }],
  LocalConstant: [0x34, { name: 'string', signature: 'blob' }],
  ImportScope: [0x35, { parent: 'ImportScope', imports: 'blob' }],
  StateMachineMethod: [0x36, { moveNext: 'MethodDef', kickoff: 'MethodDef' }],
  CustomDebugInformation: [0x37, { parent: 'HasCustomDebugInformation', kind: 'guid', value: 'blob' }],
} as const;

export type TableName = keyof typeof tables;
export type ColumnName<T extends TableName> = keyof (typeof tables)[T][1] & string;

const attributeOwners =
  'MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property Event StandAloneSig ModuleRef ' +
  'TypeSpec Assembly AssemblyRef File ExportedType ManifestResource GenericParam GenericParamConstraint MethodSpec';

/** Each coded index has a table for each tag. A dash is a tag that is not used. */
export const codedIndexes: Record<string, string> = {
  TypeDefOrRef: 'TypeDef TypeRef TypeSpec',
  HasConstant: 'Field Param Property',
  HasCustomAttribute: attributeOwners,
  HasFieldMarshal: 'Field Param',
  HasDeclSecurity: 'TypeDef MethodDef Assembly',
  MemberRefParent: 'TypeDef TypeRef ModuleRef MethodDef TypeSpec',
  HasSemantics: 'Event Property',
  MethodDefOrRef: 'MethodDef MemberRef',
  MemberForwarded: 'Field MethodDef',
  Implementation: 'File AssemblyRef ExportedType',
  CustomAttributeType: '- - MethodDef MemberRef -',
  ResolutionScope: 'Module ModuleRef AssemblyRef TypeRef',
  TypeOrMethodDef: 'TypeDef MethodDef',
  HasCustomDebugInformation: `${attributeOwners} Document LocalScope LocalVariable LocalConstant ImportScope`,
};

/** A token is a table's number in the top byte, and a row counted from 1. */
export const tokenOf = (table: TableName, row: number) => tables[table][0] * 2 ** 24 + row;
export const rowOf = (token: number) => token & 0xffffff;
export const isIn = (table: TableName, token: number) => token >>> 24 === tables[table][0];
