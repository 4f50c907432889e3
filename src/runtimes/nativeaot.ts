// NativeAOT compiles a whole program before it starts. The .NET of the same version builds the target and lists its cases.

import { majorOf } from '../host/dotnet.js';
import { type Capability, WorkloadFailure } from '../model/errors.js';
import { bundledVersion } from './coreclr/host-config.js';
import type { Runtime } from './runtime.js';

/** Returns "net10.0" for "nativeaot10.0", and undefined for any other runtime. */
export function frameworkUnderNativeAot(name: string): string | undefined {
  return /^nativeaot\d+\.\d+$/.test(name) ? name.replace('nativeaot', 'net') : undefined;
}

export function nativeAot(jit: Runtime): Runtime {
  const version = jit.framework.replace('net', '');
  const description = `NativeAOT ${version}`;
  const reason = `jitlens can time code on ${description}, but cannot look into it, because there is no JIT to describe the code.`;
  const remedy = `To see it on the JIT, give --runtimes ${jit.framework}`;
  const refusal: Capability<never> = { ok: false, reason, remedy };
  return {
    ...jit,
    jit,
    onlyTimed: refusal,
    framework: `nativeaot${version}`,
    description,
    tiered: false,
    lacks: ['events'],
    promotionCalls: () => 1,
    async forBuild(build) {
      // A program is compiled by the NativeAOT of its own framework, whichever was asked for.
      const own = `${majorOf((await bundledVersion(build)) ?? version)}.0`;
      if (own === version) return { ok: true, value: this };
      return { ok: false, reason: `The program is built for net${own}.`, remedy: `Give --runtimes nativeaot${own}` };
    },
    hook: undefined,
    async program({ executable }, args) {
      if (!executable) throw new WorkloadFailure(`${reason} ${remedy}`);
      return { file: executable, args };
    },
    instrument() {
      throw new WorkloadFailure(`${reason} ${remedy}`);
    },
    watchCode: async () => refusal,
  };
}
