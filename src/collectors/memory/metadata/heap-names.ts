// This file writes the types of a heap as a C# programmer knows them.

import type { HeapType } from '../../../formats/heap-graph.js';
import { isClosureName, isStateMachineName, methodIn } from '../../../model/generated-names.js';
import type { Definition } from '../../../symbols/library.js';
import { angled, keywords, namedText, withoutArity } from '../../../symbols/type-text.js';
import { type HeapTypes, innermostName } from './heap-types.js';

export const unknownTypeName = '[unknown type]';

/** With `full`, the type has its namespace. */
export function heapTypeName(types: HeapTypes, type: HeapType, full = false): string {
  if (type.array) {
    // C# writes the brackets of the outer array first.
    const [, element, inner = ''] = /^(.*?)((?:\[[,*]*\])*)$/s.exec(heapTypeName(types, type.array.of, full)) ?? [];
    return `${element}${type.array.brackets}${inner}`;
  }
  if (!type.name) return unknownTypeName;
  const simple = innermostName(type.name);
  if (type.name === `System.${simple}` && Object.hasOwn(keywords, simple)) return keywords[simple] ?? simple;
  const machine = stateMachineIn(type);
  const { definition } = types.bind(machine ?? type);
  const spelt = (machine ?? type).name;
  const names = definition?.assembly.namedType(definition.token).names ?? spelt.replace(/.*\./s, '').split('+');
  const generated = generatedName(names, definition);
  if (generated) return machine ? `async ${generated}` : generated;
  const typeArguments = type.arguments.map((each) => heapTypeName(types, each, full));
  if (definition && !machine) return namedText(definition.assembly.namedType(definition.token), typeArguments, full);
  return `${(full ? type.name : type.name.replace(/.*\./s, '')).replaceAll('+', '.')}${angled(typeArguments)}`;
}

/** An async method that waits is kept in a task, whose last type argument is the method's state machine. */
export function stateMachineIn(type: HeapType): HeapType | undefined {
  return /AsyncStateMachineBox$/.test(type.name) ? type.arguments.at(-1) : undefined;
}

/** Names a class that the compiler made by the method that it was made for. */
function generatedName(names: string[], definition: Definition | undefined): string | undefined {
  const own = names.at(-1) ?? '';
  const outer = names.slice(0, -1).filter((name) => !name.startsWith('<'));
  const within = (method: string) => [...outer.map(withoutArity), methodIn(method)].filter(Boolean).join('.');
  if (isStateMachineName(own)) return within(own);
  if (!isClosureName(own)) return undefined;
  const methods = definition?.assembly.methodsOf(definition.token).map((each) => definition.assembly.methodName(each));
  const home = within(methods?.find((name) => name.startsWith('<')) ?? '');
  return home ? `closure in ${home}` : 'closure';
}
