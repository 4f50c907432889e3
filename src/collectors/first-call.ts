// A benchmark's first two calls in fresh processes, with the runtime's own tiering. Tracing warms the JIT and shortens
// the first call, so the times come from untraced processes, and only the split among methods from a traced one.
import { withScratch } from '../host/cache.js';
import type { Command } from '../host/processes.js';
import { groupBy } from '../model/collections.js';
import type { CaseResult } from '../model/run.js';
import * as probe from '../runtimes/probe-client/commands.js';
import { type ProbeLimits, ProbeProcess } from '../runtimes/probe-client/process.js';
import { sum } from '../stats/moments.js';
import { identify } from '../symbols/identify.js';
import { nowNs } from './program.js';
import { indexRecording } from './recording/indexed-recording.js';
import type { Member } from './timing/member.js';

const processes = 5;

export async function firstCalls(member: Member, limits: ProbeLimits): Promise<NonNullable<CaseResult['firstCalls']>> {
  const { runtime } = member.venue;
  const untraced = [];
  for (let i = 0; i < processes; i++) untraced.push(await twoCalls(member, (command) => command, limits));
  const times = {
    firstNs: untraced.map(({ first }) => first.wallNs),
    secondNs: untraced.map(({ second }) => second.wallNs),
  };
  if (runtime.lacks.includes('events')) return times;
  const methods = await withScratch(async (folder) => {
    const wanted = { allocations: false, ownSampler: false };
    const { pid, from, to } = await twoCalls(member, (command) => runtime.instrument(command, folder, wanted), limits);
    const { log, library } = indexRecording({ ...(await runtime.traces(folder, pid)), pid, caveats: [] }).stacks
      .symbols;
    const compiled = log.bodies
      .filter(({ loadedNs, jitNs }) => loadedNs > from && loadedNs < to && jitNs > 0)
      .map((loaded) => ({ ...identify({ start: 0, size: 0, timeNs: 0, loaded }, log, library), jitNs: loaded.jitNs }))
      .filter(({ role }) => role !== 'harness');
    return [...groupBy(compiled, ({ name }) => name)].map(([name, all]) => ({
      name,
      jitNs: sum(all.map(({ jitNs }) => jitNs)),
    }));
  });
  return {
    ...times,
    jitNs: untraced.map(({ first }) => first.jitNs),
    methods: methods.sort((a, b) => b.jitNs - a.jitNs),
  };
}

async function twoCalls(
  { case: { job, subject }, venue }: Member,
  instrument: (command: Command) => Command,
  limits: ProbeLimits,
) {
  let pid = 0;
  const onSpawn = (spawned: number) => {
    pid = spawned;
  };
  const command = instrument(venue.launcher({ tiering: 'untouched', gc: job.gc, environment: job.environment }));
  const process = new ProbeProcess({ ...command, onSpawn }, limits);
  try {
    await probe.load(process, venue.assembly, subject);
    await probe.setup(process);
    const order = { unrolled: false, calls: 1, timesJit: !venue.runtime.lacks.includes('events') };
    // This has the harness's own code compiled.
    await probe.slice(process, { ...order, callee: 'empty' });
    const from = nowNs();
    const first = await probe.slice(process, order);
    const to = nowNs();
    const second = await probe.slice(process, order);
    await probe.cleanup(process).catch(() => {});
    await process.exit();
    return { first, second, pid, from, to };
  } finally {
    await process.kill();
  }
}
