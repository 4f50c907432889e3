// This file leads from the addresses of one process to methods, lines and instructions.

import type { Assembly } from '../formats/assembly.js';
import type { DecodedInstruction, Decoder, FrameShape } from '../isa/cpu.js';
import { syntaxOf } from '../isa/cpus.js';
import { withLabels } from '../isa/labels.js';
import { covering, type LineRange, type MethodKey, type NativeInstruction } from '../model/code.js';
import { type FrameCategory, managedCategory, type RowCategory, rowNames } from '../model/frame-category.js';
import { lazy } from '../model/lazy.js';
import type { MethodKind, ProfiledBody } from '../model/profile.js';
import type { Clue } from './clues.js';
import type { CodeMap, CodeRange } from './code-map.js';
import { CodeOrigins, type Level, usersLevel } from './code-origins.js';
import { identify } from './identify.js';
import { outlineOf } from './il-outline.js';
import { inlineTreeOf } from './inline-tree.js';
import { type JitLog, type LoadedBody, originsOf } from './jit-log.js';
import type { Library } from './library.js';
import type { Method } from './match.js';
import { authorsName, writtenAs } from './method-names.js';
import type { NativeMap } from './native-map.js';
import { partsOfHandler } from './route-handlers.js';
import { isAsync } from './spellings.js';

export interface Frame {
  name: string;
  /** `harness` is jitlens's own code. */
  kind: MethodKind | 'harness';
  category?: FrameCategory | undefined;
  place?: LineRange | undefined;
  /** The statements of the user's method lie in these lines. */
  extent?: LineRange | undefined;
  /** A frame with a place has this too. */
  method?: Method | undefined;
  /** This is set on the user's code in an assembly that has no PDB. */
  lacksPdb?: boolean;
  body?: Body;
  /** The instruction is at this offset of the body. */
  offset?: number;
  /** This is the IL offset in the body's own method. Inlined code has none. */
  il?: number;
}

export interface Body extends Pick<Frame, 'name' | 'kind' | 'category'> {
  code: CodeRange;
  method: Method | undefined;
  key: MethodKey | undefined;
  /** If this is the state machine of an async method, callers know it by this name. */
  readonly asyncMethod: MethodKey | undefined;
  tier: ProfiledBody['tier'];
  /** This is undefined for code that the trace does not describe. */
  readonly origins: CodeOrigins | undefined;
  /** This is empty without the bytes, and on a CPU that has no decoder. */
  decoded: DecodedInstruction[];
  shape: FrameShape | undefined;
  /** Without decoded code, each stretch of the IL map has one blank instruction. */
  instructions: NativeInstruction[];
  /** Other people's code has no lines, so it is looked into only if the user's may have been inlined there. */
  mayHaveLines: boolean;
  /** This handler of a route lies somewhere in this generated method. See route-handlers.ts. */
  inlinedHandler?: Method;
}

/** Makes the frame for a cost that is no method's, such as the collector's. */
export function rowFrame(category: RowCategory): Frame {
  return { name: rowNames[category], kind: 'overhead', category };
}

export class ProcessSymbols {
  private readonly bodies = new Map<CodeRange, Body>();
  private readonly plainFrames = new Map<Body, Frame>();
  private readonly frames = new Map<NativeInstruction | Body, Map<string, Frame[]>>();

  constructor(
    private readonly code: CodeMap,
    readonly natives: NativeMap,
    readonly log: JitLog,
    readonly library: Library,
    /** This is the process's CPU. */
    readonly architecture: string,
    readonly decoder: Decoder | undefined,
  ) {}

  bodyAt(address: number, timeNs: number): Body | undefined {
    const code = this.code.find(address, timeNs);
    if (code && !this.bodies.has(code)) this.bodies.set(code, this.open(code));
    return code && this.bodies.get(code);
  }

  /** Returns the body at an address only if it was made from an expression tree. */
  generatedBodyAt(address: number, timeNs: number): Body | undefined {
    const { dynamic, name } = this.code.find(address, timeNs)?.loaded ?? {};
    return dynamic && name?.name.startsWith('lambda_method') ? this.bodyAt(address, timeNs) : undefined;
  }

  /** Says whether a method was ever compiled by itself. If not, it has run only where it was inlined. */
  hasCode({ assembly, token }: Method): boolean {
    return this.log.bodies.some(
      (body) => body.token === token && this.log.moduleOf(body.module)?.path === assembly.path,
    );
  }

  usersAssemblies(): Assembly[] {
    const paths = this.log.modulePaths().filter((path) => this.library.isUsers(path));
    return paths.flatMap((path) => this.library.tryOpen(path) ?? []);
  }

  /** Returns the method at an offset of a body, and then those that are inlined there. `seen` is what a stack tells of it. */
  framesAt(body: Body, offset: number, seen?: Clue): Frame[] {
    const instruction = covering(body.instructions, offset);
    const known = this.frames.get(instruction ?? body) ?? new Map<string, Frame[]>();
    const key = seen ? JSON.stringify(seen) : '';
    const frames = known.get(key) ?? this.newFrames(body, instruction, seen);
    this.frames.set(instruction ?? body, known.set(key, frames));
    return frames;
  }

