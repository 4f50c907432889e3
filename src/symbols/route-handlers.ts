// ASP.NET Core calls a handler from a method that it generates, and the JIT may inline the handler there. The runtime
// keeps no map of such a method. So this file finds the handler from the route, and a line in it from its IL.
import type { Assembly } from '../formats/assembly.js';
import type { IlInstruction } from '../model/code.js';
import { type Clue, fitOf } from './clues.js';
import { type IlOutline, outlineOf } from './il-outline.js';
import { type InlinedMethod, inlinedMethods } from './inlined-calls.js';
import type { Library } from './library.js';
import type { Method } from './match.js';

export interface RouteKey {
  /** This is a name such as "GET /orders/{id}". */
  name: string;
  action?: { controller: string; action: string } | undefined;
}

interface MappedHandler {
  /** This is empty if the handler takes any HTTP method. */
  verb: string;
  pattern: string;
  /** This is the prefix of the group that was made last before it. The handler may or may not be in that group. */
  group: string;
  method: Method;
}

const mapCall = /^Map(Get|Post|Put|Delete|Patch|Methods|)$/;
const httpMethod = /^(GET|POST|PUT|DELETE|PATCH|HEAD|OPTIONS)$/;
/** The JIT may inline calls this deep into a handler, and then the callee at the end is all that a stack shows. */
const deepestInlining = 3;
const largestInlinee = 60;

/** Writes a pattern as a route's name has it: "/orders/{id}" for "orders/{id:int}/". */
const plainPattern = (pattern: string) =>
  `/${pattern.replace(/\{\**(\w+)[^/]*\}/g, '{$1}')}/`.replace(/\/+/g, '/').slice(0, -1).toLowerCase();

export class RouteHandlers {
  private mapped: MappedHandler[] | undefined;

  constructor(
    private readonly library: Library,
    private readonly assemblies: Assembly[],
  ) {}

  /** Returns the methods that may handle a route. There are several if the IL cannot tell them apart. */
  candidatesFor({ name, action }: RouteKey): Method[] {
    if (action) return this.actionsCalled(action.controller, action.action);
    const [verb, path = ''] = name.split(/ (.*)/s);
    const route = plainPattern(path);
    this.mapped ??= this.assemblies.flatMap((assembly) => this.handlersIn(assembly));
    const fitting = this.mapped.filter((each) => [verb, ''].includes(each.verb) && route.endsWith(each.pattern));
    const exact = fitting.filter(({ group, pattern }) => [pattern, group + pattern].includes(route));
    const longest = Math.max(...fitting.map(({ pattern }) => pattern.length));
    return (exact.length > 0 ? exact : fitting.filter(({ pattern }) => pattern.length === longest)).map(
      ({ method }) => method,
    );
  }

  private actionsCalled(controller: string, action: string): Method[] {
    return this.assemblies.flatMap((assembly) =>
      assembly
        .typeTokens()
        .filter(
          (type) =>
            assembly
              .namedType(type)
              .names.at(-1)
              ?.replace(/Controller$/, '') === controller,
        )
        .flatMap((type) => assembly.methodsOf(type))
        .filter((token) => [action, `${action}Async`].includes(assembly.methodName(token)))
        .map((token) => ({ assembly, token })),
    );
  }

  /** In `app.MapGet("/orders", Handler)`, the IL loads the string and then the method's address. */
  private handlersIn(assembly: Assembly): MappedHandler[] {
    if (!assembly.referencedNames().includes('Microsoft.AspNetCore.Routing')) return [];
    const found: MappedHandler[] = [];
    for (const token of assembly.typeTokens().flatMap((type) => assembly.methodsOf(type))) {
      let [text, group] = ['', ''];
      let pending: Pick<MappedHandler, 'pattern' | 'method'> | undefined;
      for (const { name, value } of assembly.body(token)?.operations ?? []) {
        const reference = /^(ldstr|ldftn|call)$/.test(name) ? assembly.reference(Number(value)) : undefined;
        if (reference?.kind === 'string' && !httpMethod.test(reference.text)) text = reference.text;
        if (reference?.kind !== 'method') continue;
        const method = name === 'ldftn' ? this.library.resolveMethod(assembly, reference) : undefined;
        if (method) pending = { pattern: plainPattern(text), method };
        if (reference.name === 'MapGroup') group = plainPattern(text);
        const verb = name === 'call' ? mapCall.exec(reference.name)?.[1] : undefined;
        if (verb === undefined || !pending) continue;
        found.push({ ...pending, group, verb: verb === 'Methods' ? '' : verb.toUpperCase() });
        pending = undefined;
      }
    }
    return found;
  }
}

/**
 * Returns the part of an inlined handler that fits a clue, and then the user's methods that were inlined into that part. It
 * returns nothing if the clue is of code outside the handler.
 */
export function partsOfHandler(handler: Method, clue: Clue | undefined, library: Library): InlinedMethod[] {
  const outline = outlineOf(handler, library);
  const { instructions } = outline.il;
  const isTelling = clue?.kind === 'allocation' || (clue?.kind === 'call' && clue.callee !== undefined);
  const atDepth = (depth: number) => instructions.filter((each) => clue && leadsTo(each, outline, clue, depth));
  const depths = Array.from({ length: deepestInlining + 1 }, (_, depth) => depth);
  const found = isTelling || clue?.kind === 'call' ? depths.map(atDepth).find(({ length }) => length > 0) : undefined;
  // A package's method can be inlined deeper than that, but its type is then mostly the one that the handler calls.
  const type = clue?.kind === 'call' ? clue.callee?.type : undefined;
  const ofSameType = instructions.filter(({ callee }) => callee && callee.type === type);
  const own = { outline, instructions: found ?? (isTelling ? ofSameType : instructions) };
  if (own.instructions.length === 0) return [];
  return [own, ...(clue ? inlinedMethods(own, clue, library) : [])];
}

function leadsTo(instruction: IlInstruction, outline: IlOutline, clue: Clue, depth: number): boolean {
  if (depth === 0) return /exact|likely/.test(fitOf(instruction, clue, outline) ?? '');
  const callee = outline.calleeAt(instruction);
  const inner = callee && callee.il.instructions.length <= largestInlinee ? callee.il.instructions : [];
  return callee !== undefined && inner.some((each) => leadsTo(each, callee, clue, depth - 1));
}
