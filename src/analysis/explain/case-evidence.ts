// What is known of one case, in the terms in which causes are weighed. Times are nanoseconds per operation.
import type { SourceLine } from '../../model/code.js';
import { at, groupBy } from '../../model/collections.js';
import { valueIn } from '../../model/counter-names.js';
import type { Profile, ProfiledBody, Site } from '../../model/profile.js';
import type { CaseResult } from '../../model/run.js';
import type { CaseSummary } from '../../model/summary.js';
import { sum } from '../../stats/moments.js';
import { gcOf } from '../heap.js';
import { lineHits } from '../hits.js';
import { weightedStacks } from '../profile.js';

/** Every sample is in one. `code` is the benchmark's own instructions, with the libraries that it calls. */
export type Bucket = 'exceptions' | 'jit' | 'memory' | 'locks' | 'waiting' | 'kernel' | 'code';

export interface Spot {
  weight: number;
  place: SourceLine | undefined;
  method: string;
  instruction: ProfiledBody['instructions'][number] | undefined;
  body: ProfiledBody | undefined;
}

export type CaseEvidence = ReturnType<typeof caseEvidence>;

/** These are the runtime's own frames. */
const frames = {
  exceptions: /^System\.Runtime\.(EH|StackFrameIterator|ExceptionServices)\./,
  jit: /^\[JIT\]$/,
  runtime: /^\[(runtime|write barrier)\]$/,
  memory: /^\[(GC|background GC|allocation)\]$/,
  locks:
    /^System\.Threading\.(Monitor\.(Enter|Exit|TryEnter|Reliable)|Lock\.|SpinLock\.|ObjectHeader\.|ReaderWriterLockSlim\.)/,
};

const mostNsPerByte = 0.5;

function spotsIn(profile: Profile | undefined) {
  return [...(profile ? weightedStacks(profile) : [])].map(({ sites, weight }) => {
    const methodOf = (site: Site) => at(profile?.methods ?? [], site.method);
    const leaf = at(sites, sites.length - 1);
    const body = profile?.bodies[leaf.body ?? -1];
    const instruction = body?.instructions.find(({ offset }) => offset === leaf.offset);
    const place = sites.findLast((site) => site.place)?.place;
    return { weight, place, method: methodOf(leaf).name, instruction, body, stack: sites.map(methodOf) };
  });
}

export function caseEvidence({ study = {} }: CaseResult, summary: CaseSummary, ns: number) {
  const { profile, heap, counts } = study;
  const sampled = spotsIn(profile);
  const whole = sum(sampled.map(({ weight }) => weight));
  // Much of a throw is in native code, whose stack cannot be followed.
  const throws =
    weightOf(sampled.filter(({ stack }) => stack.some(({ name }) => frames.exceptions.test(name)))) > 0.05 * whole;
  const count = (name: string) => valueIn(counts?.counters[name]);
  // A wait has no stack, so it goes to the locks where those are a good part of all that the thread waits for.
  const waitsForLocks =
    (summary.threading?.lockContentions ?? 0) > 0.2 * (count('contextSwitches') || Number.POSITIVE_INFINITY);
  const bytes = summary.allocatedBytes ?? (heap?.allocated?.bytes ?? 0) / (heap?.operations ?? 1);
  // The allocator's slow path has no name. Time in the runtime is taken to be that, if the bytes could have cost so much.
  const inRuntime = weightOf(sampled.filter(({ stack }) => stack.some(({ name }) => frames.runtime.test(name))));
  const isAllocator = (inRuntime / whole) * ns < bytes * mostNsPerByte;
  const bucketOf = ({ stack, method }: (typeof sampled)[number]): Bucket => {
    const has = (pattern: RegExp) => stack.some(({ name }) => pattern.test(name));
    const isRuntime = /^(overhead|native)$/.test(stack.at(-1)?.kind ?? '');
    if (has(frames.exceptions)) return 'exceptions';
    if (has(frames.jit)) return 'jit';
    if (has(frames.memory)) return 'memory';
    if (has(frames.locks) && summary.threading?.lockContentions !== 0) return 'locks';
    if (/^\[(native code or )?waiting\]$/.test(method)) return waitsForLocks ? 'locks' : 'waiting';
    if (isRuntime && throws) return 'exceptions';
    if (has(frames.runtime) && isAllocator) return 'memory';
    return method === '[kernel]' ? 'kernel' : 'code';
  };
  const buckets: Map<Bucket, Spot[]> = groupBy(
    sampled.map((spot) => ({ ...spot, weight: (spot.weight / whole) * ns })),
    bucketOf,
  );
  const spots = (bucket: Bucket) => buckets.get(bucket) ?? [];
  const executed: Spot[] = spotsIn(counts?.hits);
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
    executed,
    allocations: spotsIn(heap?.allocations) as Spot[],
    lines: counts ? lineHits(counts) : [],
    count,
    whyNot(name: string): string {
      const counter = counts?.counters[name];
      return counter && 'unavailable' in counter
        ? counter.unavailable
        : counts
          ? 'It was not counted.'
          : 'It needs counts, which "jitlens count" gives.';
    },
  };
}

export const weightOf = (spots: { weight: number }[]) => sum(spots.map(({ weight }) => weight));

/** The line that has most of the weight. */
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
