// This file turns a profile into spots. A spot is one stack, with its weight and all that the causes ask about it.
import { type ClassifiedInstruction, classifiedInstructions } from '../../isa/classify.js';
import type { Syntax } from '../../isa/cpu.js';
import { syntaxOf } from '../../isa/cpus.js';
import { type LineRange, rangeKey } from '../../model/code.js';
import { at, groupBy } from '../../model/collections.js';
import { type FrameCategory, savedCategory } from '../../model/frame-category.js';
import type { MethodKind, Profile } from '../../model/profile.js';
import type { ChangedLines } from '../../model/run.js';
import { sum } from '../../stats/moments.js';
import { weightedStacks } from '../profile.js';

export interface UsersFrame {
  method: string;
  place: LineRange;
  text: string | undefined;
  /** In a comparison, the other side's source lacks this line. */
  isChanged: boolean;
  /** In a comparison, the two sides differ somewhere in the method. */
  isInChangedMethod: boolean;
}

export interface Spot {
  weight: number;
  /** This is the index of its stack in the profile. */
  stackIndex: number;
  /** This is the innermost method. */
  method: string;
  instruction: ClassifiedInstruction | undefined;
  /** This is all the code of the body that holds the instruction. Spots in one body share the array. */
  code: ClassifiedInstruction[] | undefined;
  /** This reads the text of that code. */
  syntax: Syntax;
  /** The outermost frame comes first, here and in the next two lists. */
  stack: { name: string; kind: MethodKind; category: FrameCategory | undefined }[];
  /** These are the frames that have source. */
  users: UsersFrame[];
  /** These are the names of the frames beneath the last that has source. */
  beneath: string[];
}

export const weightOf = (spots: { weight: number }[]) => sum(spots.map(({ weight }) => weight));

/** The weights are scaled so that they add up to `whole`, if that is given. */
export function spotsIn(profile: Profile | undefined, changed: ChangedLines = [], whole?: number): Spot[] {
  if (!profile) return [];
  const scale = whole === undefined ? 1 : whole / sum(profile.stacks.weight);
  const methods = profile.methods.map((method) => ({ ...method, category: savedCategory(method) }));
  const bodies = profile.bodies.map(classifiedInstructions);
  const texts = new Map(profile.sources.map(({ file, line, text }) => [`${line} ${file}`, text]));
  const changedIn = new Map(changed.map((change) => [change.file, change]));
  const isMethodChanged = methods.map(({ extent }) => {
    const { lines = [], insertedAbove = [] } = changedIn.get(extent?.file ?? '') ?? {};
    const isInside = (line: number) => extent && line >= extent.line && line <= (extent.lastLine ?? extent.line);
    return lines.some(isInside) || insertedAbove.some(isInside);
  });
  const frames = new Map(
    profile.sites.map((site) => {
      const { place, method } = site;
      const frame = place && {
        method: at(methods, method).name,
        place,
        text: texts.get(`${place.line} ${place.file}`),
        isChanged: changedIn.get(place.file)?.lines.includes(place.line) ?? false,
        isInChangedMethod: at(isMethodChanged, method),
      };
      return [site, frame];
    }),
  );
  return [...weightedStacks(profile)].map(({ sites, weight, stackIndex }) => {
    const leaf = at(sites, sites.length - 1);
    const code = bodies[leaf.body ?? -1];
    const stack = sites.map((site) => at(methods, site.method));
    return {
      weight: weight * scale,
      stackIndex,
      method: at(methods, leaf.method).name,
      instruction: code?.find(({ offset }) => offset === leaf.offset),
      code,
      syntax: syntaxOf(profile.bodies[leaf.body ?? -1]?.architecture),
      stack,
      users: sites.flatMap((site) => frames.get(site) ?? []),
      beneath: stack.slice(sites.findLastIndex(({ place }) => place) + 1).map(({ name }) => name),
    };
  });
}

export function passesThrough({ stack }: Spot, ...categories: FrameCategory[]): boolean {
  return stack.some(({ category }) => category !== undefined && categories.includes(category));
}

export function passesLine({ users }: Spot, line: LineRange): boolean {
  return users.some(({ place }) => rangeKey(place) === rangeKey(line));
}

/** Returns the keys of the spots, in the order of their total weights. */
export function heaviestFirst<Key>(spots: Spot[], keyOf: (spot: Spot) => Key): Key[] {
  return [...groupBy(spots, keyOf)].sort(([, a], [, b]) => weightOf(b) - weightOf(a)).map(([key]) => key);
}
