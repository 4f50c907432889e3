// The second pass: each sample of CPU time as a stack of frames, from whichever sampler ran.
import { threadSampleOf } from '../../formats/gc-events.js';
import { readNettrace } from '../../formats/nettrace.js';
import { chunksOf } from '../../host/files.js';
import { covering } from '../../model/code.js';
import { groupBy } from '../../model/collections.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { type IndexedRecording, isWithin, readPerfRecords } from './indexed-recording.js';
import { allocatorRepair, charged, isManaged, rows } from './stacks.js';
import { unwind } from './unwind.js';

/** Equal stacks are often given as the same array. */
export type SampleVisitor = (frames: readonly Frame[], weight: number, timeNs: number) => void;

/** Threads that exist only because the process is being watched. */
export const isInstrument = (threadName: string | undefined) => threadName === 'jitlens';

export function visitSamples(evidence: IndexedRecording, visit: SampleVisitor): void {
  if (evidence.recording.samples || evidence.recording.perfData) visitKernelSamples(evidence, visit);
  else visitThreadSamples(evidence, visit);
}

/** The frames of a stack that the runtime walked, worked out once. */
export function eventStacks(
  { stacks }: IndexedRecording,
  row?: Frame,
): (stack: readonly number[], timeNs: number) => Frame[] {
  const known = new WeakMap<readonly number[], Frame[]>();
  return (stack, timeNs) => {
    let frames = known.get(stack);
    if (frames) return frames;
    frames = stacks.frames(stack, timeNs, 'return');
    frames = row ? charged(frames, row) : frames;
    known.set(stack, frames);
    return frames;
  };
}

function visitKernelSamples(evidence: IndexedRecording, visit: SampleVisitor): void {
  const { recording, stacks, gc, threadNames, windows, perfInfo } = evidence;
  const askedForGc = eventStacks(evidence, rows.gc);
  const withAllocator = allocatorRepair();
  readPerfRecords(recording, (sample) => {
    if (sample.kind !== 'sample' || !isWithin(windows, sample.timeNs)) return;
    const { timeNs, inKernel } = sample;
    const thread = threadNames.get(sample.thread) ?? '';
    const weight = sample.period ?? recording.samples?.periodNs ?? perfInfo?.period ?? 1;
    if (isInstrument(thread)) return;
    if (sample.pid !== recording.pid) return visit([rows.children], weight, timeNs);
    const frames =
      sample.chain.length > 0
        ? stacks.frames(unwind(sample, stacks.symbols), timeNs, inKernel ? 'exact' : 'timer')
        : [];
    const leaf = frames.at(-1);
    const pause = covering(gc.pauses, timeNs);
    const isNative = !leaf || !isManaged(leaf);
    // The collector has no symbols. It is whatever the runtime does while the program is paused, and all that its threads do.
    if (
      pause &&
      timeNs < pause.endNs &&
      isNative &&
      leaf !== rows.jit &&
      (frames.includes(rows.runtime) || !frames.some(isManaged))
    )
      return visit(pause.stack.length > 0 ? askedForGc(pause.stack, timeNs) : charged(frames, rows.gc), weight, timeNs);
    if (/^(\.NET BGC|SGen worker)/.test(thread)) return visit([rows.backgroundGc], weight, timeNs);
    if (thread.startsWith('.NET Server GC')) return visit([rows.gc], weight, timeNs);
    const whole = withAllocator(frames);
    visit(inKernel && leaf !== rows.jit && leaf !== rows.gc ? [...whole, rows.kernel] : whole, weight, timeNs);
  });
}

/** A longer gap means that the sampler itself was held up. */
const longestTickNs = 50e6;

/** EventPipe stops all threads about once a millisecond, and notes each one's stack, running or not. */
function visitThreadSamples(evidence: IndexedRecording, visit: SampleVisitor): void {
  const { recording, gc, windows, stacks } = evidence;
  const [running, outside, compiling, askedForGc] = [undefined, rows.outside, rows.jit, rows.gc].map((row) =>
    eventStacks(evidence, row),
  );
  const spans = stacks.symbols.log.bodies.map(({ thread, loadedNs, jitNs }) => ({
    thread,
    offset: loadedNs - jitNs,
    endNs: loadedNs,
  }));
  const compiles = groupBy(
    spans.sort((a, b) => a.offset - b.offset),
    ({ thread }) => thread,
  );
  let tick: { thread: number; timeNs: number; stack: readonly number[]; managed: boolean }[] = [];
  let pauses = 0;
  const endTick = (endNs: number) => {
    const timeNs = tick[0]?.timeNs ?? endNs;
    // It cannot sample during a collection, whose time is known exactly.
    let weight = endNs - timeNs;
    for (let pause = gc.pauses[pauses]; pause && pause.offset < endNs; pause = gc.pauses[++pauses]) {
      weight -= pause.endNs - pause.offset;
      if (isWithin(windows, pause.offset))
        visit(askedForGc?.(pause.stack, timeNs) ?? [], pause.endNs - pause.offset, pause.offset);
    }
    weight = Math.min(longestTickNs, Math.max(0, weight));
    const busy = tick.filter(({ managed }) => managed);
    // Threads that are outside managed code are mostly idle, so only the main one counts, and only while no other runs.
    for (const { thread, stack, managed } of busy.length > 0
      ? busy
      : [tick.find(({ thread }) => thread === recording.pid) ?? tick[0] ?? []].flat()) {
      const isCompiling = timeNs < (covering(compiles.get(thread) ?? [], timeNs)?.endNs ?? 0);
      const framesOf = isCompiling ? compiling : managed ? running : outside;
      if (isWithin(windows, timeNs)) visit(framesOf?.(stack, timeNs) ?? [], weight, timeNs);
    }
    tick = [];
  };
  if (!recording.trace) return;
  readNettrace(chunksOf(recording.trace), recording.trace, (event) => {
    const sample = threadSampleOf(event);
    if (!sample) return;
    if (tick.some(({ thread }) => thread === event.thread)) endTick(event.timeNs);
    tick.push({ thread: event.thread, timeNs: event.timeNs, stack: event.stack, managed: sample.managed });
  });
}
