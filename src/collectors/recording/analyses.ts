// The ways to read a recording: for CPU time, for the heap, for elapsed time, for waits on locks, or for several of these.

import { UserError } from '../../model/errors.js';
import { stateAt, type Wall, waitRows } from '../../model/wall.js';
import { platform } from '../../platform/current.js';
import { sum } from '../../stats/moments.js';
import { supported } from '../collector.js';
import { activityInFile } from '../waits/file-activity.js';
import { wallRecord } from '../waits/wall-record.js';
import type { RecordedScope, RecordingAnalysis, RecordingSettings } from './collector.js';
import { cpuProfile } from './cpu-profile.js';
import { heapRecord } from './heap-record.js';
import type { IndexedRecording } from './indexed-recording.js';
import { lockWaitsIn } from './lock-waits.js';
import { cutFileText, howToRecordAgain } from './losses.js';
import { MainLoops } from './main-loops.js';

/** `keepsCode` tells, by a method's name, whether its machine code must be kept however little it weighs. */
export function cpuAnalysis(
  sampler: RecordingSettings['sampler'],
  keepsCode: (name: string) => boolean = () => false,
): RecordingAnalysis {
  return {
    needsSamples: true,
    needsAllocations: false,
    supports({ lacks, description, architecture }) {
      if (lacks.includes('events') && architecture !== platform.architecture) {
        const reason = `${description} runs under an emulator, so samples would show only the emulator's own code.`;
        return { ok: false, reason, remedy: 'Profile on a real machine.' };
      }
      if (sampler !== 'eventpipe' || !lacks.includes('events')) return supported;
      return { ok: false, reason: `${description} has no EventPipe.`, remedy: '' };
    },
    analyse(recording, focus, scope) {
      const endNs = recording.windows.at(-1)?.[1] ?? 0;
      const sinceNs = scope.kind === 'process' && recording.recording.samples ? scope.sinceNs : undefined;
      const { profile, caveats, failure } = cpuProfile(
        sinceNs === undefined ? recording : { ...recording, windows: [[sinceNs, endNs]] },
        focus,
        timeBetweenSlices(recording, scope),
        keepsCode,
      );
      if (profile.samples === 0 && scope.kind === 'file') {
        const remedy = 'Record with "dotnet-trace collect" and no --providers.';
        throw lacking(recording, `${scope.path} contains no CPU samples.`, remedy);
      }
      return { value: { profile }, caveats, failure };
    },
  };
}

/** A file that is cut off may have been recorded in the right way, so it gets another remedy. */
function lacking({ cut }: IndexedRecording, message: string, remedy: string): UserError {
  if (!cut) return new UserError(message, { remedy });
  return new UserError(`${message} ${cutFileText(cut)}`, { remedy: howToRecordAgain });
}

function timeBetweenSlices({ windows }: IndexedRecording, scope: RecordedScope): number {
  if (scope.kind !== 'benchmark') return 0;
  return sum(windows.map(([from, to]) => to - from)) - sum(scope.slices.map(({ wallNs }) => wallNs));
}

export const heapAnalysis: RecordingAnalysis = {
  needsSamples: false,
  needsAllocations: true,
  supports({ lacks, description, heapAgent }) {
    if (heapAgent || !lacks.includes('events')) return supported;
    const reason = `${description} does not report GC events.`;
    return { ok: false, reason, remedy: '"jitlens bench" can still count the collections.' };
  },
  analyse(recording, focus, scope) {
    const { heap, caveats } = heapRecord(recording, focus, heapFacts(recording, scope));
    if (scope.kind === 'file' && heap.collections.length === 0 && !heap.allocated) {
      const remedy = 'Record with "dotnet-trace collect --profile gc-verbose".';
      throw lacking(recording, `${scope.path} contains no GC events.`, remedy);
    }
    const failure = recording.monoHeap?.started === false ? 'Mono did not start to report its heap.' : undefined;
    return { value: { heap }, caveats, failure };
  },
};

function heapFacts({ stacks, monoHeap }: IndexedRecording, scope: RecordedScope): Parameters<typeof heapRecord>[2] {
  switch (scope.kind) {
    case 'benchmark':
      return {
        operations: sum(scope.slices.map(({ calls }) => calls)) * scope.operationsPerInvoke,
        ns: sum(scope.slices.map(({ wallNs }) => wallNs)),
        // Mono counts for the benchmark's own thread only.
        [monoHeap ? 'threadBytes' : 'countedBytes']: sum(scope.slices.map(({ allBytes }) => allBytes)),
      };
    case 'program': {
      if (monoHeap) return { operations: 1, countedBytes: monoHeap.allocatedBytes };
      const { report, ticks } = scope.program;
      const main = new MainLoops(stacks.symbols.library, scope.assembly);
      return { operations: 1, countedBytes: (report ?? ticks.at(-1))?.allocatedBytes, main, ticks };
    }
    case 'region':
      return { operations: 1, threadBytes: scope.region.totals.allocatedBytes };
    case 'process':
    case 'file':
      return { operations: 1 };
  }
}

