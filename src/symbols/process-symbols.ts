// This file leads from the addresses of one process to methods, lines and instructions.

import { decodeCode, withLabels } from '../isa/decode.js';
import type { DecodedInstruction } from '../isa/x64/decoder.js';
import { type FrameShape, frameShapeOf } from '../isa/x64/stack-frames.js';
import { covering, type NativeInstruction, placeOf, type SourceLine } from '../model/code.js';
import { type FrameCategory, managedCategory, type RowCategory, rowNames } from '../model/frame-category.js';
import type { MethodKind, ProfiledBody } from '../model/profile.js';
import { platform } from '../platform/current.js';
import type { CodeMap, CodeRange } from './code-map.js';
import { identify } from './identify.js';
import { type JitLog, type LoadedBody, originsOf } from './jit-log.js';
import { isFramework, type Library } from './library.js';
import type { Method } from './match.js';
import type { NativeMap } from './native-map.js';
import { addOrigins } from './places.js';

export interface Frame {
  name: string;
  /** `harness` is jitlens's own code. */
  kind: MethodKind | 'harness';
  category?: FrameCategory | undefined;
  place?: SourceLine | undefined;
  body?: Body;
  /** The instruction is at this offset of the body. */
  offset?: number;
  /** This is the IL offset in the body's own method. Inlined code has none. */
  il?: number;
}

export interface Body extends Pick<Frame, 'name' | 'kind' | 'category'> {
  code: CodeRange;
  method: Method | undefined;
  tier: ProfiledBody['tier'];
  /** This is empty without the bytes, and on a CPU that has no decoder. */
  decoded: DecodedInstruction[];
  shape: FrameShape | undefined;
  /** Without decoded code, each stretch of the IL map has one blank instruction. */
  instructions: NativeInstruction[];
}

/** Makes the frame for a cost that is no method's, such as the collector's. */
export function rowFrame(category: RowCategory): Frame {
  return { name: rowNames[category], kind: 'overhead', category };
}

export class ProcessSymbols {
  private readonly bodies = new Map<CodeRange, Body>();
  private readonly frames = new Map<NativeInstruction | Body, Frame[]>();

  constructor(
    private readonly code: CodeMap,
    readonly natives: NativeMap,
    readonly log: JitLog,
    readonly library: Library,
  ) {}

  bodyAt(address: number, timeNs: number): Body | undefined {
    const code = this.code.find(address, timeNs);
    if (code && !this.bodies.has(code)) this.bodies.set(code, this.open(code));
    return code && this.bodies.get(code);
  }

  /** Returns the method at an offset of a body, and then the one that is inlined there. */
  framesAt(body: Body, offset: number): Frame[] {
    const instruction = covering(body.instructions, offset);
    let frames = this.frames.get(instruction ?? body);
    if (frames) return frames;
    const { name, kind, category, method } = body;
    const statements = method && kind === 'user' ? this.library.sources(method.assembly).statements(method.token) : [];
    // The prolog and the epilog belong to no statement, and their time is the method's all the same.
    const edge =
      instruction?.il === 'prolog' ? statements.find((each) => each.place) : statements.findLast((each) => each.place);
    const il = typeof instruction?.il === 'string' ? edge?.offset : instruction?.il;
    const position = instruction && body.decoded.length > 0 ? { body, offset: instruction.offset } : { body };
    const own: Frame = { name, kind, category, place: placeOf({ statements }, il), ...position };
    if (typeof instruction?.il === 'number') own.il = instruction.il;
    frames = [own];
    const inlined = instruction?.inlined;
    if (inlined && !inlined.name.startsWith('Jitlens.')) {
      // Only the user's code has source lines.
      const { name, place } = inlined;
      frames.push({ name, kind: place ? 'user' : 'framework', category: managedCategory(name), place, ...position });
    }
    this.frames.set(instruction ?? body, frames);
    return frames;
  }

  private open(code: CodeRange): Body {
    const { start, size, bytes, loaded } = code;
    const identity = identify(code, this.log, this.library);
    const { name, method, tier } = identity;
    const decoded = bytes ? decodeCode(platform.architecture, bytes, start) : [];
    const shape = decoded.length > 0 ? frameShapeOf(decoded) : undefined;
    const instructions = shape ? decoded.map((each) => withLabels(each, start, size)) : blankInstructions(loaded);
    if (loaded) addOrigins(instructions, shape?.prologBytes ?? 0, loaded, this.log, this.library);
    const isOwn = method !== undefined && !isFramework(method.assembly.path);
    const kind = identity.role ?? (isOwn ? 'user' : 'framework');
    const category = identity.category ?? managedCategory(name);
    return { code, name, kind, category, method, tier, decoded, shape, instructions };
  }
}

function blankInstructions(loaded: LoadedBody | undefined): NativeInstruction[] {
  if (!loaded) return [];
  return originsOf(loaded).map(({ offset }) => ({ offset, mnemonic: '', operands: '', targets: [], flow: 'next' }));
}
