// This file says which managed code is at an address. Memory is used again, so the time matters.
import type { JittedCode } from '../formats/jitdump.js';
import { firstWhere, groupBy } from '../model/collections.js';
import type { LoadedBody } from './jit-log.js';

/**
 * This is one body or stub. The trace knows its method and its IL; the jitdump knows its bytes, and also precompiled
 * code.
 */
export interface CodeRange {
  start: number;
  size: number;
  timeNs: number;
  spelt?: string;
  isBare?: boolean | undefined;
  bytes?: Buffer | undefined;
  loaded?: LoadedBody | undefined;
}

/** Entries that start between a body's start and an address in it are stale ones, and few. */
const mostOverlaps = 8;

export class CodeMap {
  private readonly entries: CodeRange[];
  private readonly known = new Map<number, CodeRange[]>();

  /** `bytesOf` is asked for the code that the jitdump lacks, when that is first needed. */
  constructor(dumped: JittedCode[], loaded: LoadedBody[], bytesOf?: (body: LoadedBody) => Buffer | undefined) {
    const waiting = groupBy(
      loaded.toSorted((a, b) => a.loadedNs - b.loadedNs),
      ({ start }) => start,
    );
    const latest = new Map<number, CodeRange>();
    const joined = dumped.flatMap(({ name, start, size, timeNs, isBare, bytes }) => {
      const body = waiting.get(start)?.shift();
      // A method that is compiled while the jitdump is being switched on is listed twice, but it was loaded only once.
      const earlier = latest.get(start);
      if (!body && earlier?.spelt === name && earlier.size === size) return [];
      const code: CodeRange = { start, size, timeNs, spelt: name, isBare, bytes, loaded: body };
      latest.set(start, code);
      return code;
    });
    const undumped = [...waiting.values()].flat().map((body): CodeRange => {
      const code = { start: body.start, size: body.size, timeNs: body.loadedNs, loaded: body };
      if (!bytesOf) return code;
      let bytes: Buffer | undefined;
      return {
        ...code,
        get bytes() {
          bytes ??= bytesOf(body);
          return bytes;
        },
      };
    });
    this.entries = [...joined, ...undumped].sort((a, b) => a.start - b.start || a.timeNs - b.timeNs);
  }

  find(address: number, timeNs: number): CodeRange | undefined {
    let holders = this.known.get(address);
    if (!holders) {
      const after = firstWhere(0, this.entries.length, (i) => (this.entries[i]?.start ?? 0) > address);
      holders = this.entries
        .slice(Math.max(0, after - mostOverlaps), after)
        .filter(({ start, size }) => address < start + size);
      holders.sort((a, b) => a.timeNs - b.timeNs);
      this.known.set(address, holders);
    }
    return holders.length < 2 ? holders[0] : (holders.findLast((each) => each.timeNs <= timeNs) ?? holders[0]);
  }
}
