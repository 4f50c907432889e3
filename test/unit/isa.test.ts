import { describe, expect, test } from 'vitest';
import * as classify from '../../src/isa/classify.js';
import { ilFlow, innermostLoops, outermostLoops, successorsOf } from '../../src/isa/control-flow.js';
import { loadDecoder } from '../../src/isa/cpus.js';
import { listedCallee, listedFlow } from '../../src/isa/jit-syntax.js';
import { withLabels } from '../../src/isa/labels.js';
import { x64Decoder } from '../../src/isa/x64/decoder.js';
import { pointerArgument } from '../../src/isa/x64/idioms.js';
import { frameShapeOf, returnSlotAt } from '../../src/isa/x64/stack-frames.js';
import { x64Flow, x64Syntax } from '../../src/isa/x64/syntax.js';

const namedCalls = {
  rangeFailure: { kind: 'helper', helper: 'bounds-failure' },
  throwHelper: { kind: 'direct' },
  '[rax+0x20]': { kind: 'virtual' },
};

/** Each line is an instruction whose offset is its index. A jump's operand is the index that it goes to. */
function code(...lines: string[]) {
  return lines.map((line, offset) => {
    const [, mnemonic, operands] = /^((?:lock )?\S+) ?(.*)$/.exec(line);
    const targets = mnemonic.startsWith('j') ? [Number(operands)] : [];
    return { offset, mnemonic, operands, targets, flow: x64Flow(mnemonic), call: namedCalls[operands] };
  });
}

const classifyCode = (body) => classify.classifyCode(body, x64Syntax);
const classOf = (line: string) => classifyCode(code(line))[0];
const checksIn = (...lines: string[]) => classifyCode(code(...lines)).flatMap((each, i) => (each.boundsCheck ? i : []));
const start = 0x1000;
const decode = (hex: string) => x64Decoder.decode(Buffer.from(hex.replaceAll(' ', ''), 'hex'), start);

describe('a bounds check', () => {
  test('is any branch that leads to the named failure, on either path', () => {
    expect(checksIn('test eax, eax', 'je 3', 'ret', 'mov edi, 1', 'jmp 5', 'call rangeFailure')).toEqual([1]);
    expect(checksIn('cmp eax, ecx', 'jb 3', 'call rangeFailure', 'ret')).toEqual([1]);
  });

  test('is not the branch before it, nor one to another method that throws', () => {
    expect(checksIn('jle 2', 'jae 3', 'ret', 'call rangeFailure', 'int3')).toEqual([1]);
    expect(checksIn('cmp eax, ecx', 'jae 3', 'ret', 'call throwHelper', 'int3')).toEqual([]);
  });

  test('is known by its shape where the callee has no name', () => {
    expect(checksIn('cmp eax, ecx', 'jae 3', 'ret', 'call 0x7F00', 'int3')).toEqual([1]);
    expect(checksIn('cmp ecx, 4', 'jbe 3', 'ret', 'call 0x7F00', 'int3')).toEqual([1]);
    expect(checksIn('cmp eax, ecx', 'jb 4', 'call 0x7F00', 'int3', 'ret')).toEqual([1]);
  });

  test.for([
    ['the test of a slice, which may end at the length', ['ja 2', 'ret', 'call 0x7F00', 'int3']],
    ['a signed comparison', ['jge 2', 'ret', 'call 0x7F00', 'int3']],
    ['a call that returns', ['jae 2', 'ret', 'call 0x7F00', 'ret']],
    ['a throw helper with an argument', ['jae 2', 'ret', 'mov edi, 7', 'call 0x7F00', 'int3']],
  ])('is not %s', ([, lines]) => expect(checksIn(...lines)).toEqual([]));
});

describe('a vector instruction', () => {
  test.for([
    ['paddd xmm0, xmm1', 128],
    ['vpaddd ymm0, ymm0, ymmword ptr [rax]', 256],
    ['vmulps zmm0, zmm1, zmm2', 512],
    ['vandps ymm0, ymm0, ymm1', 256],
    ['vandps xmm0, xmm0, xmm1', undefined],
    ['vaddsd xmm0, xmm0, xmm1', undefined],
    ['vxorps ymm0, ymm0, ymm0', undefined],
    ['vcvtsi2sd xmm0, xmm0, eax', undefined],
    ['popcnt eax, ecx', undefined],
  ])('%s has the width %s', ([line, bits]) => expect(classOf(line).vectorBits).toBe(bits));

  test('is a wide move only in a loop, and only to or from data', () => {
    const inLoop = (line: string) => classifyCode(code(line, 'dec ecx', 'jne 0'))[0].vectorBits;
    expect(classOf('vmovups ymmword ptr [rdi], ymm0').vectorBits).toBeUndefined();
    expect(inLoop('vmovups ymmword ptr [rdi], ymm0')).toBe(256);
    expect(inLoop('vmovdqu32 zmm0, zmmword ptr [r8+rax]')).toBe(512);
    expect(inLoop('vmovdqa xmmword ptr [rbp+rax-0x40], xmm8')).toBeUndefined();
    expect(inLoop('vmovaps xmm0, xmm1')).toBeUndefined();
    expect(inLoop('vmovsd xmm0, qword ptr [rdi]')).toBeUndefined();
  });
});

