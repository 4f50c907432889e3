// Generic code has machine code only for an instantiation, so a query's type arguments must be found among the
// assemblies.
import type { Assembly } from '../formats/assembly.js';
import { UserError } from '../model/errors.js';
import type { Definition } from './library.js';
import { endsPath, type Match, type Method } from './match.js';
import { parseType, type TypePattern } from './query.js';
import { keywordOf, withoutArity } from './type-text.js';

export interface TypeArgument extends Definition {
  arguments: TypeArgument[];
  /** The type is an array so many times over. */
  arrayDepth: number;
  /** This is a value type's keyword or own name. All reference types share their code, and have none. */
  valueName: string | undefined;
}

export interface Instantiated extends Method {
  ofType: TypeArgument[];
  ofMethod: TypeArgument[];
  /** These are the type parameters that the query left open, as in "T = int". */
  assumed: string[];
}

const referenceTypeConstraint = 4;

/** Each place is a set of assemblies, tried in order. */
export function instantiate({ assembly, token, given }: Match, places: (() => Assembly[])[]): Instantiated {
  const assumed: string[] = [];
  const argumentsOf = (owner: number) =>
    assembly.metadata.find('GenericParam', 'owner', owner).map((row) => {
      const name = assembly.metadata.text('GenericParam', row, 'name');
      const usual = needsClass(assembly, row) ? 'string' : 'int';
      if (!given.has(name)) assumed.push(`${name} = ${usual}`);
      return findType(given.get(name) ?? parseType(usual), places);
    });
  return { assembly, token, ofType: argumentsOf(assembly.ownerOf(token)), ofMethod: argumentsOf(token), assumed };
}

function needsClass({ metadata }: Assembly, row: number): boolean {
  return (metadata.cell('GenericParam', row, 'flags') & referenceTypeConstraint) !== 0;
}

function findType(pattern: TypePattern, places: (() => Assembly[])[]): TypeArgument {
  const [first, ...rest] = pattern.suffixes;
  const name = pattern.path.join('.');
  if (first === '?') {
    const value = findType({ ...pattern, suffixes: [] }, places);
    const nullable = { path: ['System', 'Nullable'], arguments: [{ ...pattern, suffixes: [] }], suffixes: rest };
    return findType(value.valueName ? nullable : { ...pattern, suffixes: rest }, places);
  }
  if (pattern.suffixes.some((suffix) => suffix !== '[]'))
    throw new UserError(`${name}${pattern.suffixes.join('')} cannot be given as a type argument.`, {
      code: 'bad-option',
    });
  for (const open of places) {
    const all = open().flatMap((assembly) =>
      assembly
        .typeTokens()
        .filter((token) => assembly.typeParameters(token).length === pattern.arguments.length)
        .filter((token) => endsPath(pattern.path, assembly.namedType(token), false))
        .map((token) => ({ assembly, token, type: assembly.namedType(token) })),
    );
    const [found, other] = all.some(({ type }) => endsPath(pattern.path, type, true))
      ? all.filter(({ type }) => endsPath(pattern.path, type, true)).slice(0, 1)
      : all;
    if (other) {
      const choices = all.slice(0, 5).map(({ type }) => [type.namespace, ...type.names.map(withoutArity)].join('.'));
      throw new UserError(`The type argument ${name} is ambiguous.`, {
        code: 'bad-option',
        remedy: `Give one of: ${choices.join(', ')}`,
      });
    }
    if (!found) continue;
    const { assembly, token, type } = found;
    const isValue = pattern.suffixes.length === 0 && assembly.isValueType(token);
    return {
      assembly,
      token,
      arrayDepth: pattern.suffixes.length,
      arguments: pattern.arguments.map((each) => findType(each, places)),
      valueName: isValue ? (keywordOf(type) ?? withoutArity(type.names.at(-1) ?? '')) : undefined,
    };
  }
  throw new UserError(`The type argument ${name} was not found.`, { code: 'no-match' });
}
