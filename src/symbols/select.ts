// This file leads from what the user typed to the methods to show, or to a message that helps.
import { distance } from 'fastest-levenshtein';
import type { Assembly } from '../formats/assembly.js';
import { unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import { endsPath, type Match, type Method, matchMethods, pathOfType } from './match.js';
import { familyOf, selectingName } from './method-names.js';
import { parseQuery, type Query, withoutKeyword } from './query.js';
import { sourceNameOf, stateMachineOf } from './spellings.js';

export interface Selected extends Match {
  name: string;
  /** If the query led to a state machine, this names its async method or iterator. */
  bodyOf?: string;
}

const mostMethods = 500;
const mostSuggestions = 8;

export interface Haystack {
  /** These are sets of assemblies, each of which is opened only if those before it have no match. */
  places: (() => Assembly[])[];
  /** So many of the places are searched for a name without a type. */
  nearPlaces: number;
  /** A message calls the places this. */
  where: string;
  /** The search passes over these namespaces of the first place. */
  supplied: string[];
}

export function selectMethods({ places, nearPlaces, where, supplied }: Haystack, text: string): Selected[] {
  const query = parseQuery(text);
  const searched: Assembly[][] = [];
  for (const open of query.path.length > 1 ? places : places.slice(0, nearPlaces)) {
    searched.push(open());
    const isOwn = ({ assembly, token }: Method) =>
      searched.length > 1 || !supplied.includes(assembly.namedType(assembly.ownerOf(token)).namespace);
    const found = matchMethods(searched.at(-1) ?? [], query).filter(isOwn);
    if (found.length > mostMethods) {
      throw new UserError(`"${text}" matches ${found.length} methods, and the limit is ${mostMethods}.`, {
        code: 'bad-option',
        remedy: 'Add the name of a type.',
      });
    }
    if (found.length > 0) return withStateMachines(found);
    // The user means one of these, and has its parameters wrong.
    if (query.parameters && matchMethods(searched.at(-1) ?? [], withoutSignature(query)).length > 0) break;
  }
  throw new UserError(`No method in ${where} matches "${text}".`, {
    code: 'no-match',
    remedy: advice(searched, query),
  });
}

export function withStateMachines(found: Match[]): Selected[] {
  const all = found.flatMap((match): Selected[] => {
    const name = selectingName(match);
    const token = stateMachineOf(match.assembly, match.token);
    const body = token === undefined ? [] : [{ ...match, token, bodyOf: name }];
    return [{ ...match, name }, ...body.map((each) => ({ ...each, name: selectingName(each) }))];
  });
  return all.filter((each, i) => all.findIndex((other) => isSame(each, other)) === i);
}

export const isSame = (a: Method, b: Method) => a.assembly === b.assembly && a.token === b.token;

/** Returns sentences that lead to the rest of a method's code. */
export function remarksOn(method: Selected): string[] {
  const inner = innerMethods(method).slice(0, mostSuggestions).map(selectingName);
  return [
    ...(method.bodyOf ? [`This state machine holds the body of ${method.bodyOf}.`] : []),
    ...(inner.length > 0 ? [`See also its lambdas and local functions: ${inner.join(', ')}`] : []),
  ];
}

/** Returns the lambdas and local functions that are written inside methods of this name. */
function innerMethods({ assembly, token }: Method): Method[] {
  const type = assembly.ownerOf(token);
  const name = assembly.methodName(token);
  return familyOf(assembly, type).flatMap((each) =>
    assembly
      .methodsOf(each)
      .filter((inner) => assembly.methodName(inner).startsWith(`<${name}>`))
      .filter((inner) => sourceNameOf(assembly, inner, each)?.home === type)
      .map((inner) => ({ assembly, token: inner })),
  );
}

const withoutSignature = ({ path }: Query): Query => ({
  path,
  parameters: undefined,
  returns: undefined,
  token: undefined,
});

function advice(searched: Assembly[][], query: Query): string {
  const list = (names: string[]) =>
    names
      .slice(0, mostSuggestions)
      .map((name) => `\n  ${name}`)
      .join('');
  const overloads = searched
    .map((each) => matchMethods(each, withoutSignature(query)))
    .find((found) => found.length > 0);
  if (overloads) return `The overloads are:${list(overloads.slice(0, mostSuggestions).map(selectingName))}`;
  const path = withoutKeyword(query.path.map(({ name }) => name));
  const isType = (assembly: Assembly) =>
    assembly.typeTokens().some((type) => endsPath(path, assembly.namedType(type), false));
  if (searched.flat().some(isType)) return `That is a type. For all its methods, give '${path.join('.')}.*'.`;
  return `Did you mean:${list(nearest(searched, query))}`;
}

/** The user's own methods come before the framework's unless those are much nearer. */
function nearest(searched: Assembly[][], { path }: Query): string[] {
  const [leaf = '', type] = path.map(({ name }) => name.toLowerCase().replaceAll('*', '')).reverse();
  const gap = (wanted: string, name: string) => Math.min(distance(wanted, name), name.includes(wanted) ? 2 : 99);
  const scored = searched.flatMap((assemblies, place) =>
    assemblies.flatMap((assembly) =>
      assembly.typeTokens().flatMap((each) => {
        const typeName = pathOfType(assembly.namedType(each)).at(-1)?.name ?? '';
        const typeGap = type ? gap(withoutKeyword([type]).at(-1)?.toLowerCase() ?? '', typeName.toLowerCase()) : 0;
        if (place > 0 && typeGap > 2) return [];
        return assembly.methodsOf(each).flatMap((token) => {
          const name = assembly.methodName(token).replace(/^(get|set)_/, '');
          const score = gap(leaf, name.toLowerCase()) + typeGap + (place > 0 ? 2.5 : 0);
          return place > 0 && score > 6 ? [] : { assembly, token, score };
        });
      }),
    ),
  );
  scored.sort((a, b) => a.score - b.score);
  const close = scored.slice(0, 40).filter(({ score }) => score <= (scored[0]?.score ?? 0) + 1);
  return unique(close.map((method) => selectingName(method).replace(/\(.*/, ''))).slice(0, 3);
}
