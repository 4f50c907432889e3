import { progressPrinter } from './progress.js';

export interface TimeFlags {
  duration?: number;
  timeout?: number;
  budget?: number;
  json?: true;
}

const waiting =
  'Waiting for another jitlens command to finish, because the two would disturb each other. JITLENS_NO_LOCK=1 skips this wait.\n';

/** Returns the flags under the library's names, with a progress line, which `clear` takes away. */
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
    onWait: () => void process.stderr.write(waiting),
  };
  return { options, clear };
}
