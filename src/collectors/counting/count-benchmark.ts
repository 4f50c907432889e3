// Counts one benchmark: in a warm process natively, and if that leaves something out, in another under callgrind.

import type { Caveat } from '../../model/caveats.js';
import { valueIn } from '../../model/counter-names.js';
import type { Counters, Counts } from '../../model/counts.js';
import type { Capability } from '../../model/errors.js';
import { codeMappings } from '../../platform/procfs.js';
import { busyNs, type Slice } from '../../runtimes/probe-client/commands.js';
import { ProbeFailure } from '../../runtimes/probe-client/process.js';
import { mean, sum } from '../../stats/moments.js';
import { methodAt } from '../../symbols/places.js';
import { type IndexedRecording, indexRecording } from '../recording/indexed-recording.js';
import { type RecordSettings, withInstruments } from '../recording/record.js';
import { fixedCalls, type Member, type Pace } from '../timing/member.js';
import type { Trial } from '../timing/trial.js';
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

type Settings = CountSettings & Omit<RecordSettings, 'sampler' | 'periodNs' | 'allocations'> & { folders: string[] };

const unsampled = { sampler: undefined, periodNs: 0, allocations: false };
const measuredNs = 100e6;

/** No CPU runs fewer than 200,000 instructions in this time, short of waiting. */
const tooLongToStepNs = 2e6;