test.for([
  ['idiv rcx', 'divide'],
  ['vsqrtsd xmm0, xmm0, xmm0', 'divide'],
  ['lock xadd qword ptr [rdi], rax', 'synchronize'],
  ['xchg qword ptr [rdi], rax', 'synchronize'],
  ['xchg ax, ax', undefined],
  ['dec eax', 'count'],
  ['inc dword ptr [rdi]', undefined],
  ['cmp eax, 0x1F4', 'compare'],
  ['cmp eax, dword ptr [rdi+8]', undefined],
  ['imul eax, ecx', undefined],
])('the operation of %s is %s', ([line, operation]) => expect(classOf(line).operation).toBe(operation));

test('the stack, constants and the name of a callee are no use of a pointer', () => {
  const lines = ['mov eax, [r10+8]', 'mov eax, [rbp-4]', 'vmovsd xmm0, [reloc @RWD00]', 'call [runtime stub]'];
  expect(lines.map((line) => classOf(line).usesPointer)).toEqual([true, undefined, undefined, undefined]);
});

test('a guard compares with an address, and has a virtual call on one path', () => {
  const isGuard = (load: string, call: string) => {
    const body = code(load, 'cmp qword ptr [rdi], rax', 'jne 4', 'ret', call, 'ret');
    return classify.isDevirtualizationGuard(body, successorsOf(body), 2, x64Syntax);
  };
  expect(isGuard('mov rax, 0x7F12345678', 'call [rax+0x20]')).toBe(true);
  expect(isGuard('mov rax, 5', 'call [rax+0x20]')).toBe(false);
  expect(isGuard('mov rax, 0x7F12345678', 'call throwHelper')).toBe(false);
});

test('a loop is a cycle in the flow, and not any backward jump', () => {
  // 1 to 4 is a loop around the loop from 2 to 3. 6 is a rare block that jumps back to 5.
  const successors = successorsOf(code('je 6', 'nop', 'nop', 'jne 2', 'jne 1', 'ret', 'jmp 5'));
  const loops = innermostLoops(successors);
  const members = [0, 1, 2, 3, 4, 5, 6].map((i) => loops.get(i)?.toSorted().join('') ?? '');
  expect(members).toEqual(['', '1234', '23', '23', '1234', '', '']);
  expect(outermostLoops(successors).map((loop) => loop.toSorted())).toEqual([[1, 2, 3, 4]]);
});

test('IL has the same kinds of flow', () => {
  const names = ['add', 'ret', 'throw', 'endfinally'];
  expect(names.map((name) => ilFlow({ name, targets: [] }))).toEqual(['next', 'return', 'stop', 'return']);
  const jumps = ['br.s', 'leave', 'brtrue'];
  expect(jumps.map((name) => ilFlow({ name, targets: [0] }))).toEqual(['jump', 'jump', 'branch']);
});

describe('a saved method', () => {
  const text = code('jae 2', 'ret', 'call [runtime stub]', 'int3').map(({ flow, call, ...saved }) => saved);

  test('is classified from its text if it has no classes', () => {
    expect(classify.classifiedInstructions({ instructions: text })[0]).toMatchObject({
      flow: 'branch',
      boundsCheck: true,
    });
  });

  test('keeps the classes that it has, whatever its text says', () => {
    const instructions = text.map((saved) => ({ ...saved, flow: 'next', operation: 'divide' }));
    expect(classify.classifiedInstructions({ instructions })).toEqual(instructions);
  });
});

