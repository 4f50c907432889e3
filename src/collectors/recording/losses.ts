// This file says what a recording has lost, and when too little of it is left to be a result.
import type { Caveat } from '../../model/caveats.js';
import { WorkloadFailure } from '../../model/errors.js';

/** A trace that has no end mark holds events from the first of these times to the second. */
export interface Cut {
  firstNs: number;
  lastNs: number;
}

export const howToRecordAgain =
  'Record again, and stop dotnet-trace (with Enter or --duration) before the program is killed, or let the program exit by itself.';

/** Nothing in another tool's file says how long the run was, so the loss may be of any size. */
export function cutFileText({ firstNs, lastNs }: Cut): string {
  const ms = (lastNs - firstNs) / 1e6;
  const length = ms < 1000 ? `${Math.ceil(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
  const where = ms > 0 ? `after ${length}` : 'at its start';
  return `The trace is cut off ${where}: the program was killed, the disk was full, or only a part of the file was copied. All that happened later is lost, which may be most of the run. So are the names of precompiled methods, which come at the end of a trace.`;
}

export function cutCaveat(cut: Cut, isImported: boolean): Caveat {
  const text = isImported
    ? `${cutFileText(cut)} ${howToRecordAgain}`
    : "The process ended before it could finish its trace, so the runtime's events from about the last tenth of a second are missing. To get them, let the program exit by itself.";
  return { kind: 'cut-off', text };
}

/**
 * A process that ended in good order has a trace up to `endNs`, unless a write failed. The runtime does not report
 * that.
 */
export function requireTraceUntil(endNs: number, trace: string | undefined, cut: Cut | undefined): void {
  if (!trace) {
    throw new WorkloadFailure(
      'The runtime wrote no trace. Check that the disk with the cache has free space, and that no DOTNET_ variable turns EventPipe off.',
    );
  }
  if (cut && cut.lastNs < endNs) {
    throw new WorkloadFailure(
      'The trace is cut off before the end of the run, so the figures would be too low. The disk with the cache was probably full for a while. Free some space, or set JITLENS_CACHE to a folder on another disk.',
    );
  }
}

/** Above the first share of samples without a name, a profile gets a caveat. Above the second it is of no use. */
const unnamedShares = { doubtful: 0.05, useless: 0.5 };

const namesRemedies = {
  cutTrace: 'The names were lost with the end of the trace.',
  trace: 'The trace lacks the list of methods (the rundown). Record again with "dotnet-trace collect --rundown true".',
  jitdump:
    'The jitdump is cut off, or is from another run. Record again with enough free space in /tmp, and let the program exit by itself.',
  own: 'The runtime did not write the names. Check that the disk has free space and that DOTNET_EnableDiagnostics is not 0, and let the program exit by itself.',
};

export function unnamedSamples(
  share: number,
  lacking: keyof typeof namesRemedies,
): { caveats: Caveat[]; failure?: string } {
  if (!(share > unnamedShares.doubtful)) return { caveats: [] };
  const text = `${Math.round(100 * share)}% of the samples have no method name, and are shown as [unknown] or [runtime stub]. ${namesRemedies[lacking]}`;
  return share > unnamedShares.useless ? { caveats: [], failure: text } : { caveats: [{ kind: 'no-names', text }] };
}
