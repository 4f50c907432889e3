// This file says which methods a query means. A query may leave out the start of any name; where that makes it
// ambiguous, the methods that it spells more exactly win.
import type { Assembly } from '../formats/assembly.js';
import type { NamedType, Type } from '../formats/signatures.js';
import { matchesGlob } from '../model/glob.js';
import { type NameSegment, parseType, type Query, segmentsOf, type TypePattern, withoutKeyword } from './query.js';
import { otherEndings, sourceNameOf } from './spellings.js';
import { withoutArity } from './type-text.js';

export interface Method {
  assembly: Assembly;
  token: number;
}

export interface Match extends Method {
  /** This maps the name of a type parameter to the argument that the query gave it. */
  given: Map<string, TypePattern>;
}

/** Each of these makes a match more exact, and the weightiest comes first. */
const virtues = ['sameCase', 'wholePath', 'typeArity', 'ownName', 'methodArity', 'wholeTypes'] as const;
type Fit = Record<(typeof virtues)[number], boolean>;

const plain = (name: string): NameSegment => ({ name, arity: undefined, arguments: [] });

/** `types` narrows the search. */
export function matchMethods(assemblies: Assembly[], query: Query, types?: number[]): Match[] {
  let found = assemblies.flatMap((assembly) =>
    (types ?? assembly.typeTokens()).flatMap((type) => matchesInType(assembly, type, query)),
  );
  if (hasWildcard(query)) return found;
  // Without parameters, all overloads are meant.
  for (const virtue of virtues.slice(0, query.parameters ? undefined : 3)) {
    if (found.some(({ fit }) => fit[virtue])) found = found.filter(({ fit }) => fit[virtue]);
  }
  return found;
}

const hasWildcard = ({ path }: Query) => path.some(({ name }) => /[*?]/.test(name));

export function pathOfType({ namespace, names }: NamedType): NameSegment[] {
  return [namespace, ...names].flatMap(segmentsOf);
}

function matchesInType(assembly: Assembly, type: number, query: Query): (Match & { fit: Fit })[] {
  const wild = hasWildcard(query);
  const leaf = query.path.at(-1)?.name.toLowerCase() ?? '';
  const typeName = withoutArity(assembly.namedType(type).names.at(-1) ?? '');
  const needsNoLeaf = wild || leaf.startsWith('lambda') || leaf.startsWith('operator_');
  const constructs = leaf === 'new' || leaf === typeName.toLowerCase();
  return assembly.methodsOf(type).flatMap((token) => {
    const name = assembly.methodName(token);
    if (query.token !== undefined && query.token !== token) return [];
    if (!needsNoLeaf && !name.toLowerCase().includes(leaf) && !(constructs && name === '.ctor')) return [];
    const own = pathOfType(assembly.namedType(type));
    const source = sourceNameOf(assembly, token, type);
    const paths = [
      [...own, ...segmentsOf(name)],
      ...otherEndings(name, typeName).map((ending) => [...own, ...ending.map(plain)]),
      ...(source ? [[...pathOfType(assembly.namedType(source.home)), ...source.path.flatMap(segmentsOf)]] : []),
    ];
    const method = { assembly, token };
    for (const [i, path] of paths.entries()) {
      const fit = wild ? fitsWildcards(query.path, path) : fitsPath(query.path, path, method);
      if (!fit) continue;
      const given = argumentsGiven(query, path, method);
      const types = fitsSignature(query, method, given);
      return types ? [{ ...method, given, fit: { ...fit, ownName: i === 0, wholeTypes: types === 'whole' } }] : [];
    }
    return [];
  });
}

type PathFit = Omit<Fit, 'ownName' | 'wholeTypes'>;

function fitsWildcards(wanted: NameSegment[], path: NameSegment[]): PathFit | undefined {
  const text = (segments: NameSegment[]) => segments.map(({ name }) => name.toLowerCase()).join('.');
  const fits = path.some((_, i) => matchesGlob(text(wanted), text(path.slice(i))));
  return fits ? { sameCase: true, wholePath: true, typeArity: true, methodArity: true } : undefined;
}

