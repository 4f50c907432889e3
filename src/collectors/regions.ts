// This file reads what region/Region.cs wrote: a line for each time that a region was left.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../model/collections.js';

const valueNames = [
  'instructions',
  'cycles',
  'branches',
  'branchMisses',
  'cacheMisses',
  'pageFaults',
  'majorFaults',
  'contextSwitches',
  'cpuTime',
  'allocatedBytes',
] as const;

/** After so many, Region.cs writes no more. */
const mostEntries = 200_000;

export interface Region {
  name: string;
  entries: number;
  /** These are the periods when any thread was in it. They are in order and do not overlap. */
  windows: [number, number][];
  /** These are the numbers of callgrind's dumps at each entry and exit. 0 is none. */
  marks: [number, number][];
  /** These cover the threads that entered it. A figure is absent unless every entry had it. */
  totals: Partial<Record<string, number>>;
  isCutOff: boolean;
}

export const regionsFile = (folder: string) => join(folder, 'regions');

/** Returns the regions in the order in which they were first entered. */
export function readRegions(folder: string): Region[] {
  const lines = existsSync(regionsFile(folder))
    ? readFileSync(regionsFile(folder), 'latin1').split('\n').slice(0, -1)
    : [];
  const entries = lines.map((line) => {
    const [name = '', ...fields] = line.split(',');
    const [frequency = 1, start = 0, end = 0, firstMark = 0, lastMark = 0, ...values] = fields.map((field) =>
      field ? Number(field) : undefined,
    );
    const window: [number, number] = [start * (1e9 / frequency), end * (1e9 / frequency)];
    return { name, window, marks: [firstMark, lastMark] as [number, number], values };
  });
  entries.sort((a, b) => a.window[0] - b.window[0]);
  return [...groupBy(entries, ({ name }) => name)].map(([name, own]) => {
    const windows: Region['windows'] = [];
    for (const { window } of own) {
      const last = windows.at(-1);
      if (last && window[0] <= last[1]) last[1] = Math.max(last[1], window[1]);
      else windows.push([...window]);
    }
    const totals = valueNames.flatMap((figure, i) =>
      own.every(({ values }) => values[i] !== undefined)
        ? [[figure, own.reduce((total, { values }) => total + (values[i] ?? 0), 0)]]
        : [],
    );
    return {
      name: Buffer.from(name, 'base64').toString(),
      entries: own.length,
      windows,
      marks: own.map(({ marks }) => marks),
      totals: Object.fromEntries(totals),
      isCutOff: lines.length >= mostEntries,
    };
  });
}
