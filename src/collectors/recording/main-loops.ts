// This file says when each loop of Main ran. Every stack that passes through Main says where Main was at that moment.

import { ilFlow, outermostLoops, successorsOf } from '../../isa/control-flow.js';
import { covering } from '../../model/code.js';
import { at } from '../../model/collections.js';
import { sum } from '../../stats/moments.js';
import { mainOf } from '../../symbols/entry-points.js';
import type { Library } from '../../symbols/library.js';
import type { Method } from '../../symbols/match.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { isSame } from '../../symbols/select.js';
import { stateMachineOf } from '../../symbols/spellings.js';

export interface MainLoop {
  /** These are IL offsets, both inside. */
  first: number;
  last: number;
  file: string;
  firstLine: number;
  lastLine: number;
}

/** This is a stretch of time in one loop, or in none (-1). `offset` is its start. */
export interface LoopSegment {
  offset: number;
  endNs: number;
  loop: number;
  sightings: number;
}

/**
 * Between sightings in different places, each gets half of the gap but no more than this. The rest was spent waiting,
 * who knows where.
 */
export const reachNs = 3e6;

export class MainLoops {
  readonly loops: MainLoop[];
  private readonly main: Method | undefined;
  private readonly times: number[] = [];
  private readonly places: number[] = [];

  constructor(library: Library, assembly: string) {
    const [entry] = mainOf(library.open(assembly));
    this.main = entry && { ...entry, token: stateMachineOf(entry.assembly, entry.token) ?? entry.token };
    this.loops = this.main ? loopsOf(this.main, library) : [];
  }

  /** Returns the loop that a stack is in: -1 elsewhere in Main, and undefined if the stack does not tell. */
  loopOf(frames: readonly Frame[]): number | undefined {
    const { il } = frames.find(({ body }) => this.main && body?.method && isSame(body.method, this.main)) ?? {};
    return il === undefined ? undefined : this.loops.findIndex(({ first, last }) => il >= first && il <= last);
  }

  sight(loop: number | undefined, timeNs: number): void {
    if (loop === undefined) return;
    this.times.push(timeNs);
    this.places.push(loop);
  }

  segments(): LoopSegment[] {
    const { times, places } = this;
    const segments: LoopSegment[] = [];
    for (const i of Uint32Array.from(times.keys()).sort((a, b) => at(times, a) - at(times, b))) {
      const timeNs = at(times, i);
      const loop = at(places, i);
      const last = segments.at(-1);
      if (last?.loop === loop) {
        last.endNs = timeNs;
        last.sightings++;
        continue;
      }
      const reach = last ? Math.min(reachNs, (timeNs - last.endNs) / 2) : 0;
      if (last) last.endNs += reach;
      segments.push({ offset: timeNs - reach, endNs: timeNs, loop, sightings: 1 });
    }
    return segments;
  }
}

/** A loop that was seen this often in a row keeps a CPU busy, so its first and last sightings are close to its ends. */
const denseSightings = 10;

/**
 * A loop that mostly waits is seldom seen. This returns how much of the unassigned time before and after its segments
 * may also be its own. `from` and `to` are the ends of the run.
 */
export function unseenTimeOf(loop: number, segments: LoopSegment[], [from, to]: [number, number]): number {
  return sum(
    segments.map(({ loop: own, offset, endNs, sightings }, i) => {
      const isDense = sightings >= denseSightings && endNs - offset < sightings * reachNs;
      if (own !== loop || isDense) return 0;
      return (
        Math.max(0, offset - (segments[i - 1]?.endNs ?? from)) + Math.max(0, (segments[i + 1]?.offset ?? to) - endNs)
      );
    }),
  );
}

export function loopAt(segments: LoopSegment[], timeNs: number): number {
  const segment = covering(segments, timeNs);
  return segment && timeNs <= segment.endNs ? segment.loop : -1;
}

/** Returns the outermost ones, in the order of the source. Without a PDB they have no lines, and are of no use. */
function loopsOf({ assembly, token }: Method, library: Library): MainLoop[] {
  const operations = assembly.body(token)?.operations ?? [];
  const steps = operations.map((operation) => ({ ...operation, flow: ilFlow(operation) }));
  const statements = library.sources(assembly).statements(token);
  const loops = outermostLoops(successorsOf(steps)).flatMap((members) => {
    const offsets = members.map((i) => at(operations, i).offset).sort((a, b) => a - b);
    const first = at(offsets, 0);
    const last = at(offsets, offsets.length - 1);
    const places = statements.flatMap(({ offset, place }) => (place && offset >= first && offset <= last ? place : []));
    const [top] = places.sort((a, b) => a.line - b.line);
    const lastLine = places.reduce((line, place) => Math.max(line, place.endLine), 0);
    // The map often lacks a body's first statement, and then gives that of the loop's own start, as in "int i = 0".
    const start = covering(statements, first - 1);
    const opening = statements.findLast(({ offset, place }) => offset <= (start?.offset ?? -1) && place);
    return top
      ? [
          {
            first: opening?.place?.line === top.line ? opening.offset : first,
            last,
            file: top.file,
            firstLine: top.line,
            lastLine,
          },
        ]
      : [];
  });
  return loops.sort((a, b) => a.firstLine - b.firstLine || a.first - b.first);
}
