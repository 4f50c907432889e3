// This file holds the machine code that counting needs in the measured process. probe/Stubs.cs runs it.
import { type Assembled, assemble } from './assembler.js';

export const mostSteps = 200_000;

/** These offsets count from the start of the code. The data begins at the first of them. */
export const cursorOffset = 65_536;
const requestOffset = cursorOffset + 8;
export const stepsOffset = requestOffset + 48;
const endOffset = stepsOffset + 8 * mostSteps;

/** One word here is set when a breakpoint is hit. After it come the address and the old value of each word that has one. */
export const breakpointsOffset = endOffset;
export const mostBreakpoints = 4096;
export const stubDataBytes = breakpointsOffset + 16 * (mostBreakpoints + 1) - cursorOffset;

/** A signal handler finds these registers at these offsets in its ucontext_t. */
const saved = { rax: 144, rip: 168, flags: 176 };
const trapFlag = 0x100;

const stepping = `
startStepping:
  lea rax, [rip+${stepsOffset}]
  mov [rip+${cursorOffset}], rax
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
  cmp [rip+${breakpointsOffset + 8}], 0
  jne onBreakpoint
  mov rax, [rip+${cursorOffset}]
  lea rcx, [rip+${endOffset}]
  cmp rax, rcx
  jae giveUp
  mov rcx, [rdx+${saved.rip}] ; note the address of the instruction that comes next
  mov [rax], rcx
  add rax, 8
  mov [rip+${cursorOffset}], rax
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
  ret

onBreakpoint:
  sub [rdx+${saved.rip}], 1   ; go on with the instruction that the breakpoint replaced
  mov [rip+${breakpointsOffset}], 1
removeBreakpoints:
  lea rax, [rip+${breakpointsOffset + 8}]
restoreWord:
  mov rcx, [rax]
  cmp rcx, 0
  je goOn
  mov rsi, [rax+8]
  mov [rcx], rsi
  add rax, 16
  jmp restoreWord`;

const callgrindRequests = { dump: 0, zero: 1, toggle: 2, instrument: 4, stopInstrumenting: 5 };

/** Valgrind takes these rotations, which add up to none, as a request. rax points at its number and arguments. */
const callgrind = Object.entries(callgrindRequests).map(
  ([name, number]) => `
${name}:
  mov [rip+${requestOffset}], ${0x43540000 + number}
  lea rax, [rip+${requestOffset}]
  rol rdi, 3
  rol rdi, 13
  rol rdi, 61
  rol rdi, 51
  xchg rbx, rbx
  ret`,
);

type Label = 'startStepping' | 'stopStepping' | 'onTrap' | 'removeBreakpoints' | keyof typeof callgrindRequests;

let assembled: Assembled | undefined;

export function countingStubs(): { code: Buffer; offsetOf(label: Label): number } {
  assembled ??= assemble([stepping, ...callgrind].join('\n'));
  const { code, labels } = assembled;
  return { code, offsetOf: (label) => labels.get(label) ?? -1 };
}
