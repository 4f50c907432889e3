// This file leads from the runtime's handles and IL offsets to names and source lines.
import type { ModuleFile } from '../formats/jit-events.js';
import { covering, type NativeInstruction, placeOf, type SourceLine } from '../model/code.js';
import { type JitLog, type LoadedBody, originsOf } from './jit-log.js';
import type { Library } from './library.js';
import type { Method } from './match.js';
import { usualName } from './method-names.js';

/** Returns undefined if the assembly cannot be opened, is another build by now, or has no such method. */
export function methodAt(library: Library, module: ModuleFile | undefined, token: number): Method | undefined {
  const assembly = module?.path ? library.tryOpen(module.path) : undefined;
  if (assembly && module?.pdbGuid && !library.sources(assembly).isOfBuild(module.pdbGuid)) return undefined;
  const row = token - 0x06000000;
  return assembly && row > 0 && row <= assembly.metadata.rows('MethodDef') ? { assembly, token } : undefined;
}

/**
 * Says where each instruction comes from. The runtime tells where an inlined method's code starts but not where it ends,
 * so it is taken to end at the next place that is jumped to.
 */
export function addOrigins(
  instructions: NativeInstruction[],
  prologBytes: number,
  body: LoadedBody,
  log: JitLog,
  library: Library,
): void {
  const origins = originsOf(body);
  const targets = new Set(instructions.flatMap((each) => each.targets));
  let blockStart = 0;
  for (const instruction of instructions) {
    if (targets.has(instruction.offset)) blockStart = instruction.offset;
    const { offset, il, inlined } = covering(origins, instruction.offset) ?? {};
    // The first statement often has no entry, and would count as prolog.
    const isFirst = il === 'prolog' && offset === 0 && instruction.offset >= prologBytes;
    if (isFirst && body.tier !== 'osr') instruction.il = 0;
    else if (il !== undefined && !isFirst) instruction.il = il;
    const method = inlined && inlined.since >= blockStart ? inlinedMethod(library, log, inlined.method) : undefined;
    const place = method && inlined && lineAt(library, method, inlined.il);
    if (method) instruction.inlined = { name: usualName(method), ...(place && { place }) };
  }
}

function inlinedMethod(library: Library, log: JitLog, handle: number): Method | undefined {
  const { module, token = 0 } = log.definitionOf(handle) ?? {};
  return methodAt(library, module, token);
}

function lineAt(library: Library, { assembly, token }: Method, il: number): SourceLine | undefined {
  return placeOf({ statements: library.sources(assembly).statements(token) }, il);
}
