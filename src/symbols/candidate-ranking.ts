// Several IL instructions may fit what is known of a machine instruction. This file ranks them by how well they agree with
// the runtime's maps.
import { type IlInstruction, type NativeInstruction, placeOf } from '../model/code.js';
import { at } from '../model/collections.js';
import { allocatorCallsIn, type Clue, type Fit, isTelling } from './clues.js';
import type { InlineNode } from './inline-tree.js';
import type { MapEntry } from './map-entries.js';

export interface CandidateStep {
  node: InlineNode;
  offsets: number[];
}

/** A path leads from the body's own method, through the calls that were inlined, to one IL instruction. */
export interface Candidate {
  path: CandidateStep[];
  fit: Fit;
}

/** Reading a collection's element is nearly free, so a statement that does no more than that is not worth a range. */
export const plainReads = /^(get_(Current|Item|Count|Length)|GetEnumerator|MoveNext|Dispose|Deconstruct)$/;

/** This rank is worse than any that the map supports. */
const lastResort = 10_000;

export class CandidateRanking {
  private readonly regions = new Map<InlineNode, Map<string, Set<number>>>();

  constructor(
    private readonly entries: Map<NativeInstruction, MapEntry>,
    private readonly knowsInlining: boolean,
  ) {}

  /** The lowest rank is the best. An infinite one rules the candidate out. */
  rankAt(instruction: NativeInstruction, candidate: Candidate, entry: MapEntry, clue: Clue): number {
    if (!isTelling(clue)) return this.rankNearby(candidate, entry);
    const mayBeInlined = !this.knowsInlining && /^(call|allocation)$/.test(clue.kind) && candidate.path.length === 1;
    return mayBeInlined
      ? this.rankWithoutInlining(candidate, instruction, entry, clue)
      : this.rank(candidate, entry, clue);
  }

  /**
   * Returns the IL offsets whose code can follow a map's entry. `merged` takes the neighbours that have no entry and
   * always run with it. `reached` also takes all that can run before the next entry.
   */
  region(node: InlineNode, start: number, entry: MapEntry, extent: 'merged' | 'reached'): Set<number> {
    const goesOn = extent === 'reached' || entry.isPastLabel;
    const onlyLoops = extent === 'merged' && entry.isPastLabel && entry.isInLoop;
    const known = this.regions.get(node) ?? new Map<string, Set<number>>();
    const key = `${start} ${goesOn} ${onlyLoops}`;
    const region = known.get(key) ?? new Set(regionAround(node, start, goesOn, onlyLoops));
    this.regions.set(node, known.set(key, region));
    return region;
  }

  /** Returns 0 for IL where the map points, 1 for a statement that the map lacks, and 2 for one that it puts elsewhere. */
  distance(node: InlineNode, offset: number, entry: MapEntry): 0 | 1 | 2 {
    const start = startIn(node, entry);
    if (start === undefined) return node.parent || node.mapped.size === 0 ? 0 : 1;
    if (this.region(node, start, entry, 'reached').has(offset)) return 0;
    return hasEntry(node, offset) ? 2 : 1;
  }

  /** The place in the body's own method counts most, then the fit, and then what was inlined. */
  rank({ path, fit }: Candidate, entry: MapEntry, clue: Clue): number {
    const distances = path.map(({ node, offsets }) =>
      Math.min(2, ...offsets.map((offset) => this.distance(node, offset, entry)), node.outline ? 2 : 0),
    );
    const distance = at(distances, 0);
    // An allocation must come from some IL that allocates, however far that is from where the map points.
    const farthest = { possible: 0, likely: clue.kind === 'allocation' ? 2 : 1, exact: 2 }[fit];
    if (distance > farthest) return Number.POSITIVE_INFINITY;
    const chain = entry.inlined?.node.chain ?? [];
    const agreement = path.filter(({ node }, depth) => node === chain[depth] && distances[depth] === 0).length;
    if (fit !== 'possible') return 1000 * distance + (fit === 'exact' ? 0 : 500) - agreement;
    const wouldBeSeen =
      clue.kind === 'call' && clue.isDirect && this.knowsInlining && staysOnStack(at(path, path.length - 1));
    const doubts = this.doubtsAbout(path, entry) + (wouldBeSeen ? 1 : 0);
    return (isUnlikelyFallback(path, entry, clue) ? 4500 : 3500) + doubts;
  }

  /**
   * A process that jitlens did not start does not say what was inlined. Any call in the IL may then hold the instruction,
   * and a statement whose code all comes from an inlined method has no entry in the map, or only one for its rare paths.
   */
  private rankWithoutInlining(candidate: Candidate, own: NativeInstruction, entry: MapEntry, clue: Clue): number {
    const step = at(candidate.path, 0);
    const distanceFrom = (from: MapEntry) => this.distance(step.node, at(step.offsets, 0), from);
    const rank = this.rank(candidate, entry, clue);
    if (candidate.fit !== 'possible') {
      // Strings, arrays and other objects each have an allocator of their own.
      const allocates = ({ flow, operands, offset }: NativeInstruction) =>
        flow === 'call' && (operands === own.operands || allocatorCallsIn(clue).includes(offset));
      const isTwinThere = ([twin, there]: [NativeInstruction, MapEntry]) =>
        allocates(twin) && distanceFrom(there) === 0;
      // An allocation that has a machine call of its own, where the map puts it, is not this one.
      const isTaken = clue.kind === 'allocation' && distanceFrom(entry) > 0 && [...this.entries].some(isTwinThere);
      if (isTaken) return lastResort + 1;
      return Number.isFinite(rank) || !isNextTo(step, entry) ? rank : lastResort - 1;
    }
    const { callee } = instructionOf(step) ?? {};
    if (callee && !callee.dispatched && plainReads.test(callee.name))
      return Number.isFinite(rank) ? lastResort + 1 : rank;
    if (Number.isFinite(rank)) return rank;
    return distanceFrom(entry) === 1 || isNextTo(step, entry) ? lastResort : rank;
  }

