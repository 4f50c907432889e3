// This file says what a trace says about the code of a process: each body, where it is, and which IL it came from.
import { isAbsolute } from 'node:path';
import { Cursor } from '../formats/cursor.js';
import {
  type IlMapping,
  type JitEvent,
  jitEventOf,
  type ModuleFile,
  providers,
  type RichInfo,
  type RuntimeName,
  readRichInfo,
} from '../formats/jit-events.js';
import type { TraceEvent } from '../formats/nettrace.js';
import { covering, type Tier } from '../model/code.js';

type Inlining = Extract<JitEvent, { kind: 'inlining' }>;

/** An origin says where in the IL a native offset comes from. */
export interface Origin {
  offset: number;
  il: number | 'prolog' | 'epilog' | undefined;
  /** This is the number of the inlined method in the body's rich debug information, and the offset in that one's IL. */
  inlined?: { node: number; il: number };
}

export interface LoadedBody {
  method: number;
  module: number;
  token: number;
  name: RuntimeName;
  start: number;
  size: number;
  tier: Tier | 'precompiled';
  /** This says whether it was made at run time, and has no metadata. */
  dynamic: boolean;
  loadedNs: number;
  thread: number;
  /** This is the time in the JIT, without that of compilations which it set off. */
  jitNs: number;
  inlining: Inlining[];
  mappings: IlMapping[];
  richChunks: Buffer[];
}

interface ThreadState {
  compiling: { method: number; startNs: number; nestedNs: number; inlining: Inlining[] }[];
  last?: LoadedBody;
  earlyMap?: { method: number; mappings: IlMapping[] };
}

const tierOf: LoadedBody['tier'][] = [
  'precompiled',
  'tier0',
  'optimized',
  'tier0',
  'tier1',
  'osr',
  'instrumented',
  'instrumented',
];
const flagBits = { dynamic: 1, jitted: 8 };

export class JitLog {
  readonly bodies: LoadedBody[] = [];
  /** This says when the runtime began to list all its code, as it may at the end of a trace. */
  rundownNs = Number.POSITIVE_INFINITY;
  private readonly modules = new Map<number, ModuleFile>();
  private readonly typeModules = new Map<number, number>();
  private readonly details = new Map<number, { token: number; type: number }>();
  private readonly methodsByStart = new Map<number, number>();
  private readonly threads = new Map<number, ThreadState>();

  /** Tells whether the event was one of its own. */
  accept(traced: TraceEvent): boolean {
    if (traced.type.provider === providers.rundown) this.rundownNs = Math.min(this.rundownNs, traced.timeNs);
    const event = jitEventOf(traced);
    if (!event) return false;
    const state = this.threads.get(traced.thread) ?? { compiling: [] };
    this.threads.set(traced.thread, state);
    // A body's maps follow it on its thread. In a rundown they come just before it.
    const own = 'method' in event && state.last?.method === event.method ? state.last : undefined;
    switch (event.kind) {
      case 'module':
        this.modules.set(event.module, event);
        break;
      case 'types':
        for (const { type, module } of event.types) this.typeModules.set(type, module);
        break;
      case 'details':
        this.details.set(event.method, event);
        break;
      case 'compiling':
        state.compiling.push({ method: event.method, startNs: traced.timeNs, nestedNs: 0, inlining: [] });
        break;
      case 'inlining':
        state.compiling.at(-1)?.inlining.push(event);
        break;
      case 'loaded':
        state.last = bodyOf(event, traced, state);
        // A rundown lists again what was reported when it was compiled.
        if (traced.type.provider !== providers.rundown || this.methodsByStart.get(event.start) !== event.method)
          this.bodies.push(state.last);
        this.methodsByStart.set(event.start, event.method);
        break;
      case 'map':
        if (event.beforeLoad) state.earlyMap = event;
        else if (own) own.mappings = event.mappings;
        break;
      case 'rich':
        own?.richChunks.push(event.data);
    }
    return true;
  }

  moduleOf(module: number): ModuleFile | undefined {
    return this.modules.get(module);
  }

  modulePaths(): string[] {
    return [...this.modules.values()].map(({ path }) => path).filter(isAbsolute);
  }

  /** The module that an event gives for a generic method is where it was instantiated, so its type's is taken. */
  definitionOf(method: number): { module: ModuleFile | undefined; token: number } | undefined {
    const details = this.details.get(method);
    return details && { module: this.moduleOf(this.typeModules.get(details.type) ?? 0), token: details.token };
  }
}

function bodyOf(
  event: Extract<JitEvent, { kind: 'loaded' }>,
  { timeNs, thread }: TraceEvent,
  state: ThreadState,
): LoadedBody {
  const { method, module, token, start, size, flags, type, name, signature } = event;
  const depth = state.compiling.findLastIndex((each) => each.method === method);
  const [compile] = depth < 0 ? [] : state.compiling.splice(depth);
  const spentNs = timeNs - (compile?.startNs ?? timeNs);
  const outer = state.compiling.at(-1);
  if (outer) outer.nestedNs += spentNs;
  return {
    method,
    module,
    token,
    start,
    size,
    thread,
    name: { type, name, signature },
    tier: flags & flagBits.jitted ? (tierOf[(flags >> 7) & 7 || 2] ?? 'optimized') : 'precompiled',
    dynamic: (flags & flagBits.dynamic) !== 0,
    loadedNs: timeNs,
    jitNs: spentNs - (compile?.nestedNs ?? 0),
    inlining: compile?.inlining ?? [],
    mappings: state.earlyMap?.method === method ? state.earlyMap.mappings : [],
    richChunks: [],
  };
}

export function richInfoOf({ richChunks }: LoadedBody): RichInfo {
  if (richChunks.length === 0) return { inlinees: [], mappings: [] };
  return readRichInfo(new Cursor(Buffer.concat(richChunks), 'The trace'));
}

/** The runtime cuts the plain map off at this many entries. */
const longestMap = 7000;

/** Returns the origins, sorted by native offset. Of several entries for one offset, the last holds. */
export function originsOf(body: LoadedBody): Origin[] {
  const sorted = <T extends IlMapping>(all: T[]) =>
    all.map((each) => ({ ...each, offset: each.native })).sort((a, b) => a.offset - b.offset);
  const rich = sorted(richInfoOf(body).mappings);
  const plain = sorted(body.mappings);
  const mappedTo = plain.length >= longestMap ? (plain.at(-1)?.offset ?? 0) : Number.POSITIVE_INFINITY;
  const beyond = rich.filter(({ offset, node }) => offset > mappedTo && node === 0);
  const all = [...plain, ...beyond];
  const offsets = [...new Set([...all, ...rich].map(({ offset }) => offset))].sort((a, b) => a - b);
  return offsets.map((offset) => {
    const own = covering(all, offset);
    const inner = covering(rich, offset);
    const lost = offset >= mappedTo && beyond.length === 0;
    const il = !own || lost || own.il === -1 ? undefined : own.il === -2 ? 'prolog' : own.il === -3 ? 'epilog' : own.il;
    const isInlined = inner && inner.node > 0 && typeof il !== 'string' && inner.offset >= (own?.offset ?? 0);
    return { offset, il, ...(isInlined && { inlined: { node: inner.node, il: inner.il } }) };
  });
}
