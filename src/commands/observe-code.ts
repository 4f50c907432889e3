// The three ways to come by machine code: compile it on request, warm a benchmark, or run a program.
import { runProgram } from '../collectors/program.js';
import { withWarmProcess } from '../collectors/warm-process.js';
import type { Case } from '../model/case.js';
import { at, groupBy } from '../model/collections.js';
import { requireCapability, UserError } from '../model/errors.js';
import { ProbeFailure, ProbeProcess } from '../runtimes/probe-client/process.js';
import { type Build, type CodeRequest, type CodeSeen, plainLaunch, type Runtime } from '../runtimes/runtime.js';
import { blankResult } from './blank-run.js';
import { limitsOf, loadSuite } from './load-suite.js';
import type { OpenTarget } from './open-target.js';
import type { ProgramOptions, SuiteOptions } from './options.js';

export interface Observed extends CodeSeen {
  /** What ran, as in "in the benchmark Fill.Plain". Absent for code that was only compiled. */
  occasion?: string;
}

export type Request = Omit<CodeRequest, 'cold'>;

/** With more, the user should say which benchmark reaches the method. */
const mostBenchmarksTried = 12;

export async function compileOnly(
  request: Request,
  runtime: Runtime,
  build: Build | undefined,
  options: SuiteOptions,
): Promise<Observed[]> {
  const watch = requireCapability(await runtime.watchCode({ ...request, cold: true }));
  const command = (await runtime.launcher(build))({ ...plainLaunch, environment: options.envVars ?? {} });
  const probe = new ProbeProcess(watch.instrument(command), limitsOf(options));
  try {
    await watch.visit(probe);
    await probe.exit();
  } catch (error) {
    throw error instanceof ProbeFailure ? new UserError(`The JIT did not finish. ${error.message}`) : error;
  } finally {
    await probe.kill();
  }
  return watch.read();
}

/** A benchmark is seen in its own first case, and any other method in the first benchmark that reaches it. */
export async function runBenchmarks(
  request: Request,
  runtime: Runtime,
  opened: OpenTarget,
  options: SuiteOptions,
): Promise<Observed[]> {
  const suite = await loadSuite(options, opened);
  const all = suite.groups.flatMap((group) => group.cases).sort((a, b) => a.label.position - b.label.position);
  const runnable = all.filter(
    (each) => !each.obstacle && suite.venues.get(each.framework)?.runtime.framework === runtime.framework,
  );
  if (runnable.length === 0)
    throw new UserError(all[0]?.obstacle?.message ?? `No benchmark has a job for ${runtime.framework}.`);
  const firsts = [...groupBy(runnable, ({ subject }) => `${subject.classId} ${subject.method.token}`).values()].map(
    ([first]) => first,
  );
  const own = request.methods.map(({ assembly, token }) =>
    firsts.find(({ subject }) => subject.method.token === token && subject.method.name === assembly.methodName(token)),
  );
  const found: (Observed | undefined)[] = request.methods.map(() => undefined);
  const tried = new Set<Case>();
  const visit = async (each: Case) => {
    const venue = suite.venues.get(each.framework);
    if (!venue || tried.has(each)) return;
    tried.add(each);
    options.onProgress?.({ phase: 'measuring', label: each.label.name, done: 0, total: 1, secondsLeft: undefined });
    const watch = requireCapability(await runtime.watchCode({ ...request, cold: false }));
    const member = { case: each, venue, result: blankResult(each, suite) };
    await withWarmProcess(member, watch.instrument, limitsOf(options), (trial) => watch.visit(trial.process)).catch(
      (error) => {
        throw error instanceof ProbeFailure
          ? new UserError(`${each.label.name} failed. ${error.message}`, {
              remedy: 'With --no-run it is only compiled.',
            })
          : error;
      },
    );
    for (const [i, seen] of (await watch.read()).entries()) {
      const isFirst = own[i] ? own[i] === each : !found[i]?.bodies.length;
      if (isFirst) found[i] = { ...seen, occasion: `in the benchmark ${each.label.name}` };
    }
  };
  for (const each of own) if (each) await visit(each);
  for (const each of firsts.slice(0, mostBenchmarksTried)) {
    if (found.some((seen, i) => !seen?.bodies.length && !own[i])) await visit(each);
  }
  const occasion = tried.size > 1 ? `in the ${tried.size} benchmarks that were tried` : undefined;
  return found.map((seen, i) => {
    const { bodies = [], inlinedInto = [] } = seen ?? {};
    return {
      ...seen,
      bodies,
      inlinedInto,
      ...(bodies.length === 0 && occasion && !at(own.map(Boolean), i) && { occasion }),
    };
  });
}

export async function runMain(
  request: Request,
  runtime: Runtime,
  build: Build,
  options: SuiteOptions & ProgramOptions,
): Promise<{ observed: Observed[]; notes: string[] }> {
  const watch = requireCapability(await runtime.watchCode({ ...request, cold: false }));
  const command = await runtime.program(build, options.args ?? []);
  options.onProgress?.({ phase: 'running', target: options.target });
  const watched = watch.instrument({ ...command, env: options.envVars });
  const hooked =
    (await runtime.hook?.(watched, {
      folder: request.scratch,
      kept: Object.keys(options.envVars ?? {}),
    })) ?? watched;
  const { status, stopped } = await runProgram(hooked, options);
  const notes =
    status === 0 || stopped
      ? []
      : [`The program ended with ${typeof status === 'number' ? `exit code ${status}` : status}.`];
  return { observed: (await watch.read()).map((seen) => ({ ...seen, occasion: 'in the program' })), notes };
}