  /**
   * Counts the ways in which a path departs from what the map says of the inlined methods. The last of those may have
   * ended, so a path that leaves it is in no doubt, unless the map's next entry is within it too.
   */
  private doubtsAbout(path: CandidateStep[], entry: MapEntry): number {
    const chain = entry.inlined?.node.chain ?? [];
    const strays = path.filter(({ node, offsets }, depth) => {
      if (depth === 0 || node !== chain[depth]) return false;
      const sites = chain[depth + 1]?.callSites.map(({ offset }) => offset);
      const starts = sites ?? [startIn(node, entry) ?? []].flat();
      const reaches = (start: number) => offsets.some((each) => this.region(node, start, entry, 'reached').has(each));
      return starts.length > 0 && !starts.some(reaches);
    });
    const leavesEarly = entry.enclosing && !path.some(({ node }) => node === entry.enclosing);
    return strays.length + (leavesEarly ? chain.length : 0);
  }

  /** Common arithmetic is looked for only in the merged statements, and in what was inlined there without an entry. */
  private rankNearby({ path }: Candidate, entry: MapEntry): number {
    const depth = entry.within.chain.length - 1;
    const step = path[depth];
    const start = startIn(entry.within, entry);
    if (step?.node !== entry.within || start === undefined) return Number.POSITIVE_INFINITY;
    const near = this.region(step.node, start, entry, 'merged');
    const isFolded = path.slice(depth + 1).every(({ node }) => node.mapped.size === 0);
    return isFolded && step.offsets.some((offset) => near.has(offset)) ? 0 : Number.POSITIVE_INFINITY;
  }
}

/** Returns the IL offset that the maps give for a method. They give none for the methods between the outermost and the innermost. */
export function startIn(node: InlineNode, { il, inlined }: MapEntry): number | undefined {
  if (node.parent) return node === inlined?.node && inlined.il >= 0 ? inlined.il : undefined;
  return typeof il === 'number' ? il : undefined;
}

/**
 * A virtual call that was inlined keeps a fallback, which calls a method of the same name. So a call to some other method,
 * where the map is within the inlined code, is probably not that fallback. A delegate's target can have any name.
 */
function isUnlikelyFallback(path: CandidateStep[], { within }: MapEntry, clue: Clue): boolean {
  const { node, offsets } = at(path, path.length - 1);
  const inlined = within.chain[path.length];
  if (clue.kind !== 'call' || !clue.callee || inlined?.parent !== node) return false;
  return inlined.callSites.some(({ offset, callee }) => offsets.includes(offset) && callee?.name !== 'Invoke');
}

/** Tells whether a step is in the statement before or after the one at which the map points. */
function isNextTo({ node, offsets }: CandidateStep, { il }: MapEntry): boolean {
  const written = node.outline?.il.statements.filter(({ place }) => place) ?? [];
  const indexOf = (offset: number) => written.findLastIndex((statement) => statement.offset <= offset);
  return typeof il === 'number' && Math.abs(indexOf(at(offsets, 0)) - indexOf(il)) === 1;
}

export function instructionOf({ node, offsets: [own, other] }: CandidateStep): IlInstruction | undefined {
  return other === undefined ? node.outline?.il.instructions.find(({ offset }) => offset === own) : undefined;
}

/** Tells whether a step calls a known method that has no tail call. A stack beneath that call would show the method. */
function staysOnStack(step: CandidateStep): boolean {
  const call = instructionOf(step);
  const target = call && !call.callee?.dispatched ? step.node.outline?.calleeAt(call) : undefined;
  return target !== undefined && target.il.instructions.length > 0 && target.tailCalls().length === 0;
}

/** Tells whether the map has an entry for the statement that holds an offset. */
function hasEntry({ outline, mapped }: InlineNode, offset: number): boolean {
  const statement = outline?.statementAt(offset);
  return !statement || [...mapped].some((each) => each >= 0 && outline?.statementAt(each) === statement);
}

function regionAround(node: InlineNode, start: number, goesOn: boolean, onlyLoops: boolean): number[] {
  const { outline, mapped } = node;
  if (!outline) return [];
  const own = outline.statementAt(start);
  const lineOf = (offset: number) => placeOf(outline.il, offset)?.line ?? 0;
  // The step of a `for` loop follows its body in the IL, but is not part of the body's last statement.
  const isInOrder = (offset: number) => Math.sign(lineOf(offset) - lineOf(start)) !== -Math.sign(offset - start);
  const isOwn = (offset: number) => own !== undefined && outline.statementAt(offset) === own;
  const merged = outline.straightRunAt(start, (each) => isOwn(each) || (!hasEntry(node, each) && isInOrder(each)));
  const stops = (offset: number) => (goesOn ? mapped.has(offset) && !isOwn(offset) : !isOwn(offset));
  const offsets = [...merged, ...outline.reachedFrom(start, stops)].map(({ offset }) => offset);
  const looping = offsets.filter((offset) => outline.isInLoop(offset));
  return onlyLoops && looping.length > 0 ? looping : offsets;
}
