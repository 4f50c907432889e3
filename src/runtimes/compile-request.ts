import { WorkloadFailure } from '../model/errors.js';
import type { Instantiated } from '../symbols/type-arguments.js';
import { type CompiledCode, compileMethod } from './probe-client/commands.js';
import type { Probe } from './probe-client/process.js';

/** Has the probe compile a method. What the runtime refuses is given as a failure, in words. */
export async function requestCompile(
  probe: Probe,
  target: string | undefined,
  { assembly, token, ofType, ofMethod, assumed }: Instantiated,
): Promise<{ code: CompiledCode } | { failure: string }> {
  try {
    const method = { assembly, token, ofType, ofMethod };
    return { code: await compileMethod(probe, target, method) };
  } catch (error) {
    if (!(error instanceof WorkloadFailure) || !probe.isAlive) throw error;
    const missing = /(?:FileNotFound|FileLoad|TypeLoad)Exception: .*?assembly '([^,']+)/.exec(error.message)?.[1];
    if (missing)
      return {
        failure: `it needs the assembly ${missing}, which could not be loaded. Put ${missing}.dll in the same folder as the target.`,
      };
    if (assumed.length > 0 && /constraint|Invalid generic arguments/.test(error.message))
      return {
        failure: `its constraints do not allow ${assumed.join(', ')}. Give the type arguments, as in 'Sum<double>'.`,
      };
    return {
      failure: error.message
        .replace(/^Threw while [^:]*: /, '')
        .split('\n', 1)
        .join(''),
    };
  }
}