describe('the decoder', () => {
  // This is Fill.Plain of examples/Fill.cs, as .NET 10 compiles it.
  const fill = decode(
    '55 488BEC 33C0 488B4F08 83790800 7E16 488BD1 3B4208 7310 8D3C00 897C8210 FFC0 394108 7FEA 5D C3 E800100000 CC',
  );

  test('gives instructions in which the loop and its bounds check are found', () => {
    const body = fill.map((each) => withLabels(each, start, 46));
    const classes = classifyCode(body);
    expect(body.filter((_, i) => classes[i].boundsCheck)).toMatchObject([{ offset: 22, operands: 'L0028' }]);
    const inLoop = [...innermostLoops(successorsOf(body)).keys()].map((i) => body[i].offset);
    expect(inLoop.sort((a, b) => a - b)).toEqual([16, 19, 22, 24, 27, 31, 33, 36]);
  });

  test('agrees on the flow with what is read from the text', () => {
    // These are jmp rax, call [rax], ud2, lock xadd, rep stosb and a byte that is no instruction.
    const all = [...fill, ...decode('FFE0 FF10 0F0B F00FC107 F3AA 06')];
    expect(all.map(({ mnemonic }) => x64Flow(mnemonic))).toEqual(all.map(({ flow }) => flow));
  });

  test('knows where the return address is in the prolog, the body and the epilog', () => {
    const slots = (body, indexes) => indexes.map((i) => returnSlotAt(body, frameShapeOf(body), i));
    expect(slots(fill, [0, 1, 8, 14, 15])).toEqual([0, 8, 'frame-pointer', 'frame-pointer', 0]);
    // This is push rbx; sub rsp, 0x10; inc eax; add rsp, 0x10; pop rbx; ret.
    expect(slots(decode('53 4883EC10 FFC0 4883C410 5B C3'), [0, 1, 2, 3, 4, 5])).toEqual([0, 8, 24, 24, 8, 0]);
  });

  test('finds the pointer that a call is given, also through another register', () => {
    expect(pointerArgument(decode('48BF B8CBB1B7C87F0000 E800000000 488BD8'), 1)).toBe(0x7fc8b7b1cbb8);
    expect(pointerArgument(decode('48BB B8CBB1B7C87F0000 488BFB E800000000 488BD8'), 2)).toBe(0x7fc8b7b1cbb8);
    // Here a bounds check comes before the result is used.
    expect(pointerArgument(decode('48BF B8CBB1B7C87F0000 E800000000 85DB 7410 0FB64010'), 1)).toBe(0x7fc8b7b1cbb8);
    expect(pointerArgument(decode('48C7C705000000 E800000000 488BD8'), 1)).toBeUndefined();
  });

  test("leaves out Mono's constants, and writes its padding as nop", () => {
    // The first instruction reads the constant at offset 12, which would decode as returns.
    const body = x64Decoder.mono.codeIn(decode('F20F100504000000 488BED C3 C3C3C3C3C3C3C3C3'), start);
    expect(body.map(({ mnemonic }) => mnemonic)).toEqual(['movsd', 'nop', 'ret']);
  });

  test('is missing for a CPU that has no row', async () => expect(await loadDecoder('riscv64')).toBeUndefined());
});

describe("the JIT's listing", () => {
  test.for([
    ['call', 'call bl blr'],
    ['jump', 'jmp tail.jmp rex.jmp b br'],
    ['branch', 'jae beq bhs bne cbz tbnz'],
    ['stop', 'int3 brk brk_unix'],
    ['next', 'bt bts bsr blsr bic bfi'],
  ])('has the flow %s in %s', ([flow, mnemonics]) => {
    for (const mnemonic of mnemonics.split(' ')) expect(listedFlow(mnemonic), mnemonic).toBe(flow);
  });

  test('names the callee, and the slot of a virtual call', () => {
    expect(listedCallee('[C:M():int]')).toEqual({ name: 'C:M():int' });
    expect(listedCallee('[rax+0x20]C:M():int:this')).toEqual({ name: 'C:M():int:this', slot: '[rax+0x20]' });
    expect(listedCallee('rax ; C:M():int')).toEqual({ name: 'C:M():int' });
  });
});

test('addresses are masked for a diff, and other constants are not', () => {
  const masked = (...lines: string[]) => x64Syntax.maskAddresses(code(...lines), 0);
  expect(masked('mov rdi, 0x7FC8B7B1CBB8')).toBe('rdi, ADDRESS');
  expect(masked('mov edi, 0x4000')).toBe('edi, 0x4000');
  expect(masked('mov r11, 0x40001000', 'call r11 C.M()')).toBe('r11, ADDRESS');
});

test('a 64-bit constant keeps its upper half', () => {
  const [one] = x64Decoder.decode(Buffer.from('48b8000000000000f03f', 'hex'), 0);
  expect(one.operands).toBe('rax, 0x3FF0000000000000');
});

test('a loop waits for the longest chain that runs from one round into the next', () => {
  const { carriedCycles } = x64Syntax;
  const counter = ['inc ecx', 'cmp ecx, edx', 'jl 0'];
  const sums = (...registers) => registers.map((name) => `vaddsd ${name}, ${name}, qword ptr [rax+rcx*8]`);
  const one = carriedCycles(code(...sums('xmm0'), ...counter));
  expect(carriedCycles(code(...counter))).toBe(1);
  expect(one).toBeGreaterThan(2);
  expect(carriedCycles(code(...sums('xmm0', 'xmm1'), ...counter))).toBe(one);
  expect(carriedCycles(code(...sums('xmm0', 'xmm0'), ...counter))).toBe(2 * one);
});
