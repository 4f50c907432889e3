// This file reads the names of the types that the C# compiler makes.

export const isStateMachineName = (name: string) => /^<.+>d(__\d+)?(`\d+)?$/.test(name);
export const isClosureName = (name: string) => name.startsWith('<>c__DisplayClass');

/** Turns "<<Main>$>d__0" into "Main", and "<<Run>b__0>d" into "Run.lambda". */
export function methodIn(generated: string): string {
  const [, method = ''] = /^<+[.-]?([^<>]+)>/.exec(generated) ?? [];
  const local = /g__([^|]+)\|/.exec(generated)?.[1];
  return [method, local ?? (/>b__.*>d/.test(generated) && 'lambda')].filter(Boolean).join('.');
}

/** Returns the name of an allocated type, or words for it if the compiler made it. */
export function typeInWords(name: string): string {
  const own = name.replace(/(?<=\w)<.*>$/, '').replace(/^[\w.]*\./, '');
  if (isClosureName(own)) return 'the closure of a lambda';
  if (own.startsWith('<>f__AnonymousType')) return 'an anonymous type';
  return isStateMachineName(own) ? `the state machine of ${methodIn(own)}` : name;
}
