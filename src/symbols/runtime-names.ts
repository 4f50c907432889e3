// This file gives the runtimes' own spellings of methods, as people would write them and as keys that can be compared.
import type { RuntimeName } from '../formats/jit-events.js';
import type { MethodKey } from '../model/code.js';
import { openingOf, splitOutside } from './query.js';
import { keywords } from './type-text.js';

const spellings = new Map([
  ...Object.values(keywords).map((keyword) => [keyword, keyword] as const),
  ...Object.entries(keywords).map(([name, keyword]) => [`System.${name}`, keyword] as const),
  ...Object.entries({
    int8: 'sbyte',
    int16: 'short',
    int32: 'int',
    int64: 'long',
    float32: 'float',
    float64: 'double',
    'unsigned int8': 'byte',
    'unsigned int16': 'ushort',
    'unsigned int32': 'uint',
    'unsigned int64': 'ulong',
    uint8: 'byte',
    uint16: 'ushort',
    uint32: 'uint',
    uint64: 'ulong',
    ubyte: 'byte',
    single: 'float',
    wchar: 'char',
    'native int': 'nint',
    'native uint': 'nuint',
    'native unsigned int': 'nuint',
    intptr: 'nint',
    uintptr: 'nuint',
  }),
]);

function parameterKey(spelt: string): string {
  const text = spelt.replace(/^(value class|valuetype|class) /, '');
  return /^(!!?\d+|System\.__Canon|\w+_(REF|INST|GSHAREDVT))$/.test(text) ? 'T' : (spellings.get(text) ?? '');
}

/** Turns "N.List`1[int]" into "List<int>". */
export function plainType(spelt: string): string {
  return spelt
    .replace(/\b(value class|valuetype|class) /g, '')
    .replace(/\b(unsigned |native )*[\p{L}_][\p{L}\w.]*/gu, (name) => spellings.get(name) ?? name.replace(/.*\./, ''))
    .replace(/`\d+/g, '')
    .replace(/\[(?![,*]*\])/g, '<')
    .replace(/(?<!\[[,*]*)\]/g, '>')
    .replace(/[+/]/g, '.');
}

export function withoutArguments(name: string): string {
  const open = /[\]>]$/.test(name) ? openingOf(name) : -1;
  return open > 0 && !/[.+/]/.test(name.charAt(open - 1)) ? name.slice(0, open) : name;
}

function parametersIn(text: string): string[] {
  const list = text.slice(openingOf(text) + 1, -1).trim();
  return list ? splitOutside(list, /,/) : [];
}

function keyOf(type: string, name: string, parameters: string[]): MethodKey {
  const simple = splitOutside(withoutArguments(type), /[.+/]/).at(-1) ?? '';
  const isKeyword = Object.keys(keywords).find((each) => keywords[each] === type);
  return { type: isKeyword ?? simple.replace(/`\d+$/, ''), name, parameters: parameters.map(parameterKey) };
}

export function keyOfEvent({ type, name, signature }: RuntimeName): MethodKey {
  return keyOf(type, name, parametersIn(signature.trim()));
}

/** Returns the name with its namespace, like the names that come from metadata. */
export function nameOfEvent({ type, name, signature }: RuntimeName): string {
  const namespace = /^[\w.]*\./.exec(type)?.[0] ?? '';
  const parameters = parametersIn(signature.trim()).map((each) => plainType(each.replace(/\[[\w.]+\](?=\w)/g, '')));
  return `${namespace}${type.includes('.') ? plainType(type) : type}.${name}(${parameters})`;
}

export interface SpeltMethod {
  key: MethodKey;
  /** The user sees this name, such as "List<int>.Add(int)". */
  shown: string;
  /** The arguments of its type come first, and then its own. */
  typeArguments: string[];
}

/** Parses "N.List`1[int]:Add(int):this" as RyuJIT writes it, or "N.List`1<int>:Add (int)" as Mono does. */
export function parseSpelt(text: string): SpeltMethod | undefined {
  const [type, call] = splitOutside(text, /:/);
  if (!type || !call?.endsWith(')')) return undefined;
  const generic = call.slice(0, openingOf(call)).trim();
  const name = withoutArguments(generic);
  const parameters = parametersIn(call);
  const argumentsOf = (whole: string) => (withoutArguments(whole) === whole ? [] : parametersIn(whole));
  return {
    key: keyOf(type, name, parameters),
    shown: `${plainType(type)}.${name}${plainType(generic.slice(name.length))}(${parameters.map(plainType).join(',')})`,
    typeArguments: [...argumentsOf(type), ...argumentsOf(generic)],
  };
}
