// The step that gathers the evidence for `explain`, each kind from a process of its own. Evidence that cannot be had
// costs only the causes that need it.

import { scalesPoorly, threadFactor } from '../analysis/explain/thread-scaling.js';
import { rankMethods } from '../analysis/profile.js';
import { compareTimes } from '../analysis/timing.js';
import { type RowView, rowsOf } from '../analysis/view.js';
import type { ObservedCosts } from '../collectors/collector.js';
import { findValgrind } from '../collectors/counting/callgrind.js';
import { countBenchmark } from '../collectors/counting/count-benchmark.js';
import { missNames } from '../collectors/counting/executed.js';
import { type CountEngine, kernelNames, tracedNames, unavailable } from '../collectors/counting/figures.js';
import { cpuAnalysis, everyAnalysis, heapAnalysis, wallAnalysis } from '../collectors/recording/analyses.js';
import {
  type RecordingAnalysis,
  type RecordingSettings,
  recordingCollector,
} from '../collectors/recording/collector.js';
import { collectorWithSurvivors } from '../collectors/recording/survivor-collector.js';
import { allDone } from '../collectors/timing/timed-process.js';
import { hasCaveat } from '../model/caveats.js';
import { valueIn } from '../model/counter-names.js';
import { UserError, WorkloadFailure } from '../model/errors.js';
import { platform } from '../platform/current.js';
import type { ProbeLimits } from '../runtimes/probe-client/process.js';
import type { Benchmark } from '../targets/workload.js';
import { noteChangedLines } from './changed-lines.js';
import { childCases } from './observe.js';
import {
  type CaseState,
  forEachRunnable,
  isRunnable,
  type RunnableCase,
  type Step,
  type StepContext,
  withContext,
  withFailure,
  withResult,
} from './step.js';

type BenchmarkCase = CaseState & { workload: Benchmark };

/** A benchmark is recorded briefly, so it is sampled three times as often as `profile` does. */
const benchmarkRecording: RecordingSettings = { benchmarkSeconds: 0.6, sampler: 'auto', frequency: 2999 };
/** The timers of Windows do not reach that rate, so its samples are taken for longer. */
const samplingSeconds = platform.samplesBySuspending ? 2 : benchmarkRecording.benchmarkSeconds;
/** With this share of its time in waits, a benchmark is recorded once more, to see what it waits for. */
const notableWaitShare = 0.1;
/** With more than this share of the time unexplained, the simulator is worth its seconds. */
const tolerableRest = 0.3;
/** A first cause with this share is a good answer, whatever else there is. */
const convincingShare = 0.4;
/** A longer call nearly always has too many instructions to step through, and finding that out takes seconds. */
const longCallNs = 30_000;

const gatherEvidence =
  (sourceRoot: string | undefined): Step =>
  async (timed, context) => {
    const { limits } = context;
    const chosen = worthExplaining(timed);
    const show = (cases: CaseState[]) =>
      chosen.length > 1 && context.progress.learned(cases.map(({ result }) => result));
    show(timed);
    const recorded = await forEachRunnable(timed, limits, async (state) => {
      if (!chosen.includes(state)) return state;
      const { workload } = state;
      if (workload.kind !== 'benchmark') return recordWhole(state, sourceRoot, context);
      return recordBenchmark({ ...state, workload }, sourceRoot, limits);
    });
    // One method runs the same instructions on any number of threads.
    if (chosen.some(({ result }) => result.threads !== chosen[0]?.result.threads)) return recorded;
    // Only benchmarks are counted.
    if (!chosen.some(({ workload }) => workload?.kind === 'benchmark')) return recorded;
    show(recorded);
    const counted = await inPairs(recorded, (state) => withCounts(state, 'quick', limits));

    const open = rowsOf(counted.map(({ result }) => result))
      .filter(needsSimulation)
      .flatMap(({ result, versus }) => [result, versus?.reference.result]);
    if (open.length > 0) show(counted);
    return inPairs(counted, async (state) =>
      open.includes(state.result) ? withCounts(state, 'thorough', limits) : state,
    );
  };

/** Source files are also looked for in `sourceRoot`. */
export const evidenceSteps = (sourceRoot: string | undefined) => [gatherEvidence(sourceRoot), noteChangedLines];

