// The second pass over a recording turns each sample of CPU time into a Sample, whichever sampler took it.

import { threadSampleOf } from '../../formats/gc-events.js';
import { readNettrace } from '../../formats/nettrace.js';
import type { PerfSample } from '../../formats/perf-records.js';
import { chunksOf } from '../../host/files.js';
import { covering } from '../../model/code.js';
import { at, groupBy } from '../../model/collections.js';
import type { Clue } from '../../symbols/clues.js';
import type { Pause } from '../../symbols/gc-log.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { type IndexedRecording, isWithin } from './indexed-recording.js';
import type { Recording } from './record.js';
import type { Sample } from './sample.js';
import { allocatorRepair, charged, isManaged, rows } from './stacks.js';
import { unwind } from './unwind.js';

type SampleVisitor = (sample: Sample) => void;

/** Such a thread exists only because the process is being watched. */
export const isInstrument = (threadName: string | undefined) =>
  threadName === 'jitlens' || threadName === '.NET EventPipe';

export function visitSamples(evidence: IndexedRecording, visit: SampleVisitor): void {
  if (evidence.recording.samples || evidence.recording.perfData) visitKernelSamples(evidence, visit);
  else visitThreadSamples(evidence, visit);
}

/** Returns a function that names a stack which the runtime walked, once for each stack. `row` is put on top of each. */
export function eventStacks(
  { stacks }: IndexedRecording,
  row?: Frame,
): (stack: readonly number[], timeNs: number, seen?: () => Clue) => Frame[] {
  const known = new WeakMap<readonly number[], Frame[]>();
  return (stack, timeNs, seen) => {
    let frames = known.get(stack);
    if (frames) return frames;
    frames = stacks.frames(stack, timeNs, 'return', seen?.());
    const isBlocked = row === rows.outside && frames.some(({ category }) => category === 'blocking');
    frames = row ? charged(frames, isBlocked ? rows.waiting : row) : frames;
    known.set(stack, frames);
    return frames;
  };
}

const gcCollect: Frame = { name: 'System.GC.Collect()', kind: 'framework', category: 'forced-gc' };

/** Returns a function that names the stack which asked for a pause, with the collector's row on top. */
export function pauseStacks(evidence: IndexedRecording): (pause: Pause) => Frame[] {
  const framesOf = eventStacks(evidence, rows.gc);
  return ({ stack, offset, isInduced }) => {
    const frames = framesOf(stack, offset, () =>
      isInduced ? { kind: 'call', symbol: 'Collect' } : { kind: 'allocation' },
    );
    const isCallInlined = isInduced && !frames.some(({ category }) => category === 'forced-gc');
    return isCallInlined ? frames.toSpliced(-1, 0, gcCollect) : frames;
  };
}

/** Returns the recording with at most so many of its samples, each of which also stands for those that are left out. */
export function withFewerSamples(evidence: IndexedRecording, most: number): IndexedRecording {
  const { samples } = evidence.recording;
  if (samples?.source !== 'kernel') return evidence;
  let count = 0;
  evidence.readSamples(({ timeNs }) => {
    if (isWithin(evidence.windows, timeNs)) count++;
  });
  const stride = Math.max(1, Math.ceil(count / most));
  return {
    ...evidence,
    readSamples(onSample) {
      let seen = 0;
      evidence.readSamples((sample) => {
        if (seen++ % stride === 0) onSample({ ...sample, period: stride * (sample.period ?? samples.periodNs) });
      });
    },
  };
}

function visitKernelSamples(evidence: IndexedRecording, visit: SampleVisitor): void {
  const { recording, threadNames, windows, perfInfo } = evidence;
  const nameStack = kernelStacks(evidence);
  evidence.readSamples((record) => {
    if (!isWithin(windows, record.timeNs)) return;
    // The children of a program share its file of samples.
    if (isInstrument(threadNames.get(record.thread)) || (recording.isAttached && record.pid !== recording.pid)) return;
    const { timeNs } = record;
    const { frames, forThread } = nameStack(record);
    const thread = forThread ?? recording.samples?.innerIds?.get(record.thread) ?? record.thread;
    const { scale = 1 } = covering(recording.samples?.scales ?? [], timeNs) ?? {};
    const weight = scale * (record.period ?? recording.samples?.periodNs ?? perfInfo?.period ?? 1);
    // Only a thread that has a CPU leaves such a sample.
    visit({ thread, timeNs, state: 'running', frames, weight });
  });
}

/**
 * Returns a function that gives the frames of the kernel's samples. It must be given them in their order. The server
 * collector has threads of its own, and `forThread` is the one that asked for their work.
 */
