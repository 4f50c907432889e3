// Gathers the machine code of one name, in one target, on one runtime.

import { callOutcomes } from '../analysis/code/calls.js';
import { marksOf } from '../analysis/code/marks.js';
import {
  codeOfBenchmarks,
  codeOfProgram,
  compileOnly,
  type ObservedCode,
  type WantedCode,
} from '../collectors/machine-code.js';
import type { Assembly } from '../formats/assembly.js';
import { withScratch } from '../host/cache.js';
import { ilLabel, type NativeBody, type SourceText, type Tier } from '../model/code.js';
import { at, groupBy, unique } from '../model/collections.js';
import { requireCapability, UserError } from '../model/errors.js';
import type { AsmView } from '../model/listing.js';
import { findRuntime } from '../runtimes/find.js';
import type { Build, Runtime } from '../runtimes/runtime.js';
import { frameworkOf } from '../suite/jobs.js';
import { benchmarksIn, mainOf } from '../symbols/entry-points.js';
import type { Method } from '../symbols/match.js';
import { methodIl } from '../symbols/method-il.js';
import { isSame, remarksOn, type Selected, selectMethods, withStateMachines } from '../symbols/select.js';
import { instantiate } from '../symbols/type-arguments.js';
import { loadBenchmarks } from '../targets/benchmarks.js';
import { openCode } from '../targets/code.js';
import { casesInOrder } from '../targets/load.js';
import { buildForAny, checkRuntime, findToolchain, type OpenTarget, openTarget } from '../targets/open-target.js';
import type { BuildSettings, LoadSettings } from '../targets/settings.js';
import type { Benchmark } from '../targets/workload.js';

/** src/api/asm.ts describes each of these. */
export interface AsmRequest {
  target: string | undefined;
  method: string | undefined;
  run: boolean | undefined;
  tier: Tier | 'all' | undefined;
}

export interface AsmInput {
  target: string | undefined;
  views: (AsmView & { ran: boolean })[];
  /** A sentence for each method that has no code, saying why. */
  missing: string[];
  notes(): string[];
  source: SourceText;
}

export async function gatherAsmInput(
  request: AsmRequest,
  building: BuildSettings,
  load: LoadSettings,
): Promise<AsmInput> {
  const { opened, runtime, build } = await prepare(request.target, load.overrides.runtimes?.[0], building);
  const code = openCode(build, opened?.name, runtime.libraries);
  const { library, own } = code;
  const selected =
    request.method === undefined ? await usualMethods(own, opened, load) : selectMethods(code, request.method);
  const described = selected.map((method) => ({ method, il: methodIl(method, method.name, library) }));
  const wanted = described.filter(({ il }) => il.absence === undefined);
  const missing = described.flatMap(({ il }) =>
    il.absence ? [`${il.name} has no code of its own: ${il.absence}.`] : [],
  );
  const methods = wanted.map(({ method, il }) => ({ ...instantiate(method, code.places), key: il.key }));
  const routes = routesFor(
    wanted.map(({ method }) => method),
    own,
    request,
    load,
  );
  const notes: string[] = [];
  const environment = load.overrides.envVars ?? {};

  const observe = async (route: Route, code: WantedCode): Promise<ObservedCode[]> => {
    if (route === 'benchmarks' && opened)
      return codeOfBenchmarks(code, await benchmarksOn(runtime, opened, load), load.limits, building.onProgress);
    await checkRuntime({ runtime, build }, load);
    if (route === 'program' && !runtime.tiered)
      notes.push(`${runtime.description} compiles each method once, so the program was not run.`);
    if (route !== 'program' || !build || !runtime.tiered)
      return compileOnly(code, { runtime, build, environment }, load.limits);
    building.onProgress?.({ phase: 'running', target: request.target ?? '' });
    const program = { kind: 'program' as const, runtime, build, environment, ...load.program };
    const result = await codeOfProgram(code, program, load.limits.signal);
    notes.push(...result.notes);
    return result.observed;
  };
  const observed: ObservedCode[] = [];
  for (const [route, indexes] of groupBy(routes.keys(), (i) => at(routes, i))) {
    const group = { methods: indexes.map((i) => at(methods, i)), target: build?.assembly, library };
    const seen = await withScratch((scratch) => observe(route, { ...group, scratch }));
    for (const [j, i] of indexes.entries()) observed[i] = at(seen, j);
  }

  const views = wanted.flatMap(({ method, il }, i) => {
    const seen = at(observed, i);
    const bodies = chosenBodies(seen.bodies, request.tier);
    if (seen.lost?.length)
      missing.push(
        `The listing of ${il.name} (${seen.lost.join(', ')}) was lost, because two threads compiled at once or the process died. Run again.`,
      );
    else if (bodies.length === 0) missing.push(whyMissing(il.name, seen));
    return bodies.map((body) => ({
      il,
      body,
      runtime: runtime.description,
      ran: seen.occasion !== undefined,
      remarks: [...originOf(body, seen, at(methods, i).assumed, runtime, request), ...remarksOn(method)],
      calls: callOutcomes(il, body),
      marks: marksOf(il, body),
    }));
  });
  return {
    target: request.target,
    views,
    missing,
    notes: () => [...notes, ...code.notes()],
    source: library.sourceText,
  };
}

