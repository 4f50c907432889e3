// This file finds where in the user's code one case has more weight than another. Methods are paired by their names,
// and lines by their text, since a commit moves the line numbers.
import { at, groupBy } from '../../model/collections.js';
import { type Mistake, mistakeIn } from './mistakes.js';
import { type Spot, type UsersFrame, weightOf } from './spots.js';
import { locating } from './thresholds.js';

/** These are the spots of one kind in both cases. Their weights are per operation. */
export interface Sides {
  slow: Spot[];
  fast: Spot[];
}

export const gainOf = ({ slow, fast }: Sides) => weightOf(slow) - weightOf(fast);

export function narrowed({ slow, fast }: Sides, test: (spot: Spot) => boolean): Sides {
  return { slow: slow.filter(test), fast: fast.filter(test) };
}

/** Returns what each key gained, the most first. A spot counts once for each of its keys. */
function gainsBy<Key>({ slow, fast }: Sides, keysOf: (spot: Spot) => Key[]): [Key, number][] {
  const gains = new Map<Key, number>();
  for (const spot of slow) for (const key of new Set(keysOf(spot))) gains.set(key, (gains.get(key) ?? 0) + spot.weight);
  for (const spot of fast)
    for (const key of new Set(keysOf(spot))) if (gains.has(key)) gains.set(key, (gains.get(key) ?? 0) - spot.weight);
  return [...gains].sort(([, a], [, b]) => b - a);
}

const lineKey = ({ method, place, text }: UsersFrame) => text?.trim() || `${method} ${place.line}`;

export interface GainingLine extends UsersFrame {
  /** This deeper line holds the difference too, but lies in a method that is the same on both sides. */
  spentAt?: UsersFrame;
  /** The line was chosen among these spots of the slower case. */
  among?: Spot[];
}

/**
 * Returns the deepest line of the user's code that holds most of what the slower case has beyond the faster. Between two
 * commits, it is the deepest in a method that differs, since a helper that is only called more often needs no fix.
 */
export function lineOfGain(sides: Sides): GainingLine | undefined {
  const line = holdingLine(sides);
  return line && { ...line, among: sides.slow };
}

function holdingLine(sides: Sides): GainingLine | undefined {
  const placed = narrowed(sides, ({ users }) => users.length > 0);
  const gain = gainOf(placed);
  // Where the placed spots gained nothing, the heaviest of them is still the best lead.
  if (gain <= 0) return descend({ slow: placed.slow, fast: [] }, 0);
  const deepest = descend(placed, 0);
  const changed = lineInChangedMethod(placed, gain);
  if (!changed || changed.method === deepest?.method) return changed ?? deepest;
  const beneath = placed.slow.filter(({ users }) => {
    const keys = users.map(lineKey);
    return (
      deepest && keys.includes(lineKey(changed)) && keys.lastIndexOf(lineKey(deepest)) > keys.indexOf(lineKey(changed))
    );
  });
  return deepest && weightOf(beneath) > locating.changedShare * gain ? { ...changed, spentAt: deepest } : changed;
}

function lineInChangedMethod(sides: Sides, gain: number): UsersFrame | undefined {
  const frames = sides.slow.flatMap(({ users }) => users).filter(({ isInChangedMethod }) => isInChangedMethod);
  const changed = new Set(frames.map(({ method }) => method));
  const holders = gainsBy(sides, ({ users }) => users.map(({ method }) => method))
    .filter(([method, own]) => changed.has(method) && own >= locating.changedShare * gain)
    .map(([method]) => method);
  const [method] = holders.sort(byDepth(sides));
  const own = new Map(frames.filter((frame) => frame.method === method).map((frame) => [lineKey(frame), frame]));
  const innermostLine = ({ users }: Spot) =>
    users
      .filter((frame) => frame.method === method)
      .slice(-1)
      .map(lineKey);
  const [key = ''] = gainsBy(sides, innermostLine)[0] ?? [];
  return own.get(key);
}

