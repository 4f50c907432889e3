// This file reads CoreCLR's events about modules and compiled code. They carry no description of their fields, so the
// layouts here follow the runtime's manifest (ClrEtwAll.man). Later versions of an event only add fields at its end.
import type { Cursor } from './cursor.js';
import type { TraceEvent } from './nettrace.js';

export const providers = {
  runtime: 'Microsoft-Windows-DotNETRuntime',
  rundown: 'Microsoft-Windows-DotNETRuntimeRundown',
  private: 'Microsoft-Windows-DotNETRuntimePrivate',
};

/** This is a method as the runtime spells it. */
export interface RuntimeName {
  type: string;
  name: string;
  signature: string;
}

/** `pdbGuid`, in hexadecimal, tells one build from another. */
export interface ModuleFile {
  path: string;
  pdbGuid?: string;
}

/** From this native offset on, the code is that of an IL offset. -1 is none, -2 the prolog and -3 an epilog. */
export interface IlMapping {
  native: number;
  il: number;
}

export type JitEvent =
  | ({ kind: 'module'; module: number } & ModuleFile)
  | { kind: 'compiling'; method: number }
  | ({ kind: 'loaded'; method: number; module: number; token: number; start: number; size: number } & RuntimeName & {
        flags: number;
      })
  | { kind: 'map'; method: number; mappings: IlMapping[]; beforeLoad: boolean }
  | { kind: 'details'; method: number; type: number; token: number }
  | { kind: 'types'; types: { type: number; module: number }[] }
  | { kind: 'inlining'; root: RuntimeName; inliner: RuntimeName; inlinee: RuntimeName; refusal: string | undefined }
  | { kind: 'rich'; method: number; data: Buffer };

const name = (data: Cursor): RuntimeName => ({ type: data.utf16z(), name: data.utf16z(), signature: data.utf16z() });

function module(data: Cursor): JitEvent {
  const module = data.u64();
  data.skip(16);
  const path = data.utf16z();
  // The path of a native image follows, and is not needed.
  data.utf16z();
  const pdbGuid = data.left >= 18 ? data.from(2, 16).rest().toString('hex') : '';
  return { kind: 'module', module, path, ...(/[^0]/.test(pdbGuid) && { pdbGuid }) };
}

function loaded(data: Cursor): JitEvent {
  const method = data.u64();
  const module = data.u64();
  const start = data.u64();
  return {
    kind: 'loaded',
    method,
    module,
    start,
    size: data.u32(),
    token: data.u32(),
    flags: data.u32(),
    ...name(data),
  };
}

function map(data: Cursor, beforeLoad: boolean): JitEvent {
  const method = data.u64();
  data.skip(9);
  const count = data.count(data.u16(), 8);
  const offsets = data.take(count * 4);
  const mappings = Array.from({ length: count }, () => ({ il: offsets.i32(), native: data.u32() }));
  return { kind: 'map', method, mappings, beforeLoad };
}

function types(data: Cursor): JitEvent {
  const count = data.count(data.u32(), 31);
  data.skip(2);
  const one = () => {
    const ids = { type: data.u64(), module: data.u64() };
    data.skip(9);
    // These are its name and its type arguments.
    data.utf16z();
    data.skip(data.u32() * 8);
    return ids;
  };
  return { kind: 'types', types: Array.from({ length: count }, one) };
}

function inlining(data: Cursor, refused: boolean): JitEvent {
  const names = { root: name(data), inliner: name(data), inlinee: name(data) };
  return { kind: 'inlining', ...names, refusal: refused ? data.from(4).utf16z() : undefined };
}

const layouts: Record<string, Record<number, (data: Cursor) => JitEvent>> = {
  [providers.runtime]: {
    15: types,
    72: (data) => ({ kind: 'details', method: data.u64(), type: data.u64(), token: data.u32() }),
    143: loaded,
    145: (data) => ({ kind: 'compiling', method: data.u64() }),
    152: module,
    185: (data) => inlining(data, false),
    190: (data) => map(data, false),
    192: (data) => inlining(data, true),
  },
  [providers.rundown]: { 144: loaded, 150: (data) => map(data, true), 154: module },
  [providers.private]: {
    189: (data) => ({
      kind: 'rich',
      method: data.from(2).u64(),
      data: Buffer.from(data.from(34, data.from(30).u32()).rest()),
    }),
  },
};

export function jitEventOf({ type, payload }: TraceEvent): JitEvent | undefined {
  return layouts[type.provider]?.[type.id]?.(payload);
}

export interface RichInfo {
  /** The methods that were inlined. They are numbered from 1, and 0 is the body's own method. */
  inlinees: { method: number; parent: number }[];
  /** Each IL offset is in the method with the number `node`. */
  mappings: (IlMapping & { node: number })[];
}

/**
 * Reads the joined chunks of rich debug information, which also map the code of inlined methods. The runtime does not
 * promise this layout, so data of another size counts as none.
 */
export function readRichInfo(data: Cursor): RichInfo {
  const nodeCount = data.u32();
  const mappingCount = data.u32();
  if (data.left !== nodeCount * 20 + mappingCount * 13) return { inlinees: [], mappings: [] };
  const nodes = Array.from({ length: nodeCount }, () => {
    const node = data.take(20);
    const method = node.u64();
    // The offset of the call follows, but the runtime writes garbage there.
    node.skip(4);
    return { method, parent: 0, child: node.u32(), sibling: node.u32() };
  });
  for (const [index, { child }] of nodes.entries()) {
    // The count ends the walk if damaged siblings form a ring.
    for (let next = child, count = 0; next > index && count < nodeCount; count++) {
      const node = nodes[next];
      if (node) node.parent = index;
      next = node?.sibling ?? 0;
    }
  }
  const mappings = Array.from({ length: mappingCount }, () => {
    const entry = data.take(13);
    return { il: entry.i32(), node: entry.u32(), native: entry.u32() };
  });
  return { inlinees: nodes.slice(1).map(({ method, parent }) => ({ method, parent })), mappings };
}