/** A program with nothing to compare is not timed, and neither is a process or a file. Each is only recorded. */
export function unlessLoneProgram(timing: Step): Step {
  return async (cases, context) => {
    const runnable = cases.filter(isRunnable);
    return runnable.length === 1 && runnable[0]?.workload.kind !== 'benchmark' ? cases : timing(cases, context);
  };
}

/** Returns the reference and each case that is faster or slower than it. A lone case is returned by itself. */
function worthExplaining(cases: CaseState[]): CaseState[] {
  const [reference, ...others] = cases.filter(isRunnable);
  if (!reference) return [];
  if (others.length === 0) return reference.result.side ? [] : [reference];
  const differing = others.filter(({ result }) => {
    const comparison = compareTimes(result, reference.result);
    if (comparison && threadFactor(result, reference.result) > 1)
      return scalesPoorly(result, reference.result, comparison);
    return comparison?.verdict === 'faster' || comparison?.verdict === 'slower';
  });
  return differing.length > 0 ? [reference, ...differing] : [];
}

function needsSimulation({ result, explanation, versus }: RowView): boolean {
  if (!explanation) return false;
  const [first] = explanation.findings;
  // Alignment is blamed only once the misses have been seen to be alike.
  if (first?.kind === 'code-alignment') return true;
  const isCounted = [result, versus?.reference.result].every(
    (each) => valueIn(each?.study?.counts?.counters.instructions) !== undefined,
  );
  // Without counts, extra work is only inferred, unless it is a known mistake.
  if (first?.kind === 'more-work' && first.inferred && !isCounted) return true;
  // For a lone case, "its own instructions" does not say why they take as long as they do.
  if (first?.kind === 'more-work') return !versus || explanation.unexplained > tolerableRest;
  // Work that is mostly in the runtime is slow to simulate, and its misses would not change the advice.
  return (first?.share ?? 0) < convincingShare && explanation.unexplained > tolerableRest;
}

/**
 * A program gets one more run, with all recordings. If it has not been timed, that run has the user's input and
 * output.
 */
async function recordWhole(
  state: RunnableCase,
  sourceRoot: string | undefined,
  { limits, progress }: StepContext,
): Promise<CaseState[]> {
  const countedRun = state.learned?.countedRun;
  const given = state.workload;
  const workload =
    countedRun && given.kind === 'program' ? { ...given, stdio: 'ignore' as const, input: countedRun.input } : given;
  if (!countedRun && workload.kind === 'program') progress.programStarts();
  const onSecondsLeft = (seconds: number) => progress.observing(0, seconds);
  const hasEvents = workload.kind !== 'program' || !workload.runtime.lacks.includes('events');
  const settings = { ...benchmarkRecording, frequency: undefined, sourceRoot };
  // A running process is watched only once, and for no longer than the user said.
  const collectorFor = workload.kind === 'program' ? collectorWithSurvivors : recordingCollector;
  const collector = collectorFor(hasEvents ? everyAnalysis() : cpuAnalysis('auto'), settings);
  const { value, caveats } = await withContext(state, limits, (context) =>
    collector.collect(workload, { ...context, onSecondsLeft }),
  );
  if (countedRun && value.failure) return [state];
  const notes = workload.kind === 'program' ? state.notes : value.notes;
  const studied = withResult({ ...state, notes }, { study: { ...value.costs, ...value.events } }, caveats);
  // In a comparison, a child would be taken for a third side.
  const children = countedRun ? [] : childCases(state.result, value, (study) => ({ study }));
  return [withFailure(studied, value.failure), ...children];
}

