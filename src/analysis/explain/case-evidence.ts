// This file gathers what is known of one case, in the terms in which causes are weighed. Times are nanoseconds per
// operation.
import { at, groupBy } from '../../model/collections.js';
import { valueIn } from '../../model/counter-names.js';
import type { CaseResult } from '../../model/run.js';
import type { CaseSummary } from '../../model/summary.js';
import { gcOf, notableSurvivors } from '../heap.js';
import { stepsOf } from '../hits.js';
import { totalWeight } from '../profile.js';
import { mistakeIn } from './mistakes.js';
import { passesThrough, type Spot, spotsIn, weightOf } from './spots.js';
import { attribution } from './thresholds.js';
import { waitKindAt } from './wait-words.js';

/**
 * Every sample is in one bucket, so the causes that rest on different buckets never count the same time. `code` is the
 * benchmark's own instructions, with the libraries that it calls.
 */
export type Bucket =
  | 'exceptions'
  | 'setup'
  | 'jit'
  | 'forced-gc'
  | 'memory'
  | 'locks'
  | 'waiting'
  | 'tasks'
  | 'system-calls'
  | 'kernel'
  | 'code';

export type CaseEvidence = ReturnType<typeof caseEvidence>;

/** Taking and releasing a lock is native code too, but the frames above it say what it is for. */
const isInRuntime = (spot: Spot) => passesThrough(spot, 'runtime', 'write-barrier') && !passesThrough(spot, 'locks');

const taskMachinery = /^System\.(Threading\.(?!Channels)|Runtime\.CompilerServices\.Async)/;

/** Tells whether a thread queues a task, runs its continuations or spins until the next one, and does no other work. */
function isHandingOver({ stack }: Spot): boolean {
  const { name = '', category } = stack.findLast(({ kind }) => kind === 'user' || kind === 'framework') ?? {};
  if (stack.at(-1)?.category === 'awaiting') return true;
  return category ? category === 'blocking' || category === 'task-wait' : taskMachinery.test(name);
}

/** These facts come from comparing a case with the other one. */
export interface Contrast {
  /** The time in a method that only builds an object, such as Split, then counts as ordinary code. */
  buildingIsWork?: boolean;
  /** Idle pool threads spin beside any work, so their time is a cause only if the slower case queues more work items. */
  queuesMore?: boolean;
}

/** These facts about the whole case decide what its samples in unnamed code are charged to. */
interface Behaviour extends Contrast {
  throws: boolean;
  contends: boolean;
  waitsForLocks: boolean;
  runtimeIsAllocator: boolean;
}

function bucketOf(spot: Spot, behaviour: Behaviour): Bucket {
  const { kind, category } = at(spot.stack, spot.stack.length - 1);
  const mistake = mistakeIn(spot.beneath, ['repeated-setup', 'allocation']);
  if (passesThrough(spot, 'exceptions')) return 'exceptions';
  // A lookup that a call through reflection makes by itself is a part of that call.
  const isInCall = mistakeIn(spot.beneath, ['repeated-setup', 'more-work'])?.cause === 'more-work';
  if (mistake?.cause === 'repeated-setup' && !isInCall) return 'setup';
  if (passesThrough(spot, 'jit', 'code-generation')) return 'jit';
  if (passesThrough(spot, 'forced-gc')) return 'forced-gc';
  if (passesThrough(spot, 'gc', 'background-gc', 'allocation', 'boxing')) return 'memory';
  if (mistake?.onlyBuilds && !behaviour.buildingIsWork) return 'memory';
  if (passesThrough(spot, 'locks') && behaviour.contends) return 'locks';
  if (category === 'waiting' || category === 'native-or-waiting') return behaviour.waitsForLocks ? 'locks' : 'waiting';
  // Much of a throw is in native code, whose stack cannot be followed. Before .NET 9, all of it is.
  if ((kind === 'overhead' || kind === 'native') && behaviour.throws) return 'exceptions';
  if (behaviour.queuesMore && isHandingOver(spot)) return 'tasks';
  // The runtime makes system calls of its own, as when it writes the trace.
  if (passesThrough(spot, 'system-call') && !isInRuntime(spot)) return 'system-calls';
  // The allocator's slow path has no name.
  if (isInRuntime(spot) && behaviour.runtimeIsAllocator) return 'memory';
  return category === 'kernel' ? 'kernel' : 'code';
}

