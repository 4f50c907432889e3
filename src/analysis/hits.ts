// Views of hit counts. An instruction's hits are how often it ran.
import type { SourceLine } from '../model/code.js';
import { at, groupBy } from '../model/collections.js';
import type { Counts, Misses } from '../model/counts.js';
import type { MethodKind, Site } from '../model/profile.js';
import { sum } from '../stats/moments.js';

export interface Costs extends Partial<Misses> {
  instructions: number;
}

interface Step extends Costs {
  /** The method that holds the instruction, and the one that was inlined there, if any. */
  sites: Site[];
  leaf: Site;
}

export function stepsOf({ hits, misses }: Counts): Step[] {
  const { stacks, sites } = hits ?? { stacks: { parent: [], site: [], weight: [] }, sites: [] };
  return stacks.weight.flatMap((instructions, i) => {
    if (instructions === 0) return [];
    const [leaf, parent] = [at(sites, at(stacks.site, i)), sites[stacks.site[at(stacks.parent, i)] ?? -1]];
    const own = misses && {
      l1Misses: misses.l1Misses[i] ?? 0,
      cacheMisses: misses.cacheMisses[i] ?? 0,
      branchMisses: misses.branchMisses[i] ?? 0,
    };
    return { sites: parent ? [parent, leaf] : [leaf], leaf, instructions, ...own };
  });
}

export function costsOf(steps: Step[]): Costs {
  const total = (figure: keyof Costs) => sum(steps.map((step) => step[figure] ?? 0));
  const misses = steps[0]?.l1Misses !== undefined && {
    l1Misses: total('l1Misses'),
    cacheMisses: total('cacheMisses'),
    branchMisses: total('branchMisses'),
  };
  return { instructions: total('instructions'), ...misses };
}

/**
 * In the order of the source. A line's hits are those of its most frequent instruction, added up over the bodies that
 * hold it. Its costs include what was inlined into it without source.
 */
export function lineHits(counts: Counts): (SourceLine & Costs & { hits: number })[] {
  const placed = stepsOf(counts).flatMap((step) => {
    const site = step.sites.findLast(({ place }) => place);
    return site?.place ? { ...step, place: site.place, isOwn: site === step.leaf } : [];
  });
  const lines = [...groupBy(placed, ({ place }) => `${place.line} ${place.file}`).values()].map((steps) => {
    const perBody = [...groupBy(steps, ({ leaf }) => leaf.body).values()].map((all) => {
      // What was inlined may have loops of its own.
      const own = all.some(({ isOwn }) => isOwn) ? all.filter(({ isOwn }) => isOwn) : all.slice(0, 1);
      return own.reduce((most, { instructions }) => Math.max(most, instructions), 0);
    });
    return { ...steps[0].place, hits: sum(perBody), ...costsOf(steps) };
  });
  return lines.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}

/** Those with the most instructions first. Inlined code counts for its own method. */
export function methodHits(
  counts: Counts,
): (Costs & { index: number; name: string; kind: MethodKind; calls: number | undefined })[] {
  const calls = new Map(counts.calls?.map(({ name, count }) => [name, count]));
  const methods = [...groupBy(stepsOf(counts), ({ leaf }) => leaf.method)].map(([index, steps]) => {
    const method = at(counts.hits?.methods ?? [], index);
    return { index, ...method, calls: calls.get(method.name), ...costsOf(steps) };
  });
  return methods.sort((a, b) => b.instructions - a.instructions);
}
