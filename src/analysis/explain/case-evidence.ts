// This file gathers what is known of one case, in the terms in which causes are weighed. Times are nanoseconds per
// operation.
import { type ClassifiedInstruction, classifiedInstructions } from '../../isa/classify.js';
import type { SourceLine } from '../../model/code.js';
import { at, groupBy } from '../../model/collections.js';
import { valueIn } from '../../model/counter-names.js';
import { type FrameCategory, savedCategory } from '../../model/frame-category.js';
import type { MethodKind, Profile } from '../../model/profile.js';
import type { CaseResult } from '../../model/run.js';
import type { CaseSummary } from '../../model/summary.js';
import { sum } from '../../stats/moments.js';
import { gcOf } from '../heap.js';
import { lineHits } from '../hits.js';
import { weightedStacks } from '../profile.js';
import { attribution } from './thresholds.js';

/** Every sample is in one bucket. `code` is the benchmark's own instructions, with the libraries that it calls. */
export type Bucket = 'exceptions' | 'jit' | 'memory' | 'locks' | 'waiting' | 'kernel' | 'code';

/** A spot is one stack of a profile, described by its innermost frame. */
export interface Spot {
  weight: number;
  place: SourceLine | undefined;
  method: string;
  instruction: ClassifiedInstruction | undefined;
  /** This is all the code of the body that holds the instruction. Spots in one body share the array. */
  code: ClassifiedInstruction[] | undefined;
  /** The outermost frame comes first. */
  stack: { kind: MethodKind; category: FrameCategory | undefined }[];
}

export type CaseEvidence = ReturnType<typeof caseEvidence>;

function spotsIn(profile: Profile | undefined): Spot[] {
  if (!profile) return [];
  const methods = profile.methods.map((method) => ({ ...method, category: savedCategory(method) }));
  const bodies = profile.bodies.map(classifiedInstructions);
  return [...weightedStacks(profile)].map(({ sites, weight }) => {
    const leaf = at(sites, sites.length - 1);
    const code = bodies[leaf.body ?? -1];
    return {
      weight,
      place: sites.findLast((site) => site.place)?.place,
      method: at(methods, leaf.method).name,
      instruction: code?.find(({ offset }) => offset === leaf.offset),
      code,
      stack: sites.map((site) => at(methods, site.method)),
    };
  });
}

function passesThrough({ stack }: Spot, ...categories: FrameCategory[]): boolean {
  return stack.some(({ category }) => category !== undefined && categories.includes(category));
}

const isInRuntime = (spot: Spot) => passesThrough(spot, 'runtime', 'write-barrier');

/** These facts about the whole case decide what its samples in unnamed code are charged to. */
interface Behaviour {
  throws: boolean;
  contends: boolean;
  waitsForLocks: boolean;
  runtimeIsAllocator: boolean;
}

function bucketOf(spot: Spot, behaviour: Behaviour): Bucket {
  const { kind, category } = at(spot.stack, spot.stack.length - 1);
  if (passesThrough(spot, 'exceptions')) return 'exceptions';
  if (passesThrough(spot, 'jit')) return 'jit';
  if (passesThrough(spot, 'gc', 'background-gc', 'allocation')) return 'memory';
  if (passesThrough(spot, 'locks') && behaviour.contends) return 'locks';
  if (category === 'waiting' || category === 'native-or-waiting') return behaviour.waitsForLocks ? 'locks' : 'waiting';
  // Much of a throw is in native code, whose stack cannot be followed.
  if ((kind === 'overhead' || kind === 'native') && behaviour.throws) return 'exceptions';
  // The allocator's slow path has no name.
  if (isInRuntime(spot) && behaviour.runtimeIsAllocator) return 'memory';
  return category === 'kernel' ? 'kernel' : 'code';
}

export function caseEvidence({ study = {} }: CaseResult, summary: CaseSummary, ns: number) {
  const { profile, heap, counts } = study;
  const sampled = spotsIn(profile);
  const whole = weightOf(sampled);
  const shareOf = (test: (spot: Spot) => boolean) => weightOf(sampled.filter(test)) / whole;
  const count = (name: string) => valueIn(counts?.counters[name]);
  const bytes = summary.allocatedBytes ?? (heap?.allocated?.bytes ?? 0) / (heap?.operations ?? 1);
  const contentions = summary.threading?.lockContentions;
  const switches = count('contextSwitches') ?? 0;
  const behaviour: Behaviour = {
    throws: shareOf((spot) => passesThrough(spot, 'exceptions')) > attribution.throwingShare,
    contends: contentions !== 0,
    waitsForLocks: switches > 0 && (contentions ?? 0) > attribution.contendedSwitchShare * switches,
    runtimeIsAllocator: shareOf(isInRuntime) * ns < bytes * attribution.mostAllocatorNsPerByte,
  };
  const buckets: Map<Bucket, Spot[]> = groupBy(
    sampled.map((spot) => ({ ...spot, weight: (spot.weight / whole) * ns })),
    (spot) => bucketOf(spot, behaviour),
  );
  const spots = (bucket: Bucket) => buckets.get(bucket) ?? [];
  return {
    ns,
    summary,
    heap,
    counts,
    isSampled: whole > 0,
    gc: heap && gcOf(heap.collections, heap.allocated, heap.ns, heap.operations),
    bytes,
    /** Their weights are times. */
    spots,
    time: (bucket: Bucket) => weightOf(spots(bucket)),
    /** Their weights are how often each instruction ran. */
    executed: spotsIn(counts?.hits),
    allocations: spotsIn(heap?.allocations),
    lines: counts ? lineHits(counts) : [],
    count,
    whyNot(name: string): string {
      const counter = counts?.counters[name];
      if (counter && 'unavailable' in counter) return counter.unavailable;
      return 'The counters that would show this were not collected. Run "jitlens count" to see them.';
    },
  };
}

export const weightOf = (spots: { weight: number }[]) => sum(spots.map(({ weight }) => weight));

/** Returns the line that has most of the weight. */
export function heaviestPlace(spots: Pick<Spot, 'weight' | 'place'>[]): SourceLine | undefined {
  const lines = groupBy(
    spots.filter(({ place }) => place),
    ({ place }) => `${place?.line} ${place?.file}`,
  );
  return [...lines.values()].sort((a, b) => weightOf(b) - weightOf(a))[0]?.[0].place;
}

export function heaviestMethod(spots: Spot[]): string | undefined {
  return [...groupBy(spots, ({ method }) => method)].sort(([, a], [, b]) => weightOf(b) - weightOf(a))[0]?.[0];
}
