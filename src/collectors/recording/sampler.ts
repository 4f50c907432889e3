// The samplers that see the true instruction pointer, each driven through a probe of its own. On Linux the kernel takes the
// samples. On Windows the probe does, by suspending each thread for a moment.
import {
  inByteOrder,
  type Layout,
  type SamplerSettings,
  samplerAttributes,
  samplerLayout,
} from '../../formats/perf-records.js';
import type { Command } from '../../host/processes.js';
import type { Caveat } from '../../model/caveats.js';
import { type Capability, UserError } from '../../model/errors.js';
import { platform } from '../../platform/current.js';
import { isBigEndian } from '../../platform/machine.js';
import { errorName, type MemoryMapping, onlineCpus } from '../../platform/procfs.js';
import {
  attachSampler,
  detachSampler,
  pauseSampler,
  sampleThreads,
  stopThreads,
  tryEvent,
  tryThreads,
} from '../../runtimes/probe-client/commands.js';
import { type ProbeLimits, ProbeProcess } from '../../runtimes/probe-client/process.js';

/** `threads` and `mappings` are what the process had when sampling began. Later changes are among the records. */
interface ProcessAtStart {
  threads: Map<number, string>;
  mappings: MemoryMapping[];
}

export type Samples = {
  file: string;
  periodNs: number;
  /** Time in system calls is sampled too. */
  withKernel: boolean;
  /** Without records of switches, this is the CPU time that the process used meanwhile. */
  cpuNs?: number;
  /** From each of these times on, a sample stands for `scale` periods, because the sampler pauses. */
  scales?: { offset: number; scale: number }[];
  /** A process in a container knows its threads by other ids than the kernel's samples have. */
  innerIds?: Map<number, number>;
} & (({ source: 'kernel'; layout: Layout } & ProcessAtStart) | { source: 'suspension' });

export interface Sampler {
  source: Samples['source'];
  withKernel: boolean;
  /** Threads that start later are sampled too. Only the kernel's sampler needs `describe`. */
  attach(pid: number, file: string, describe: () => Promise<ProcessAtStart>): Promise<Capability<Samples>>;
  /** Only a sampler that costs the process something between its samples has this. */
  setPaused?(isPaused: boolean): Promise<void>;
  close(): Promise<void>;
}

/** `pid` is the process that will be sampled, if that is running already. */
type Wanted = Pick<SamplerSettings, 'periodNs' | 'switches'> & { pid?: number };

/**
 * Returns how much of the top of the stack comes with each sample. Two kilobytes hold the frames of the allocator's slow
 * path. Eight also reach through a native library such as SQLite, but they make a large file, and fill the kernel's buffer
 * quickly. So only a running process gets them, whose samples are limited in number.
 */
function stackBytesFor({ pid, periodNs }: Wanted): number {
  if (platform.architecture !== 'x64') return 0;
  return pid !== undefined && periodNs >= 1e6 ? 8192 : 2048;
}

const withLink = platform.architecture === 'arm64';

const remedies = {
  absent: 'Emulators such as QEMU and sandboxes such as gVisor have no sampler, so run on the machine itself.',
  permission: 'Run "sysctl kernel.perf_event_paranoid=2", and give a container --cap-add PERFMON.',
  /** It takes a descriptor for each thread and CPU, and locked memory, of which all the user's samplers share one allowance. */
  room: 'Let other profilers finish, raise "ulimit -n" and "ulimit -l", or add --sampler eventpipe.',
};

function refusal(code: number, remedy: string): Capability<never> {
  return { ok: false, reason: `The kernel refused to sample (${errorName(code)}).`, remedy };
}

export function noKernelSampler({ reason, remedy }: { reason: string; remedy: string }): Caveat {
  return { kind: 'no-kernel-sampler', text: `${reason} ${remedy}` };
}

export function openSampler(command: Command, wanted: Wanted, limits: ProbeLimits): Promise<Capability<Sampler>> {
  return (platform.samplesBySuspending ? openSuspendingSampler : openKernelSampler)(command, wanted, limits);
}

