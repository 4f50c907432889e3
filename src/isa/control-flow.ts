// The control flow of machine code. A backward jump proves nothing, since the JIT moves rare blocks to the end.
import type { NativeInstruction } from '../model/code.js';
import { at } from '../model/collections.js';

type Step = Pick<NativeInstruction, 'offset' | 'targets' | 'continues'>;

/** For each instruction, the indexes of those that may follow it. */
export function successorsOf(code: Step[]): number[][] {
  const indexes = new Map(code.map(({ offset }, i) => [offset, i]));
  return code.map(({ targets, continues }, i) => [
    ...targets.flatMap((target) => indexes.get(target) ?? []),
    ...(continues && i + 1 < code.length ? [i + 1] : []),
  ]);
}

/** The members of each loop that is within no other. */
export function outermostLoops(successors: number[][]): number[][] {
  return cyclesIn([...successors.keys()], successors);
}

/** For each instruction that is in a loop, the members of the innermost one. */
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

/** The strongly connected components that hold a cycle, by Tarjan's method, without recursion. */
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
      for (const node of component) Object.assign(states.get(node) ?? {}, { open: false });
      if (component.length > 1 || at(edges, top.node).includes(top.node)) cycles.push(component);
    }
  }
  return cycles;
}

/** Whether an IL operation can go on to the one after it. */
export const fallsThrough = (name: string) => !/^(ret|throw|rethrow|br|br\.s|leave.*|endf.*)$/.test(name);
