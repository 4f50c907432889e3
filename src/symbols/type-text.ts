// This file writes types as C# writes them.
import type { NamedType, Type } from '../formats/signatures.js';
import { bdnKeywords } from '../model/keywords.js';

export const keywords: Record<string, string> = { ...bdnKeywords, Void: 'void', IntPtr: 'nint', UIntPtr: 'nuint' };

/** A scope holds the texts that type parameters stand for: their names, or their arguments. */
export interface Scope {
  ofType: string[];
  ofMethod: string[];
  /** This says whether to write namespaces. */
  full?: boolean;
}

export function keywordOf(type: Type): string | undefined {
  const name = type.kind === 'named' && type.namespace === 'System' && type.names.join();
  return name && Object.hasOwn(keywords, name) ? keywords[name] : undefined;
}

export const withoutArity = (name: string) => name.replace(/`\d+$/, '');
const arityOf = (name: string) => Number(/`(\d+)$/.exec(name)?.[1] ?? 0);
export const angled = (texts: string[]) => (texts.length > 0 ? `<${texts.join(',')}>` : '');

export function typeText(type: Type, scope: Scope): string {
  const text = (inner: Type) => typeText(inner, scope);
  switch (type.kind) {
    case 'named':
      return keywordOf(type) ?? namedText(type, type.arguments.map(text), scope.full);
    case 'variable':
      return (
        (type.ofMethod ? scope.ofMethod : scope.ofType)[type.index] ?? `${type.ofMethod ? '!!' : '!'}${type.index}`
      );
    case 'array':
      return `${text(type.of)}[${type.rank === 1 ? '*' : ','.repeat(Math.max(0, type.rank - 1))}]`;
    case 'pointer':
      return `${text(type.of)}*`;
    case 'byref':
      return `ref ${text(type.of)}`;
    case 'pinned':
      return `pinned ${text(type.of)}`;
    case 'function': {
      const { unmanaged, parameters, returns } = type.signature;
      return `delegate*${unmanaged ? ' unmanaged' : ''}${angled([...parameters, returns].map(text))}`;
    }
  }
}

/** Each of the nested names takes as many arguments as its arity says, and the innermost takes the rest. */
export function namedText({ namespace, names }: NamedType, typeArguments: string[], full = false): string {
  const left = [...typeArguments];
  const parts = names.map((name, i) => {
    const own = left.splice(0, i === names.length - 1 ? left.length : arityOf(name));
    return own.length > 0 ? withoutArity(name) + angled(own) : name;
  });
  return [...(full && namespace ? [namespace] : []), ...parts].join('.');
}
