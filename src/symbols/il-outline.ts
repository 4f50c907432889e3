// This file gives the shape of a method's IL that is needed to place machine code in it: its statements, its straight
// runs and its loops.
import type { Assembly } from '../formats/assembly.js';
import { ilFlow, outermostLoops, successorsOf } from '../isa/control-flow.js';
import {
  covering,
  type IlInstruction,
  type MethodIl,
  placeOf,
  type SourceLine,
  type Statement,
} from '../model/code.js';
import { at } from '../model/collections.js';
import type { Library } from './library.js';
import type { Method } from './match.js';
import { methodIl } from './method-il.js';

export class IlOutline {
  readonly il: MethodIl;
  private readonly indexes: Map<number, number>;
  private readonly successors: number[][];
  private readonly callees = new Map<IlInstruction, IlOutline | undefined>();
  private readonly jumpedTo: Set<number>;
  /** This maps the offset of each instruction in a loop to all the offsets of the outermost loop around it. */
  private readonly loops: Map<number, number[]>;

  constructor(
    readonly method: Method,
    private readonly library: Library,
  ) {
    this.il = methodIl(method, '', library);
    const { instructions } = this.il;
    this.indexes = new Map(instructions.map(({ offset }, i) => [offset, i]));
    this.successors = successorsOf(instructions.map((each) => ({ ...each, flow: ilFlow(each) })));
    this.jumpedTo = new Set(instructions.flatMap(({ targets }) => targets));
    const loops = outermostLoops(this.successors).map((loop) => loop.map((i) => at(instructions, i).offset));
    this.loops = new Map(loops.flatMap((loop) => loop.map((offset) => [offset, loop])));
  }

  statementAt(offset: number): Statement | undefined {
    return covering(this.il.statements, offset);
  }

  isInLoop(offset: number): boolean {
    return this.loops.has(offset);
  }

  loopAround(offset: number): number[] {
    return this.loops.get(offset) ?? [];
  }

  /** Returns the instructions that can run from `start` on, before any for which `stops` is true. */
  reachedFrom(start: number, stops: (offset: number) => boolean): IlInstruction[] {
    const { instructions } = this.il;
    const first = this.indexes.get(start);
    const reached = new Set(first === undefined ? [] : [first]);
    for (const i of reached) {
      for (const next of at(this.successors, i)) if (!stops(at(instructions, next).offset)) reached.add(next);
    }
    return [...reached].map((i) => at(instructions, i));
  }

  /** Returns the instructions around `start` that always run together with it, as far as `belongs` is true. */
  straightRunAt(start: number, belongs: (offset: number) => boolean): IlInstruction[] {
    const { instructions } = this.il;
    const follows = (i: number) => {
      const [previous, current] = [instructions[i - 1], instructions[i]];
      return previous && current && ilFlow(previous) === 'next' && !this.jumpedTo.has(current.offset);
    };
    let first = this.indexes.get(start);
    if (first === undefined) return [];
    let last = first;
    while (follows(first) && belongs(at(instructions, first - 1).offset)) first--;
    while (follows(last + 1) && belongs(at(instructions, last + 1).offset)) last++;
    return instructions.slice(first, last + 1);
  }

  /** Returns the calls that the method ends in. The JIT may turn such a call into a jump. */
  tailCalls(): IlInstruction[] {
    const { instructions } = this.il;
    return instructions.filter(
      ({ name, callee }, i) => callee && name !== 'newobj' && instructions[i + 1]?.name === 'ret',
    );
  }

  tailCallLines(): SourceLine[] {
    return this.tailCalls().flatMap(({ offset }) => placeOf(this.il, offset) ?? []);
  }

  /** Returns the outline of the method that an instruction calls, if that can be found. */
  calleeAt(instruction: IlInstruction): IlOutline | undefined {
    if (!this.callees.has(instruction)) this.callees.set(instruction, this.findCallee(instruction));
    return this.callees.get(instruction);
  }

  private findCallee({ offset, callee }: IlInstruction): IlOutline | undefined {
    const { assembly, token } = this.method;
    const operation = callee?.name ? assembly.body(token)?.operations[this.indexes.get(offset) ?? -1] : undefined;
    const reference = operation && assembly.reference(Number(operation.value));
    const target = reference?.kind === 'method' ? this.library.resolveMethod(assembly, reference) : undefined;
    return target && outlineOf(target, this.library);
  }
}

const outlines = new WeakMap<Assembly, Map<number, IlOutline>>();

export function outlineOf(method: Method, library: Library): IlOutline {
  const known = outlines.get(method.assembly) ?? new Map<number, IlOutline>();
  const outline = known.get(method.token) ?? new IlOutline(method, library);
  outlines.set(method.assembly, known.set(method.token, outline));
  return outline;
}