  /** Returns the frame of a body as a whole. */
  plainFrame(body: Body): Frame {
    const frame = this.plainFrames.get(body) ?? { name: body.name, kind: body.kind, category: body.category, body };
    this.plainFrames.set(body, frame);
    return frame;
  }

  private newFrames(body: Body, instruction: NativeInstruction | undefined, seen: Clue | undefined): Frame[] {
    const { name, kind, category } = body;
    const [level, ...inlined] =
      (instruction && body.mayHaveLines ? body.origins?.place(instruction, seen) : undefined) ?? [];
    const position = instruction && body.decoded.length > 0 ? { body, offset: instruction.offset } : { body };
    const place = kind === 'user' ? (level?.place ?? this.placeWithoutMap(body, instruction)) : undefined;
    const own: Frame = { name, kind, category, place, ...position };
    if (place) Object.assign(own, { extent: this.extentOf(body.method), method: body.method });
    else if (kind === 'user' && body.method && !this.library.sources(body.method.assembly).hasPdb) own.lacksPdb = true;
    if (typeof instruction?.il === 'number') own.il = instruction.il;
    const frameOf = ({ method, isUsers, place }: Level): Frame[] => {
      const name = method && authorsName(method);
      if (!name || name.startsWith('Jitlens.')) return [];
      const extent = place && this.extentOf(method);
      return [
        {
          name,
          kind: isUsers ? 'user' : 'framework',
          category: managedCategory(name),
          place,
          extent,
          method,
          ...position,
        },
      ];
    };
    const { inlinedHandler } = body;
    const inHandler = inlinedHandler ? partsOfHandler(inlinedHandler, seen, this.library).map(usersLevel) : [];
    const levels = inHandler[0]?.place ? inHandler : inlined;
    return [own, ...levels.flatMap(frameOf)];
  }

  /** The prolog counts for a method's first line, and the epilog for its last. Other code could be anywhere in it. */
  private placeWithoutMap(
    { method, origins }: Body,
    instruction: NativeInstruction | undefined,
  ): LineRange | undefined {
    const extent = origins && this.extentOf(method);
    if (!extent) return undefined;
    const { file, line, lastLine = line } = extent;
    if (instruction?.il === 'prolog') return { file, line };
    return instruction?.il === 'epilog' ? { file, line: lastLine } : extent;
  }

  extentOf(method: Method | undefined): LineRange | undefined {
    const statements = method ? this.library.sources(method.assembly).statements(method.token) : [];
    const places = statements.flatMap(({ place }) => place ?? []);
    const { file } = places[0] ?? {};
    if (file === undefined) return undefined;
    const lines = places.filter((place) => place.file === file).map(({ line }) => line);
    const [line, lastLine] = [Math.min(...lines), Math.max(...lines)];
    return { file, line, ...(lastLine > line && { lastLine }) };
  }

  private hasInlinedCode(loaded: LoadedBody): boolean {
    if (loaded.richChunks.length > 0) return true;
    return loaded.dynamic && inlineTreeOf(loaded, this.log, this.library).length > 1;
  }

  /** The machine code is decoded only when it is first needed, since most methods are only ever seen as callers. */
  private open(code: CodeRange): Body {
    const { start, size, bytes, loaded } = code;
    const identity = identify(code, this.log, this.library);
    const { name, method, key, tier } = identity;
    const isOwn = method !== undefined && this.library.isUsers(method.assembly.path);
    const kind = identity.role ?? (isOwn ? 'user' : 'framework');
    const category = identity.category ?? managedCategory(name);
    const decoded = lazy(() => (bytes && this.decoder?.decode(bytes, start)) ?? []);
    const shape = lazy(() => (decoded().length > 0 ? this.decoder?.frames?.shapeOf(decoded()) : undefined));
    const instructions = lazy(() =>
      decoded().length > 0 ? decoded().map((each) => withLabels(each, start, size)) : blankInstructions(loaded),
    );
    const asyncMethod = lazy(() => {
      const written = method && key?.name === 'MoveNext' ? writtenAs(method) : undefined;
      return written && isAsync(written.assembly, written.token) ? outlineOf(written, this.library).il.key : undefined;
    });
    const origins = lazy(
      () =>
        loaded &&
        new CodeOrigins(
          instructions(),
          syntaxOf(this.architecture),
          shape()?.prologBytes ?? 0,
          loaded,
          this.log,
          this.library,
        ),
    );
    return {
      ...{ code, name, kind, category, method, key, tier },
      mayHaveLines: kind === 'user' || (loaded !== undefined && this.hasInlinedCode(loaded)),
      get asyncMethod() {
        return asyncMethod();
      },
      get decoded() {
        return decoded();
      },
      get shape() {
        return shape();
      },
      get instructions() {
        return instructions();
      },
      get origins() {
        return origins();
      },
    };
  }
}

function blankInstructions(loaded: LoadedBody | undefined): NativeInstruction[] {
  if (!loaded) return [];
  // A generated method has no map at all, but may hold inlined code.
  const offsets = loaded.dynamic ? [0] : originsOf(loaded).map(({ offset }) => offset);
  return offsets.map((offset) => ({ offset, mnemonic: '', operands: '', targets: [], flow: 'next' }));
}
