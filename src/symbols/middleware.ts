// Every request passes through the user's middleware and filters. This file recognizes the places where they only pass it on.
import { placeOf } from '../model/code.js';
import { outlineOf } from './il-outline.js';
import type { Library } from './library.js';
import type { Method } from './match.js';

/** These are the types of the parameter that is usually called `next`. */
const nextDelegates = /^(Request|EndpointFilter|(Action|Resource|Result|PageHandler)Execution)Delegate$/;

const known = new WeakMap<object, (number | undefined)[]>();

/** Returns the lines at which a method calls the next middleware or filter. A line is undefined if there is no PDB. */
export function linesThatCallNext(method: Method, library: Library): (number | undefined)[] {
  const { il } = outlineOf(method, library);
  const lines =
    known.get(il) ??
    il.instructions
      .filter(({ callee }) => callee?.name === 'Invoke' && nextDelegates.test(callee.type))
      .map(({ offset }) => placeOf(il, offset)?.line);
  known.set(il, lines);
  return lines;
}
