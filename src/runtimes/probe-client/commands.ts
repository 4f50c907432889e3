// The probe's commands as functions. Numbers and field orders are those of probe/Program.cs and the files that it calls.
import type { Command } from '../../host/processes.js';
import type { Row, Subject } from '../../model/case.js';
import type { Discovery, MethodInfo } from '../../model/discovery.js';
import { type ProbeLimits, ProbeProcess } from './process.js';
import type { Field } from './wire.js';

const codes = {
  describe: 1,
  listFramework: 2,
  load: 3,
  setup: 4,
  cleanup: 5,
  warm: 6,
  slice: 7,
  collect: 8,
  litter: 9,
  pad: 10,
  locate: 11,
  compile: 12,
  name: 13,
  tryEvent: 14,
  attach: 15,
  detach: 16,
  installStubs: 17,
  callStub: 18,
  between: 19,
  readMemory: 20,
  openCounters: 21,
  readCounters: 22,
};

async function askFor(probe: ProbeProcess, activity: string, fields: Field[]): Promise<unknown> {
  const reply = await probe.ask(activity, fields);
  return 'document' in reply ? reply.document : undefined;
}

async function askOnce(command: Command, limits: ProbeLimits, activity: string, fields: Field[]): Promise<unknown> {
  const probe = new ProbeProcess(command, limits);
  try {
    return await askFor(probe, activity, fields);
  } finally {
    await probe.kill();
  }
}

export async function describe(command: Command, limits: ProbeLimits, assembly: string): Promise<Discovery> {
  return (await askOnce(command, limits, 'listing the benchmarks', [codes.describe, assembly])) as Discovery;
}

/** For each namespace of the framework, its types by CLR name and its extension methods as ".Name". */
export async function listFramework(command: Command, limits: ProbeLimits): Promise<Record<string, string[]>> {
  return (await askOnce(command, limits, "listing the framework's types", [codes.listFramework])) as Record<
    string,
    string[]
  >;
}

async function ask<Name extends string>(
  probe: ProbeProcess,
  activity: string,
  fields: Field[],
  names: readonly Name[] = [],
  plannedNs = 0,
): Promise<Record<Name, number>> {
  const reply = await probe.ask(activity, fields, plannedNs / 1e6);
  const numbers = 'numbers' in reply ? reply.numbers : [];
  return Object.fromEntries(names.map((name, i) => [name, numbers[i]])) as Record<Name, number>;
}

export interface Padding {
  /** 0 to 15. */
  methods: number;
  smallBytes: number;
  largeBytes: number;
  stackBytes: number;
}

export async function pad(
  probe: ProbeProcess,
  { methods, smallBytes, largeBytes, stackBytes }: Padding,
): Promise<void> {
  await ask(probe, 'starting', [codes.pad, methods, smallBytes, largeBytes, stackBytes]);
}

/** Creates the instance and assigns its values. Tells whether a source gave other values than it did when it was listed. */
export async function load(
  probe: ProbeProcess,
  assembly: string,
  subject: Subject,
): Promise<{ valuesChanged: boolean }> {
  const method = (info: MethodInfo | undefined) => [info?.name ?? '', info?.token ?? 0];
  const row = ({ position, values }: Row) => [
    position,
    values.length,
    ...values.flatMap(({ constant, digest }) => (constant ? [1, ...constant] : [0, digest])),
  ];
  const { GlobalSetup, GlobalCleanup, IterationSetup, IterationCleanup } = subject.hooks;
  const fields = [
    ...[
      codes.load,
      assembly,
      subject.build,
      subject.classToken,
      subject.classId,
      ...method(subject.method),
      ...row(subject.arguments),
    ],
    ...[subject.members.length, ...subject.members.flatMap((member) => [member.name, ...row(member.row)])],
    ...[GlobalSetup, GlobalCleanup, IterationSetup, IterationCleanup].flatMap(method),
  ];
  return { valuesChanged: (await ask(probe, 'creating the instance', fields, ['changed'])).changed !== 0 };
}

export async function setup(probe: ProbeProcess): Promise<void> {
  await ask(probe, 'running [GlobalSetup]', [codes.setup]);
}

export async function cleanup(probe: ProbeProcess): Promise<void> {
  await ask(probe, 'running [GlobalCleanup]', [codes.cleanup]);
}

