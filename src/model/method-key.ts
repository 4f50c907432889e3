import type { MethodKey } from './code.js';

/** The JIT names a small type by its size, and an enum or a pointer by the number behind it. */
const classes: Record<string, string> = { bool: 'byte', sbyte: 'byte', char: 'ushort', nint: 'long', nuint: 'ulong' };
const classOf = (keyword: string) => classes[keyword] ?? keyword;
const isInteger = (keyword: string) => /^u?(byte|short|int|long)$/.test(classOf(keyword));

/** Says whether a method that the runtime names may be the one that IL names. A dispatched call may end in any type. */
export function mayBeSame(inIl: MethodKey, named: MethodKey, dispatched: boolean): boolean {
  const sameName = named.name === inIl.name || (dispatched && named.name.endsWith(`.${inIl.name}`));
  return (
    sameName &&
    (dispatched || named.type === inIl.type) &&
    named.parameters.length === inIl.parameters.length &&
    inIl.parameters.every((own, i) => {
      const other = named.parameters[i] ?? '';
      return own === 'T' || other === 'T' || classOf(own) === classOf(other) || (own === '' && isInteger(other));
    })
  );
}

/** Turns "System.Collections.Generic.List<T>.Contains(T)" into "List<T>.Contains". A row such as "[GC]" stays as it is. */
export function shortName(fullName: string): string {
  const [, type, method] = /([^.]+)\.(\.?[^.( ]+) ?\(/.exec(fullName) ?? [];
  if (!type) return fullName;
  return method === '.ctor' ? `new ${type}` : `${type}.${method}`;
}