export function caseEvidence(
  { study = {}, program }: CaseResult,
  summary: CaseSummary,
  ns: number,
  contrast: Contrast = {},
) {
  const { profile, heap, counts, changedLines, lockWaits, wall } = study;
  const sampled = spotsIn(profile, changedLines, ns);
  const timeIn = (test: (spot: Spot) => boolean) => weightOf(sampled.filter(test));
  const count = (name: string) => valueIn(counts?.counters[name]);
  const bytes = summary.allocatedBytes ?? (heap?.allocated?.bytes ?? 0) / (heap?.operations ?? 1);
  const contentions = summary.threading?.lockContentions ?? study.lockContentions;
  const switches = count('contextSwitches') ?? 0;
  const thrown = summary.exceptions ?? study.exceptions;
  const behaviour: Behaviour = {
    throws:
      timeIn((spot) => passesThrough(spot, 'exceptions')) > attribution.throwingShare * ns ||
      (thrown ?? 0) * attribution.leastThrowNs > attribution.throwingShare * ns,
    contends: contentions !== 0,
    waitsForLocks: !lockWaits && switches > 0 && (contentions ?? 0) > attribution.contendedSwitchShare * switches,
    runtimeIsAllocator: timeIn(isInRuntime) < bytes * attribution.mostAllocatorNsPerByte,
    ...contrast,
  };
  const buckets: Map<Bucket, Spot[]> = groupBy(sampled, (spot) => bucketOf(spot, behaviour));
  const spots = (bucket: Bucket) => buckets.get(bucket) ?? [];
  const survivors = notableSurvivors(heap);
  const executed = spotsIn(counts?.hits, changedLines);
  const steps = counts ? stepsOf(counts) : [];
  return {
    ns,
    summary,
    heap,
    counts,
    isProgram: program !== undefined || summary.time === undefined,
    isSampled: weightOf(sampled) > 0,
    /** Such samples are only as many as the machine's timer allows, and show a page fault as time in the instruction that had it. */
    isSampledBySuspending: profile?.source === 'suspension',
    /** One sample stands for this much. */
    sampleNs: profile?.samples ? timeIn((spot) => !passesThrough(spot, 'waiting')) / profile.samples : 0,
    gc: heap && gcOf(heap),
    bytes,
    /** Without this, `bytes` is 0 only because nothing counted them. */
    knowsBytes: summary.allocatedBytes !== undefined || heap?.allocated !== undefined,
    areBytesSampled: summary.allocatedBytes === undefined,
    thrown,
    contentions,
    workItems: summary.threading?.completedWorkItems,
    /** Their weights are times. */
    spots,
    time: (bucket: Bucket) => weightOf(spots(bucket)),
    /** Their weights add up to the time in which some thread waited for a lock. Only a program has them. */
    lockWaits: lockWaits && spotsIn(lockWaits.profile, changedLines, lockWaits.share * ns),
    wall,
    /** These are the waits that were traced, each with its line. Their weights are times. */
    waits: spotsIn(wall?.profile, changedLines, ns).filter(waitKindAt),
    /** Their weights are how often each instruction ran. */
    executed,
    /** Their weights are bytes. */
    allocations: spotsIn(heap?.allocations, changedLines, bytes),
    /** These are the allocations whose objects survived. They are absent if too few were seen. */
    survivors: survivors && spotsIn(survivors, changedLines, totalWeight(survivors) / (heap?.operations ?? 1)),
    /** Returns the executed spots, weighted by the misses that were simulated for each. */
    missed: (name: 'l1Misses' | 'cacheMisses' | 'branchMisses') =>
      executed.map((spot, i) => ({ ...spot, weight: steps[i]?.[name] ?? 0 })),
    count,
    whyNot(name: string): string {
      const counter = counts?.counters[name];
      if (counter && 'unavailable' in counter) return counter.unavailable;
      return 'The counters that would show this were not collected. Run "jitlens count" to see them.';
    },
  };
}