function fitsPath(spelt: NameSegment[], path: NameSegment[], { assembly, token }: Method): PathFit | undefined {
  const [first, ...rest] = spelt;
  const start = first && rest.length > 0 ? withoutKeyword([first.name]) : [];
  const wanted =
    start.length > 1 && path.at(-spelt.length)?.name !== first?.name ? [...start.map(plain), ...rest] : spelt;
  if (wanted.length > path.length) return undefined;
  const fit = { sameCase: true, wholePath: wanted.length === path.length, typeArity: true, methodArity: true };
  for (const [i, { name, arity }] of wanted.entries()) {
    const isLast = i === wanted.length - 1;
    const own = path[path.length - wanted.length + i] as NameSegment;
    const isNumbered = name === 'lambda' && own.name.startsWith('lambda#');
    if (own.name.toLowerCase() !== name.toLowerCase() && !isNumbered) return undefined;
    const ownArity = own.arity ?? (isLast ? assembly.typeParameters(token).length : 0);
    if (arity !== undefined && arity !== ownArity) return undefined;
    fit.sameCase &&= own.name === name || isNumbered;
    fit[isLast ? 'methodArity' : 'typeArity'] &&= (arity ?? 0) === ownArity;
  }
  return fit;
}

function argumentsGiven(query: Query, path: NameSegment[], { assembly, token }: Method): Match['given'] {
  const given: Match['given'] = new Map();
  if (query.path.every((segment) => segment.arguments.length === 0)) return given;
  const names = [...assembly.typeParameters(assembly.ownerOf(token)), ...assembly.typeParameters(token)];
  const count = assembly.typeParameters(token).length;
  let next = 0;
  for (const [i, segment] of path.entries()) {
    const texts = query.path[i - path.length + query.path.length]?.arguments ?? [];
    // The arguments in the name of an explicit implementation are its interface's.
    if (segment.arguments.length > 0) continue;
    const first = i === path.length - 1 ? names.length - count : next;
    for (const [j, text] of texts.entries()) {
      const name = names[first + j];
      if (name && text && text !== name) given.set(name, parseType(text));
    }
    next += segment.arity ?? 0;
  }
  return given;
}

function fitsSignature(
  query: Query,
  { assembly, token }: Method,
  given: Match['given'],
): 'whole' | 'partly' | undefined {
  if (!query.parameters) return 'whole';
  const { parameters, returns } = assembly.signature(token);
  if (parameters.length !== query.parameters.length) return undefined;
  const names = { ofType: assembly.typeParameters(assembly.ownerOf(token)), ofMethod: assembly.typeParameters(token) };
  const pairs = query.parameters.map((pattern, i): [TypePattern, Type] => [pattern, parameters[i] as Type]);
  if (query.returns) pairs.push([query.returns, returns]);
  const fits = (whole: boolean) =>
    pairs.every(([pattern, type]) => fitsType(pattern, type, { ...names, given, whole }));
  return fits(true) ? 'whole' : fits(false) ? 'partly' : undefined;
}

interface TypeContext {
  ofType: string[];
  ofMethod: string[];
  given: Match['given'];
  /** This says whether names must be whole, and in their own case. */
  whole: boolean;
}

function fitsType(pattern: TypePattern, type: Type, context: TypeContext): boolean {
  const { path, suffixes } = pattern;
  const suffix = suffixes.at(-1);
  const inner = { ...pattern, suffixes: suffixes.slice(0, -1) };
  const all = (types: Type[]) =>
    pattern.arguments.length === 0
      ? types.length === 0 || !context.whole
      : pattern.arguments.length === types.length &&
        pattern.arguments.every((each, i) => fitsType(each, types[i] as Type, context));
  if (!suffix && path.join() === '*') return true;
  if (suffix === '?') {
    const [value] = type.kind === 'named' && type.names.join() === 'Nullable`1' ? type.arguments : [];
    return (value !== undefined || !(type.kind === 'named' && type.isValue)) && fitsType(inner, value ?? type, context);
  }
  switch (type.kind) {
    case 'array': {
      const own = `[${type.rank === 1 ? '*' : ','.repeat(Math.max(0, type.rank - 1))}]`;
      return suffix === own && fitsType(inner, type.of, context);
    }
    case 'pointer':
      return suffix === '*' && fitsType(inner, type.of, context);
    case 'byref':
    case 'pinned':
      return suffix === '&' ? fitsType(inner, type.of, context) : path.join() === 'byref';
    case 'variable': {
      const name = (type.ofMethod ? context.ofMethod : context.ofType)[type.index] ?? '';
      return (!suffix && path.join() === name) || JSON.stringify(context.given.get(name)) === JSON.stringify(pattern);
    }
    case 'function': {
      const { unmanaged, parameters, returns } = type.signature;
      return (
        !suffix && path.join() === (unmanaged ? 'delegate*unmanaged' : 'delegate*') && all([...parameters, returns])
      );
    }
    case 'named':
      return !suffix && endsPath(path, type, context.whole) && all(type.arguments);
  }
}

export function endsPath(path: string[], type: NamedType, whole: boolean): boolean {
  const own = pathOfType(type).map(({ name }) => name);
  return whole
    ? own.join() === path.join()
    : own.slice(-path.length).join().toLowerCase() === path.join().toLowerCase();
}
