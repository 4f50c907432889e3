// This file turns the JIT's listing into instructions that say where they go and what they call.

import type { JitListing } from '../../formats/jit-listing.js';
import { isTailCall, listedCallee, listedFlow, preparedCallee } from '../../isa/jit-syntax.js';
import { type NativeInstruction, nativeLabel } from '../../model/code.js';
import { parseSpelt } from '../../symbols/runtime-names.js';
import { describeHelper } from './helpers.js';

const blockLabel = /(?:SHORT )?(G_M\d+_IG\d+)/g;

export function instructionsOf({ instructions, labels, data }: JitListing): {
  instructions: NativeInstruction[];
  data: string[];
} {
  const blocksIn = (text: string) =>
    [...text.matchAll(blockLabel)].flatMap(([, label = '']) => labels.get(label) ?? []);
  const relabelled = (text: string) => text.replace(blockLabel, (_, label) => nativeLabel(labels.get(label) ?? 0));
  let prepared: string | undefined;
  const converted = instructions.map(({ offset, bytes, mnemonic, operands }): NativeInstruction => {
    prepared = preparedCallee(operands) ?? prepared;
    const flow = listedFlow(mnemonic);
    const plain = { offset, mnemonic, operands: relabelled(operands), targets: [], flow };
    if (mnemonic === 'align') return { ...plain, mnemonic: 'nop', operands: `; ${bytes} bytes that align a loop` };
    const blocks = blocksIn(operands);
    if (blocks.length > 0) return flow === 'jump' || flow === 'branch' ? { ...plain, targets: blocks } : plain;
    if (flow !== 'call' && flow !== 'jump') return plain;

    const named = nameCall(operands, prepared);
    prepared = undefined;
    // A jump through a register to no known method is a switch.
    const isSwitch = flow === 'jump' && !isTailCall(mnemonic) && named.call?.kind === 'indirect';
    return isSwitch ? { ...plain, targets: blocksIn(data.join()) } : { ...plain, ...named };
  });
  return { instructions: converted, data: data.map(relabelled) };
}

function nameCall(operands: string, prepared: string | undefined): Pick<NativeInstruction, 'operands' | 'call'> {
  const { name: target, slot } = listedCallee(operands, prepared);
  const helper = /^CORINFO_HELP_(\w+)/.exec(target)?.[1];
  if (helper) {
    const { words, kind } = describeHelper(helper);
    return { operands: `<${words}>`, call: { kind: 'helper', helper: kind } };
  }
  const method = parseSpelt(target);
  if (!method) return { operands, call: { kind: 'indirect' } };
  // List<T> and the like check their own bounds, and throw through a method.
  if (/^Throw(IndexOutOfRange|ArgumentOutOfRange_IndexMustBeLess)Exception$/.test(method.key.name))
    return { operands: method.shown, call: { kind: 'helper', helper: 'bounds-failure' } };
  if (slot) return { operands: `${slot} ${method.shown}`, call: { kind: 'virtual', method: method.key } };
  return { operands: method.shown, call: { kind: 'direct', method: method.key } };
}
