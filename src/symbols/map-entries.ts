// This file says what the runtime's maps tell about each machine instruction, before any clue is used.
import { innermostLoops, successorsOf } from '../isa/control-flow.js';
import { covering, type NativeInstruction } from '../model/code.js';
import { at, firstWhere } from '../model/collections.js';
import { canContinue } from '../model/instruction.js';
import type { InlineNode } from './inline-tree.js';
import { type LoadedBody, originsOf } from './jit-log.js';

export interface MapEntry {
  /** This is the offset in the IL of the body's own method. */
  il: NativeInstruction['il'];
  /** The inlined method whose code began last. It may have ended since, because the runtime does not report that. */
  inlined?: { node: InlineNode; il: number };
  /** The instruction is surely within this method of `inlined`'s chain, and perhaps within a deeper one. */
  within: InlineNode;
  /** This is the deepest method of that chain in which the map's next entry lies too. */
  enclosing?: InlineNode;
  /** Code has been jumped into since the map's last entry, so the instruction may be of a statement that has none. */
  isPastLabel: boolean;
  isInLoop: boolean;
  /** From this offset on, the code has had neither a new entry of the map nor a label. */
  runStart: number;
}

export function mapEntriesOf(
  instructions: NativeInstruction[],
  prologBytes: number,
  body: LoadedBody,
  nodes: InlineNode[],
): MapEntry[] {
  const origins = originsOf(body);
  const root = at(nodes, 0);
  const loops = innermostLoops(successorsOf(instructions));
  const jumpSources = new Map(instructions.toReversed().flatMap((from) => from.targets.map((to) => [to, from.offset])));
  const entries = new Map<number, MapEntry>();
  let labelOffset = 0;
  for (const [i, { offset }] of instructions.entries()) {
    if (jumpSources.has(offset)) labelOffset = offset;
    const origin = covering(origins, offset);
    // The first statement often has no entry, and would count as prolog.
    const isFirst = origin?.il === 'prolog' && origin.offset === 0 && offset >= prologBytes;
    const il = isFirst ? (body.tier === 'osr' ? undefined : 0) : origin?.il;
    const node = origin?.inlined && nodes[origin.inlined.node];
    const runStart = Math.max(origin?.offset ?? 0, labelOffset);
    const entry: MapEntry = {
      il,
      ...(node && origin.inlined && { inlined: { node, il: origin.inlined.il } }),
      within: node ?? root,
      isPastLabel: (origin?.offset ?? 0) < labelOffset,
      isInLoop: loops.has(i),
      runStart,
    };
    if (node) {
      const next = origins[firstWhere(0, origins.length, (each) => at(origins, each).offset > offset)];
      const following = nodes[next?.inlined?.node ?? 0]?.chain ?? [];
      entry.enclosing = node.chain.findLast((each) => following.includes(each)) ?? root;
      if (entry.isPastLabel) entry.within = entry.enclosing;
    }
    // The JIT's own blocks, such as the two sides of a devirtualized call, belong to the code that leads to them.
    if (il === undefined && origin && !endsInTrap(instructions, i)) {
      const above = instructions[i - 1];
      const source = above && canContinue(above.flow) ? above.offset : jumpSources.get(offset);
      const inherited = entries.get(source ?? -1);
      if (typeof inherited?.il === 'number') Object.assign(entry, node ? { il: inherited.il } : inherited);
      Object.assign(entry, { isInLoop: loops.has(i), runStart });
    }
    entries.set(offset, entry);
  }
  const all = [...entries.values()];
  // The top of a loop often has no entry, above all in an OSR body. It then follows the loop's last entry.
  for (const members of new Set(loops.values())) {
    const [first, last] = [members.reduce((a, b) => Math.min(a, b)), members.reduce((a, b) => Math.max(a, b))];
    const { il } = at(all, last);
    const originAt = (i: number) => covering(origins, at(instructions, i).offset);
    const before = originAt(first);
    const hasOwnEntry = before?.offset === at(instructions, first).offset && typeof at(all, first).il === 'number';
    if (hasOwnEntry || typeof il !== 'number') continue;
    for (let i = first; i <= last && originAt(i) === before; i++) Object.assign(at(all, i), { il, isPastLabel: true });
  }
  return all;
}

/** The call that reports a failed check is shared by all checks of its kind, so it has no line. */
function endsInTrap(instructions: NativeInstruction[], i: number): boolean {
  return instructions.slice(i, i + 2).some(({ flow }) => flow === 'stop');
}
