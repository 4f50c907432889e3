import { findValgrind } from '../collectors/counting/callgrind.js';
import { missNames } from '../collectors/counting/executed.js';
import { bestOf, kernelNames, tracedNames, unavailable } from '../collectors/counting/figures.js';
import { eventNames, openEvents } from '../collectors/counting/hardware.js';
import { canTrace, traceRoute } from '../collectors/counting/stepping.js';
import { counterTitles } from '../model/counter-names.js';
import type { Counter, Counters } from '../model/counts.js';
import { type Capability, requireCapability } from '../model/errors.js';
import { findRuntime } from '../runtimes/find.js';
import { ProbeProcess } from '../runtimes/probe-client/process.js';
import { plainLaunch, type Runtime } from '../runtimes/runtime.js';
import { findToolchain, type TargetOptions } from './open-target.js';

export interface CounterList {
  version: 1;
  /** A counter has its sources, or else the reason why it has none. */
  counters: { name: string; sources: string[]; unavailable?: string }[];
}

/** What `count` can give on this machine. */
export async function listCounters(options: Omit<TargetOptions, 'target'> = {}): Promise<CounterList> {
  const toolchain = await findToolchain(process.cwd(), options);
  const runtime = requireCapability(await findRuntime(`net${toolchain.sdk.major}.0`, toolchain));
  const offer = (names: readonly string[], source: string, capability: Capability<unknown>): Counters =>
    capability.ok
      ? Object.fromEntries(names.map((name) => [name, { value: 1, exact: false, source } as Counter]))
      : unavailable(names, capability);
  const where = (holds: boolean): Capability<null> =>
    holds ? { ok: true, value: null } : { ok: false, ...traceRoute };
  const offers = [
    offer(tracedNames, 'stepped', where(canTrace)),
    await tryHardware(runtime),
    offer(tracedNames, 'callgrind', findValgrind()),
    offer(missNames, 'simulated', findValgrind()),
    offer(kernelNames, 'kernel', where(process.platform === 'linux')),
    offer(process.platform === 'win32' ? ['pageFaults', 'cycles'] : [], 'kernel', where(true)),
    offer(['codeSize'], 'jit', where(true)),
  ];
  const counters = Object.keys(counterTitles).map((name) => {
    const sourceIn = (all: Counters[]) => bestOf(all, { names: [name] })[name];
    const sources = offers
      .map((each) => sourceIn([each]))
      .flatMap((counter) => (counter && 'source' in counter ? counter.source : []));
    return { name, sources, ...(sources.length === 0 && sourceIn(offers)) };
  });
  return { version: 1, counters };
}

/** Counts a probe while it answers a command. */
export async function tryHardware(runtime: Runtime): Promise<Counters> {
  const probe = new ProbeProcess((await runtime.launcher())(plainLaunch), { timeoutMs: 60_000 });
  try {
    return await (await openEvents(probe, eventNames, [probe.pid])).read();
  } finally {
    await probe.kill();
  }
}
