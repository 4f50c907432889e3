// Gathers the evidence for `explain`, each kind from a process of its own. What cannot be had costs only its causes.
import { dirname } from 'node:path';
import { compareTimes } from '../analysis/timing.js';
import { rowsOf } from '../analysis/view.js';
import { findValgrind } from '../collectors/counting/callgrind.js';
import { countBenchmark } from '../collectors/counting/count-benchmark.js';
import { missNames } from '../collectors/counting/executed.js';
import { kernelNames, tracedNames, unavailable } from '../collectors/counting/figures.js';
import { addCaveat, type Member } from '../collectors/timing/member.js';
import { withScratch } from '../host/cache.js';
import { valueIn } from '../model/counter-names.js';
import { UserError } from '../model/errors.js';
import type { CaseResult } from '../model/run.js';
import { ProbeFailure } from '../runtimes/probe-client/process.js';
import { heapObserver } from './gc.js';
import { limitsOf } from './load-suite.js';
import { type Observer, visitorFor } from './observe.js';
import type { BenchOptions } from './options.js';
import { cpuObserver } from './profile.js';
import type { Programs } from './programs.js';

const recordingSeconds = 0.6;
const frequency = 2999;
/** With more than this unaccounted for, the simulator is worth its seconds. */
const tolerableRest = 0.3;
const leadingShare = 0.4;
/** A longer call nearly always has too many instructions to step through, and finding that out takes seconds. */
const longCallNs = 30_000;

/** Those that differ from the reference, with it; or a case that has none. */
function worthStudy<T extends { result: CaseResult }>(all: T[]): T[] {
  const [reference, ...others] = all.filter(({ result }) => result.status === 'ok');
  if (!reference || others.length === 0) return reference && !reference.result.side ? [reference] : [];
  const differing = others.filter(({ result }) =>
    /faster|slower/.test(compareTimes(result, reference.result)?.verdict ?? ''),
  );
  return differing.length > 0 ? [reference, ...differing] : [];
}

const blank = (result: CaseResult): CaseResult => ({ ...result, caveats: [], launches: [] });

export async function studyGroup(members: Member[], options: BenchOptions): Promise<void> {
  const chosen = worthStudy(members);
  for (const member of chosen) {
    member.result.study = {};
    await record(member, cpuObserver(options), options);
    if (member.result.launches.some(({ ownBytes, slices }) => ownBytes > 0 || slices.otherBytes))
      await record(member, heapObserver(options), options);
  }
  await inPairs(chosen, (member) => addCounts(member, false, options));

  const open = rowsOf(members.map(({ result }) => result)).flatMap(({ result, versus, explanation }) => {
    const [first] = explanation?.findings ?? [];
    // Alone, "its own instructions" says nothing of why they take as long as they do.
    // Alignment is blamed only once the misses have been seen to be alike.
    // What is mostly in the runtime is slow to simulate, and its misses would not change the advice.
    const isPlain = first && !/more-work|code-alignment/.test(first.kind) && (first.share ?? 0) >= leadingShare;
    const isOpen =
      !isPlain &&
      explanation &&
      (explanation.unexplained > tolerableRest ||
        first?.kind === 'code-alignment' ||
        (!versus && first?.kind === 'more-work'));
    return isOpen ? [result, versus?.reference.result] : [];
  });
  await inPairs(
    chosen.filter(({ result }) => open.includes(result)),
    (member) => addCounts(member, true, options),
  );
}

/** Counts do not depend on time, so two can be taken at once. */
async function inPairs(members: Member[], work: (member: Member) => Promise<void>): Promise<void> {
  for (let i = 0; i < members.length; i += 2) {
    const pair = members.slice(i, i + 2);
    const mayClash = pair.some(({ result }) => result.caveats.some(({ kind }) => kind === 'isolated'));
    if (mayClash) for (const member of pair) await work(member);
    else
      for (const outcome of await Promise.allSettled(pair.map(work)))
        if (outcome.status === 'rejected') throw outcome.reason;
  }
}

async function attempt(
  member: Member,
  work: (own: Member, scratch: string) => Promise<CaseResult['study']>,
): Promise<void> {
  try {
    const seen = await withScratch((scratch) => work({ ...member, result: blank(member.result) }, scratch));
    member.result.study = { ...member.result.study, ...seen };
  } catch (error) {
    if (!(error instanceof ProbeFailure || error instanceof UserError)) throw error;
    addCaveat(member, 'not-studied', `Some evidence is missing. ${error.message}`);
  }
}

function record(member: Member, observer: Observer, options: BenchOptions): Promise<void> {
  return attempt(member, async (own, scratch) => {
    if (observer.obstacle(own.venue.runtime)) return {};
    await visitorFor({ ...options, durationSeconds: recordingSeconds, frequency }, observer).benchmark(own, scratch);
    const { profile, heap } = own.result;
    return { ...(profile && { profile }), ...(heap && { heap }) };
  });
}

/** The first pass steps. The thorough one simulates, or without valgrind takes what the CPU counts. */
function addCounts(member: Member, thorough: boolean, options: BenchOptions): Promise<void> {
  return attempt(member, async (own, scratch) => {
    const names = [...tracedNames, ...kernelNames, 'codeSize', ...(thorough ? missNames : [])];
    const folders = [dirname(own.venue.assembly), own.venue.runtime.libraries.folder];
    const canSimulate = findValgrind().ok;
    const skipsSteps = !thorough && canSimulate && (member.pace?.callNs ?? 0) > longCallNs;
    const source = thorough ? (canSimulate ? 'callgrind' : undefined) : skipsSteps ? 'hardware' : 'stepped';
    const { counts } = await countBenchmark(own, {
      ...limitsOf(options),
      names,
      scratch,
      folders,
      hits: () => false,
      source,
    });
    const reason = 'The other causes leave too little to explain; "jitlens count" gives them.';
    const first = own.result.study?.counts;
    const counters = { ...unavailable(missNames, { reason }), ...counts.counters };
    if (skipsSteps && valueIn(counters.instructions) === undefined)
      Object.assign(counters, unavailable(tracedNames, { reason }));
    // Where the simulator failed, what was stepped still stands.
    for (const name of tracedNames)
      if (valueIn(counters[name]) === undefined && first?.counters[name]) counters[name] = first.counters[name];
    return { counts: { ...first, ...counts, counters } };
  });
}

/** One more run of each, with both recordings. A program that is not compared keeps its own input and output. */
export async function studyPrograms(launches: Programs['launches'], options: BenchOptions): Promise<void> {
  const [cpu, heap] = [cpuObserver(options), heapObserver(options)];
  for (const { result, ...launch } of launches.length > 1 ? worthStudy(launches) : launches) {
    if (options.signal?.aborted) return;
    const analyse: Observer['analyse'] = (seen) => ({
      ...(!heap.obstacle(launch.runtime) && heap.analyse(seen)),
      ...cpu.analyse(seen),
    });
    const own = blank(result);
    const stdio = result.launches.length > 0 ? 'ignore' : launch.stdio;
    await withScratch((scratch) =>
      visitorFor(options, { ...heap, analyse }).program({ ...launch, stdio }, own, scratch),
    );
    if (result.launches.length === 0) Object.assign(result, { status: own.status, message: own.message });
    else if (own.status !== 'ok') continue;
    result.caveats.push(...own.caveats);
    result.study = { profile: own.profile, heap: own.heap };
  }
}
