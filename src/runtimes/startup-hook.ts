// Our end of probe/StartupHook.cs.
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Command } from '../host/processes.js';

/** What a program's own process counted, from just before Main to its exit. */
export interface ProgramReport {
  /** On the monotonic clock. From the first to the second, jitlens's hook ran. */
  hookNs: number;
  mainNs: number;
  endNs: number;
  /** On all threads. */
  jitNs: number;
  allocatedBytes: number;
  /** Each collection counts once, under its oldest generation. */
  collections: [number, number, number];
  pausedNs: number;
  peakBytes: number | undefined;
}

/** `kept` are the variables that the program should see. It sees none of the others that the command adds. */
export function withHook(command: Command, probe: string, folder: string, kept: string[]): Command {
  const hooks = [probe, command.env?.DOTNET_STARTUP_HOOKS ?? process.env.DOTNET_STARTUP_HOOKS].filter(Boolean);
  const env = {
    ...command.env,
    DOTNET_STARTUP_HOOKS: hooks.join(delimiter),
    JITLENS_HOOK_REPORT: join(folder, 'report-'),
  };
  const added = [...Object.keys(env).filter((name) => !kept.includes(name)), 'JITLENS_HOOK_RESTORE'];
  const old = added.flatMap((name) =>
    process.env[name] === undefined ? [] : [[`JITLENS_OLD_${name}`, process.env[name]]],
  );
  return { ...command, env: { ...env, ...Object.fromEntries(old), JITLENS_HOOK_RESTORE: added.join(' ') } };
}

/** Undefined if the program did not end in good order. */
export function readReport(folder: string, pid: number | undefined): ProgramReport | undefined {
  const file = join(folder, `report-${pid}`);
  const bytes = existsSync(file) ? new Uint8Array(readFileSync(file)) : [];
  if (bytes.length !== 12 * 8) return undefined;
  const figures = Array.from(new BigInt64Array(Uint8Array.from(bytes).buffer), Number);
  const [, frequency = 1, hook = 0, main = 0, end = 0, jitNs = 0, allocatedBytes = 0] = figures;
  const [gen0 = 0, gen1 = 0, gen2 = 0, pausedNs = 0, peak = -1] = figures.slice(7);
  const [hookNs = 0, mainNs = 0, endNs = 0] = [hook, main, end].map((ticks) => ticks * (1e9 / frequency));
  const collections: ProgramReport['collections'] = [gen0 - gen1, gen1 - gen2, gen2];
  return {
    hookNs,
    mainNs,
    endNs,
    jitNs,
    allocatedBytes,
    collections,
    pausedNs,
    peakBytes: peak < 0 ? undefined : peak,
  };
}
