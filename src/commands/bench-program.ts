// Times a whole program, from the start of its process to the end. The timed runs carry no instrument. One run before
// them has the hook, and the user's own input and output; what it reads is played to the others.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ProgramEnd, runProgram } from '../collectors/program.js';
import { withScratch } from '../host/cache.js';
import type { CaseResult } from '../model/run.js';
import { readReport } from '../runtimes/startup-hook.js';
import { fewestForInterval } from '../stats/intervals.js';
import { sum } from '../stats/moments.js';
import { seededRandom, shuffled } from '../stats/random.js';
import type { BenchOptions } from './options.js';
import { endOf, type Programs } from './programs.js';

type Launch = Programs['launches'][number];

const usualBudgetSeconds = 5;
const mostRuns = { quick: 6, usual: 20, precise: 200 };

export function timePrograms({ group, launches }: Programs, options: BenchOptions): Promise<void> {
  return withScratch(async (scratch) => {
    const input = join(scratch, 'input');
    const typed: Buffer[] = [];
    const firstNs: number[] = [];
    for (const [i, launch] of launches.entries()) {
      options.onProgress?.({ phase: 'running', target: group.table.type });
      const { startNs, endNs } = await countedRun(
        launch,
        scratch,
        i === 0 ? { onInput: (chunk) => typed.push(chunk) } : { input },
      );
      writeFileSync(input, Buffer.concat(typed));
      // Waiting for the user is no part of the program's time.
      const again = i === 0 && typed.length > 0 && isOpen(launch.result);
      if (again) await countedRun({ ...launch, stdio: 'ignore' }, scratch, { input });
      firstNs.push(again ? (launch.result.program?.ns ?? 0) : endNs - startNs);
      if (options.signal?.aborted) return;
    }
    const { launchCount, quick, precision, budgetSeconds = precision ? 30 : usualBudgetSeconds } = options;
    const fitting = Math.floor((budgetSeconds * 1e9 * launches.length) / sum(firstNs));
    const runs =
      launchCount ??
      Math.max(fewestForInterval, Math.min(fitting, mostRuns[precision ? 'precise' : quick ? 'quick' : 'usual']));
    const random = seededRandom(Date.now());
    for (let wave = 0; wave < runs; wave++) {
      for (const launch of shuffled(random, launches).filter(({ result }) => isOpen(result))) {
        const secondsLeft = ((runs - wave) * sum(firstNs)) / 1e9;
        options.onProgress?.({
          phase: 'measuring',
          label: group.table.type,
          done: 0,
          total: launches.length,
          secondsLeft,
        });
        const command = { ...(await launch.runtime.program(launch.build, launch.args)), env: launch.environment };
        const end = await runProgram(command, { ...launch, stdio: 'ignore', input });
        if (options.signal?.aborted) return;
        record(launch.result, end, wave);
      }
    }
    group.complete = true;
  });
}

const isOpen = ({ status, caveats }: CaseResult) => status === 'ok' && !caveats.some(({ kind }) => kind === 'stopped');

async function countedRun(
  launch: Launch,
  folder: string,
  input: { input: string } | { onInput(chunk: Buffer): void },
): Promise<ProgramEnd> {
  const { runtime, build, args, environment, result } = launch;
  let pid: number | undefined;
  const onSpawn = (spawned: number) => {
    pid = spawned;
  };
  const plain = { ...(await runtime.program(build, args)), env: environment, onSpawn };
  const command = (await runtime.hook?.(plain, { folder, kept: Object.keys(environment) })) ?? plain;
  const end = await runProgram(command, { ...launch, ...input });
  const report = readReport(folder, pid);
  if (report) {
    const { hookNs, mainNs, endNs, usage: _, ...counts } = report;
    // What the hook itself took, before Main and after it, is left out.
    result.program = {
      ns: endNs - end.startNs - (mainNs - hookNs),
      counted: { ...counts, startUpNs: hookNs - end.startNs },
    };
  } else {
    result.program = { ns: end.endNs - end.startNs };
    const why = runtime.hook ? 'the program did not end in good order' : `${runtime.description} has no start-up hook`;
    result.caveats.push({ kind: 'not-counted', text: `Memory, start-up and JIT time are not known, because ${why}.` });
  }
  // A run that cannot be repeated is all that there is to show.
  if (end.stopped) record(result, end, 0);
  else endOf(end, result);
  return end;
}

function record(result: CaseResult, end: ProgramEnd, wave: number): void {
  endOf(end, result);
  const { allocatedBytes = 0, collections = [0, 0, 0], pausedNs = 0 } = result.program?.counted ?? {};
  const slices = { calls: [1], wallNs: [end.endNs - end.startNs] };
  if (result.status === 'ok')
    result.launches.push({
      wave,
      slices,
      otherCpuNs: 0,
      ownBytes: allocatedBytes,
      collections,
      pausedNs,
      settled: true,
      slicesWithCompiles: 0,
    });
}
