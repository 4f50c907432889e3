// This file finds the methods and the lines that a machine instruction came from.
//
// The runtime's maps cannot tell that alone. They have no entry for a statement that starts with a value on the IL
// stack, for one that the JIT merged into the next, or for an inlined method that is one expression. So the maps only
// say where to look, and the IL there is searched for an instruction that fits a clue, such as the callee.
import type { Syntax } from '../isa/cpu.js';
import {
  type IlInstruction,
  type LineRange,
  type MethodIl,
  type MethodKey,
  type NativeInstruction,
  placeOf,
  spanOf,
} from '../model/code.js';
import { at, unique } from '../model/collections.js';
import {
  type Candidate,
  CandidateRanking,
  type CandidateStep,
  instructionOf,
  plainReads,
  startIn,
} from './candidate-ranking.js';
import { allocatorCallsIn, type Clue, clueIn, fitOf } from './clues.js';
import { type InlineNode, inlineTreeOf } from './inline-tree.js';
import { type InlinedMethod, inlinedMethods } from './inlined-calls.js';
import type { JitLog, LoadedBody } from './jit-log.js';
import type { Library } from './library.js';
import { type MapEntry, mapEntriesOf } from './map-entries.js';
import type { Method } from './match.js';
import { authorsName } from './method-names.js';
import { tailCallers } from './tail-calls.js';

/** This is one of the methods that an instruction lies in. */
export interface Level {
  method: Method | undefined;
  isUsers: boolean;
  /** The instruction comes from one of these IL offsets. There are none if nothing is known. */
  offsets: number[];
  place: LineRange | undefined;
}

const working =
  /^(add|sub|mul|div|rem|and|x?or|sh[lr]|neg|c(eq|[gl]t)|b(eq|ne|[gl][et]|rtrue|rfalse)|switch|new|box|stelem|sts?fld|stind)/;

export class CodeOrigins {
  private readonly nodes: InlineNode[];
  private readonly entries: Map<NativeInstruction, MapEntry>;
  /** Only the user's code has lines, so the IL of other bodies is not read. */
  readonly hasUsersCode: boolean;
  private readonly knowsInlining: boolean;
  private readonly isPrecompiled: boolean;
  private readonly candidates = new Map<string, Candidate[]>();
  private readonly ranking: CandidateRanking;
  /** These calls were found outside the inlined method that the map names, at these IL offsets of the body's own. */
  private readonly laterCalls = new Map<NativeInstruction, number>();
  private readonly placed = new Set<NativeInstruction>();

  constructor(
    private readonly instructions: NativeInstruction[],
    private readonly syntax: Syntax,
    prologBytes: number,
    body: LoadedBody,
    log: JitLog,
    private readonly library: Library,
  ) {
    this.knowsInlining = body.richChunks.length > 0;
    this.isPrecompiled = body.tier === 'precompiled';
    this.nodes = inlineTreeOf(body, log, library);
    this.hasUsersCode = this.nodes.some(({ isUsers }) => isUsers);
    const entries = mapEntriesOf(instructions, prologBytes, body, this.nodes);
    this.entries = new Map(entries.map((entry, i) => [at(instructions, i), entry]));
    this.ranking = new CandidateRanking(this.entries, this.knowsInlining);
  }

  /** Tells whether the IL of the body, or of what it inlined, asks for an object. */
  get mayAllocate(): boolean {
    return this.nodes.some(({ method }) =>
      method?.assembly.body(method.token)?.operations.some(({ name }) => /^(newobj|newarr|box)$/.test(name)),
    );
  }

  /**
   * Returns the methods that an instruction lies in, from the body's own to the innermost that was inlined. It also notes
   * the result on the instruction, for listings. `seen` is what a stack or an event tells of the instruction.
   */
  place(instruction: NativeInstruction, seen?: Clue): Level[] {
    const entry = this.entries.get(instruction);
    if (!entry) return [];
    const clue = seen ?? clueIn(instruction, this.syntax);
    const found = clue && this.hasUsersCode ? this.pathByClue(instruction, entry, clue) : undefined;
    const [ownOffset, ...others] = found?.[0]?.offsets ?? [];
    const hasLeft = instruction.flow === 'call' && !found?.some(({ node }) => node === entry.within);
    if (hasLeft && ownOffset !== undefined && others.length === 0) this.laterCalls.set(instruction, ownOffset);
    const path = found ?? this.pathByMap(this.updated(entry, instruction));
    // Without a clue that fits, the framework's last inlined method has probably ended, and is not the caller.
    const isGuess = !found && clue !== undefined && clue.kind !== 'arithmetic';
    const kept = isGuess
      ? path.slice(
          0,
          Math.max(
            0,
            path.findLastIndex(({ node }) => node.isUsers),
          ) + 1,
        )
      : path;
    const levels = kept.map(levelOf);
    if (seen || !this.placed.has(instruction)) this.note(instruction, entry, levels);
    this.placed.add(instruction);
    const callee = clue?.kind === 'call' && clue.isDirect ? clue.callee : undefined;
    const last = found?.at(-1);
    const left = last && callee ? this.leftByTailCall(last, callee) : [];
    return [...levels, ...(last && seen && left.length === 0 ? this.inlinedBeneath(last, seen) : left)];
  }