export interface WarmUp {
  callsPerStep: number;
  fewestSteps?: number;
  /** It ends after so many steps, and so much time, in which the JIT did nothing. */
  quietSteps?: number;
  quietNs?: number;
  /** No step starts after this, and the first always runs. */
  deadlineNs: number;
}

export async function warm(
  probe: ProbeProcess,
  { callsPerStep, fewestSteps = 1, quietSteps: wanted = 0, quietNs = 0, deadlineNs }: WarmUp,
) {
  const fields = [codes.warm, callsPerStep, fewestSteps, wanted, quietNs, deadlineNs];
  const reply = await probe.ask('running the benchmark', fields, deadlineNs / 1e6);
  const numbers = 'numbers' in reply ? [...reply.numbers] : [];
  const [steps = 0, quietSteps = 0, fastestNs = 0, fastestWithHooksNs = 0] = numbers.slice(-4);
  return { steps, quietSteps, fastestNs, fastestWithHooksNs, firstStepsNs: numbers.slice(0, -4) };
}

export interface SliceOrder {
  /** With `nothing`, the probe waits for `calls` nanoseconds. */
  callee?: 'workload' | 'empty' | 'nothing';
  unrolled: boolean;
  counts?: { threading: boolean; exceptions: boolean };
  timesJit?: boolean;
  /** Whether to count page faults and context switches. */
  usage?: boolean;
  /** Whether the counters that are open should count the calls. */
  countsEvents?: boolean;
  leadInCalls?: number;
  calls: number;
  /** The iteration hooks run around each timing. */
  timings?: number;
  /** Go on for up to this long until a collection has happened. */
  untilCollectionNs?: number;
  /** Start on this one of the cores that the process may use. */
  core?: number | undefined;
}

const figures = [
  'calls',
  'wallNs',
  'threadCpuNs',
  'processCpuNs',
  'waits',
  'ownBytes',
  'allBytes',
  'gen0',
  'gen1',
  'gen2',
  'pausedNs',
  'compiles',
  'workItems',
  'lockContentions',
  'exceptions',
  'jitNs',
  'minorFaults',
  'majorFaults',
  'switches',
  'threadCycles',
] as const;

/** The CPU times are 0 where the system does not give them. Collections are cumulative: gen0 includes the others. */
export type Slice = Record<(typeof figures)[number], number>;

/** A slice's time without preemption, for sizing later ones. What is reported follows the stricter rule of the analysis. */
export function busyNs({ wallNs, threadCpuNs, waits }: Slice): number {
  return waits === 0 && threadCpuNs > 0 ? Math.min(wallNs, threadCpuNs) : wallNs;
}

export function slice(probe: ProbeProcess, order: SliceOrder): Promise<Slice> {
  const { callee = 'workload', unrolled, counts, leadInCalls = 0, calls, timings = 1, untilCollectionNs = 0 } = order;
  const wanted = [counts?.threading, counts?.exceptions, order.timesJit, order.usage, order.countsEvents];
  const extras = wanted.reduce((bits, on, i) => bits | (Number(on ?? false) << i), 0);
  const what = ['workload', 'empty', 'nothing'].indexOf(callee);
  const fields = [
    codes.slice,
    what,
    Number(unrolled),
    extras,
    leadInCalls,
    calls,
    timings,
    untilCollectionNs,
    order.core ?? -1,
  ];
  return ask(probe, 'running the benchmark', fields, figures, untilCollectionNs);
}

/** Gives the bytes that are alive. */
export async function collect(probe: ProbeProcess): Promise<number> {
  return (await ask(probe, 'collecting garbage', [codes.collect], ['bytes'])).bytes;
}

/** Allocates garbage up to a number of bytes or the next collection, and gives the bytes allocated. */
export async function litter(probe: ProbeProcess, bytes: number): Promise<number> {
  return (await ask(probe, 'priming the heap', [codes.litter, bytes], ['bytes'])).bytes;
}

/** The address of the benchmark's current machine code, where the probe can tell. */
export async function locate(probe: ProbeProcess): Promise<number | undefined> {
  const { address } = await ask(probe, 'running the benchmark', [codes.locate], ['address']);
  return address < 0 ? undefined : address;
}

