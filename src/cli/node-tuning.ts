import { setFlagsFromString } from 'node:v8';

/**
 * Reading a recording runs much code a few thousand times each. Node 20 would optimize all of it, and that takes a third of
 * the command's CPU time. So it is told to wait twenty times as long. This was measured only on Node 20.
 */
export function optimizeOnlyHotCode(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1300000');
}
