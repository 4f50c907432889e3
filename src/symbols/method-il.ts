// This file gives a method's IL with every token resolved to a name.
import type { MethodReference, Reference } from '../formats/assembly.js';
import type { Clause, MethodBody, Operation } from '../formats/method-body.js';
import type { Type } from '../formats/signatures.js';
import {
  type Callee,
  type ExceptionRegion,
  type IlInstruction,
  ilLabel,
  type MethodIl,
  type MethodKey,
} from '../model/code.js';
import { unique } from '../model/collections.js';
import { lazy } from '../model/lazy.js';
import type { Library } from './library.js';
import type { Method } from './match.js';
import { parameterTexts, scopeOf } from './method-names.js';
import { angled, keywordOf, type Scope, typeText, withoutArity } from './type-text.js';

export function methodIl(method: Method, name: string, library: Library): MethodIl {
  const { assembly, token } = method;
  const scope = scopeOf(method);
  const body = assembly.body(token);
  const head = { name, key: keyOf(assembly.method(token)), declaration: declarationOf(method, scope) };
  if (!body) return { ...head, absence: absenceOf(method), locals: [], instructions: [], regions: [], statements: [] };
  const sources = library.sources(assembly);
  const localNames = sources.localNames(token);
  const parameters = assembly.parameters(token);
  const hidden = Number(assembly.signature(token).instance);

  const variableName = ({ name, value, offset }: Operation) => {
    const [, kind, digit] = /^(?:ld|st)(arg|loc)a?(?:\.s|\.(\d))?$/.exec(name) ?? [];
    const index = Number(digit ?? value);
    if (kind === 'arg') return index < hidden ? 'this' : parameters.get(index + 1 - hidden)?.name;
    return kind && localNames.find(({ slot, start, end }) => slot === index && start <= offset && offset < end)?.name;
  };
  const instructions = body.operations.map((operation, i): IlInstruction => {
    const { offset, name, kind, value, targets } = operation;
    if (kind !== 'token') return { offset, name, targets, operand: variableName(operation) || constantText(operation) };
    const reference = assembly.reference(Number(value));
    const before = body.operations[i - 1];
    const constrained = before?.name === 'constrained.' ? assembly.type(Number(before.value)) : undefined;
    const meaning = meaningOf(name, reference, constrained, { method, scope, library });
    return { offset, name, targets, operand: referenceText(reference, scope), ...meaning };
  });
  return {
    ...head,
    ilBytes: body.codeBytes,
    locals: assembly.locals(body).map((type, i) => ({
      type: typeText(type, scope),
      names: unique(localNames.filter(({ slot }) => slot === i).map(({ name }) => name)),
    })),
    instructions,
    regions: regionsOf(body, (caught) => typeText(assembly.type(caught), scope)),
    statements: sources.statements(token),
  };
}

function declarationOf(method: Method, scope: Scope): string {
  const { assembly, token } = method;
  const { instance, returns } = assembly.signature(token);
  const names = assembly.parameters(token);
  const parameters = parameterTexts(method, scope).map((type, i) => `${type} ${names.get(i + 1)?.name ?? ''}`.trim());
  const name = assembly.methodName(token) + angled(scope.ofMethod);
  return `${instance ? '' : 'static '}${typeText(returns, scope)} ${name}(${parameters.join(', ')})`;
}

function absenceOf({ assembly, token }: Method): string {
  if (assembly.is('abstract', token)) return 'it is abstract';
  return assembly.is('platformInvoke', token) ? 'it is a call into a native library' : 'the runtime itself supplies it';
}

function constantText({ kind, value, targets }: Operation): string {
  if (kind === 'switch') return `(${targets.map(ilLabel).join(', ')})`;
  if (typeof value !== 'number') return String(value ?? targets.map(ilLabel));
  if (Object.is(value, -0)) return '-0';
  // This finds the fewest digits that give the same single.
  const digits = kind === 'f32' && [6, 7, 8, 9].find((each) => Math.fround(Number(value.toPrecision(each))) === value);
  return String(digits ? Number(value.toPrecision(digits)) : value);
}

/** A member's signature is written in the type parameters of its own type, so their arguments are put in. */
function innerScope(owner: Type, typeArguments: Type[], scope: Scope): Scope {
  const texts = (types: Type[]) => types.map((type) => typeText(type, scope));
  return { ofType: owner.kind === 'named' ? texts(owner.arguments) : [], ofMethod: texts(typeArguments) };
}

function calleeText({ owner, name, signature, typeArguments }: MethodReference, scope: Scope): string {
  const inner = innerScope(owner, typeArguments, scope);
  const parameters = signature.parameters.map((type) => typeText(type, inner));
  const type = keywordOf(owner) && owner.kind === 'named' ? owner.names.join() : typeText(owner, scope);
  return `${type}.${name}${angled(inner.ofMethod)}(${parameters.join(',')})`;
}