export async function countBenchmark(
  member: Member,
  settings: Settings,
): Promise<{ counts: Counts; caveats: Caveat[] }> {
  const { names, source, hits } = settings;
  const wantsTraced = hits !== undefined || names.some((name) => tracedNames.includes(name));
  const native = await runNatively(member, settings, wantsTraced && (source ?? 'stepped') === 'stepped');
  const { slice, pace } = native;
  const evidence = indexRecording(native.recording, settings.folders);
  const caveats: Caveat[] = [];
  const stepped = native.trace?.ok
    ? analyse(native.trace.value, 'stepped', evidence, slice.ownBytes > 0, hits)
    : undefined;
  const fromStepping = stepped?.counters ?? (native.trace?.ok === false ? unavailable(tracedNames, native.trace) : {});

  // Stepping sees an allocation's fast path only, and callgrind averages over many.
  const lacks = (name: string) =>
    valueIn(native.hardware[name]) === undefined && (!stepped || !tracedNames.includes(name) || slice.ownBytes > 0);
  const isNeeded = names.some((name) => [...tracedNames, ...missNames].includes(name) && lacks(name));
  const run =
    source === 'callgrind' || (!source && isNeeded) ? await runInCallgrind(member, pace, settings) : undefined;
  const simulated = run?.ok
    ? analyse(run.value.trace, 'callgrind', run.value.evidence, slice.ownBytes > 0, hits)
    : undefined;
  const fromCallgrind =
    simulated?.counters ?? (run?.ok === false ? unavailable([...tracedNames, ...missNames], run) : {});

  const codeBytes = codeSizeOf(member, evidence);
  if (run?.ok && codeSizeOf(member, run.value.evidence) !== codeBytes) {
    const text = `Under callgrind its code has ${codeSizeOf(member, run.value.evidence)} bytes and not ${codeBytes}, as when valgrind hides AVX-512. Callgrind's figures are of that code.`;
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
  const counters = bestOf([...offers, kernelFigures(slice, member), size], settings);
  return { counts: { counters, ...(simulated ?? stepped)?.detail }, caveats };
}

async function runNatively(member: Member, settings: Settings, steps: boolean) {
  const { operationsPerInvoke } = member.result;
  const result = await withInstruments(member.venue.runtime, { ...settings, ...unsampled }, ({ instrument }) =>
    withWarmProcess(member, instrument, settings, async (trial) => {
      const { slice, hardware } = await readCountersOf(trial, settings);
      const calls = fixedCalls(member.case) ?? 1;
      const stepNs = ((slice.threadCpuNs || slice.wallNs) / slice.calls) * calls;
      const mappings = canTrace ? codeMappings(trial.process.pid) : [];
      let trace: Capability<Trace> | undefined;
      if (steps) {
        trace =
          !canTrace || stepNs > tooLongToStepNs
            ? { ok: false, ...(canTrace ? tooLong : traceRoute) }
            : await step(trial.process, calls, calls * operationsPerInvoke).catch((error) =>
                engineFailure('Stepping', error),
              );
      }
      return {
        slice,
        hardware,
        trace,
        mappings,
        pace: { ...trial.member.pace, callNs: slice.wallNs / slice.calls } as Pace,
      };
    }),
  );
  return { ...result, recording: { ...result.recording, mappings: result.mappings } };
}

function engineFailure(engine: string, error: unknown): Capability<never> {
  if (!(error instanceof ProbeFailure)) throw error;
  return { ok: false, reason: `${engine} failed: ${error.message.replaceAll('\n', ' ').slice(0, 300)}`, remedy: '' };
}

async function readCountersOf(
  trial: Trial,
  { names, source }: Settings,
): Promise<{ slice: Slice; hardware: Counters }> {
  const events = await openEvents(trial.process, (source ?? 'hardware') === 'hardware' ? neededFor(names) : []);
  trial.extras = { usage: true, countsEvents: events.works };
  await trial.run(0, 0);
  await events.read();
  const slice = await trial.run(measuredNs, 0);
  const all = await events.read();
  // The calling loop has a few instructions of its own, and an empty method its return.
  const empty = events.works ? await trial.runEmpty(1_000_000) : undefined;
  const harness = await events.read();
  const perOperation = Object.entries(all).map(([name, counter]) => {
    if (!('value' in counter)) return [name, counter];
    const own =
      empty && /^(instructions|branches)$/.test(name) ? (valueIn(harness[name]) ?? empty.calls) / empty.calls - 1 : 0;
    return [
      name,
      { ...counter, value: Math.max(0, counter.value / slice.calls - own) / trial.member.result.operationsPerInvoke },
    ];
  });
  return { slice, hardware: Object.fromEntries(perOperation) };
}

function kernelFigures(
  { calls, minorFaults, majorFaults, switches, threadCpuNs, threadCycles }: Slice,
  { result }: Member,
): Counters {
  const operations = calls * result.operationsPerInvoke;
  const pageFaults = minorFaults + majorFaults;
  if (process.platform === 'linux')
    return kernelCounters(
      { pageFaults, minorFaults, majorFaults, contextSwitches: switches, cpuTime: threadCpuNs },
      operations,
    );
  const lacking = unavailable(kernelNames, {
    reason: 'jitlens does not read this on this system.',
    remedy: traceRoute.remedy,
  });
  return {
    ...lacking,
    ...(process.platform === 'win32' && kernelCounters({ pageFaults, cycles: threadCycles }, operations)),
  };
}

async function runInCallgrind(
  member: Member,
  pace: Pace,
  settings: Settings,
): Promise<Capability<{ trace: Trace; evidence: IndexedRecording }>> {
  const valgrind = findValgrind();
  if (!valgrind.ok) return valgrind;
  const callNs = pace.callNs ?? 1;
  const calls = fixedCalls(member.case) ?? Math.max(1, Math.min(10_000, Math.round(0.2e6 / callNs)));
  const seconds = Math.ceil((callNs * calls * slowdown) / 1e9);
  if (seconds * 1000 > settings.timeoutMs / 4)
    return {
      ok: false,
      reason: `One call would take about ${seconds} s under callgrind.`,
      remedy: `Give --timeout ${4 * seconds} or more.`,
    };
  const warmed: Member = {
    ...member,
    pace: { coldStepNs: pace.coldStepNs, tiering: pace.tiering, callNs, cycleNs: null, unrolled: false },
  };
  try {
    const { recording, trace, mappings } = await withInstruments(
      member.venue.runtime,
      { ...settings, ...unsampled },
      ({ instrument, folder }) => {
        const wrap: typeof instrument = (command) =>
          underCallgrind(instrument(command), valgrind.value, folder(), { instrumented: false, collecting: false });
        return withWarmProcess(warmed, wrap, settings, async ({ process }) => ({
          trace: await simulate(process, folder(), calls, calls * member.result.operationsPerInvoke),
          mappings: codeMappings(process.pid),
        }));
      },
    );
    if (trace.entry < lowestCodeAddress && member.venue.runtime.tiered)
      return {
        ok: false,
        reason: 'Valgrind put the code at low addresses, where the JIT silently stops optimizing.',
        remedy: 'Use valgrind 3.19 or later, without a wrapper.',
      };
    return { ok: true, value: { trace, evidence: indexRecording({ ...recording, mappings }, settings.folders) } };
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

/** Of the benchmark's last body, without what it calls. */
function codeSizeOf({ case: { subject } }: Member, { stacks: { symbols } }: IndexedRecording): number | undefined {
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
