// A scripted stand-in for the probe, with a simulated clock. It lets the tests run the real timing engine on benchmarks
// whose true cost is known, in milliseconds and without .NET.
import { vi } from 'vitest';
import { timeGroup } from '../src/collectors/timing/group.js';
import { WorkloadFailure } from '../src/model/errors.js';
import { commandCodes, sliceFigures } from '../src/runtimes/probe-client/commands.js';
import { seededRandom } from '../src/stats/random.js';

const commandNames = Object.fromEntries(Object.entries(commandCodes).map(([name, code]) => [code, name]));
const processStartNs = 80e6;

/**
 * A script may have:
 * - `callNs({ call, process })`, the time of a call, by its number within its process and by that process's number;
 * - `bytes({ call })`, what a call allocates;
 * - `liveBytes({ call })`, what is alive once so many calls have been made;
 * - `isCompiling({ call })`, whether the JIT's thread is busy during a slice that begins with that call;
 * - `collectsEvery`, the number of calls from one collection to the next. Each pauses for `pauseNs({ cycle, process })`;
 * - `setupNs`, `writesFiles` and `job`;
 * - `failure({ process, others })`, a message with which the setup throws. `others` counts the other live processes.
 */
class FakeProbe {
  isAlive = true;
  isFrozen = false;
  calls = 0;
  ranNs = 0;
  bytes = 0;
  core = 0;
  collections = 0;
  pausedNs = 0;

  constructor(machine, { script, delayMs }) {
    this.delayMs = delayMs;
    this.machine = machine;
    this.script = script;
    this.process = machine.probes.filter((probe) => probe.script === script).length;
    machine.nowNs += processStartNs;
  }

  run(calls) {
    if (this.isFrozen) throw new Error('A frozen process was asked to run.');
    let ns = 0;
    for (let i = 0; i < calls; i++) {
      const call = { call: this.calls++, process: this.process };
      ns += this.script.callNs(call);
      this.bytes += this.script.bytes?.(call) ?? 0;
      if (this.calls % this.script.collectsEvery === 0) ns += this.collectGarbage();
    }
    ns *= this.slowness();
    this.machine.nowNs += ns;
    this.ranNs += ns;
    return ns;
  }

  collectGarbage() {
    const ns = this.script.pauseNs({ cycle: this.collections++, process: this.process });
    this.pausedNs += ns;
    return ns;
  }

  setup() {
    const others = this.machine.alive().length - 1;
    const message = this.script.failure?.({ process: this.process, others });
    if (message) throw new WorkloadFailure(message);
    const { setupNs = 0 } = this.script;
    this.machine.nowNs += setupNs;
    return [setupNs, setupNs > 2 * this.delayMs * 1e6 ? 1 : 0];
  }

  warm([callsPerStep, fewestSteps, quietSteps, quietNs]) {
    const quietUntilNs = this.ranNs + quietNs;
    const times = Array.from({ length: Math.max(fewestSteps, quietSteps, 1) }, () => this.run(callsPerStep));
    while (this.ranNs < quietUntilNs) times.push(this.run(callsPerStep));
    return [
      times[0],
      times.length,
      times.length,
      Math.min(...times),
      Math.min(...times),
      times[0] > 2 * this.delayMs * 1e6 ? 1 : 0,
      0,
    ];
  }

  /** Returns how many times as long everything takes on this process's core at this moment. */
  slowness() {
    return this.machine.slowness?.({ core: this.core, process: this.process, nowNs: this.machine.nowNs }) ?? 1;
  }

  runEmpty(calls) {
    const ns = calls * this.slowness();
    this.machine.nowNs += ns;
    return ns;
  }

