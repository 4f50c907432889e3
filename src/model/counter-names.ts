// This file lists the figures that `count` knows, in the order in which it shows them.
import type { Counter } from './counts.js';

export const counterTitles = {
  instructions: 'Instructions',
  branches: 'Branches',
  conditionalBranches: 'Conditional branches',
  branchMisses: 'Branch misses',
  loads: 'Loads',
  stores: 'Stores',
  l1Loads: 'L1 loads',
  l1Misses: 'L1 misses',
  l1InstructionMisses: 'L1 instruction misses',
  cacheReferences: 'Cache references',
  cacheMisses: 'Cache misses',
  tlbMisses: 'TLB misses',
  instructionTlbMisses: 'Instruction TLB misses',
  cycles: 'Cycles',
  ipc: 'Instructions per cycle',
  pageFaults: 'Page faults',
  minorFaults: 'Minor faults',
  majorFaults: 'Major faults',
  contextSwitches: 'Context switches',
  cpuTime: 'CPU time',
  taskClock: 'Task clock',
  userFaults: 'Faults in user code',
  codeSize: 'Code size',
};

export type CounterName = keyof typeof counterTitles;

/** These two are the kernel's software events, which take the same route as the hardware's. */
const onlyWhenAsked = ['taskClock', 'userFaults'];

export const usualCounters = Object.keys(counterTitles).filter((name) => !onlyWhenAsked.includes(name));

/** These are BenchmarkDotNet's names, and perf's. */
const aliases: Record<string, CounterName> = {
  totalissues: 'instructions',
  instructionretired: 'instructions',
  branchinstructions: 'branches',
  branchinstructionretired: 'branches',
  branchmispredictions: 'branchMisses',
  branchmispredictsretired: 'branchMisses',
  totalcycles: 'cycles',
  unhaltedcorecycles: 'cycles',
  llcreference: 'cacheReferences',
  llcmisses: 'cacheMisses',
  l1dcacheloadmisses: 'l1Misses',
  dtlbloadmisses: 'tlbMisses',
};

/** Returns jitlens's name for what a user typed. A raw event, such as "r01c2", keeps its own. */
export function counterNamed(text: string): string | undefined {
  const plain = text.toLowerCase().replace(/[-_ ]/g, '');
  if (/^r[\da-f]{2,13}$/.test(plain)) return plain;
  return (
    Object.keys(counterTitles).find((name) => name.toLowerCase() === plain) ??
    new Map(Object.entries(aliases)).get(plain)
  );
}

export function titleOfCounter(name: string): string {
  return Object.hasOwn(counterTitles, name) ? counterTitles[name as CounterName] : name;
}

/** Returns the names in values such as "A+B" or "A,B". */
export const splitCounters = (values: string[]) => values.flatMap((value) => value.split(/[+,]/)).filter(Boolean);

export const valueIn = (counter: Counter | undefined) => (counter && 'value' in counter ? counter.value : undefined);
