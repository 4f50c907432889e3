import type { Sdk } from '../host/dotnet.js';
import type { Capability } from '../model/errors.js';
import type { Build, Runtime } from '../runtimes/runtime.js';

export interface BuildContext {
  sdk: Sdk;
  /** Where NuGet should restore to. */
  packages?: string | undefined;
  signal?: AbortSignal | undefined;
  /** Called when a build really has to run. */
  onBuild(): void;
}

/** A source file, a project or an assembly. */
export interface Target {
  /** The frameworks to run on when the user names none, most preferred first. */
  frameworks: string[];
  /** Tells, without building, whether it can be built for a runtime. A target without this suits every runtime. */
  suits?(runtime: Runtime): boolean;
  /** Unavailable if nothing that the target can be built for runs there. A build that fails throws. */
  build(runtime: Runtime): Promise<Capability<Build>>;
}