  slice([callee, , , leadInCalls, calls, timings, untilCollectionNs, core]) {
    const { machine } = this;
    const run = (count) => (callee === 0 ? this.run(count) : this.runEmpty(count));
    if (core >= 0) this.core = core;
    this.warmUpNs ??= this.ranNs;
    machine.mostAlive = Math.max(machine.mostAlive, machine.alive().length);
    run(leadInCalls);
    const before = { ...this };
    const isCompiling = this.script.isCompiling?.({ call: this.calls });
    let wallNs = run(calls * timings);
    let batches = timings;
    for (; this.collections === before.collections && wallNs < untilCollectionNs; batches++) wallNs += run(calls);
    const figures = { calls: calls * batches, wallNs, threadCpuNs: wallNs, processCpuNs: wallNs };
    figures.gen0 = this.collections - before.collections;
    figures.pausedNs = this.pausedNs - before.pausedNs;
    if (isCompiling) Object.assign(figures, { compiles: 1, jitNs: wallNs, processCpuNs: 2 * wallNs });
    figures.ownBytes = this.bytes - before.bytes;
    figures.allBytes = figures.ownBytes;
    return sliceFigures.map((name) => figures[name] ?? 0);
  }

  async ask(_, [code, ...fields]) {
    this.machine.signal?.throwIfAborted();
    const name = commandNames[code];
    const live = [this.script.liveBytes?.({ call: this.calls }) ?? 0];
    const fixed = { pad: [], cleanup: [], load: [0], collect: live, liveBytes: live, litter: [0], locate: [-1] };
    return { numbers: fixed[name] ?? this[name](fields) };
  }

  async writesFilesDuring(work) {
    await work();
    return this.script.writesFiles ?? false;
  }

  freeze() {
    this.isFrozen = true;
  }

  thaw() {
    this.isFrozen = false;
  }

  async kill() {
    this.isAlive = false;
  }
}

function benchmarkOf(script, index) {
  const job = { strategy: 'Throughput', effort: 'default', gc: {}, environment: {}, ...script.job };
  const subject = {
    method: { returns: { name: 'Void', arguments: [] } },
    arguments: { position: 0, values: [] },
    members: [],
    hooks: {},
  };
  const label = { method: `Case${index}`, operationsPerInvoke: 1 };
  const runtime = { tiered: true, lacks: [], promotionCalls: () => 30 };
  return {
    kind: 'benchmark',
    case: { job, subject, label, counts: {} },
    runtime,
    launcher: ({ delayMs }) => ({ script, delayMs }),
  };
}

/**
 * Times the scripts as one group. It returns each one's timing, and the machine that they ran on. Beside the engine's
 * settings, `slowness({ core, process, nowNs })` may give the factor by which a core is slowed at some moment.
 */
export async function timeScripts(scripts, { slowness, ...settings } = {}) {
  const machine = { nowNs: 0, probes: [], mostAlive: 0, slowness, signal: settings.signal };
  machine.alive = () => machine.probes.filter(({ isAlive }) => isAlive);
  const startProbe = (command) => {
    machine.probes.push(new FakeProbe(machine, command));
    return machine.probes.at(-1);
  };
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => machine.nowNs / 1e6);
  const memory = vi.spyOn(process, 'availableMemory').mockReturnValue(2 ** 34);
  try {
    const requests = scripts.map((script, index) => ({ workload: benchmarkOf(script, index) }));
    const timings = await timeGroup(requests, {
      cores: 2,
      random: seededRandom(5),
      startProbe,
      onWave() {},
      ...settings,
    });
    return {
      timings: timings.map((timing) => ({ ...timing, lookAhead: timing.learned.lookAhead, operationsPerInvoke: 1 })),
      machine,
    };
  } finally {
    clock.mockRestore();
    memory.mockRestore();
  }
}

/** A benchmark whose processes differ by up to this share, in a fixed random way. */
export function steadyScript(ns, spread = 0.002, seed = 1) {
  const random = seededRandom(seed);
  const factors = Array.from({ length: 600 }, () => 1 + spread * (2 * random() - 1));
  return { callNs: ({ process }) => ns * factors[process] };
}