  private inlinedBeneath({ node: { outline, isUsers }, offsets }: CandidateStep, seen: Clue): Level[] {
    if (this.knowsInlining || !outline || !isUsers) return [];
    const instructions = outline.il.instructions.filter(({ offset }) => offsets.includes(offset));
    return inlinedMethods({ outline, instructions }, seen, this.library).map(usersLevel);
  }

  /** Returns the user's methods that a call went through to reach `seen`, and that left the stack with a tail call. */
  private leftByTailCall(step: CandidateStep, seen: MethodKey): Level[] {
    const { node } = step;
    const call = instructionOf(step);
    const wasInlined = call && node.children.some(({ callSites }) => callSites.includes(call));
    if (!call || wasInlined || !node.outline) return [];
    return tailCallers(node.outline, call, seen, this.knowsInlining, this.library).map(({ outline, calls }) =>
      usersLevel({ outline, instructions: calls }),
    );
  }

  /** Returns the offset that the map gives for an instruction, in the IL of the body's own method. */
  ilAt(instruction: NativeInstruction): MapEntry['il'] {
    return this.entries.get(instruction)?.il;
  }

  /** Returns every call in the IL of the body and of what it inlined, in the order of the IL. */
  callSites(): Candidate[] {
    return candidatesIn(at(this.nodes, 0), { kind: 'call' });
  }

  /** Tells whether a call in the IL lies where the maps point for an instruction. */
  isNear(site: Candidate, instruction: NativeInstruction): boolean {
    const entry = this.entries.get(instruction);
    return entry !== undefined && Number.isFinite(this.ranking.rank(site, entry, { kind: 'call' }));
  }

  /** Notes the origin on every instruction that has none yet. */
  placeAll(): void {
    for (const instruction of this.instructions) if (!this.placed.has(instruction)) this.place(instruction);
  }

  private note(instruction: NativeInstruction, { il }: MapEntry, [own, ...inlined]: Level[]): void {
    const root = at(this.nodes, 0);
    const outline = root.isUsers ? root.outline : undefined;
    const first = own?.offsets.length ? Math.min(...own.offsets) : undefined;
    const statement = first !== undefined ? outline?.statementAt(first) : undefined;
    const agrees = typeof il === 'number' && statement === outline?.statementAt(il);
    const isEdge = typeof il === 'string' && instruction.flow !== 'call';
    instruction.il = statement && !agrees && !isEdge ? statement.offset : il;
    instruction.lastLine = own?.place?.lastLine;
    const { method, place } = inlined.findLast((level) => level.place) ?? inlined.at(-1) ?? {};
    instruction.inlined = method && { name: authorsName(method), ...(place && { place }) };
  }

  /** The runtime does not say where an inlined method ends. A call that belongs to a later statement shows that it has. */
  private updated(entry: MapEntry, { offset }: NativeInstruction): MapEntry {
    const passed = [...this.laterCalls].filter(([call]) => call.offset >= entry.runStart && call.offset < offset);
    const [, il] = passed.sort(([a], [b]) => b.offset - a.offset)[0] ?? [];
    const { isInLoop, runStart } = entry;
    return il === undefined ? entry : { il, within: at(this.nodes, 0), isPastLabel: false, isInLoop, runStart };
  }

  /** Returns the path that the maps give. Where they leave several statements open, its last step has them all. */
  private pathByMap(entry: MapEntry): CandidateStep[] {
    const { within } = entry;
    if (!this.hasUsersCode) return unique([at(this.nodes, 0), within]).map((node) => ({ node, offsets: [] }));
    const chain = entry.inlined?.node.chain ?? [within];
    return within.chain.map((node, depth) => {
      const start = startIn(node, entry);
      const sites = (chain[depth + 1]?.callSites ?? []).map(({ offset }) => offset);
      const near = sites.filter((offset) => this.ranking.distance(node, offset, entry) === 0);
      if (sites.length > 0 && (node !== within || start === undefined))
        return { node, offsets: near.length > 0 ? near : sites };
      return { node, offsets: start === undefined ? [] : this.workNear(node, start, entry) };
    });
  }

