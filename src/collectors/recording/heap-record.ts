// This file gathers the collections and the allocation samples of a recording, for the whole and for each loop of Main.
import { type AllocationEvent, readAllocationEvent } from '../../formats/gc-events.js';
import { readMonoHeap } from '../../formats/mono-heap.js';
import { readNettrace } from '../../formats/nettrace.js';
import { chunksOf } from '../../host/files.js';
import { type Caveat, hasCaveat } from '../../model/caveats.js';
import { covering } from '../../model/code.js';
import type { Allocated, Heap, Loop } from '../../model/heap.js';
import type { Tick } from '../../runtimes/startup-hook.js';
import { sum } from '../../stats/moments.js';
import type { Library } from '../../symbols/library.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { plainType } from '../../symbols/runtime-names.js';
import { eventStacks, pauseStacks, visitSamples } from './cpu-samples.js';
import type { Focus } from './focus.js';
import { type IndexedRecording, isWithin } from './indexed-recording.js';
import { growthIn, LoopBytes } from './loop-counters.js';
import { loopAt, type MainLoops, unseenTimeOf } from './main-loops.js';
import { monoHeapCaveats, monoStacks } from './mono-allocations.js';
import { ProfileBuilder } from './profile-builder.js';
import { isManaged } from './stacks.js';
import { SurvivorProfile } from './survivor-profile.js';

export interface HeapFacts {
  operations: number;
  /** This is given where the time that counts is less than the windows. */
  ns?: number;
  /** These are the bytes that the process itself counted. */
  countedBytes?: number | undefined;
  /** These are the bytes that one thread counted. They stand for all unless the samples show more. */
  threadBytes?: number | undefined;
  main?: MainLoops;
  ticks?: Tick[];
  /** With this, only the allocations count that it accepts, and the collections that those set off. */
  counts?(thread: number, timeNs: number): boolean;
}

/** With fewer samples, stretching them to the counted total would put bytes on types that never had them. */
const fewestToScale = 30;

class Tally {
  samples = 0;
  private bytes = 0;
  private largeBytes = 0;
  private readonly types = new Map<string, number>();

  constructor(private readonly valueTypes: Set<string>) {}

  add(type: string, bytes: number, large: boolean): void {
    this.samples++;
    this.bytes += bytes;
    this.largeBytes += large ? bytes : 0;
    this.types.set(type, (this.types.get(type) ?? 0) + bytes);
  }

  bearsOut(counted = 0): boolean {
    return this.samples >= fewestToScale && Math.abs(counted / this.bytes - 1) < 3 / Math.sqrt(this.samples);
  }

  /** Even a few samples can show that far more was allocated than one thread counted. */
  exceeds(counted = 0): boolean {
    return this.samples > 4 && this.bytes > 3 * counted;
  }

  scaleTo(counted: number | undefined): number {
    return counted === undefined || this.samples < fewestToScale ? 1 : counted / this.bytes;
  }

  result(counted: number | undefined): Allocated {
    const scale = this.scaleTo(counted);
    const types = [...this.types]
      .map(([name, bytes]) => ({ name, bytes: bytes * scale, ...(this.valueTypes.has(name) && { boxed: true }) }))
      .sort((a, b) => b.bytes - a.bytes);
    return { bytes: counted ?? this.bytes, counted: counted !== undefined, largeBytes: this.largeBytes * scale, types };
  }
}

