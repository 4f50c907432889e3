// Counts one benchmark: in a warm process natively, and if that leaves something out, in another under callgrind.

import { dirname } from 'node:path';
import type { Command } from '../../host/processes.js';
import type { Caveat } from '../../model/caveats.js';
import { valueIn } from '../../model/counter-names.js';
import type { Counters, Counts } from '../../model/counts.js';
import type { Capability } from '../../model/errors.js';
import { WorkloadFailure } from '../../model/errors.js';
import { platform } from '../../platform/current.js';
import { codeMappings } from '../../platform/procfs.js';
import { busyNs, type Slice } from '../../runtimes/probe-client/commands.js';
import { mean, sum } from '../../stats/moments.js';
import { methodAt } from '../../symbols/places.js';
import type { Benchmark } from '../../targets/workload.js';
import type { CollectContext, Collected } from '../collector.js';
import { type IndexedRecording, indexRecording } from '../recording/indexed-recording.js';
import { withInstruments } from '../recording/record.js';
import { type Calibration, fixedCalls } from '../timing/active-case.js';
import type { BenchmarkProcess } from '../timing/benchmark-process.js';
import { runtimeDelayMs } from '../timing/tiering-delay.js';
import { withWarmProcess } from '../warm-process.js';
import { findValgrind, geometry, lowestCodeAddress, simulate, slowdown, underCallgrind } from './callgrind.js';
import { hitsOf, missNames, ownPart, type Trace, totalsOf, unoptimizedShare } from './executed.js';
import {
  bestOf,
  type CountSettings,
  kernelCounters,
  kernelNames,
  neededFor,
  tracedNames,
  unavailable,
} from './figures.js';
import { openEvents } from './hardware.js';
import { canTrace, step, tooLong, traceRoute } from './stepping.js';

const unsampled = { sampler: undefined, periodNs: 0, allocations: false };
const measuredNs = 100e6;

/** No CPU runs fewer than 200,000 instructions in this time, short of waiting. */
const tooLongToStepNs = 2e6;

export async function countBenchmark(
  benchmark: Benchmark,
  settings: CountSettings,
  context: CollectContext,
): Promise<Collected<Counts>> {
  const { names, source, hits } = settings;
  const wantsTraced = hits !== undefined || names.some((name) => tracedNames.includes(name));
  const native = await runNatively(benchmark, settings, context, wantsTraced && (source ?? 'stepped') === 'stepped');
  const { slice, calibration } = native;
  const evidence = indexRecording(native.recording, codeFolders(benchmark));
  const caveats: Caveat[] = [...native.caveats];
  const stepped = native.trace?.ok
    ? analyse(native.trace.value, 'stepped', evidence, slice.ownBytes > 0, hits)
    : undefined;
  const fromStepping = stepped?.counters ?? (native.trace?.ok === false ? unavailable(tracedNames, native.trace) : {});

  // Stepping sees an allocation's fast path only, and callgrind averages over many.
  const lacks = (name: string) =>
    valueIn(native.hardware[name]) === undefined && (!stepped || !tracedNames.includes(name) || slice.ownBytes > 0);
  const isNeeded = names.some((name) => [...tracedNames, ...missNames].includes(name) && lacks(name));
  const run =
    source === 'callgrind' || (!source && isNeeded) ? await runInCallgrind(benchmark, calibration, context) : undefined;
  const simulated = run?.ok
    ? analyse(run.value.trace, 'callgrind', run.value.evidence, slice.ownBytes > 0, hits)
    : undefined;
  const fromCallgrind =
    simulated?.counters ?? (run?.ok === false ? unavailable([...tracedNames, ...missNames], run) : {});

  const codeBytes = codeSizeOf(benchmark, evidence);
  if (run?.ok && codeSizeOf(benchmark, run.value.evidence) !== codeBytes) {
    const text = `Under callgrind its code has ${codeSizeOf(benchmark, run.value.evidence)} bytes and not ${codeBytes}, as when valgrind hides AVX-512. Callgrind's figures are of that code.`;
    caveats.push({ kind: 'other-code', text });
  }
  if (simulated) caveats.push({ kind: 'simulated', text: `Simulated misses are those of a model: ${geometry}.` });
  if (((stepped ?? simulated)?.unoptimized ?? 0) > 0.05)
    caveats.push({
      kind: 'not-final-tier',
      text: 'Some of the instructions ran in code that the JIT had not optimized yet.',
    });
  if (
    slice.processCpuNs - slice.threadCpuNs > 0.1 * busyNs(slice) ||
    (slice.waits > 2 && slice.threadCpuNs < 0.8 * slice.wallNs) ||
    slice.allBytes > slice.ownBytes + 100_000
  )
    caveats.push({
      kind: 'other-threads',
      text: 'It waits, or has other threads work for it. Only the calling thread is counted.',
    });

  const isExact =
    stepped?.counters.instructions && 'exact' in stepped.counters.instructions && stepped.counters.instructions.exact;
  const offers = isExact
    ? [fromStepping, native.hardware, fromCallgrind]
    : [native.hardware, fromCallgrind, fromStepping];
  const size: Counters = codeBytes
    ? { codeSize: { value: codeBytes, exact: true, source: 'jit' } }
    : unavailable(['codeSize'], { reason: 'The runtime did not tell.' });
  const counters = bestOf([...offers, kernelFigures(slice, benchmark), size], settings);
  return { value: { counters, ...(simulated ?? stepped)?.detail }, caveats };
}

