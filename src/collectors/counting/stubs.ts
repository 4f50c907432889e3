// The machine code that counting needs in the measured process. probe/Stubs.cs runs it.
import { type Assembled, assemble } from '../../isa/x64/assembler.js';

export const mostSteps = 200_000;

/** Offsets from the start of the code. The data begins at the first. */
export const cursor = 65_536;
const request = cursor + 8;
export const steps = request + 48;
const end = steps + 8 * mostSteps;
export const dataBytes = end - cursor;

/** In the ucontext_t that a signal handler is given. */
const saved = { rax: 144, rip: 168, flags: 176 };
const trapFlag = 0x100;

const stepping = `
startStepping:
  lea rax, [rip+${steps}]
  mov [rip+${cursor}], rax
  pushfq
  or [rsp], ${trapFlag}       ; the CPU now raises SIGTRAP after each instruction
  popfq
  ret

stopStepping:
  pushfq
  and [rsp], ${~trapFlag}
  popfq
  ret

onTrap:
  mov rax, [rip+${cursor}]
  lea rcx, [rip+${end}]
  cmp rax, rcx
  jae giveUp
  mov rcx, [rdx+${saved.rip}] ; note the address of the instruction that comes next
  mov [rax], rcx
  add rax, 8
  mov [rip+${cursor}], rax
  cmp byte [rcx], 15          ; is it a system call?
  jne goOn
  cmp byte [rcx+1], 5
  jne goOn
  mov rax, [rdx+${saved.rax}] ; a trap kills a thread that blocks signals, and a new one inherits the flag
  cmp rax, 14                 ; rt_sigprocmask
  je giveUp
  cmp rax, 435                ; clone3
  je giveUp
  sub rax, 56                 ; clone, fork, vfork
  cmp rax, 2
  ja goOn
giveUp:
  and [rdx+${saved.flags}], ${~trapFlag}
goOn:
  ret`;

const callgrindRequests = { dump: 0, zero: 1, toggle: 2, instrument: 4, stopInstrumenting: 5 };

/** Valgrind takes these rotations, which add up to none, as a request. rax points at its number and arguments. */
const callgrind = Object.entries(callgrindRequests).map(
  ([name, number]) => `
${name}:
  mov [rip+${request}], ${0x43540000 + number}
  lea rax, [rip+${request}]
  rol rdi, 3
  rol rdi, 13
  rol rdi, 61
  rol rdi, 51
  xchg rbx, rbx
  ret`,
);

type Label = 'startStepping' | 'stopStepping' | 'onTrap' | keyof typeof callgrindRequests;

let assembled: Assembled | undefined;

export function stubs(): { code: Buffer; offsetOf(label: Label): number } {
  assembled ??= assemble([stepping, ...callgrind].join('\n'));
  const { code, labels } = assembled;
  return { code, offsetOf: (label) => labels.get(label) ?? -1 };
}
