import { progressPrinter } from './progress.js';

export interface TimeFlags {
  duration?: number;
  timeout?: number;
  budget?: number;
  json?: true;
}

/** The flags under the library's names, with a progress line, which `clear` takes away. */
export function optionsOf<Flags extends TimeFlags>(flags: Flags, signal: AbortSignal) {
  const { show, clear } = progressPrinter(process.stderr);
  const options = {
    ...flags,
    durationSeconds: flags.duration,
    timeoutSeconds: flags.timeout,
    budgetSeconds: flags.budget,
    stdio: flags.json ? ('stderr' as const) : ('inherit' as const),
    signal,
    onProgress: show,
  };
  return { options, clear };
}
