// This file parses a method's name as people write it: as in C#, in IL, in a stack trace or in the JIT's listing.
import { UserError } from '../model/errors.js';
import { keywords } from './type-text.js';

/** This is one part of a dotted name. */
export interface NameSegment {
  name: string;
  /** This is undefined where the text does not say. */
  arity: number | undefined;
  arguments: string[];
}

export interface TypePattern {
  path: string[];
  arguments: TypePattern[];
  /** The suffixes run from the inside out, and each is "[]", "[,]", "*", "&" or "?". */
  suffixes: string[];
}

export interface Query {
  path: NameSegment[];
  parameters: TypePattern[] | undefined;
  returns: TypePattern | undefined;
  token: number | undefined;
}

const longest = 4000;

/** This maps each symbol to the names of its methods, without "op_". */
export const operators: Record<string, string[]> = {
  '+': ['Addition', 'UnaryPlus'],
  '-': ['Subtraction', 'UnaryNegation'],
  '*': ['Multiply'],
  '/': ['Division'],
  '%': ['Modulus'],
  '&': ['BitwiseAnd'],
  '|': ['BitwiseOr'],
  '^': ['ExclusiveOr'],
  '!': ['LogicalNot'],
  '~': ['OnesComplement'],
  '++': ['Increment'],
  '--': ['Decrement'],
  '<<': ['LeftShift'],
  '>>': ['RightShift'],
  '>>>': ['UnsignedRightShift'],
  '==': ['Equality'],
  '!=': ['Inequality'],
  '<': ['LessThan'],
  '>': ['GreaterThan'],
  '<=': ['LessThanOrEqual'],
  '>=': ['GreaterThanOrEqual'],
  true: ['True'],
  false: ['False'],
};

export function parseQuery(given: string): Query {
  if (given.length > longest)
    throw new UserError(`A method's name may have ${longest} characters at most.`, { code: 'bad-option' });
  const [, spelt = '', token] = /^(.*?)(?:#(0x06[0-9a-f]{6}))?$/is.exec(given.trim()) ?? [];
  const text = inMetadataTerms(spelt);
  const [, head = text, returned] = /^(.*\))\s*:\s*([^:]+?)(?::this)?$/s.exec(text) ?? [];
  const open = head.endsWith(')') ? openingOf(head) : head.length;
  const path = segmentsOf(head.slice(0, open));
  if (open < 0 || path.length === 0 || splitOutside(head.slice(0, open), /\(/).length > 1 || /\([^)]*$/.test(head)) {
    throw new UserError(`"${given}" is not a method's name.`, {
      code: 'bad-option',
      remedy: "Write it as Sum, Type.Sum or 'Namespace.Type.Sum(int,string)'.",
    });
  }
  const list = head.slice(open + 1, -1).trim();
  return {
    path,
    parameters: open === head.length ? undefined : list ? splitOutside(list, /,/).map(parseType) : [],
    returns: returned === undefined || returned === 'this' ? undefined : parseType(returned),
    token: token ? Number(token) : undefined,
  };
}

/** C#'s special members have symbols in their names that would be read as syntax. */
function inMetadataTerms(text: string): string {
  return text
    .replace(/^new\s+([^(]+)/, '$1..ctor')
    .replace(/\b(im|ex)plicit\s+operator\s+([^(]+)(\(.*\))?$/, (_, start, to, from) => {
      return `op_${start === 'im' ? 'Im' : 'Ex'}plicit${from ?? '(*)'}:${to}`;
    })
    .replace(/\boperator\s*([^\s(]+)/, (whole, symbol) =>
      Object.hasOwn(operators, symbol) ? `operator_${operators[symbol]?.[0]}` : whole,
    )
    .replace(/\bthis\[[^\]]*\]/, 'Item');
}

/** Returns the bracket that the last character closes. */
export function openingOf(text: string): number {
  let depth = 0;
  for (let i = text.length - 1; i >= 0; i--) {
    depth += Number('>])'.includes(text.charAt(i))) - Number('<[('.includes(text.charAt(i)));
    if (depth === 0) return i;
  }
  return -1;
}

export function splitOutside(text: string, separator: RegExp): string[] {
  const parts = [''];
  let depth = 0;
  for (const c of text) {
    if (depth === 0 && separator.test(c)) parts.push('');
    else parts[parts.length - 1] += c;
    depth += Number('<[('.includes(c)) - Number('>])'.includes(c));
  }
  return parts.map((part) => part.trim());
}

/** This also splits the names in metadata, so that both sides of a comparison are cut alike. */
export function segmentsOf(text: string): NameSegment[] {
  if (/^\w+$/.test(text)) return [{ name: text, arity: undefined, arguments: [] }];
  return splitOutside(text, /[.:+/]/)
    .filter(Boolean)
    .map((part) => {
      // A bracket at the very start belongs to a name that the compiler made up, such as <Main>$.
      const open = /[>\]]$/.test(part) ? openingOf(part) : -1;
      const own = open > 0 ? splitOutside(part.slice(open + 1, -1), /,/) : [];
      const [, name = '', arity] = /^(.*?)(?:`+(\d+))?$/s.exec(open > 0 ? part.slice(0, open) : part) ?? [];
      return { name: name.trim(), arity: arity ? Number(arity) : own.length || undefined, arguments: own };
    });
}

const aliases = new Map([
  ...Object.entries(keywords).map(([name, keyword]) => [keyword, name] as const),
  ...Object.entries({ int8: 'SByte', uint8: 'Byte', ubyte: 'Byte', float32: 'Single', float64: 'Double' }),
  ...Object.entries({ 'native int': 'IntPtr', 'native uint': 'UIntPtr', dynamic: 'Object' }),
]);

/** Turns "int" into System.Int32, and leaves any other path as it is. */
export function withoutKeyword(path: string[]): string[] {
  const name = aliases.get(path.join('.'));
  return name ? ['System', name] : path;
}

export function parseType(given: string): TypePattern {
  const [, modifiers = '', rest = ''] =
    /^((?:(?:ref|out|in|readonly|params|this|scoped|class|valuetype)\s+)*)(.*)$/s.exec(given.trim()) ?? [];
  // What follows the type is the parameter's name.
  const bare = aliases.has(rest) ? rest : rest.replace(/\* unmanaged/g, '*unmanaged').replace(/\s+@?[\p{L}\w]+$/u, '');
  const [, text = '', tail = ''] = /^(.+?)((?:\s*(?:\[[,*]*\]|[*&?]))*)$/s.exec(bare) ?? [];
  const suffixes = [...(tail.match(/\[[,*]*\]|[*&?]/g) ?? []), ...(/\b(ref|out|in)\b/.test(modifiers) ? ['&'] : [])];
  if (text.startsWith('(') && text.endsWith(')'))
    return { path: ['System', 'ValueTuple'], arguments: splitOutside(text.slice(1, -1), /,/).map(parseType), suffixes };
  const segments = segmentsOf(text);
  const path = withoutKeyword(segments.map(({ name }) => name));
  return { path, arguments: segments.flatMap((segment) => segment.arguments).map(parseType), suffixes };
}