function referenceText(reference: Reference, scope: Scope): string {
  switch (reference.kind) {
    case 'string':
      return JSON.stringify(reference.text);
    case 'type':
      return typeText(reference.type, scope);
    case 'signature':
      return typeText({ kind: 'function', signature: reference.signature }, scope);
    case 'field': {
      const type = typeText(reference.type, innerScope(reference.owner, [], scope));
      return `${type} ${typeText(reference.owner, scope)}.${reference.name}`;
    }
    case 'method': {
      const inner = innerScope(reference.owner, reference.typeArguments, scope);
      return `${typeText(reference.signature.returns, inner)} ${calleeText(reference, scope)}`;
    }
  }
}

export function keyOf({ owner, name, signature }: MethodReference): MethodKey {
  return {
    type: owner.kind === 'named' ? withoutArity(owner.names.at(-1) ?? '') : '',
    name,
    parameters: signature.parameters.map((type) => (type.kind === 'variable' ? 'T' : (keywordOf(type) ?? ''))),
  };
}

interface Context {
  method: Method;
  scope: Scope;
  library: Library;
}

/** Returns undefined where it depends on a type argument, or the type's assembly is not at hand. */
function isValueType(type: Type, { method, library }: Context): boolean | undefined {
  if (type.kind !== 'named') return type.kind === 'variable' ? undefined : false;
  const definition = type.isValue === undefined ? library.resolveType(method.assembly, type) : undefined;
  return type.isValue ?? definition?.assembly.isValueType(definition.token);
}

/** Returns what an instruction calls and what it allocates. */
function meaningOf(
  name: string,
  reference: Reference,
  constrained: Type | undefined,
  context: Context,
): Pick<IlInstruction, 'callee' | 'allocates'> {
  const making = (kind: 'allocation' | 'boxing', type: Type, certain: boolean) => ({
    allocates: { kind, type: typeText(type, context.scope), certain },
  });
  if (reference.kind === 'type') {
    const { type } = reference;
    if (name === 'newarr') return making('allocation', { kind: 'array', of: type, rank: 0 }, true);
    const isValue = name === 'box' && isValueType(type, context);
    return isValue === false ? {} : making('boxing', type, isValue === true);
  }
  if (reference.kind === 'signature') {
    const shown = referenceText(reference, context.scope);
    return { callee: { shown, type: '', name: '', parameters: [], dispatched: false, nature: 'opaque' } };
  }
  if (reference.kind !== 'method' || !/^(call|callvirt|newobj|jmp)$/.test(name)) return {};
  const { owner } = reference;
  const callee = calleeOf(reference, name === 'callvirt' || constrained !== undefined, context);
  if (name === 'newobj') {
    // An array has no constructor to call, and a string's constructor does the allocating.
    if (owner.kind === 'array') return making('allocation', owner, true);
    const isValue = keywordOf(owner) === 'string' || isValueType(owner, context);
    return { callee, ...(!isValue && making('allocation', owner, isValue === false)) };
  }
  // A struct is boxed for a method of Object that it does not override.
  const mayBox = constrained && callee.type === 'Object' && isValueType(constrained, context) !== false;
  return { callee, ...(mayBox && making('boxing', constrained, false)) };
}

/** The callee is looked up only if that is needed, since it is often in another assembly. */
function calleeOf(reference: MethodReference, mayDispatch: boolean, { method, scope, library }: Context): Callee {
  const target = lazy(() => library.resolveMethod(method.assembly, reference));
  const nature = lazy(() => natureOf(reference, target()));
  return {
    ...keyOf(reference),
    shown: calleeText(reference, scope),
    get dispatched() {
      return mayDispatch && canBeOverridden(target());
    },
    get nature() {
      return nature();
    },
  };
}

/** A method that implements an interface is virtual in metadata, but final unless the source says "virtual". */
function canBeOverridden(method: Method | undefined): boolean {
  return !method || (method.assembly.is('virtual', method.token) && !method.assembly.is('final', method.token));
}

function natureOf(reference: MethodReference, target: Method | undefined): Callee['nature'] {
  if (!target) return reference.owner.kind === 'array' ? 'intrinsic' : 'ordinary';
  const { assembly, token } = target;
  if (assembly.is('platformInvoke', token)) return 'opaque';
  const isIntrinsic = (owner: number) => assembly.attributes(owner).some(({ name }) => name === 'IntrinsicAttribute');
  // The attribute on a class of hardware instructions covers its methods. On a struct it is about the struct alone.
  const owner = assembly.ownerOf(token);
  return isIntrinsic(token) || (isIntrinsic(owner) && !assembly.isValueType(owner)) ? 'intrinsic' : 'ordinary';
}

/** Outer regions come before those within them. */
function regionsOf({ clauses }: MethodBody, caughtText: (token: number) => string): ExceptionRegion[] {
  const partsOf = ({ kind, guarded, handler, detail }: Clause): ExceptionRegion[] => [
    { title: 'try', start: guarded[0], end: guarded[1] },
    ...(kind === 'filter' ? [{ title: 'filter', start: detail, end: handler[0] }] : []),
    {
      title: kind === 'catch' ? `catch ${caughtText(detail)}` : kind === 'filter' ? 'catch' : kind,
      start: handler[0],
      end: handler[1],
    },
  ];
  const distinct = new Map(clauses.flatMap(partsOf).map((region) => [JSON.stringify(region), region]));
  return [...distinct.values()].sort((a, b) => a.start - b.start || b.end - a.end);
}