function kernelStacks(evidence: IndexedRecording): (sample: PerfSample) => { frames: Frame[]; forThread?: number } {
  const { recording, stacks, gc, threadNames } = evidence;
  const askedForGc = pauseStacks(evidence);
  const withAllocator = allocatorRepair();
  const isWalked = recording.samples?.source === 'suspension';
  return (sample) => {
    if (sample.pid !== recording.pid) return { frames: [rows.children] };
    const { timeNs, inKernel } = sample;
    const addresses =
      isWalked || sample.chain.length === 0 ? sample.chain : unwind(sample, stacks.symbols, stacks.isBrief);
    const frames = stacks.frames(addresses, timeNs, inKernel ? 'exact' : 'timer');

    // The collector has no symbols. It is whatever the runtime does while the program is paused, and all that its threads do.
    const pause = covering(gc.pauses, timeNs);
    if (pause && timeNs < pause.endNs && mayBeCollector(frames))
      return pause.stack.length > 0
        ? { frames: askedForGc(pause), forThread: pause.thread }
        : { frames: charged(frames, rows.gc) };
    const threadName = threadNames.get(sample.thread) ?? '';
    if (/^(\.NET BGC|SGen worker)/.test(threadName)) return { frames: [rows.backgroundGc] };
    if (threadName.startsWith('.NET Server GC')) return { frames: [rows.gc] };

    const whole = isWalked ? frames : withAllocator(frames);
    const leaf = frames.at(-1);
    return { frames: inKernel && leaf !== rows.jit && leaf !== rows.gc ? [...whole, rows.kernel] : whole };
  };
}

function mayBeCollector(frames: Frame[]): boolean {
  const leaf = frames.at(-1);
  if (leaf && (isManaged(leaf) || leaf === rows.jit)) return false;
  return frames.includes(rows.runtime) || !frames.some(isManaged);
}

/** A longer gap means that the sampler itself was held up. */
const longestTickNs = 50e6;

/** This is what EventPipe noted of one thread in one tick. */
interface ThreadStack {
  thread: number;
  timeNs: number;
  stack: readonly number[];
  managed: boolean;
}

/** EventPipe stops all threads about once a millisecond, and notes each one's stack, running or not. */
function visitThreadSamples(evidence: IndexedRecording, visit: SampleVisitor): void {
  const { recording, gc, windows } = evidence;
  if (!recording.trace) return;
  const managedStacks = eventStacks(evidence);
  const outsideStacks = eventStacks(evidence, rows.outside);
  const compilingStacks = eventStacks(evidence, rows.jit);
  const collectingStacks = pauseStacks(evidence);
  const isCompiling = compilingThreads(evidence);
  let nextPause = 0;

  /**
   * EventPipe cannot sample during a collection, so each pause is one sample of its exact length. Returns their sum.
   */
  const visitPausesUntil = (endNs: number) => {
    let pausedNs = 0;
    for (let pause = gc.pauses[nextPause]; pause && pause.offset < endNs; pause = gc.pauses[++nextPause]) {
      const { thread, offset: timeNs } = pause;
      const weight = pause.endNs - timeNs;
      pausedNs += weight;
      if (isWithin(windows, timeNs))
        visit({ thread, timeNs, state: 'running', frames: collectingStacks(pause), weight });
    }
    return pausedNs;
  };

  const visitTick = (tick: ThreadStack[], endNs: number) => {
    const { timeNs } = at(tick, 0);
    const pausedNs = visitPausesUntil(endNs);
    if (!isWithin(windows, timeNs)) return;
    const weight = Math.min(longestTickNs, Math.max(0, endNs - timeNs - pausedNs));
    for (const { thread, stack, managed } of threadsThatCount(tick, recording)) {
      if (isCompiling(thread, timeNs))
        visit({ thread, timeNs, state: 'running', frames: compilingStacks(stack, timeNs), weight });
      else if (managed) visit({ thread, timeNs, state: 'running', frames: managedStacks(stack, timeNs), weight });
      else visit({ thread, timeNs, state: 'waiting', frames: outsideStacks(stack, timeNs), weight });
    }
  };

  let tick: ThreadStack[] = [];
  readNettrace(chunksOf(recording.trace), recording.trace, (event) => {
    const sample = threadSampleOf(event);
    if (!sample) return;
    if (tick.some(({ thread }) => thread === event.thread)) {
      visitTick(tick, event.timeNs);
      tick = [];
    }
    tick.push({ thread: event.thread, timeNs: event.timeNs, stack: event.stack, managed: sample.managed });
  });
}

/**
 * Threads that are outside managed code are mostly idle. So only a program's main thread counts, and only while no other
 * runs.
 */
function threadsThatCount(tick: ThreadStack[], { pid: mainThread, isAttached }: Recording): ThreadStack[] {
  const busy = tick.filter(({ managed }) => managed);
  if (busy.length > 0 || isAttached) return busy;
  return [tick.find(({ thread }) => thread === mainThread) ?? at(tick, 0)];
}

/** Returns a function that says whether a thread was in the JIT at some moment. */
function compilingThreads({ stacks }: IndexedRecording): (thread: number, timeNs: number) => boolean {
  const spans = stacks.symbols.log.bodies
    .map(({ thread, loadedNs, jitNs }) => ({ thread, offset: loadedNs - jitNs, endNs: loadedNs }))
    .sort((a, b) => a.offset - b.offset);
  const byThread = groupBy(spans, ({ thread }) => thread);
  return (thread, timeNs) => timeNs < (covering(byThread.get(thread) ?? [], timeNs)?.endNs ?? 0);
}
