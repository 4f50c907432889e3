// This file says which machine code an IL instruction became. Optimized code is mapped by statement, and only roughly.

import { ilFlow } from '../../isa/control-flow.js';
import { covering, type MethodIl, type NativeBody, type NativeInstruction } from '../../model/code.js';
import { groupBy, unique } from '../../model/collections.js';
import { canContinue } from '../../model/instruction.js';

export interface Sites {
  /** Returns the code of the statement that holds an IL offset. */
  codeAt(offset: number): NativeInstruction[];
  /** Says whether any code is left of the straight run of IL that holds an offset. */
  isAlive(offset: number): boolean;
  /** Says whether two IL offsets lie in one straight run. */
  areTogether(a: number, b: number): boolean;
  /** Returns false for the part of a method that its OSR body leaves out. */
  isCovered(offset: number): boolean;
}

export function sitesOf(il: MethodIl, body: NativeBody): Sites {
  const byStart = groupBy(body.instructions, (instruction) => instruction.il);
  const sorted = (offsets: unknown[]) =>
    unique(offsets.filter((offset) => typeof offset === 'number'))
      .sort((a, b) => a - b)
      .map((offset) => ({ offset }));
  const starts = sorted([...byStart.keys()]);
  const leaders = sorted([
    0,
    ...il.regions.map(({ start }) => start),
    ...il.instructions.flatMap(({ name, targets }, i) =>
      targets.length > 0 || /^(ret|throw|rethrow)$/.test(name) ? [...targets, il.instructions[i + 1]?.offset] : [],
    ),
  ]);
  const living = new Set(starts.map(({ offset }) => covering(leaders, offset)));
  const reached = body.entry === undefined ? undefined : reachedFrom(body.entry, il);
  return {
    areTogether: (a, b) => covering(leaders, a) === covering(leaders, b),
    isCovered: (offset) => reached?.has(offset) ?? true,
    codeAt(offset) {
      const start = covering(starts, offset)?.offset ?? -1;
      return start < (covering(il.statements, offset)?.offset ?? 0) ? [] : (byStart.get(start) ?? []);
    },
    // Without a map, nothing can be called dead.
    isAlive: (offset) => starts.length === 0 || living.has(covering(leaders, offset)),
  };
}

function reachedFrom(entry: number, { instructions, regions }: MethodIl): Set<number> {
  const indexes = new Map(instructions.map(({ offset }, i) => [offset, i]));
  const reached = new Set([entry, ...regions.filter(({ title }) => title !== 'try').map(({ start }) => start)]);
  for (const offset of reached) {
    const i = indexes.get(offset) ?? -1;
    const { name = 'ret', targets = [] } = instructions[i] ?? {};
    const next = canContinue(ilFlow({ name, targets })) ? instructions[i + 1] : undefined;
    for (const each of next ? [...targets, next.offset] : targets) reached.add(each);
  }
  return reached;
}

/** Gives each site one candidate: first from its own statement, and then from what is left. */
export function matchSitesToCode<Site extends { offset: number }>(
  wanted: Site[],
  candidates: NativeInstruction[],
  sites: Sites,
  fits: (site: Site, candidate: NativeInstruction, near: boolean) => boolean,
): Map<Site, NativeInstruction> {
  const pairs = new Map<Site, NativeInstruction>();
  const free = new Set(candidates);
  for (const near of [true, false]) {
    for (const site of wanted.filter((each) => !pairs.has(each))) {
      const found = (near ? sites.codeAt(site.offset) : [...free]).find(
        (each) => free.has(each) && fits(site, each, near),
      );
      if (found) pairs.set(site, found);
      if (found) free.delete(found);
    }
  }
  return pairs;
}