async function recordBenchmark(
  timed: BenchmarkCase,
  sourceRoot: string | undefined,
  limits: ProbeLimits,
): Promise<CaseState> {
  const record = (state: BenchmarkCase, analysis: RecordingAnalysis) =>
    withEvidence(state, async () => {
      const longer = analysis.needsSamples && { benchmarkSeconds: samplingSeconds };
      const collector = collectorWithSurvivors(analysis, { ...benchmarkRecording, ...longer, sourceRoot });
      if (!collector.supports(state.workload).ok) return {};
      return (await withContext(state, limits, (context) => collector.collect(state.workload, context))).value.costs;
    });
  const profiled = await record(withResult(timed, { study: {} }), cpuAnalysis('auto'));
  const allocates = timed.result.launches.some(({ ownBytes, slices }) => ownBytes > 0 || slices.otherBytes);
  const { profile } = profiled.result.study ?? {};
  const waits =
    profile &&
    rankMethods(profile).some(
      ({ category, self }) => /^(native-or-)?waiting$/.test(category ?? '') && self > notableWaitShare,
    );
  const watched = waits ? await record(profiled, wallAnalysis('thorough')) : profiled;
  return allocates ? record(watched, heapAnalysis) : watched;
}

/** The quick pass steps. The thorough one adds the misses: from callgrind, or else from the CPU or from stepping. */
function withCounts(state: BenchmarkCase, pass: 'quick' | 'thorough', limits: ProbeLimits): Promise<BenchmarkCase> {
  const source = countEngine(state, pass);
  const names = [...tracedNames, ...kernelNames, 'codeSize', ...(pass === 'thorough' ? missNames : [])];
  return withEvidence(state, async () => {
    const { value: counts } = await withContext(state, limits, (context) =>
      countBenchmark(state.workload, { names, source, hits: () => false }, context),
    );
    const reason =
      'Their counters take several seconds to collect, so they were skipped. Run "jitlens count" to see them.';
    const lacksInstructions = source === 'hardware' && valueIn(counts.counters.instructions) === undefined;
    const counters = {
      ...unavailable(missNames, { reason }),
      ...counts.counters,
      ...(lacksInstructions && unavailable(tracedNames, { reason })),
    };
    // One kind of simulated miss cannot be ruled out, or blamed, while another may hold the time.
    const misses = missNames.flatMap((name) => counters[name] ?? []);
    const unknown = misses.find((counter) => 'unavailable' in counter);
    if (unknown && misses.some((counter) => 'source' in counter && counter.source === 'simulated'))
      for (const name of missNames) counters[name] = unknown;
    // Where the simulator failed, what was stepped still stands.
    const earlier = state.result.study?.counts;
    for (const name of tracedNames)
      if (valueIn(counters[name]) === undefined && earlier?.counters[name]) counters[name] = earlier.counters[name];
    return { counts: { ...earlier, ...counts, counters } };
  });
}

function countEngine({ learned }: CaseState, pass: 'quick' | 'thorough'): CountEngine | undefined {
  const canSimulate = findValgrind().ok;
  if (pass === 'thorough') return canSimulate ? 'callgrind' : undefined;
  return canSimulate && (learned?.calibration?.callNs ?? 0) > longCallNs ? 'hardware' : 'stepped';
}

async function withEvidence(state: BenchmarkCase, collect: () => Promise<ObservedCosts>): Promise<BenchmarkCase> {
  try {
    return withResult(state, { study: { ...state.result.study, ...(await collect()) } });
  } catch (error) {
    if (!(error instanceof WorkloadFailure || error instanceof UserError)) throw error;
    if (hasCaveat(state.result.caveats, 'not-studied')) return state;
    return withResult(state, {}, [
      {
        kind: 'not-studied',
        text: `Some evidence could not be collected, so a cause may be missing. ${error.message}`,
      },
    ]);
  }
}

/** Works on the benchmarks that have evidence. Counts do not depend on time, so two are taken at once. */
async function inPairs(cases: CaseState[], work: (state: BenchmarkCase) => Promise<CaseState>): Promise<CaseState[]> {
  const isChosen = (state: CaseState): state is BenchmarkCase =>
    state.workload?.kind === 'benchmark' && state.result.study !== undefined;
  const waiting = cases.filter(isChosen);
  const done = new Map<CaseState, CaseState>();
  const workThrough = async () => {
    for (let state = waiting.shift(); state; state = waiting.shift()) done.set(state, await work(state));
  };
  const mayClash = waiting.some(({ result }) => hasCaveat(result.caveats, 'isolated'));
  await allDone(mayClash ? [workThrough()] : [workThrough(), workThrough()]);
  return cases.map((state) => done.get(state) ?? state);
}