function codeFolders({ assembly, runtime }: Benchmark): string[] {
  return [dirname(assembly), runtime.libraries.folder];
}

async function runNatively(benchmark: Benchmark, settings: CountSettings, context: CollectContext, steps: boolean) {
  const { value, caveats, recording } = await withInstruments(benchmark.runtime, unsampled, context, ({ instrument }) =>
    withWarmProcess(benchmark, instrument, context, async (warm) => {
      const { slice, hardware } = await readCountersOf(warm, settings);
      const mappings = canTrace ? codeMappings(warm.process.pid) : [];
      const trace = steps ? await stepIfShort(warm, slice) : undefined;
      const calibration = { ...warm.active.calibration, callNs: slice.wallNs / slice.calls } as Calibration;
      return { slice, hardware, trace, mappings, calibration };
    }),
  );
  return { ...value, caveats, recording: { ...recording, mappings: value.mappings } };
}

async function stepIfShort({ process, active }: BenchmarkProcess, slice: Slice): Promise<Capability<Trace>> {
  if (!canTrace) return { ok: false, ...traceRoute };
  const calls = fixedCalls(active.workload) ?? 1;
  const callNs = (slice.threadCpuNs || slice.wallNs) / slice.calls;
  if (callNs * calls > tooLongToStepNs) return { ok: false, ...tooLong };
  return step(process, calls, calls * active.operationsPerInvoke).catch((error) => engineFailure('Stepping', error));
}

function engineFailure(engine: string, error: unknown): Capability<never> {
  if (!(error instanceof WorkloadFailure)) throw error;
  return { ok: false, reason: `${engine} failed: ${error.message.replaceAll('\n', ' ').slice(0, 300)}`, remedy: '' };
}

async function readCountersOf(
  warm: BenchmarkProcess,
  { names, source }: CountSettings,
): Promise<{ slice: Slice; hardware: Counters }> {
  const events = await openEvents(warm.process, (source ?? 'hardware') === 'hardware' ? neededFor(names) : []);
  warm.extras = { usage: true, countsEvents: events.works };
  await warm.run(0, 0);
  await events.read();
  const slice = await warm.run(measuredNs, 0);
  const all = await events.read();
  // The calling loop has a few instructions of its own, and an empty method its return.
  const empty = events.works ? await warm.runEmpty(1_000_000) : undefined;
  const harness = await events.read();
  const perOperation = Object.entries(all).map(([name, counter]) => {
    if (!('value' in counter)) return [name, counter];
    const own =
      empty && /^(instructions|branches)$/.test(name) ? (valueIn(harness[name]) ?? empty.calls) / empty.calls - 1 : 0;
    return [
      name,
      { ...counter, value: Math.max(0, counter.value / slice.calls - own) / warm.active.operationsPerInvoke },
    ];
  });
  return { slice, hardware: Object.fromEntries(perOperation) };
}

function kernelFigures(
  { calls, minorFaults, majorFaults, switches, threadCpuNs, threadCycles }: Slice,
  benchmark: Benchmark,
): Counters {
  const figures = {
    pageFaults: minorFaults + majorFaults,
    minorFaults,
    majorFaults,
    contextSwitches: switches,
    cpuTime: threadCpuNs,
    cycles: threadCycles,
  };
  const known = Object.entries(figures).filter(([name]) => platform.systemCounters.includes(name));
  return {
    ...unavailable(kernelNames, { reason: 'jitlens does not read this on this system.', remedy: traceRoute.remedy }),
    ...kernelCounters(Object.fromEntries(known), calls * benchmark.case.label.operationsPerInvoke),
  };
}

