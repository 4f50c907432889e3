// The instructions that a reader should notice. Guards and vector widths are recognised on x64 only.

import { innermostLoops, successorsOf } from '../../isa/control-flow.js';
import { type MethodIl, type NativeBody, type NativeInstruction, placeOf } from '../../model/code.js';
import { at, unique } from '../../model/collections.js';
import type { Mark } from '../../model/listing.js';
import { pairUp, sitesOf } from './sites.js';

type Found = Pick<Mark, 'kind' | 'text' | 'bits' | 'slowCopy'>;

const helperOf = ({ call }: NativeInstruction) => (call?.kind === 'helper' ? call.helper : undefined);

export function marksOf(il: MethodIl, body: NativeBody): Mark[] {
  const code = body.instructions;
  const successors = successorsOf(code);
  const loops = innermostLoops(successors);
  const { made, removed } = allocationsIn(il, body);

  /** The first call on the path from an instruction, unless a choice comes first. */
  const nextCall = (start: number) => {
    for (let i = start, steps = 0; steps < 12; steps++) {
      const [next, other] = at(successors, i);
      if (at(code, i).call || next === undefined || other !== undefined) return at(code, i);
      i = next;
    }
    return undefined;
  };
  const leadsTo = (i: number, test: (call: NativeInstruction) => boolean) =>
    at(successors, i).length === 2 &&
    at(successors, i)
      .map(nextCall)
      .some((call) => call && test(call));
  const checks = code.map((_, i) => leadsTo(i, (call) => helperOf(call) === 'bounds-failure'));

  // A cloned loop is there twice, and the copy that normally runs has no check.
  const hasFastCopy = (i: number) =>
    unique(loops.values()).some(
      (loop) =>
        !loop.includes(i) &&
        !loop.some((member) => checks[member] && at(code, member).il === at(code, i).il) &&
        loop.some((member) => at(code, member).il === at(code, i).il && !loops.get(i)?.includes(member)),
    );
  const find = (instruction: NativeInstruction, i: number): Found | undefined => {
    if (checks[i]) {
      if (!loops.has(i)) return { kind: 'bounds-check', text: 'bounds check' };
      if (!hasFastCopy(i)) return { kind: 'bounds-check', text: 'bounds check, in a loop' };
      return { kind: 'bounds-check', text: 'bounds check, in the fallback copy of a cloned loop', slowCopy: true };
    }
    if (helperOf(instruction) === 'allocation')
      return made.get(instruction) ?? { kind: 'allocation', text: 'allocates' };
    const callee = instruction.call?.kind === 'direct' ? instruction.call.method : undefined;
    if (callee?.type === 'String' && /^(FastAllocateString|\.ctor)$/.test(callee.name))
      return { kind: 'allocation', text: 'allocates a string' };
    if (helperOf(instruction) === 'write-barrier' || instruction.marksCard)
      return { kind: 'write-barrier', text: 'write barrier' };
    if (instruction.call?.kind === 'virtual')
      return {
        kind: 'virtual-call',
        text: instruction.call.method?.name === 'Invoke' ? 'delegate call' : 'virtual call',
      };
    if (comparesWithAddress(code, i) && leadsTo(i, ({ call }) => call?.kind === 'virtual'))
      return { kind: 'guarded-devirtualization', text: 'guarded devirtualization: is it the usual target?' };
    const bits = vectorBits(instruction);
    return bits ? { kind: 'vector', text: `${bits}-bit vector`, bits } : undefined;
  };
  const marks = code.flatMap((instruction, i): Mark[] => {
    const found = find(instruction, i);
    const place = instruction.inlined?.place ?? placeOf(il, instruction.il);
    return found ? [{ ...found, offset: instruction.offset, inLoop: loops.has(i), ...place }] : [];
  });
  return [...marks, ...removed];
}

/** `mov reg, ADDRESS`, then `cmp` with that register, then the jump at `i`. */
function comparesWithAddress(code: NativeInstruction[], i: number): boolean {
  const before = code.slice(Math.max(0, i - 4), i);
  const register = /, (\w+)$/.exec(before.findLast(({ mnemonic }) => mnemonic === 'cmp')?.operands ?? '')?.[1];
  return before.some(
    ({ mnemonic, operands }) =>
      /^(mov|lea)$/.test(mnemonic) && operands.startsWith(`${register}, `) && /0x\w{9}|reloc/.test(operands),
  );
}

/** Moves and bit operations on the smallest registers also serve scalar code and block copies. */
function vectorBits({ mnemonic, operands }: NativeInstruction): number | undefined {
  const bits = /\bzmm/.test(operands) ? 512 : /\bymm/.test(operands) ? 256 : /\bxmm/.test(operands) ? 128 : 0;
  const isPacked = /^v?p(?!xor|insr|extr)|p[sd]$|^vbroadcast|^vperm|^v(extract|insert)[fi]/.test(mnemonic);
  const isPlumbing =
    /^v?(mov|xorp)/.test(mnemonic) || (bits === 128 && /^v?(andn?p|orp|blendvp|pternlog|rangep)/.test(mnemonic));
  return bits > 0 && isPacked && !isPlumbing ? bits : undefined;
}

const hasShapeOf = (type: string, helper: NativeInstruction) =>
  type.endsWith(']') === helper.operands.includes('an array');

/** A helper looks the same for an object and a box, so each is paired with the IL that asked for it. */
function allocationsIn(il: MethodIl, body: NativeBody): { made: Map<NativeInstruction, Found>; removed: Mark[] } {
  const sites = sitesOf(il, body);
  const wanted = il.instructions.flatMap(({ offset, allocates }) => (allocates ? [{ offset, ...allocates }] : []));
  const helpers = body.instructions.filter((each) => helperOf(each) === 'allocation');
  const hasInlined = body.inlining.some(({ refusal }) => refusal === undefined);
  const ordered = wanted.toSorted((a, b) => Number(b.certain) - Number(a.certain));
  const pairs = pairUp(ordered, helpers, sites, (site, helper, near) => {
    return (
      hasShapeOf(site.type, helper) &&
      !helper.inlined &&
      (near || (site.certain && (!hasInlined || sites.codeAt(site.offset).length === 0)))
    );
  });
  const made = new Map<NativeInstruction, Found>();
  for (const [{ kind, type }, helper] of pairs)
    made.set(helper, { kind, text: kind === 'boxing' ? `boxes ${type}` : `allocates ${type}` });
  const unexplained = helpers.filter((helper) => !made.has(helper));
  // A helper that no site claims may be this one's, and equal code on two paths may have been merged.
  const mayRemain = (site: (typeof wanted)[number]) =>
    unexplained.some(
      (helper) => hasShapeOf(site.type, helper) && (!helper.inlined || sites.codeAt(site.offset).includes(helper)),
    ) || [...pairs.keys()].some((other) => other.type === site.type && !sites.areTogether(other.offset, site.offset));
  const gone = wanted.filter(
    (site) => site.certain && !pairs.has(site) && sites.isCovered(site.offset) && !mayRemain(site),
  );
  const removed = gone.map(({ kind, type, offset }): Mark => {
    const text = `${kind === 'boxing' ? 'the boxing of' : 'new'} ${type} is in the IL but not in the code`;
    return { kind: 'removed-allocation', text, ...placeOf(il, offset) };
  });
  return { made, removed };
}
