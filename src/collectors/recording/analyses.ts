// The ways to read a recording: for CPU time, for the heap, for waits on locks, or for several of these.

import { UserError } from '../../model/errors.js';
import { sum } from '../../stats/moments.js';
import { supported } from '../collector.js';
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
    supports({ lacks, description }) {
      if (sampler !== 'eventpipe' || !lacks.includes('events')) return supported;
      return { ok: false, reason: `${description} has no EventPipe.`, remedy: '' };
    },
    analyse(recording, focus, scope) {
      const { profile, caveats, failure } = cpuProfile(
        recording,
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
  supports({ lacks, description }) {
    if (!lacks.includes('events')) return supported;
    const reason = `${description} does not report GC events.`;
    return { ok: false, reason, remedy: '"jitlens bench" can still count the collections.' };
  },
  analyse(recording, focus, scope) {
    const { heap, caveats } = heapRecord(recording, focus, heapFacts(recording, scope));
    if (scope.kind === 'file' && heap.collections.length === 0 && !heap.allocated) {
      const remedy = 'Record with "dotnet-trace collect --profile gc-verbose".';
      throw lacking(recording, `${scope.path} contains no GC events.`, remedy);
    }
    return { value: { heap }, caveats };
  },
};

function heapFacts({ stacks }: IndexedRecording, scope: RecordedScope): Parameters<typeof heapRecord>[2] {
  switch (scope.kind) {
    case 'benchmark':
      return {
        operations: sum(scope.slices.map(({ calls }) => calls)) * scope.operationsPerInvoke,
        ns: sum(scope.slices.map(({ wallNs }) => wallNs)),
        countedBytes: sum(scope.slices.map(({ allBytes }) => allBytes)),
      };
    case 'program': {
      const { report, ticks } = scope.program;
      const main = new MainLoops(stacks.symbols.library, scope.assembly);
      return { operations: 1, countedBytes: (report ?? ticks.at(-1))?.allocatedBytes, main, ticks };
    }
    case 'region':
      return { operations: 1, threadBytes: scope.region.totals.allocatedBytes };
    case 'file':
      return { operations: 1 };
  }
}

export const lockAnalysis: RecordingAnalysis = {
  needsSamples: false,
  needsAllocations: false,
  needsLockWaits: true,
  supports: heapAnalysis.supports,
  analyse: (recording, focus) => ({ value: { lockWaits: lockWaitsIn(recording, focus) }, caveats: [] }),
};

/** Reads one recording in both ways. The caveats and the failure are those of the first. */
export function bothAnalyses(first: RecordingAnalysis, second: RecordingAnalysis): RecordingAnalysis {
  return {
    needsSamples: first.needsSamples || second.needsSamples,
    needsAllocations: first.needsAllocations || second.needsAllocations,
    needsLockWaits: first.needsLockWaits || second.needsLockWaits,
    supports: first.supports,
    analyse(...input) {
      const extra = second.analyse(...input).value;
      const analysed = first.analyse(...input);
      return { ...analysed, value: { ...extra, ...analysed.value } };
    },
  };
}