/** A type by its assembly and its token. */
export interface TypeReference {
  assembly: { name: string; path: string };
  token: number;
  arguments: TypeReference[];
  arrayDepth: number;
}

/** Only Mono gives these. `code` is in Base64, and `ilOffsets` has an entry for each of its bytes. */
export type CompiledCode = Partial<{ start: number; code: string; ilOffsets: number[] }>;

export async function compileMethod(
  probe: ProbeProcess,
  target: string | undefined,
  method: { assembly: TypeReference['assembly']; token: number; ofType: TypeReference[]; ofMethod: TypeReference[] },
): Promise<CompiledCode> {
  const types = (all: TypeReference[]): Field[] => [
    all.length,
    ...all.flatMap((type) => [
      type.assembly.name,
      type.assembly.path,
      type.token,
      ...types(type.arguments),
      type.arrayDepth,
    ]),
  ];
  const fields = [
    target ?? '',
    method.assembly.name,
    method.assembly.path,
    method.token,
    ...types(method.ofType),
    ...types(method.ofMethod),
  ];
  return (await askFor(probe, 'compiling', [codes.compile, ...fields])) as CompiledCode;
}

export async function nameAddresses(probe: ProbeProcess, addresses: number[]): Promise<(string | null)[]> {
  return (await askFor(probe, 'naming calls', [codes.name, addresses.length, ...addresses])) as (string | null)[];
}

/** The number of perf_event_open on this CPU, and a perf_event_attr. */
export interface PerfEvent {
  systemCall: number;
  attributes: Buffer;
}

const eventFields = ({ systemCall, attributes }: PerfEvent) => [systemCall, attributes.toString('base64')];

/** The error number that opening the event gives, or 0. */
export async function tryEvent(probe: ProbeProcess, event: PerfEvent): Promise<number> {
  return (await ask(probe, 'asking the kernel', [codes.tryEvent, ...eventFields(event)], ['error'])).error;
}

/** Copies the samples of another process's threads to a file, until it is detached. Gives an error number, or 0. */
export async function attachSampler(
  probe: ProbeProcess,
  file: string,
  event: PerfEvent,
  threads: number[],
  cpus: number[],
): Promise<number> {
  const fields = [codes.attach, file, ...eventFields(event), threads.length, ...threads, cpus.length, ...cpus];
  return (await ask(probe, 'starting to sample', fields, ['error'])).error;
}

export async function detachSampler(probe: ProbeProcess): Promise<void> {
  await ask(probe, 'saving the samples', [codes.detach]);
}

/** Opens a group of events for a thread, or for the probe's own if that is 0. Gives an error number, or 0, for each. */
export async function openCounters(probe: ProbeProcess, thread: number, group: PerfEvent[]): Promise<number[]> {
  const reply = await probe.ask('opening counters', [
    codes.openCounters,
    thread,
    group.length,
    ...group.flatMap(eventFields),
  ]);
  return 'numbers' in reply ? reply.numbers : [];
}

/** For each event that is open: its count, the time that it was on, and the time that it had a counter. */
export async function readCounters(probe: ProbeProcess): Promise<number[][]> {
  return (await askFor(probe, 'reading counters', [codes.readCounters])) as number[][];
}

/** Gives the address of the code. `trapHandler` is an offset in it, or -1. */
export async function installStubs(
  probe: ProbeProcess,
  code: Buffer,
  dataBytes: number,
  trapHandler: number,
): Promise<number> {
  return (
    await ask(
      probe,
      'preparing to count',
      [codes.installStubs, code.toString('base64'), dataBytes, trapHandler],
      ['address'],
    )
  ).address;
}

export async function callStub(probe: ProbeProcess, offset: number): Promise<void> {
  await ask(probe, 'counting', [codes.callStub, offset]);
}

/** Calls the benchmark between two stubs, with its iteration hooks outside them. Gives the address that it is called at. */
export async function callBetween(probe: ProbeProcess, on: number, off: number, calls: number): Promise<number> {
  return (await ask(probe, 'counting', [codes.between, on, off, calls], ['entry'])).entry;
}

export async function readMemory(probe: ProbeProcess, addresses: number[], length: number): Promise<Buffer[]> {
  const parts = await askFor(probe, 'reading code', [codes.readMemory, addresses.length, ...addresses, length]);
  return (parts as string[]).map((part) => Buffer.from(part, 'base64'));
}
