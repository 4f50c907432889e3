import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Returns the path of a file or folder that ships with jitlens. */
export function packaged(...parts: string[]): string {
  return join(import.meta.dirname, '..', '..', ...parts);
}

export const version: string = JSON.parse(readFileSync(packaged('package.json'), 'utf8')).version;
