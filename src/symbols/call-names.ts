// On arm64 the JIT's listing does not name a virtual call or one to native code, and the process cannot either. This file takes the name from
// the IL, where the runtime's maps and the kind of the call leave one choice. Where they leave a few, it lists them.
import { rowOf } from '../formats/metadata-schema.js';
import { isDevirtualizationGuard } from '../isa/classify.js';
import { successorsOf } from '../isa/control-flow.js';
import type { Syntax } from '../isa/cpu.js';
import type { Callee, Dispatch, NativeInstruction } from '../model/code.js';
import { at, unique } from '../model/collections.js';
import type { Candidate } from './candidate-ranking.js';
import type { CodeOrigins } from './code-origins.js';
import type { Method } from './match.js';

interface Site extends Candidate {
  callee: Callee;
  kind: Call['kind'];
  isInlined: boolean;
}

interface Call extends Pick<Dispatch, 'slot'> {
  kind: Dispatch['kind'] | 'pointer';
  instruction: NativeInstruction;
}

/** A longer list of what a call may be tells the reader nothing. */
const mostAlternatives = 3;
const interfaceFlag = 0x20;

export function nameCallsFromIl(code: NativeInstruction[], origins: CodeOrigins, syntax: Syntax): void {
  const calls = code.flatMap((instruction): Call[] => {
    const { call } = instruction;
    if (call?.kind === 'indirect' && syntax.calleeSource) return [{ kind: 'pointer', instruction }];
    return call?.kind === 'virtual' && call.dispatch ? [{ ...call.dispatch, instruction }] : [];
  });
  if (calls.length === 0) return;
  const successors = successorsOf(code);
  const firstGuard = code.find((_, i) => isDevirtualizationGuard(code, successors, i, syntax));
  const sites = origins.callSites().flatMap(sitesAt);

  const choicesOf = ({ instruction, kind }: Call): Site[] => {
    // A call that was inlined is gone, unless it stays as the fallback of a guard.
    const mayBeFallback = kind === 'delegate' || (firstGuard !== undefined && firstGuard.offset < instruction.offset);
    const alike = sites.filter((site) => site.kind === kind && (mayBeFallback || !site.isInlined));
    const near = alike.filter((site) => origins.isNear(site, instruction));
    const twins = calls
      .filter((each) => each.kind === kind && origins.ilAt(each.instruction) === origins.ilAt(instruction))
      .map((each) => code.indexOf(each.instruction));
    // Calls that follow each other without a branch are in the order of the IL.
    const isStraight = code.slice(twins[0], twins.at(-1)).every(({ flow }) => flow === 'next' || flow === 'call');
    if (isStraight && twins.length === near.length) return [at(near, twins.indexOf(code.indexOf(instruction)))];
    // The JIT adds calls through pointers that are not in the IL.
    if (kind === 'pointer') return [];
    return near.length > 0 ? near : alike;
  };
  const choices = calls.map(choicesOf);
  const isTaken = (site: Site, { slot }: Call) =>
    calls.some(
      (other, i) =>
        slot !== undefined && (other.slot ?? slot) !== slot && choices[i]?.length === 1 && choices[i][0] === site,
    );

  for (const [i, call] of calls.entries()) {
    const callees = at(choices, i).flatMap((site) => (isTaken(site, call) ? [] : site.callee));
    const names = unique(callees.map(({ shown }) => shown));
    if (names.length > 0 && names.length <= mostAlternatives) call.instruction.operands += ` ${names.join(' or ')}`;
    if (call.kind === 'pointer') continue;
    if (names.length === 1) call.instruction.call = { kind: 'virtual', method: at(callees, 0) };
    else if (names.length > 1) call.instruction.call = { kind: 'virtual', oneOf: callees };
  }
}

function sitesAt(candidate: Candidate): Site[] {
  const { node, offsets } = at(candidate.path, candidate.path.length - 1);
  const instruction = node.outline?.il.instructions.find(({ offset }) => offset === offsets[0]);
  const { callee } = instruction ?? {};
  if (callee?.nature === 'opaque') return [{ ...candidate, callee, kind: 'pointer', isInlined: false }];
  if (!instruction || !callee?.dispatched) return [];
  const isInlined = node.children.some(({ callSites }) => callSites.length === 1 && callSites[0] === instruction);
  const method = node.outline?.calleeAt(instruction)?.method;
  // A method whose assembly cannot be read may be of any kind.
  const kinds = method ? [dispatchOf(method)] : (['interface', 'vtable', 'delegate'] as const);
  return kinds.map((kind) => ({ ...candidate, callee, kind, isInlined }));
}

function dispatchOf({ assembly, token }: Method): Dispatch['kind'] {
  if (assembly.metadata.cell('TypeDef', rowOf(assembly.ownerOf(token)), 'flags') & interfaceFlag) return 'interface';
  // The runtime itself implements the methods of a delegate.
  const isSupplied = !assembly.hasBody(token) && !assembly.is('abstract', token);
  return isSupplied && assembly.methodName(token) === 'Invoke' ? 'delegate' : 'vtable';
}
