// This file works out the parts of a case's summary that do not come from timing.
import type { Caveat } from '../model/caveats.js';
import type { LineRange } from '../model/code.js';
import { percent } from '../model/percent.js';
import type { Profile } from '../model/profile.js';
import type { CaseResult } from '../model/run.js';
import type { CaseSummary } from '../model/summary.js';
import { thinned } from '../model/thinned.js';
import { median, sum } from '../stats/moments.js';
import { callList } from './call-tree.js';
import { collectionsIn, gcOf, heapFindings, survivorLines } from './heap.js';
import { lineHits } from './hits.js';
import { memorySummaryOf } from './memory-summary.js';
import { rankLines, rankMethods, rankOwnMethods, totalWeight, unplacedShare } from './profile.js';
import { requestsOf, waitsOf } from './waits.js';

/** A loop's time is given as a range if it may be longer by more than this share. */
const notableUnseenShare = 0.1;

const fewSamples = 100;
const mostTrendPoints = 50;
/** The ranges are always shown as such. With this share in them, they also get a caveat. */
const notableRangeShare = 0.1;

function uncertainLines(lines: (LineRange & { share: number })[]): Caveat[] {
  const share = sum(lines.map((each) => (each.lastLine === undefined ? 0 : each.share)));
  const text = `${percent(share)} is shown for a range of lines, because the JIT merged their code or did not say which is which.`;
  return share > notableRangeShare ? [{ kind: 'line-uncertain', text }] : [];
}

export function observedOf({
  profile: cpu,
  heap,
  counts,
  wall,
  memory,
  process,
  region,
  program,
  firstCalls,
  operationsPerInvoke,
}: CaseResult): Partial<CaseSummary> & { caveats: Caveat[] } {
  const summary: ReturnType<typeof observedOf> = { caveats: [] };
  const profile = cpu ?? wall?.profile;
  const weighed = profile ?? heap?.allocations;
  const lines = (weighed ? rankLines(weighed) : []).map(({ leaves, callees, method, ...line }) => line);
  if (weighed && totalWeight(weighed) > 0) summary.unplacedShare = unplacedShare(lines);
  summary.caveats.push(...uncertainLines(lines));
  if (profile) {
    const methods = rankMethods(profile).map(({ name, self, total }) => ({ name, self, total }));
    const ownMethods = rankOwnMethods(profile).map(({ name, own, total }) => ({ name, own, total }));
    Object.assign(summary, { samples: profile.samples, methods, ownMethods, lines });
    if (profile.samples < fewSamples && !(process && profile.samples === 0))
      summary.caveats.push({
        kind: 'few-samples',
        text: `The profile has only ${profile.samples} samples, so a share may be off by ten percentage points or more.`,
      });
  }
  if (heap) {
    summary.gc = gcOf(heap);
    const survivors = survivorLines(heap);
    if (survivors) summary.gc.survivors = survivors;
    Object.assign(summary, { samples: heap.allocations.samples, lines, findings: heapFindings(heap, lines) });
    if (heap.allocated) summary.allocatedBytes = heap.allocated.bytes / heap.operations;
    if (heap.loops) {
      summary.loops = heap.loops.map(({ file, firstLine, lastLine, ns, unseenNs = 0, pageFaults, allocated }, i) => ({
        file,
        firstLine,
        lastLine,
        time: ns > 0 ? ns : null,
        ...(unseenNs > notableUnseenShare * ns && { longestTime: ns + unseenNs }),
        pageFaults: pageFaults ?? null,
        gc: gcOf({ collections: collectionsIn(heap, i), allocated, ns, operations: 1 }),
      }));
    }
  }
  if (memory) Object.assign(summary, memorySummaryOf(memory, process !== undefined));
  if (counts)
    Object.assign(
      summary,
      { counters: counts.counters },
      counts.examinedCalls && { examinedCalls: counts.examinedCalls },
    );
  if (counts?.hits) {
    const all = totalWeight(counts.hits);
    const hits = lineHits(counts);
    const shares = hits.map((each) => ({ ...each, share: each.instructions / all }));
    Object.assign(summary, { lines: hits, calls: counts.calls }, all > 0 && { unplacedShare: unplacedShare(shares) });
    summary.caveats.push(...uncertainLines(shares));
  }
  if (wall) Object.assign(summary, { waits: waitsOf(wall) }, wall.routes && { requests: requestsOf(wall) });
  if (process) summary.process = process;
  if (region) summary.region = { name: region.name, entries: region.entries, time: region.ns };
  if (program?.counted) {
    const { peakBytes = null, startUpNs, jitNs } = program.counted;
    summary.program = { peakBytes, startUpShare: startUpNs / program.ns, jitShare: jitNs / program.ns };
  }
  if (firstCalls) {
    const { firstNs, secondNs, jitNs, methods = [] } = firstCalls;
    const perOperation = (values: number[]) => median(values) / operationsPerInvoke;
    const traced = methods.reduce((all, each) => all + each.jitNs, 0);
    summary.firstCall = {
      first: perOperation(firstNs),
      second: perOperation(secondNs),
      jitTime: jitNs ? perOperation(jitNs) : null,
      methods: methods.map(({ name, jitNs }) => ({ name, share: jitNs / traced })),
    };
  }
  return summary;
}

/** Returns the stacks that tell most of a case: those of its CPU time, its elapsed time, or else its allocations. */
export function weighedProfileOf(result: CaseResult): Profile | undefined {
  const { profile, wall } = { ...result, ...result.study };
  return profile ?? wall?.profile ?? result.heap?.allocations;
}

/** Only the JSON has these in this form. The terminal and the page draw their own, so a view does without them. */
export function treeAndTrendOf(result: CaseResult): Pick<CaseSummary, 'callTree' | 'heapTrend'> {
  const weighed = weighedProfileOf(result);
  const sizes = (result.heap ?? result.study?.heap)?.collections
    .filter(({ heapBytes }) => heapBytes.length > 0)
    .map(({ atNs, heapBytes, generation }) => ({ time: atNs, bytes: sum(heapBytes), generation }));
  return {
    ...(weighed && { callTree: callList(weighed) }),
    ...(sizes && { heapTrend: thinned(sizes, mostTrendPoints) }),
  };
}