async function openKernelSampler(command: Command, wanted: Wanted, limits: ProbeLimits): Promise<Capability<Sampler>> {
  const { periodNs, switches } = wanted;
  const stackBytes = stackBytesFor(wanted);
  const systemCall = platform.perfEventOpen;
  if (systemCall === undefined)
    return {
      ok: false,
      reason: 'Threads can be sampled at any instruction only on Linux (x64, arm64 and s390x) and on Windows (x64).',
      remedy: 'For exact lines, profile on one of those.',
    };
  // It must outlive an interruption, to save what it has.
  const probe = new ProbeProcess(command, { timeoutMs: limits.timeoutMs });
  const eventOf = (withKernel: boolean) => ({
    systemCall,
    attributes: inByteOrder(samplerAttributes({ periodNs, withKernel, stackBytes, withLink, switches }), isBigEndian),
  });
  const withKernel = (await tryEvent(probe, eventOf(true))) === 0;
  const error = await tryEvent(probe, eventOf(withKernel));
  if (error !== 0) {
    await probe.kill();
    return refusal(error, errorName(error) === 'ENOSYS' ? remedies.absent : remedies.permission);
  }
  const sampler: Sampler = {
    source: 'kernel',
    withKernel,
    async attach(_, file, describe) {
      const { threads, mappings } = await describe();
      const error = await attachSampler(probe, file, eventOf(withKernel), [...threads.keys()], onlineCpus());
      const samples: Samples = {
        source: 'kernel',
        file,
        periodNs,
        withKernel,
        layout: { ...samplerLayout({ stackBytes, withLink }), isBigEndian },
        mappings,
        threads,
      };
      return error === 0 ? { ok: true, value: samples } : refusal(error, remedies.room);
    },
    setPaused: (isPaused) => pauseSampler(probe, isPaused),
    close: () => closeWith(detachSampler, probe),
  };
  return { ok: true, value: sampler };
}

const windowsErrors: Record<number, { reason: string; remedy: string }> = {
  5: {
    reason: 'Windows does not let jitlens sample this process.',
    remedy: 'Run jitlens as the same user as the process, and as an administrator if the process is one.',
  },
  50: { reason: 'A 32-bit process cannot be sampled at any instruction.', remedy: 'Run it on the x64 runtime.' },
};

function refusalByWindows(code: number): Capability<never> {
  const other = { reason: `Windows refused to sample (error ${code}).`, remedy: 'Check that the process is running.' };
  return { ok: false, ...(windowsErrors[code] ?? other) };
}

async function openSuspendingSampler(
  command: Command,
  { periodNs, pid = 0 }: Wanted,
  { timeoutMs }: ProbeLimits,
): Promise<Capability<Sampler>> {
  // If it were killed together with jitlens, it could leave a thread suspended.
  const probe = new ProbeProcess({ ...command, endsByItself: true }, { timeoutMs });
  const error = await tryThreads(probe, pid);
  if (error !== 0) {
    await probe.kill();
    return refusalByWindows(error);
  }
  const kind = { source: 'suspension', withKernel: true } as const;
  const sampler: Sampler = {
    ...kind,
    async attach(pid, file) {
      const error = await sampleThreads(probe, file, pid, periodNs);
      return error === 0 ? { ok: true, value: { ...kind, file, periodNs } } : refusalByWindows(error);
    },
    close: () => closeWith(stopThreads, probe),
  };
  return { ok: true, value: sampler };
}

async function closeWith(stop: (probe: ProbeProcess) => Promise<void>, probe: ProbeProcess): Promise<void> {
  try {
    await stop(probe);
  } catch (cause) {
    // Its file would end early, and look like that of a program which then did nothing.
    throw new UserError(`The sampler failed. ${(cause as Error).message}`, { code: 'measurement-failed', cause });
  } finally {
    await probe.kill();
  }
}