/** Sorts methods by how deep they lie in the slower case's stacks, the deepest first. */
function byDepth({ slow }: Sides): (a: string, b: string) => number {
  const depthOf = (key: string) => {
    const depths = slow.map(({ users, weight }) => ({ weight, depth: users.findIndex((each) => each.method === key) }));
    const holding = depths.filter(({ depth }) => depth >= 0);
    return weightOf(holding.map(({ weight, depth }) => ({ weight: weight * depth }))) / weightOf(holding);
  };
  return (a, b) => depthOf(b) - depthOf(a);
}

/** The outermost `skipped` frames of each stack have been found to only pass the difference on. */
function descend(sides: Sides, skipped: number): UsersFrame | undefined {
  const framesOf = ({ users }: Spot) => users.slice(skipped);
  const methods = gainsBy(sides, (spot) => framesOf(spot).map(({ method }) => method));
  const holders = methods.filter(([, own], i) => i === 0 || own >= locating.holdingShare * gainOf(sides));
  const [method] = holders.map(([name]) => name).sort(byDepth(sides));
  if (method === undefined) return undefined;

  // The two benchmarks' own methods have different names, so the faster case's lines are taken from any method.
  const isShared = sides.fast.some(({ users }) => users.some((frame) => frame.method === method));
  const frameIn = (spot: Spot) => framesOf(spot).findLast((frame) => frame.method === method);
  const own = groupBy(sides.slow.filter(frameIn), (spot) => lineKey(frameIn(spot) ?? at(spot.users, 0)));
  const keysOf = (spot: Spot) =>
    (frameIn(spot) ? [frameIn(spot) ?? []].flat() : isShared ? [] : framesOf(spot)).map(lineKey);
  const [key = '', gain = 0] = gainsBy(sides, keysOf).find(([each]) => own.has(each)) ?? [];
  const spots = own.get(key) ?? [];
  const frame = spots[0] && frameIn(spots[0]);

  // The benchmark's own line is no answer if it only calls the code under test.
  const inCallees = spots.filter((spot) => spot.users.at(-1) !== frameIn(spot));
  const onlyCalls = spots[0]?.users[0] === frame && skipped === 0 && weightOf(inCallees) > locating.passingShare * gain;
  return (onlyCalls && descend({ slow: inCallees, fast: sides.fast }, 1)) || frame;
}

/** Returns the method, of anyone's code, that gained the most in its own instructions and in the native code beneath it. */
export function methodOfGain(sides: Sides): string | undefined {
  return gainsBy(sides, (spot) => [ownerOf(spot)])[0]?.[0];
}

/** Native code seldom has a name that a user knows, so it counts for the framework method that the user's line calls. */
function ownerOf({ method, stack, beneath }: Spot): string {
  const kind = stack.at(-1)?.kind;
  if (kind !== 'overhead' && kind !== 'native') return method;
  const framework = stack.slice(stack.length - beneath.length).filter((frame) => frame.kind === 'framework');
  // On a stack without the user's code, the outermost method only starts the thread.
  const called = framework.at(beneath.length < stack.length ? 0 : -1);
  // A row such as a stub is no method, so it counts for its caller.
  const caller = kind === 'overhead' ? stack.findLast((frame) => frame.kind !== 'overhead') : undefined;
  return (called ?? caller)?.name ?? method;
}

/** Returns the known mistake that holds a good part of the gain, and the spots that show it. */
export function mistakeOfGain(sides: Sides, cause: Mistake['cause']): { mistake: Mistake; sides: Sides } | undefined {
  const mistakeOf = ({ beneath }: Spot) => mistakeIn(beneath, [cause]);
  const [mistake, gain = 0] = gainsBy(sides, (spot) => [mistakeOf(spot) ?? []].flat())[0] ?? [];
  if (!mistake || gain <= locating.mistakeShare * Math.max(0, gainOf(sides))) return undefined;
  return { mistake, sides: narrowed(sides, (spot) => mistakeOf(spot) === mistake) };
}
