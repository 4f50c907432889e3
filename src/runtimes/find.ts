import type { Installation, Sdk } from '../host/dotnet.js';
import type { Capability } from '../model/errors.js';
import { findDotnet } from './coreclr/runtime.js';
import { isMono } from './libraries.js';
import { findMono } from './mono/runtime.js';
import type { Runtime } from './runtime.js';

export interface Toolchain {
  installations: Installation[];
  /** It compiles the probe, for any runtime. */
  sdk: Sdk;
  monoPath?: string | undefined;
  signal?: AbortSignal | undefined;
}

export async function findRuntime(
  name: string,
  { installations, sdk, monoPath, signal }: Toolchain,
): Promise<Capability<Runtime>> {
  return isMono(name) ? findMono(monoPath, sdk, signal) : findDotnet(name, installations, sdk, signal);
}
