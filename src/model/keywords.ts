/**
 * These are the C# keywords that BenchmarkDotNet's names use, by the type's name in System. Names are keys, so this
 * must not grow.
 */
export const bdnKeywords: Record<string, string> = {
  Byte: 'byte',
  SByte: 'sbyte',
  Int16: 'short',
  UInt16: 'ushort',
  Int32: 'int',
  UInt32: 'uint',
  Int64: 'long',
  UInt64: 'ulong',
  Single: 'float',
  Double: 'double',
  Decimal: 'decimal',
  Object: 'object',
  Boolean: 'bool',
  Char: 'char',
  String: 'string',
};
