import type { Command } from '../host/processes.js';
import type { GcSettings } from '../model/case.js';
import type { MethodKey, NativeBody } from '../model/code.js';
import type { Capability } from '../model/errors.js';
import type { Library } from '../symbols/library.js';
import type { Instantiated } from '../symbols/type-arguments.js';
import type { Probe } from './probe-client/process.js';
import type { HookSettings } from './startup-hook.js';

/** This is a built assembly, with what its host needs to know. */
export interface Build {
  assembly: string;
  /** A build for NativeAOT also has this native program. */
  executable?: string | undefined;
  /** This is the working directory of its processes. */
  folder: string;
  /** This is where NuGet keeps the packages that were not copied beside it. */
  packages?: string | undefined;
  /** jitlens compiled these namespaces into it, so they are none of the user's concern. */
  supplied?: string[];
  notes: string[];
}

/**
 * This says how soon the JIT should optimize. `prompt` shortens the runtime's waiting, `eager` also promotes after
 * very few calls, and `untouched` leaves it as it is in production.
 */
export type Tiering = 'prompt' | 'eager' | 'untouched';

export interface LaunchSettings {
  tiering: Tiering;
  /** How long the runtime waits before it counts calls, unless tiering is `untouched`. The default is 1. */
  delayMs?: number;
  gc: GcSettings;
  environment: Record<string, string>;
}

export const plainLaunch: LaunchSettings = { tiering: 'untouched', gc: {}, environment: {} };

/** Returns the command that starts the probe beside a build. */
export type Launcher = (settings: LaunchSettings) => Command;

export interface CodeRequest {
  methods: (Instantiated & { key: MethodKey })[];
  /** This is the target's assembly, unless the methods are the framework's. */
  target: string | undefined;
  /** This says whether the methods are compiled on request, and not by running them. */
  cold: boolean;
  library: Library;
  scratch: string;
}

export interface CodeSeen {
  /** They are in the order in which they were compiled. */
  bodies: NativeBody[];
  /** It was inlined into these methods. */
  inlinedInto: string[];
  /** These are the tiers of bodies whose listing is missing or garbled. */
  lost?: string[];
  /** This says why it could not be compiled. */
  failure?: string;
}

/** This is an instrument that records the machine code of some methods. */
export interface CodeWatch {
  /** Only the last launch is read. */
  instrument(command: Command): Command;
  /** This is the last thing to do with a probe, before it exits in good order. */
  visit(probe: Probe): Promise<void>;
  /** If the watch has this, it must run beside a program with the hook, whose folder is `scratch`, until that has ended. */
  accompany?(hasEnded: () => boolean): Promise<void>;
  /** Returns one result for each method of the request. */
  read(): Promise<CodeSeen[]>;
}

export interface Instruments {
  /** With `followed`, each collection also says which objects survived it, which makes it slower. */
  allocations: boolean | 'followed';
  lockWaits?: boolean | undefined;
  /** This says whether the runtime itself should sample the threads. */
  ownSampler: boolean;
  /** The diagnostics port must be open. With `awaited`, the runtime does not start until it is told to, through that port. */
  port?: 'open' | 'awaited' | undefined;
}

export interface Traces {
  trace?: string | undefined;
  jitdump?: string | undefined;
  perfMap?: string | undefined;
  /** Mono's heap agent writes this in the place of a trace. */
  heapLog?: string | undefined;
}

/** This holds all that differs between runtimes. */
export interface Runtime {
  /** This is what --runtimes calls it, such as "net10.0" or "mono". */
  framework: string;
  /** This is a name such as ".NET 10.0.12". */
  description: string;
  /** This is the CPU that its code is for, as Node names it. It need not be Node's own. */
  architecture: string;
  /** This is the target framework that the SDK should build a single file for. */
  targetFramework: string;
  /** These are the folder of its class library, and the assembly there that defines System.Object. */
  libraries: { folder: string; core: string };
  /** NativeAOT has this runtime of the same version, on which `launcher` starts the probe. */
  jit?: Runtime;
  /** This is set if code on this runtime can only be timed, and says why. */
  onlyTimed?: Capability<never>;
  /** This says whether it compiles a method again when that gets hot. */
  tiered: boolean;
  /** This is what the probe cannot count or set here. */
  lacks: ('other-threads-bytes' | 'threading' | 'exceptions' | 'gc-settings' | 'events')[];
  /** Says how well code for a target framework suits it: the higher the better, and undefined if that cannot run. */
  suitability(targetFramework: string): number | undefined;
  /** Returns the number of calls after which a method is promoted to its next tier. */
  promotionCalls(tiering: Tiering): number;
  /** Returns what source code is compiled against to run here. `sources` are files to compile with it. */
  compilerInputs(): { references: string[]; symbols: string[]; generators: string | undefined; sources: string[] };
  /** Compiles the probe if it is not cached. `launcher` does so too; this lets it happen beside a build. */
  prepare(): Promise<unknown>;
  /** Returns the runtime as it is for one build, which may bring its own copy. Without this, no build does. */
  forBuild?(build: Build): Promise<Capability<Runtime>>;
  /** Without a build, the probe runs alone. */
  launcher(build?: Build): Promise<Launcher>;
  /** Returns the command that runs a build's own Main, as it would run without jitlens. */
  program(build: Build, args: string[]): Promise<Command>;
  /** Adds the hook that counts inside a program, and that hides jitlens's variables from it and its children. */
  hook: ((command: Command, settings: HookSettings) => Promise<Command>) | undefined;
  /** Makes the runtime describe its code, and its collections if it can, in files in a folder. */
  instrument(command: Command, folder: string, wanted: Instruments): Command;
  /** A runtime without events may have this. What it returns takes the place of `instrument`, to watch the heap. */
  heapAgent?(): Promise<(command: Command, folder: string) => Command>;
  /** Returns the files that a process has left. */
  traces(folder: string, pid: number): Promise<Traces>;
  watchCode(request: CodeRequest): Promise<Capability<CodeWatch>>;
}
