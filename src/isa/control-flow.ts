// This file follows the control flow of machine code and of IL, and the one definition of a loop: a cycle in that flow.
// A backward jump proves nothing, since the JIT moves rare blocks to the end.
import type { IlInstruction, NativeInstruction } from '../model/code.js';
import { at } from '../model/collections.js';
import { canContinue, type Flow } from '../model/instruction.js';

export type FlowStep = Pick<NativeInstruction, 'offset' | 'targets' | 'flow'>;

/** Returns for each instruction the indexes of those that may follow it: its targets, and then the next one. */
export function successorsOf(code: readonly FlowStep[]): number[][] {
  const indexes = new Map(code.map(({ offset }, i) => [offset, i]));
  return code.map(({ targets, flow }, i) => [
    ...targets.flatMap((target) => indexes.get(target) ?? []),
    ...(canContinue(flow) && i + 1 < code.length ? [i + 1] : []),
  ]);
}

/** Returns the members of each loop that is within no other. */
export function outermostLoops(successors: number[][]): number[][] {
  return cyclesIn([...successors.keys()], successors);
}

/** Maps each instruction that is in a loop to the members of the innermost one. */
export function innermostLoops(successors: number[][]): Map<number, number[]> {
  const loops = new Map<number, number[]>();
  const edges = successors.map((each) => [...each]);
  const regions = [edges.map((_, i) => i)];
  for (let region = regions.pop(); region; region = regions.pop()) {
    for (const cycle of cyclesIn(region, edges)) {
      const members = new Set(cycle);
      for (const member of cycle) loops.set(member, cycle);
      // Without the jumps to its head, only the loops within it remain.
      const entered = successors.flatMap((each, from) =>
        members.has(from) ? [] : each.filter((to) => members.has(to)),
      );
      const head = entered[0] ?? cycle[0];
      for (const member of cycle) edges[member] = at(edges, member).filter((to) => to !== head && members.has(to));
      regions.push(cycle);
    }
  }
  return loops;
}

/** Finds the strongly connected components that hold a cycle, by Tarjan's method, without recursion. */
function cyclesIn(region: number[], edges: number[][]): number[][] {
  const cycles: number[][] = [];
  const states = new Map<number, { order: number; low: number; open: boolean }>();
  const pending: number[] = [];
  for (const root of region) {
    const path = states.has(root) ? [] : [{ node: root, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const state = states.get(top.node) ?? { order: states.size, low: states.size, open: true };
      if (!states.has(top.node)) pending.push(top.node);
      states.set(top.node, state);
      const to = at(edges, top.node)[top.next];
      if (to !== undefined) {
        const other = states.get(to);
        if (!other) path.push({ node: to, next: 0 });
        else top.next++;
        if (other?.open) state.low = Math.min(state.low, other.low);
        continue;
      }
      path.pop();
      if (state.low < state.order) continue;
      const component = pending.splice(pending.lastIndexOf(top.node));
      for (const node of component) {
        const member = states.get(node);
        if (member) member.open = false;
      }
      if (component.length > 1 || at(edges, top.node).includes(top.node)) cycles.push(component);
    }
  }
  return cycles;
}

export function ilFlow({ name, targets }: Pick<IlInstruction, 'name' | 'targets'>): Flow {
  if (/^(ret|endf.*)$/.test(name)) return 'return';
  if (name === 'throw' || name === 'rethrow') return 'stop';
  if (/^(br|br\.s|leave.*)$/.test(name)) return 'jump';
  return targets.length > 0 ? 'branch' : 'next';
}
