// From the JIT's listing to instructions that say where they go and what they call. It knows x64 and arm64.
import type { JitListing, ListedInstruction } from '../../formats/jit-listing.js';
import { type NativeInstruction, nativeLabel } from '../../model/code.js';
import { parseSpelt } from '../../symbols/runtime-names.js';
import { describeHelper } from './helpers.js';

const blockLabel = /(?:SHORT )?(G_M\d+_IG\d+)/g;
const calls = /^(call|tail\.jmp|rex\.jmp|bl|blr)$/;
const jumps = /^(j\w+|b|br|b\.?[a-z]{2}|[ct]bn?z)$/;
const ends = /^(jmp|tail\.jmp|rex\.jmp|ret|int3|ud2|b|br|brk\w*|bkpt)$/;

export function instructionsOf({ instructions, labels, data }: JitListing): {
  instructions: NativeInstruction[];
  data: string[];
} {
  const blocksIn = (text: string) =>
    [...text.matchAll(blockLabel)].flatMap(([, label = '']) => labels.get(label) ?? []);
  const relabelled = (text: string) => text.replace(blockLabel, (_, label) => nativeLabel(labels.get(label) ?? 0));
  // On arm64 a callee's address is built in a register first, and the comment there names it.
  let prepared: string | undefined;
  const converted = instructions.map((listed): NativeInstruction => {
    const { offset, mnemonic, operands } = listed;
    prepared = /\/\/ code for (.+)/.exec(operands)?.[1] ?? prepared;
    const plain = { offset, mnemonic, operands: relabelled(operands), targets: [], continues: !ends.test(mnemonic) };
    const blocks = blocksIn(operands);
    if (mnemonic === 'align')
      return { ...plain, mnemonic: 'nop', operands: `; ${listed.bytes} bytes that align a loop` };
    if (blocks.length > 0) return { ...plain, targets: jumps.test(mnemonic) ? blocks : [] };
    const leaves = mnemonic === 'jmp' || mnemonic === 'b' || mnemonic === 'br';
    if (!calls.test(mnemonic) && !leaves) return plain;
    const named = /^x\w+$/.test(operands) ? prepared : undefined;
    prepared = undefined;
    const call = callOf(listed, named);
    // A jump through a register to no known method is a switch.
    return leaves && call.call?.kind === 'indirect'
      ? { ...plain, targets: blocksIn(data.join()) }
      : { ...plain, ...call };
  });
  return { instructions: converted, data: data.map(relabelled) };
}

function callOf(
  { operands }: ListedInstruction,
  named: string | undefined,
): Pick<NativeInstruction, 'operands' | 'call'> {
  const [, slot, rest] = /^(\[(?:r\w+|x\d+)[^\]]*\]|r\w+ ;)\s*(.*)$/.exec(operands) ?? [];
  const target = named ?? rest ?? operands.replace(/^\[(.*)\]$/, '$1');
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
  if (slot?.startsWith('['))
    return { operands: `${slot} ${method.shown}`, call: { kind: 'virtual', method: method.key } };
  return { operands: method.shown, call: { kind: 'direct', method: method.key } };
}