/** On the heap, such a type is a box. `allocator` is the name of the method that made the object. */
function isValueType(spelt: string, allocator: string, library: Library): boolean {
  if (/\[,*\]$/.test(spelt)) return false;
  const [outermost = '', ...nested] = spelt.replace(/\[.*/s, '').split('+');
  const dot = outermost.lastIndexOf('.');
  const find = (assembly: string) =>
    library.findType(assembly, outermost.slice(0, Math.max(0, dot)), [outermost.slice(dot + 1), ...nested]);
  const found = find('System.Private.CoreLib') ?? find('');
  if (found) return found.assembly.isValueType(found.token);
  // The runtime names a nested type without its outer one, and many types have an Enumerator. Their own methods make them.
  const named = library.nestedTypesCalled(outermost, ['System.Private.CoreLib', 'System.Collections']);
  const parts = allocator.split(/\W/);
  const own = named.filter(({ assembly, token }) =>
    parts.includes(assembly.namedType(token).names[0]?.replace(/`\d+$/, '') ?? ''),
  );
  const all = own.length > 0 ? own : library.nestedTypesCalled(outermost);
  return all.length > 0 && all.every(({ assembly, token }) => assembly.isValueType(token));
}

export function heapRecord(
  evidence: IndexedRecording,
  focus: Focus,
  facts: HeapFacts,
): { heap: Heap; caveats: Caveat[] } {
  const { recording, windows, gc, stacks, monoHeap } = evidence;
  const main = facts.main?.loops.length ? facts.main : undefined;
  const framesOf = eventStacks(evidence);
  const valueTypes = new Set<string>();
  const builder = new ProfileBuilder();
  const whole = new Tally(valueTypes);
  const perLoop = main?.loops.map(() => new Tally(valueTypes)) ?? [];
  const ticks = facts.ticks ?? [];
  const loopBytes = perLoop.map(() => new LoopBytes(ticks));
  const addToLoop = (loop: number, type: string, bytes: number, large: boolean, timeNs: number) => {
    perLoop[loop]?.add(type, bytes, large);
    loopBytes[loop]?.addSample(bytes, timeNs);
  };
  const typeFrames = new Map<number, Frame>();
  const known = new WeakMap<readonly Frame[], { own: Frame[]; stack: number; loop: number | undefined } | undefined>();
  const elsewhere: (Pick<AllocationEvent, 'bytes' | 'large'> & { type: string; timeNs: number })[] = [];
  const survivors = new SurvivorProfile();
  let isRandom = true;

  /** `isBox` is asked once for each type. */
  const take = (allocation: AllocationEvent, frames: Frame[], timeNs: number, isBox: () => boolean) => {
    if (!known.has(frames)) {
      const own = focus(frames)?.filter(isManaged);
      known.set(frames, own && { own, stack: builder.stackOf(own), loop: main?.loopOf(frames) });
    }
    const site = known.get(frames);
    if (!site) return;
    const { bytes, large } = allocation;
    const type = typeFrames.get(allocation.type) ?? { name: plainType(allocation.typeName()), kind: 'type' };
    if (!typeFrames.has(allocation.type) && isBox()) valueTypes.add(type.name);
    typeFrames.set(allocation.type, type);
    isRandom = allocation.random;
    builder.add(builder.stackOf([type], site.stack), bytes);
    survivors.follow(site.own, type, allocation, timeNs);
    whole.add(type.name, bytes, large);
    main?.sight(site.loop, timeNs);
    if (site.loop !== undefined) addToLoop(site.loop, type.name, bytes, large, timeNs);
    else if (main) elsewhere.push({ type: type.name, bytes, large, timeNs });
  };

  if (recording.trace) {
    readNettrace(
      chunksOf(recording.trace),
      recording.trace,
      (event) => {
        const allocation = readAllocationEvent(event);
        if (!allocation) survivors.accept(event);
        if (!allocation || !isWithin(windows, event.timeNs) || facts.counts?.(event.thread, event.timeNs) === false)
          return;
        const frames = framesOf(event.stack, event.timeNs, () => ({
          kind: 'allocation',
          type: plainType(allocation.typeName()),
        }));
        take(allocation, frames, event.timeNs, () =>
          isValueType(allocation.typeName(), frames.findLast(isManaged)?.name ?? '', stacks.symbols.library),
        );
      },
      () => survivors.settle(),
    );
  }
  if (recording.heapLog) {
    const monoFrames = monoStacks(stacks.symbols);
    readMonoHeap(chunksOf(recording.heapLog), (sample) => {
      if (isWithin(windows, sample.timeNs)) take(sample, monoFrames(sample.stack), sample.timeNs, () => sample.isBox);
    });
  }

  const askedForGc = pauseStacks(evidence);
  for (const pause of main ? gc.pauses : []) {
    for (const timeNs of [pause.offset, pause.endNs]) main?.sight(main.loopOf(askedForGc(pause)), timeNs);
  }
  if (main) visitSamples(evidence, ({ frames, timeNs }) => main.sight(main.loopOf(frames), timeNs));
  const segments = main?.segments() ?? [];
  for (const { type, bytes, large, timeNs } of elsewhere)
    addToLoop(loopAt(segments, timeNs), type, bytes, large, timeNs);

  const originNs = windows[0]?.[0] ?? 0;
  const collections = survivors
    .ownCollections(gc)
    .filter(
      ({ atNs }) => isWithin(windows, atNs) && facts.counts?.(covering(gc.pauses, atNs)?.thread ?? 0, atNs) !== false,
    )
    .map((each) => ({
      ...each,
      atNs: each.atNs - originNs,
      ...(loopAt(segments, each.atNs) >= 0 && { loop: loopAt(segments, each.atNs) }),
    }));
  const loops = main?.loops.map(({ file, firstLine, lastLine }, i): Loop => {
    const own = segments.filter(({ loop }) => loop === i);
    const tally = perLoop[i] ?? new Tally(valueTypes);
    const startNs = own[0]?.offset ?? originNs;
    const before = gc.collections.findLast(({ atNs, backgroundNs }) => atNs < startNs && backgroundNs === undefined);
    const [gen0 = 0, gen1 = 0] = before?.heapBytes ?? [];
    const young = growthIn([{ offset: before?.atNs ?? originNs, endNs: startNs }], ticks, 'allocatedBytes');
    const bytes = loopBytes[i]?.total(own);
    const pageFaults = growthIn(own, ticks, 'pageFaults');
    const unseenNs = unseenTimeOf(i, segments, [originNs, windows.at(-1)?.[1] ?? 0]);
    return {
      file,
      firstLine,
      lastLine,
      fromNs: (own[0]?.offset ?? originNs) - originNs,
      toNs: (own.at(-1)?.endNs ?? originNs) - originNs,
      ...(young !== undefined && { youngBytes: young + gen0 + gen1 }),
      ns: sum(own.map(({ offset, endNs }) => endNs - offset)),
      ...(unseenNs > 0 && { unseenNs }),
      ...(pageFaults !== undefined && own.length > 0 && { pageFaults }),
      // The counter is that of the whole process, so the loop's samples must bear it out.
      allocated: tally.result(tally.bearsOut(bytes) ? bytes : undefined),
    };
  });
  const { threadBytes } = facts;
  const isAll = whole.samples < fewestToScale ? !whole.exceeds(threadBytes) : whole.bearsOut(threadBytes);
  const {
    operations,
    countedBytes = isAll ? threadBytes : undefined,
    ns = sum(windows.map(([from, to]) => to - from)),
  } = facts;
  const allocations = builder.finish(
    { unit: 'bytes', source: monoHeap ? 'mono' : 'eventpipe' },
    stacks.symbols,
    whole.scaleTo(countedBytes),
  );
  const allocated = whole.samples > 0 || countedBytes !== undefined ? { allocated: whole.result(countedBytes) } : {};
  const survived =
    monoHeap || hasCaveat(evidence.caveats, 'lost-events')
      ? {}
      : survivors.finish(stacks.symbols, whole.scaleTo(countedBytes));
  const bias =
    'after every 100 KB instead of at random. If allocations follow a regular pattern, one type or line can get the bytes of another.';
  // Any version of the runtime samples in this way if it is asked to, as it is by dotnet-trace's own profiles.
  const text = recording.isImported
    ? `In this trace, allocations were sampled ${bias} For random samples, run the program with "jitlens gc" on .NET 10 or later.`
    : `Before .NET 10, allocations are sampled ${bias}`;
  return {
    heap: {
      ns,
      operations,
      heaps: gc.heaps,
      ...(monoHeap && { isSgen: true }),
      collections,
      ...allocated,
      allocations,
      ...survived,
      ...(loops && { loops }),
    },
    caveats: [
      ...(isRandom ? [] : [{ kind: 'periodic-sampling' as const, text }]),
      ...survivors.overhead(gc.collections),
      ...(monoHeap ? monoHeapCaveats(monoHeap) : []),
    ],
  };
}