  /** Returns the IL that does work in the statement of a map's entry, and in those that have been merged with it. */
  private workNear(node: InlineNode, start: number, entry: MapEntry): number[] {
    if (!node.isUsers) return [start];
    const doesWork = ({ name, callee }: IlInstruction) => (callee ? !plainReads.test(callee.name) : working.test(name));
    const near = this.ranking.region(node, start, entry, 'merged');
    const work = node.outline?.il.instructions.filter((each) => near.has(each.offset) && doesWork(each)) ?? [];
    return work.length > 0 ? work.map(({ offset }) => offset) : [start];
  }

  private pathByClue(instruction: NativeInstruction, entry: MapEntry, clue: Clue): CandidateStep[] | undefined {
    const key = JSON.stringify(clue);
    const all = this.candidates.get(key) ?? candidatesIn(at(this.nodes, 0), clue);
    this.candidates.set(key, all);
    const ranks = all.map((each) => this.ranking.rankAt(instruction, each, entry, clue));
    const lowest = ranks.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
    if (lowest === Number.POSITIVE_INFINITY) return undefined;
    const best = all.filter((_, i) => ranks[i] === lowest).map(({ path }) => path);
    // Precompiled code has no map, and its blocks can be in another order than the IL's.
    if (best.length === 1 || instruction.flow !== 'call' || this.isPrecompiled) return commonPath(best);

    // Equal calls are in the order of the IL, both under one entry of the map and in the whole body.
    const twins = this.instructions.filter((each) => each.flow === 'call' && each.operands === instruction.operands);
    const nearTwins = twins.filter((each) => this.entries.get(each)?.il === entry.il);
    if (nearTwins.length === best.length) return at(best, nearTwins.indexOf(instruction));
    const alike = all.filter(({ fit }) => fit === all[ranks.indexOf(lowest)]?.fit);
    const allocatorCalls = allocatorCallsIn(clue);
    const offsets = allocatorCalls.includes(instruction.offset) ? allocatorCalls : twins.map(({ offset }) => offset);
    const inOrder = alike.length === offsets.length ? at(alike, offsets.indexOf(instruction.offset)).path : undefined;
    return inOrder && best.includes(inOrder) ? inOrder : commonPath(best);
  }
}

/** Returns every instruction of a method, and of what was inlined into it, that fits a clue. They are in the order of the IL. */
function candidatesIn(node: InlineNode, clue: Clue): Candidate[] {
  const { outline, children } = node;
  // A call that was inlined is no longer there, unless it is the fallback of a devirtualized one.
  const inlinedAt = new Set(children.flatMap(({ callSites }) => (callSites.length === 1 ? callSites : [])));
  const own = (outline?.il.instructions ?? []).flatMap((instruction): Candidate[] => {
    const isGone = inlinedAt.has(instruction) && !instruction.callee?.dispatched;
    const stillAllocates = instruction.allocates !== undefined && clue.kind === 'allocation';
    const fit = outline && (!isGone || stillAllocates) ? fitOf(instruction, clue, outline) : undefined;
    return fit ? [{ path: [{ node, offsets: [instruction.offset] }], fit }] : [];
  });
  const inner = children.flatMap((child) => {
    const sites = child.callSites.map(({ offset }) => [offset]);
    return candidatesIn(child, clue).flatMap(({ path, fit }) =>
      (sites.length > 0 ? sites : [[]]).map((offsets) => ({ path: [{ node, offsets }, ...path], fit })),
    );
  });
  return [...own, ...inner].sort((a, b) => (a.path[0]?.offsets[0] ?? 0) - (b.path[0]?.offsets[0] ?? 0));
}

/** Follows several paths for as long as they stay in one method. Each step then has the offsets of them all. */
function commonPath(paths: CandidateStep[][]): CandidateStep[] {
  const steps: CandidateStep[] = [];
  for (const [depth, { node }] of at(paths, 0).entries()) {
    const isSameMethod = ({ method }: InlineNode) =>
      method?.token === node.method?.token && method?.assembly === node.method?.assembly;
    const here = paths.flatMap((path) => path[depth] ?? []).filter((step) => isSameMethod(step.node));
    if (here.length < paths.length) break;
    steps.push({ node, offsets: unique(here.flatMap(({ offsets }) => offsets)) });
  }
  return steps;
}

function levelOf({ node, offsets }: CandidateStep): Level {
  const { method, isUsers } = node;
  const il = isUsers ? node.outline?.il : undefined;
  // Where only the method is known, the range is all of it.
  const known = offsets.length > 0 || !node.parent ? offsets : (il?.statements.map(({ offset }) => offset) ?? []);
  return { method, isUsers, offsets, place: il && rangeOf(il, known) };
}

export function usersLevel({ outline, instructions }: InlinedMethod): Level {
  const offsets = instructions.map(({ offset }) => offset);
  return { method: outline.method, isUsers: true, offsets, place: rangeOf(outline.il, offsets) };
}

function rangeOf(il: MethodIl, offsets: number[]): LineRange | undefined {
  return spanOf(offsets.flatMap((offset) => placeOf(il, offset) ?? []));
}
