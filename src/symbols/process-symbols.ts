// From the addresses of one process to methods, lines and instructions.

import { withLabels } from '../isa/decoded.js';
import { type DecodedInstruction, decodeX64 } from '../isa/x64/decoder.js';
import { type FrameShape, frameShapeOf } from '../isa/x64/stack-frames.js';
import { covering, type NativeInstruction, placeOf, type SourceLine } from '../model/code.js';
import type { MethodKind, ProfiledBody } from '../model/profile.js';
import { platform } from '../platform/current.js';
import type { CodeMap, CodeRange } from './code-map.js';
import { identify } from './identify.js';
import { type JitLog, originsOf } from './jit-log.js';
import { isFramework, type Library } from './library.js';
import type { Method } from './match.js';
import type { NativeMap } from './native-map.js';
import { addOrigins } from './places.js';

/** `harness` is jitlens's own code. */
export interface Frame {
  name: string;
  kind: MethodKind | 'harness';
  place?: SourceLine | undefined;
  /** Its body, and the offset there of the instruction. */
  body?: Body;
  offset?: number;
  /** The IL offset in the body's own method. Absent for inlined code. */
  il?: number;
}

export interface Body {
  code: CodeRange;
  name: string;
  kind: Frame['kind'];
  method: Method | undefined;
  tier: ProfiledBody['tier'];
  /** Empty without the bytes, and on other CPUs than x64. */
  decoded: DecodedInstruction[];
  shape: FrameShape | undefined;
  /** Without decoded code, one blank instruction for each stretch of the IL map. */
  instructions: NativeInstruction[];
}

export const overhead = (name: string): Frame => ({ name: `[${name}]`, kind: 'overhead' });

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

  /** The method at an offset of a body, and then the one that is inlined there. */
  framesAt(body: Body, offset: number): Frame[] {
    const instruction = covering(body.instructions, offset);
    let frames = this.frames.get(instruction ?? body);
    if (frames) return frames;
    const { name, kind, method } = body;
    const statements = method && kind === 'user' ? this.library.sources(method.assembly).statements(method.token) : [];
    // The prolog and the epilog belong to no statement, and their time is the method's all the same.
    const edge =
      instruction?.il === 'prolog' ? statements.find((each) => each.place) : statements.findLast((each) => each.place);
    const il = typeof instruction?.il === 'string' ? edge?.offset : instruction?.il;
    const at = instruction && body.decoded.length > 0 ? { body, offset: instruction.offset } : { body };
    frames = [
      {
        name,
        kind,
        place: placeOf({ statements }, il),
        ...at,
        ...(typeof instruction?.il === 'number' && { il: instruction.il }),
      },
    ];
    const { inlined } = instruction ?? {};
    if (inlined && !inlined.name.startsWith('Jitlens.'))
      frames.push({ name: inlined.name, kind: inlined.place ? 'user' : 'framework', place: inlined.place, ...at });
    this.frames.set(instruction ?? body, frames);
    return frames;
  }

  private open(code: CodeRange): Body {
    const { start, size, bytes, loaded } = code;
    const { name, method, tier, role } = identify(code, this.log, this.library);
    const decoded = bytes && platform.architecture === 'x64' ? decodeX64(bytes, start) : [];
    const shape = decoded.length > 0 ? frameShapeOf(decoded) : undefined;
    const blank = ({ offset }: { offset: number }) => ({
      offset,
      mnemonic: '',
      operands: '',
      targets: [],
      continues: true,
    });
    const instructions = shape
      ? decoded.map((each) => withLabels(each, start, size))
      : loaded
        ? originsOf(loaded).map(blank)
        : [];
    if (loaded) addOrigins(instructions, shape?.prologBytes ?? 0, loaded, this.log, this.library);
    const isOwn = method !== undefined && !isFramework(method.assembly.path);
    return { code, name, kind: role ?? (isOwn ? 'user' : 'framework'), method, tier, decoded, shape, instructions };
  }
}
