// This file gives the dotted names that a method goes by: the one in metadata, and those that a C# programmer would
// use.
import type { Assembly } from '../formats/assembly.js';
import { groupBy } from '../model/collections.js';
import { operators } from './query.js';

const generatedMember = /^<(.+)>([bg])__(?:([^|]+)\|)?[\d_]+$/;
const stateMachine = /^<(.+)>d(?:__\d+)?(?:`\d+)?$/;
const closure = /^<>c(__.*)?$/;
const operatorOf = new Map(Object.values(operators).flatMap((names) => names.map((name) => [`op_${name}`, names[0]])));

/** Returns other ways to end the name of an accessor, an operator, a constructor or an explicit implementation. */
export function otherEndings(name: string, typeName: string): string[][] {
  if (name === '.ctor') return [[typeName], ['new']];
  const parts = name.split('.');
  const last = parts.at(-1) ?? '';
  const [, accessor = '', member] = /^(get|set|add|remove)_(.+)$/.exec(last) ?? [];
  const operator = operatorOf.get(last);
  const endings = member ? [[member], [member, accessor]] : operator ? [[`operator_${operator}`]] : [];
  const implemented = /(\w+)(<.*>)?\.[^.]+$/.exec(name)?.[1];
  if (!implemented || name.startsWith('<')) return endings;
  return [[last], ...endings].flatMap((ending) => [ending, [implemented, ...ending]]);
}

export interface SourceName {
  /** This is the type in whose source it was written. */
  home: number;
  /** A path is like ["Main", "lambda#2"], ["Sum", "Add"] for a local function, or ["Load", "MoveNext"]. */
  path: string[];
  role: 'lambda' | 'local function' | 'state machine' | 'main';
}

/** Says where the source is of a method that the C# compiler named. */
export function sourceNameOf(assembly: Assembly, method: number, type: number): SourceName | undefined {
  const name = assembly.methodName(method);
  const kickoff = name === 'MoveNext' ? stateMachine.exec(innermost(assembly, type))?.[1] : undefined;
  if (!kickoff && name !== '<Main>$' && !generatedMember.test(name)) return undefined;
  const home = homeOf(assembly, type);
  const pathOf = (raw: string): string[] => {
    const [, outer, , local] = generatedMember.exec(raw) ?? [];
    if (!outer) return [raw === '<Main>$' ? 'Main' : raw.replace(/^\./, '')];
    return [
      ...pathOf(outer),
      local ?? `lambda#${(lambdasOf(assembly).get(`${home} ${outer}`)?.indexOf(raw) ?? 0) + 1}`,
    ];
  };
  if (kickoff) return { home, path: [...pathOf(kickoff), name], role: 'state machine' };
  const role = name === '<Main>$' ? 'main' : name.includes('|') ? 'local function' : 'lambda';
  return { home, path: pathOf(name), role };
}

const innermost = (assembly: Assembly, type: number) => assembly.namedType(type).names.at(-1) ?? '';

function homeOf(assembly: Assembly, type: number): number {
  const name = innermost(assembly, type).replace(/`\d+$/, '');
  const outer = closure.test(name) || stateMachine.test(name) ? assembly.outerOf(type) : undefined;
  return outer === undefined ? type : homeOf(assembly, outer);
}

const lambdaIndexes = new WeakMap<Assembly, Map<string, string[]>>();

/** Returns the lambdas of each type and method name. The compiler numbers them in the order of the source. */
function lambdasOf(assembly: Assembly): Map<string, string[]> {
  let index = lambdaIndexes.get(assembly);
  if (index) return index;
  const lambdas = assembly.typeTokens().flatMap((type) =>
    assembly.methodsOf(type).flatMap((method) => {
      const [name, outer, kind] = generatedMember.exec(assembly.methodName(method)) ?? [];
      if (!name || kind !== 'b') return [];
      // A lambda that captures has the number of its method in the name of its class.
      const [owner = 0, number = 0] =
        `${innermost(assembly, type)} ${name}`.match(/(?<=DisplayClass|b__|b__\d+_)\d+/g) ?? [];
      return { key: `${homeOf(assembly, type)} ${outer}`, name, order: Number(owner) * 1e4 + Number(number) };
    }),
  );
  lambdas.sort((a, b) => a.order - b.order);
  index = new Map([...groupBy(lambdas, ({ key }) => key)].map(([key, all]) => [key, all.map(({ name }) => name)]));
  lambdaIndexes.set(assembly, index);
  return index;
}

/** Returns the MoveNext that holds the body of an async method or an iterator. */
export function stateMachineOf(assembly: Assembly, method: number): number | undefined {
  const typeName = assembly.attributeText(method, /^(Async|Iterator|AsyncIterator)StateMachineAttribute$/);
  if (typeName === undefined) return undefined;
  const owner = assembly.ownerOf(method);
  const own = typeName.replace(/\\(.)/g, '$1');
  const type = assembly.nestedIn(owner).find((each) => own.endsWith(`+${innermost(assembly, each)}`));
  return type && assembly.methodsOf(type).find((each) => assembly.methodName(each) === 'MoveNext');
}

/** An async iterator does not count, since calling it runs none of its code. */
export function isAsync(assembly: Assembly, method: number): boolean {
  return assembly.attributeText(method, /^AsyncStateMachineAttribute$/) !== undefined;
}
