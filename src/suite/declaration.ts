// Checks one benchmark's declaration. What BenchmarkDotNet refuses only because it generates code is accepted.
import type { Subject } from '../model/case.js';
import type { Caveat } from '../model/caveats.js';
import { unique } from '../model/collections.js';
import type { BenchmarkInfo, ClassInfo, HookKind, TypeName } from '../model/discovery.js';
import { describeThrown } from '../model/thrown.js';

const hookKinds: HookKind[] = ['GlobalSetup', 'GlobalCleanup', 'IterationSetup', 'IterationCleanup'];

/** The hooks of a kind that apply to a method. A targeted one replaces the general one. */
function candidates(type: ClassInfo, method: BenchmarkInfo, kind: HookKind): ClassInfo['hooks'] {
  const all = type.hooks.filter((hook) => hook.kind === kind);
  const targeted = all.filter((hook) => hook.targets.includes(method.name));
  return targeted.length > 0 ? targeted : all.filter((hook) => hook.targets.length === 0);
}

export function hooksFor(type: ClassInfo, method: BenchmarkInfo): Subject['hooks'] {
  return Object.fromEntries(hookKinds.flatMap((kind) => candidates(type, method, kind).map((hook) => [kind, hook])));
}

/** Why the method cannot be run, if it cannot. */
export function faultIn(type: ClassInfo, method: BenchmarkInfo): string | undefined {
  const error = type.error ?? type.members.find((member) => member.error)?.error ?? method.error;
  if (error) return `${error.type ? 'Threw while its values and settings were read: ' : ''}${describeThrown(error)}`;
  const twice = type.members.find((member, i) => type.members.findIndex((other) => other.name === member.name) < i);
  if (twice) return `${twice.name} has more than one parameter attribute.`;
  if (method.generic)
    return 'A benchmark method cannot be generic. Make its class generic, with [GenericTypeArguments].';
  if (method.operationsPerInvoke < 1) return 'OperationsPerInvoke must be at least 1.';
  const wanted = method.parameters.length;
  if (wanted > 0 && !method.hasArguments)
    return `${method.name} has parameters, so it needs [Arguments] or [ArgumentsSource].`;
  const misfit = method.rows?.find((row) => row.length !== wanted);
  if (misfit)
    return `${method.name} takes ${wanted} argument${wanted === 1 ? '' : 's'}, and is given ${misfit.length}.`;
  for (const kind of hookKinds) {
    const hooks = candidates(type, method, kind);
    if (hooks.length > 1)
      return `Only one [${kind}] can apply, and there are ${hooks.map((hook) => hook.name).join(' and ')}.`;
    const odd = hooks.find((hook) => hook.generic || hook.parameters.length > 0);
    if (odd) return `The [${kind}] ${odd.name} can have neither parameters nor type parameters.`;
    const unawaitable = hooks.find((hook) => hook.async && hook.returns.name === 'Void');
    if (unawaitable)
      return `The [${kind}] ${unawaitable.name} is async void, so it cannot be waited for. Return a Task.`;
  }
  return undefined;
}

const lazyTypes = /^(IEnumerable|IOrderedEnumerable|IQueryable|IAsyncEnumerable|Lazy|FSharpAsync)(`1)?$/;

/** Returns the caveats that follow from the signature, where the call may return before its work is done. */
export function caveatsOf({ returns, async }: BenchmarkInfo): Caveat[] {
  if (async && returns.name === 'Void') {
    return [
      { kind: 'deferred', text: 'It is async void, so only the part before its first await is timed. Return a Task.' },
    ];
  }
  const result = /^(Value)?Task`1$/.test(returns.name) ? (returns.arguments[0] ?? returns) : returns;
  // The harness awaits the task that is returned, but not one inside it, as in Task<Task> or Task[].
  const isTask = ({ name }: TypeName) => /^(Value)?Task(`1)?(\[\])?$/.test(name);
  const holdsTask = (type: TypeName): boolean => isTask(type) || type.arguments.some(holdsTask);
  if (returns.arguments.some(holdsTask) || (isTask(returns) && returns.name.endsWith('[]'))) {
    const text =
      'Its result holds a task that nothing waits for, so the work of that task is not timed. Await it in the method, or use Unwrap() or Task.WhenAll.';
    return [{ kind: 'deferred', text }];
  }
  if (!lazyTypes.test(result.name)) return [];
  const text = `It returns ${result.name.replace('`1', '')}, which nothing consumes, so its deferred work is not timed. Consume it in the method.`;
  return [{ kind: 'deferred', text }];
}

/** A constructor runs before the parameters are assigned, so it sees 0 or null in every case. */
export function constructorCaveats({ members }: ClassInfo): Caveat[] {
  const names = members.filter((member) => member.readByConstructor).map(({ name }) => name);
  if (names.length === 0) return [];
  const text = `The constructor reads ${names.join(' and ')} too early: [Params] values are assigned after it has run, so it sees the same initial value in every case, usually 0 or null. Move that code to a [GlobalSetup] method.`;
  return [{ kind: 'parameter-not-set', text }];
}

/** A hook that names a method that is not a benchmark runs for nothing, which is most likely a typing mistake. */
export function strayTargets(type: ClassInfo): string[] {
  const known = new Set(type.methods.map((method) => method.name));
  return unique(
    type.hooks.flatMap(({ kind, name, targets }) =>
      targets
        .filter((target) => !known.has(target))
        .map((target) => `The [${kind}] ${name} targets "${target}", which is not a benchmark.`),
    ),
  );
}

export function apartmentNotes(type: ClassInfo): string[] {
  const asks = type.methods.some((method) => method.attributes.includes('STAThreadAttribute'));
  return asks ? ['Not applied: [STAThread].'] : [];
}
