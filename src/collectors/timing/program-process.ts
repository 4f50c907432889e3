// Times a whole program, from the start of its process to the end. The timed runs carry no instrument. One run before
// them has the start-up hook, which counts, and the user's own input and output. What it reads is replayed to the others.
import { withScratch } from '../../host/cache.js';
import { WorkloadFailure } from '../../model/errors.js';
import type { Launch } from '../../model/run.js';
import { readReport } from '../../runtimes/startup-hook.js';
import type { Program } from '../../targets/workload.js';
import { type ProgramEnd, type ProgramSettings, programCommand, programOutcome, runProgram } from '../program.js';
import { type ActiveCase, addCaveat, canRunAgain } from './active-case.js';
import type { TimedProcess } from './timed-process.js';

/** A program's process has one slice, which is its whole run. */
export class ProgramProcess implements TimedProcess {
  readonly sliceCount = 1;
  private wallNs = 0;

  constructor(
    readonly active: ActiveCase<Program>,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async start(): Promise<void> {}

  async takeSlice(): Promise<void> {
    const { active, signal } = this;
    const { workload, countedRun } = active;
    const settings: ProgramSettings = { ...workload, stdio: 'ignore', input: countedRun?.input, signal };
    const end = await runProgram(await programCommand(workload), settings);
    signal?.throwIfAborted();
    // After a suspension the whole wave is repeated, so this run needs no caveat for it.
    const { failure, caveats } = programOutcome({ ...end, wasSuspended: false });
    if (failure) throw new WorkloadFailure(failure);
    active.caveats.push(...caveats);
    this.wallNs = end.endNs - end.startNs;
  }

  async finish(wave: number): Promise<Launch> {
    return programLaunch(this.active, this.wallNs, wave);
  }

  async close(): Promise<void> {}
}

/** Gives each program its counted run. The first one reads the user's input, and the others get a copy. */
export async function takeCountedRuns(
  programs: ActiveCase<Program>[],
  signal: AbortSignal | undefined,
  onStart: () => void,
): Promise<void> {
  let input: Buffer | undefined;
  for (const active of programs.filter(({ countedRun }) => !countedRun)) {
    onStart();
    if (input) {
      await takeCountedRun(active, { input, signal });
      continue;
    }
    input = await takeCountedRun(active, { signal });
    // Waiting for the user is no part of the program's time, so a run that read something is counted again.
    if (input.length > 0 && canRunAgain(active)) await takeCountedRun(active, { input, stdio: 'ignore', signal });
  }
}

/** Returns the input that the program was given. */
function takeCountedRun(active: ActiveCase<Program>, settings: ProgramSettings): Promise<Buffer> {
  const { workload } = active;
  const { runtime, environment } = workload;
  return withScratch(async (folder) => {
    const plain = await programCommand(workload);
    const command = (await runtime.hook?.(plain, { folder, kept: Object.keys(environment) })) ?? plain;
    const end = await runProgram(command, { ...workload, ...settings, keepsInput: true });
    active.countedRun = { program: countsOfRun(end, folder), input: end.input };
    if (!active.countedRun.program.counted) {
      const why = runtime.hook
        ? 'the program did not end in good order'
        : `${runtime.description} has no start-up hook`;
      addCaveat(active, 'not-counted', `Memory, start-up and JIT time are not known, because ${why}.`);
    }
    const { failure, caveats } = programOutcome(end);
    active.failure = failure;
    active.caveats.push(...caveats);
    // A run that cannot be repeated is all that there is to show.
    if (end.stopped) active.launches.push(programLaunch(active, end.endNs - end.startNs, 0));
    return end.input;
  });
}

function countsOfRun(end: ProgramEnd, folder: string) {
  const report = readReport(folder, end.pid);
  if (!report) return { ns: end.endNs - end.startNs };
  const { hookNs, mainNs, endNs, usage: _, ...counts } = report;
  // The time that the hook itself took, before Main and after it, is left out.
  return { ns: endNs - end.startNs - (mainNs - hookNs), counted: { ...counts, startUpNs: hookNs - end.startNs } };
}

function programLaunch({ countedRun }: ActiveCase, wallNs: number, wave: number): Launch {
  const { allocatedBytes = 0, collections = [0, 0, 0], pausedNs = 0 } = countedRun?.program.counted ?? {};
  return {
    wave,
    slices: { calls: [1], wallNs: [wallNs] },
    otherCpuNs: 0,
    ownBytes: allocatedBytes,
    collections,
    pausedNs,
    settled: true,
    slicesWithCompiles: 0,
  };
}
