import type { Command } from '../host/processes.js';
import type { GcSettings } from '../model/case.js';

/** A built assembly, with what its host needs to know. */
export interface Build {
  assembly: string;
  /** The working directory of its processes. */
  folder: string;
  /** Where NuGet keeps the packages that were not copied beside it. */
  packages?: string | undefined;
  notes: string[];
}

/**
 * How soon the JIT should optimize. `prompt` removes the runtime's waiting, `eager` also promotes after very
 * few calls, and `untouched` leaves it as it is in production.
 */
export type Tiering = 'prompt' | 'eager' | 'untouched';

export interface LaunchSettings {
  tiering: Tiering;
  gc: GcSettings;
  environment: Record<string, string>;
}

/** The command that starts the probe beside a build. */
export type Launcher = (settings: LaunchSettings) => Command;

/** All that differs between runtimes. */
export interface Runtime {
  /** A target framework such as "net10.0". */
  framework: string;
  /** Such as ".NET 10.0.12". */
  description: string;
  /** The calls after which a method is promoted to its next tier. */
  promotionCalls(tiering: Tiering): number;
  /** What source code is compiled against to run here. */
  compilerInputs(): { references: string[]; symbols: string[]; generators: string | undefined };
  /** Compiles the probe if it is not cached. `launcher` does so too; this lets it happen beside a build. */
  prepare(): Promise<unknown>;
  /** Without a build, the probe runs alone. */
  launcher(build?: Build): Promise<Launcher>;
}
