// Every request passes through the user's middleware and filters. This file recognizes the places where they only pass it on.
import { type IlInstruction, placeOf } from '../model/code.js';
import { outlineOf } from './il-outline.js';
import type { Library } from './library.js';
import type { Method } from './match.js';

/** These are the types of the parameter that is usually called `next`. */
const nextDelegates = /^(Request|EndpointFilter|(Action|Resource|Result|PageHandler)Execution)Delegate$/;

/** `app.Use` also gives a middleware a plain `Func<Task>`. That type has other uses, so the parameter's name must fit too. */
function callsNext({ callee, operand }: IlInstruction, previous: IlInstruction | undefined): boolean {
  if (callee?.name !== 'Invoke') return false;
  return (
    nextDelegates.test(callee.type) ||
    (operand.endsWith(' Func<Task>.Invoke()') && /\bnext$/.test(previous?.operand ?? ''))
  );
}

const known = new WeakMap<object, (number | undefined)[]>();

/** Returns the lines at which a method calls the next middleware or filter. A line is undefined if there is no PDB. */
export function linesThatCallNext(method: Method, library: Library): (number | undefined)[] {
  const { il } = outlineOf(method, library);
  const lines =
    known.get(il) ??
    il.instructions
      .filter((each, i) => callsNext(each, il.instructions[i - 1]))
      .map(({ offset }) => placeOf(il, offset)?.line);
  known.set(il, lines);
  return lines;
}
