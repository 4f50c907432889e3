import { Option } from '@commander-js/extra-typings';
import { bench } from '../commands/bench.js';
import { listCases } from '../commands/list.js';
import type { BenchOptions } from '../commands/options.js';
import { UserError } from '../model/errors.js';
import { renderFlatList, renderTree } from '../render/list.js';
import { runDoctor } from './doctor.js';
import { type BenchFlags, idleFlags } from './flags.js';
import { checkExports, present } from './output.js';
import { printJson, printNotes } from './print.js';
import { progressPrinter } from './progress.js';

export async function runBench(target: string | undefined, flags: BenchFlags, signal: AbortSignal): Promise<number> {
  const dotnet = flags.dotnet ?? flags.cli;
  if (flags.info) return runDoctor({ ...(dotnet && { dotnet }), ...(flags.json && { json: true }) }, signal);
  printNotes(idleNotes(flags));
  const progress = progressPrinter(process.stderr);
  const options: BenchOptions = {
    ...flags,
    target: target ?? '.',
    dotnet,
    invocationCount: flags.runOncePerIteration ? 1 : flags.invocationCount,
    budgetSeconds: flags.budget,
    timeoutSeconds: flags.timeout,
    signal,
    onProgress: progress.show,
  };

  if (flags.list) {
    const style = flags.list === true ? 'flat' : flags.list.toLowerCase();
    if (!['flat', 'tree', 'json'].includes(style))
      throw new UserError(`--list takes flat or tree, not "${flags.list}".`);
    const list = await listCases(options).finally(progress.clear);
    printNotes(list.notes);
    if (flags.json || style === 'json') printJson(list);
    else process.stdout.write((style === 'tree' ? renderTree : renderFlatList)(list.cases.map(({ name }) => name)));
    return 0;
  }

  await checkExports(flags);
  const run = await bench(options).finally(progress.clear);
  const code = await present(run, flags, true);
  if (run.sessions.some((session) => session.interrupted)) return 130;
  // Every case was skipped, which means that a tool is missing.
  const cases = run.groups.flatMap((group) => group.cases);
  return cases.length > 0 && cases.every((each) => each.status === 'skipped') ? 2 : code;
}

function idleNotes(flags: BenchFlags): string[] {
  return Object.entries(idleFlags).flatMap(([spelling, reason]) => {
    const option = new Option(spelling);
    return option.attributeName() in flags ? [`${option.long} has no effect: ${reason}.`] : [];
  });
}