async function runInCallgrind(
  benchmark: Benchmark,
  calibration: Calibration,
  context: CollectContext,
): Promise<Capability<{ trace: Trace; evidence: IndexedRecording }>> {
  const valgrind = findValgrind();
  if (!valgrind.ok) return valgrind;
  const callNs = calibration.callNs ?? 1;
  const calls = fixedCalls(benchmark) ?? Math.max(1, Math.min(10_000, Math.round(0.2e6 / callNs)));
  const seconds = Math.ceil((callNs * calls * slowdown) / 1e9);
  if (seconds * 1000 > context.limits.timeoutMs / 4)
    return {
      ok: false,
      reason: `One call would take about ${seconds} s under callgrind.`,
      remedy: `Give --timeout ${4 * seconds} or more.`,
    };
  const { coldStepNs, tiering, delayMs = 1 } = calibration;
  const slowed = { delayMs: delayMs > 1 ? runtimeDelayMs : 1, isSlowed: true };
  // What was learned at full speed stands, so that nothing is calibrated at callgrind's speed.
  const warmed = {
    ...context,
    calibration: { ...slowed, coldStepNs, tiering, callNs, cycleNs: null, unrolled: false },
  };
  const operations = calls * benchmark.case.label.operationsPerInvoke;
  try {
    const { recording, value } = await withInstruments(benchmark.runtime, unsampled, context, (tools) => {
      const wrap = (command: Command) =>
        underCallgrind(tools.instrument(command), valgrind.value, tools.folder(), {
          instrumented: false,
          collecting: false,
        });
      return withWarmProcess(benchmark, wrap, warmed, async ({ process }) => ({
        trace: await simulate(process, tools.folder(), calls, operations),
        mappings: codeMappings(process.pid),
      }));
    });
    const { trace, mappings } = value;
    if (trace.entry < lowestCodeAddress && benchmark.runtime.tiered)
      return {
        ok: false,
        reason: 'Valgrind put the code at low addresses, where the JIT silently stops optimizing.',
        remedy: 'Use valgrind 3.19 or later, without a wrapper.',
      };
    return { ok: true, value: { trace, evidence: indexRecording({ ...recording, mappings }, codeFolders(benchmark)) } };
  } catch (error) {
    return engineFailure('Callgrind', error);
  }
}

function analyse(
  trace: Trace,
  source: 'stepped' | 'callgrind',
  { stacks }: IndexedRecording,
  allocates: boolean,
  wanted: CountSettings['hits'],
) {
  const { operations, effects } = trace;
  const repeats = trace.repeats.map((tally) => ownPart(tally, trace, stacks));
  const totals = repeats.map((tally) => totalsOf(tally, effects));
  const agree = totals.every((each) => JSON.stringify(each) === JSON.stringify(totals[0]));
  const fewest = totals.reduce(
    (best, each, i) => (each.instructions < (totals[best]?.instructions ?? 0) ? i : best),
    0,
  );
  const fastPath = allocates && source === 'stepped';
  const counters: Counters = {};
  for (const name of tracedNames as (keyof (typeof totals)[number])[]) {
    const values = totals.map((each) => each[name] / operations);
    const note = fastPath
      ? "allocation's fast path only"
      : agree || allocates
        ? undefined
        : `repeats gave ${values.map((value) => Number(value.toFixed(1))).join(', ')}`;
    counters[name] = {
      value: fastPath ? (values[fewest] ?? 0) : mean(values),
      exact: agree && !allocates,
      source,
      ...(note && { note }),
    };
  }
  for (const name of source === 'callgrind' ? missNames : []) {
    const value = mean(repeats.map((tally) => sum([...tally.values()].map((costs) => costs[name] ?? 0)))) / operations;
    counters[name] = { value, exact: false, source: 'simulated' };
  }
  const shown = repeats[fewest] ?? new Map();
  return {
    counters,
    unoptimized: unoptimizedShare(shown, stacks),
    detail: wanted && hitsOf(shown, operations, source, stacks, wanted),
  };
}

/** Returns the size of the benchmark's last body, without what it calls. */
function codeSizeOf({ case: { subject } }: Benchmark, { stacks: { symbols } }: IndexedRecording): number | undefined {
  const { log, library } = symbols;
  const own = log.bodies.filter(({ token, module, tier }) => {
    return (
      token === subject.method.token &&
      tier !== 'osr' &&
      methodAt(library, log.moduleOf(module), token)?.assembly.methodName(token) === subject.method.name
    );
  });
  return own.toSorted((a, b) => a.loadedNs - b.loadedNs).at(-1)?.size;
}