async function benchmarksOn(runtime: Runtime, opened: OpenTarget, load: LoadSettings): Promise<Benchmark[]> {
  const all = casesInOrder(await loadBenchmarks(opened, load));
  const onRuntime = all.flatMap(({ workload }) =>
    workload?.kind === 'benchmark' && workload.runtime.framework === runtime.framework ? [workload] : [],
  );
  // The IL that is shown is that of the ordinary build, which a job's own build need not match.
  const runnable = onRuntime.filter((workload) => !workload.case.job.build);
  if (runnable.length > 0) return runnable;
  if (onRuntime.length > 0)
    throw new UserError(
      'Every job of these benchmarks has a build of its own, and asm shows only the ordinary build.',
      {
        code: 'no-match',
        remedy: 'Pass --no-run to see that code without running the benchmarks.',
      },
    );
  const message = all[0]?.obstacle?.message ?? `No benchmark has a job for ${runtime.framework}.`;
  throw new UserError(message, { code: 'no-match' });
}

async function prepare(
  target: string | undefined,
  runtimeName: string | undefined,
  building: BuildSettings,
): Promise<{ runtime: Runtime; opened?: OpenTarget; build?: Build }> {
  if (target !== undefined) {
    const opened = await openTarget(target, building);
    return { opened, ...(await buildForAny(opened, runtimeName === undefined ? [] : [runtimeName])) };
  }
  const toolchain = await findToolchain(process.cwd(), building);
  return {
    runtime: requireCapability(await findRuntime(frameworkOf(runtimeName) ?? `net${toolchain.sdk.major}.0`, toolchain)),
  };
}

/** Returns the benchmarks that the filter selects, or else Main. */
async function usualMethods(
  own: Assembly | undefined,
  opened: OpenTarget | undefined,
  load: LoadSettings,
): Promise<Selected[]> {
  // Tests have no usual methods, and their Main is the runner's.
  const hasUsualMethods = own && opened && !load.selection.tests;
  const benchmarks = hasUsualMethods ? await filtered(benchmarksIn(own), opened, load) : [];
  const methods = hasUsualMethods && benchmarks.length === 0 ? mainOf(own) : benchmarks;
  if (methods.length === 0) throw new UserError('Name a method.', { code: 'bad-option' });
  return withStateMachines(methods.map((method) => ({ ...method, given: new Map() })));
}

async function filtered(benchmarks: Method[], opened: OpenTarget, load: LoadSettings): Promise<Method[]> {
  if (benchmarks.length === 0 || load.selection.filter === undefined) return benchmarks;
  const tokens = casesInOrder(await loadBenchmarks(opened, load)).map(
    ({ workload }) => workload?.kind === 'benchmark' && workload.case.subject.method.token,
  );
  return benchmarks.filter(({ token }) => tokens.includes(token));
}

type Route = 'compile' | 'benchmarks' | 'program';

