import { expect, test } from 'vitest';
import { beforeSkid } from '../../src/collectors/recording/unwind.js';
import { syntaxOf } from '../../src/isa/cpus.js';

const lines = ['add rax, qword ptr [rcx]', 'cqo', 'idiv rdi', 'mov rax, qword ptr [rsi]', 'div rdi', 'mov rax, rdx'];
const instructions = lines.map((text, offset) => {
  const [mnemonic, ...operands] = text.split(' ');
  return { offset, mnemonic, operands: operands.join(' '), flow: 'next', targets: [] };
});

test.for([
  ['cqo', 'add rax, qword ptr [rcx]'],
  ['idiv rdi', 'idiv rdi'],
  ['mov rax, qword ptr [rsi]', 'idiv rdi'],
  ['div rdi', 'mov rax, qword ptr [rsi]'],
])('a sample that is reported at %s is charged to %s', ([reported, charged]) => {
  const body = { decoded: instructions, instructions };
  expect(lines[beforeSkid(body, lines.indexOf(reported), syntaxOf('x64'))]).toBe(charged);
});