export function wallAnalysis(
  needsWatch: 'gentle' | 'thorough',
  keepsCode: (name: string) => boolean = () => false,
): RecordingAnalysis {
  return {
    needsSamples: false,
    needsAllocations: false,
    needsWatch,
    supports({ lacks, description }) {
      if (!lacks.includes('events')) return supported;
      return { ok: false, reason: `${description} does not report what its threads wait for.`, remedy: '' };
    },
    analyse(evidence, focus, scope) {
      const activity = scope.kind === 'file' ? activityInFile(evidence) : evidence.recording.activity;
      if (!activity) return { value: {}, caveats: [], failure: noPort };
      const { operations, ns } =
        scope.kind === 'benchmark' ? heapFacts(evidence, scope) : { operations: 1, ns: undefined };
      const isWholeRun = scope.kind !== 'process' && scope.kind !== 'file';
      const { wall, caveats } = wallRecord(evidence, activity, focus, { operations, ns, isWholeRun, keepsCode });
      return { value: { wall }, caveats };
    },
  };
}

const noPort =
  'Waits could not be traced, because the process had no diagnostics port. Check that DOTNET_EnableDiagnostics is not 0, and that the path in TMPDIR is short.';

/**
 * This reads all that `explain` can use of a whole program, a process or a file. A service is explained by its routes,
 * which have their own CPU time, so it needs no profile of the whole.
 */
export function everyAnalysis(): RecordingAnalysis {
  const [wall, cpu] = [wallAnalysis('gentle'), cpuAnalysis('auto')];
  return {
    ...bothAnalyses(bothAnalyses(cpu, wall), bothAnalyses(heapAnalysis, lockAnalysis)),
    analyse(evidence, focus, scope) {
      const { recording, gc } = evidence;
      const waits = wall.analyse(evidence, focus, scope);
      const hasSamples =
        recording.samples ||
        recording.perfData ||
        (scope.kind === 'file' ? waits.value.wall?.profile.samples : scope.kind !== 'process');
      const others = [
        hasSamples && !waits.value.wall?.routes && cpu,
        (scope.kind !== 'file' || gc.collections.length > 0) && heapAnalysis,
        scope.kind === 'program' && lockAnalysis,
      ].flatMap((analysis) => (analysis ? analysis.analyse(evidence, focus, scope) : []));
      const value = Object.assign({}, waits.value, ...others.map((each) => each.value));
      if (scope.kind === 'file' && others.length === 0 && !value.wall?.routes)
        throw lacking(
          evidence,
          `${scope.path} contains no samples, requests or GC events.`,
          'Record with "dotnet-trace collect".',
        );
      const sampled = others.find((each) => each.value.profile);
      const slowed = others.flatMap(({ caveats }) => caveats.filter(({ kind }) => kind === 'survivors-followed'));
      // A program's waits only add lines to what its other evidence shows, so they matter only if it waits a lot.
      const waitCaveats =
        scope.kind === 'program' && !value.wall?.routes && !waitsALot(value.wall) ? [] : waits.caveats;
      return { value, caveats: [...(sampled?.caveats ?? []), ...slowed, ...waitCaveats], failure: sampled?.failure };
    },
  };
}

const notableWaitShare = 0.2;

function waitsALot(wall: Wall | undefined): boolean {
  if (!wall) return false;
  const waits = wall.profile.stacks.weight.filter((_, stack) => stateAt(wall.profile, stack) in waitRows);
  return sum(waits) > notableWaitShare * wall.ns;
}

const lockAnalysis: RecordingAnalysis = {
  needsSamples: false,
  needsAllocations: false,
  needsLockWaits: true,
  supports: heapAnalysis.supports,
  analyse: (recording, focus) => ({ value: { lockWaits: lockWaitsIn(recording, focus) }, caveats: [] }),
};

/** Reads one recording in both ways. The caveats and the failure are those of the first. */
function bothAnalyses(first: RecordingAnalysis, second: RecordingAnalysis): RecordingAnalysis {
  return {
    needsSamples: first.needsSamples || second.needsSamples,
    needsAllocations: first.needsAllocations || second.needsAllocations,
    needsLockWaits: first.needsLockWaits || second.needsLockWaits,
    needsWatch: first.needsWatch ?? second.needsWatch,
    supports: first.supports,
    analyse(...input) {
      const extra = second.analyse(...input).value;
      const analysed = first.analyse(...input);
      return { ...analysed, value: { ...extra, ...analysed.value } };
    },
  };
}