function routesFor(selected: Selected[], own: Assembly | undefined, request: AsmRequest, load: LoadSettings): Route[] {
  if (load.selection.tests && request.run !== false) return selected.map(() => 'benchmarks');
  const benchmarks = own && !load.prefersMain ? benchmarksIn(own) : [];
  const implied =
    request.tier !== undefined ||
    load.prefersMain ||
    load.selection.filter !== undefined ||
    load.program.args.length > 0;
  if (!(request.run ?? implied)) {
    const names = selected.filter((method) => benchmarks.some((each) => isSame(each, method))).map(({ name }) => name);
    return selected.map(({ name, bodyOf }) =>
      request.run === undefined && names.includes(bodyOf ?? name) ? 'benchmarks' : 'compile',
    );
  }
  if (benchmarks.length > 0) return selected.map(() => 'benchmarks');
  if (own?.image.entryPoint) return selected.map(() => 'program');
  throw new UserError(
    `There is nothing to run: ${own ? 'the target has neither benchmarks nor a Main' : 'no target was given'}.`,
    {
      code: 'bad-option',
      remedy: 'Leave out --run and --tier to have the method compiled without running it.',
    },
  );
}

/** By default, this returns what each instantiation ended up with: its last body, or else its OSR bodies. */
function chosenBodies(bodies: NativeBody[], tier: AsmRequest['tier']): NativeBody[] {
  if (tier) return bodies.filter((body) => tier === 'all' || body.tier === tier);
  return [...groupBy(bodies, (body) => body.instantiation).values()].flatMap((own) => {
    const final = own.findLast((body) => body.tier === 'tier1' || body.tier === 'optimized');
    const loops = own.filter((body) => body.tier === 'osr');
    return final ? [final] : loops.length > 0 ? loops : own.slice(-1);
  });
}

function whyMissing(name: string, { bodies, failure, inlinedInto, occasion }: ObservedCode): string {
  if (failure) return `${name} could not be compiled: ${failure}`;
  if (bodies.length > 0)
    return `${name} was not compiled at that tier ${occasion ?? 'here'}. Its tiers were: ${unique(bodies.map(({ tier }) => tier)).join(', ')}.`;
  if (!occasion) return `${name} was not compiled: the runtime supplies its code.`;
  if (inlinedInto.length > 0)
    return `${name} got no code of its own ${occasion}. It was inlined into ${inlinedInto.slice(0, 3).join(', ')}.`;
  return `${name} was not compiled ${occasion}: it was never called, or only its precompiled code ran. Leave out --run to compile it without running it.`;
}

function originOf(
  body: NativeBody,
  seen: ObservedCode,
  assumed: string[],
  runtime: Runtime,
  request: AsmRequest,
): string[] {
  const { occasion, bodies, inlinedInto } = seen;
  const others = unique(bodies.map(({ tier }) => tier)).filter((tier) => tier !== body.tier);
  const lacks = runtime.tiered
    ? 'it lacks PGO, and the JIT assumed that static constructors had not run yet. Add --run to see the code that really runs'
    : 'the JIT assumed that static constructors had not run yet';
  return [
    occasion ? `This code ran ${occasion}.` : `Compiled without running, so ${lacks}.`,
    body.tier === 'tier0' &&
      !occasion &&
      'Optimization is turned off for this assembly or method. Is it a Debug build?',
    body.entry !== undefined && `It takes over from the running method at ${ilLabel(body.entry)}.`,
    body.instantiation &&
      `It is the code of ${body.instantiation}${body.instantiation.includes('__Canon') ? ', where __Canon is any reference type' : ''}.`,
    !occasion &&
      assumed.length > 0 &&
      `${assumed.join(', ')} was assumed. To see other types, put type arguments in the name.`,
    occasion &&
      inlinedInto.length > 0 &&
      `It was also inlined into ${inlinedInto.slice(0, 3).join(', ')}, where this code is not used.`,
    !request.tier && others.length > 0 && `Other tiers: --tier ${others.join(', ')}.`,
  ].filter((line) => typeof line === 'string');
}
