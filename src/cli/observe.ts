import { gc } from '../commands/gc.js';
import { profile } from '../commands/profile.js';
import type { ObserveFlags } from './observe-flags.js';
import { checkExports, exitCodeOf, present } from './output.js';
import { progressPrinter } from './progress.js';

const commands = { profile, gc };

export async function runObserve(
  command: keyof typeof commands,
  target: string | undefined,
  flags: ObserveFlags & { args: string[] },
  signal: AbortSignal,
): Promise<number> {
  await checkExports(flags);
  const progress = progressPrinter(process.stderr);
  const run = await commands[command]({
    ...flags,
    target: target ?? '.',
    durationSeconds: flags.duration,
    timeoutSeconds: flags.timeout,
    stdio: flags.json ? 'stderr' : 'inherit',
    signal,
    onProgress: progress.show,
  }).finally(progress.clear);
  return exitCodeOf(run, await present(run, flags, true));
}
