// This file makes the names that jitlens gives to methods.
import type { Assembly } from '../formats/assembly.js';
import { UserError } from '../model/errors.js';
import { type Method, matchMethods } from './match.js';
import { parseQuery } from './query.js';
import { sourceNameOf, stateMachineOf } from './spellings.js';
import { angled, namedText, type Scope, typeText } from './type-text.js';

export function scopeOf({ assembly, token }: Method): Scope {
  return { ofType: assembly.typeParameters(assembly.ownerOf(token)), ofMethod: assembly.typeParameters(token) };
}

function typeName(assembly: Assembly, type: number): string {
  return namedText(assembly.namedType(type), assembly.typeParameters(type), true);
}

/** Returns each parameter's type, with "ref", "in" or "out" as declared. */
export function parameterTexts({ assembly, token }: Method, scope: Scope): string[] {
  const declared = assembly.parameters(token);
  return assembly
    .signature(token)
    .parameters.map((type, i) => typeText(type, scope).replace(/^ref\b/, declared.get(i + 1)?.direction ?? 'ref'));
}

/** Yields a method's names, from the shortest to the most exact. */
function* candidates(method: Method): Generator<string, undefined> {
  const { assembly, token } = method;
  const type = assembly.ownerOf(token);
  const scope = scopeOf(method);
  const source = sourceNameOf(assembly, token, type);
  const own = `${typeName(assembly, type)}.${assembly.methodName(token)}${angled(scope.ofMethod)}`;
  const list = (full: boolean) => `(${parameterTexts(method, { ...scope, full }).join(',')})`;
  if (source) yield `${typeName(assembly, source.home)}.${source.path.join('.')}${list(false)}`;
  yield own + list(false);
  yield `${own}${list(false)}:${typeText(assembly.signature(token).returns, scope)}`;
  yield own + list(true);
  yield `${own}${list(true)}:${typeText(assembly.signature(token).returns, { ...scope, full: true })}`;
  yield `${own}${list(false)}#0x0${token.toString(16)}`;
}

/** Returns a name such as "Shop.Cart.Add(Item,int)". It is cheap, and all but always the same as `selectingName`. */
export function usualName(method: Method): string {
  return candidates(method).next().value ?? '';
}

/** Returns the async method or the iterator that the compiler moved into a MoveNext, if the method is such a one. */
export function writtenAs({ assembly, token }: Method): Method | undefined {
  const type = assembly.ownerOf(token);
  if (sourceNameOf(assembly, token, type)?.role !== 'state machine') return undefined;
  const own = assembly.namedType(type).names.at(-1) ?? '';
  const written = assembly
    .methodsOf(assembly.outerOf(type) ?? type)
    .find((each) => own.startsWith(`<${assembly.methodName(each)}>`) && stateMachineOf(assembly, each) === token);
  return written === undefined ? undefined : { assembly, token: written };
}

/** Returns the name that a method has in its source. The body of an async method or an iterator gets that method's name. */
export function authorsName(method: Method): string {
  return usualName(writtenAs(method) ?? method);
}

/** Returns the shortest full name that selects this method and no other. */
export function selectingName(method: Method): string {
  const { assembly, token } = method;
  const family = familyOf(assembly, assembly.ownerOf(token));
  const selects = (name: string) => {
    try {
      const found = matchMethods([assembly], parseQuery(name), family);
      return found.length === 1 && found[0]?.token === token;
    } catch (error) {
      // F# allows names that cannot be typed as a query.
      if (error instanceof UserError) return false;
      throw error;
    }
  };
  for (const name of candidates(method)) if (selects(name)) return name;
  return `*#0x0${token.toString(16)}`;
}

const families = new WeakMap<Assembly, Map<string, number[]>>();

/** Returns the types whose methods can have the same full name: those within outermost types of one name. */
export function familyOf(assembly: Assembly, type: number): number[] {
  const keyOf = (each: number) => assembly.namedType(each).names[0]?.replace(/`\d+$/, '') ?? '';
  let index = families.get(assembly);
  if (!index) {
    index = new Map();
    for (const each of assembly.typeTokens()) index.set(keyOf(each), [...(index.get(keyOf(each)) ?? []), each]);
    families.set(assembly, index);
  }
  return index.get(keyOf(type)) ?? [];
}
