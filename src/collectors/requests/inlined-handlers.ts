// This file finds out which route each of ASP.NET Core's generated methods serves, from the stacks that were seen just
// after a request was routed. If that route's handler has no code of its own, it lies in the generated method.
import { readNettrace } from '../../formats/nettrace.js';
import { chunksOf } from '../../host/files.js';
import { covering } from '../../model/code.js';
import { groupBy } from '../../model/collections.js';
import type { Method } from '../../symbols/match.js';
import { linesThatCallNext } from '../../symbols/middleware.js';
import type { Body, ProcessSymbols } from '../../symbols/process-symbols.js';
import { RouteHandlers } from '../../symbols/route-handlers.js';
import { type IndexedRecording, isWithin } from '../recording/indexed-recording.js';
import type { RouteTally } from './request-log.js';

/** A thread may have gone on to another request, so a few sightings can be of the wrong route. */
const leastAgreement = 0.8;
/** MVC also generates methods that bind models and make controllers. These are the ones that call an action. */
const callsHandlers = /^Microsoft\.AspNetCore\.(?!Mvc\.)|(Action|Object)MethodExecutor|ControllerActionInvoker/;

export function findInlinedHandlers({ recording, readSamples, stacks: { symbols } }: IndexedRecording): void {
  const { activity, trace, samples, pid } = recording;
  const routed = [...(activity?.requests.traced.values() ?? [])].flatMap((request) => {
    const { thread, timeNs } = request.threads[1] ?? {};
    return timeNs === undefined ? [] : { thread, offset: timeNs, request };
  });
  if (!activity || routed.length === 0) return;
  const handlers = new RouteHandlers(symbols.library, symbols.usersAssemblies());
  // An async handler has no lines of its own. They are in its state machine, which is never inlined.
  const isInlined = (method: Method) => symbols.extentOf(method) !== undefined && !symbols.hasCode(method);
  const inlined = new Map(
    [...activity.requests.routes.values()].map((route) => [route, handlers.candidatesFor(route).filter(isInlined)]),
  );
  if (!routed.some(({ request: { route } }) => route && inlined.get(route)?.length === 1)) return;

  const byThread = groupBy(
    routed.sort((a, b) => a.offset - b.offset),
    ({ thread }) => thread,
  );
  const spells = activity.spells.map(({ fromNs, toNs }): [number, number] => [fromNs, toNs]);
  const sightings: { body: Body; route: RouteTally }[] = [];
  // Events with the same stack share its array.
  const handlersIn = new WeakMap<readonly number[], Body[]>();
  const note = (thread: number, timeNs: number, stack: readonly number[]) => {
    const request = isWithin(spells, timeNs) ? covering(byThread.get(thread) ?? [], timeNs)?.request : undefined;
    if (!request?.route || timeNs > request.endNs) return;
    const bodies = handlersIn.get(stack) ?? generatedHandlersIn(stack, timeNs, symbols);
    handlersIn.set(stack, bodies);
    for (const body of bodies) sightings.push({ body, route: request.route });
  };
  for (const file of [trace ?? [], activity.spells.flatMap(({ files }) => files)].flat())
    readNettrace(chunksOf(file), file, ({ thread, timeNs, stack }) => note(thread, timeNs, stack));
  readSamples((record) => {
    if (record.pid === pid) note(samples?.innerIds?.get(record.thread) ?? record.thread, record.timeNs, record.chain);
  });

  for (const [body, all] of groupBy(sightings, (each) => each.body)) {
    const usual = [...groupBy(all, ({ route }) => route)].find(([, own]) => own.length >= leastAgreement * all.length);
    const [handler, other] = (usual && inlined.get(usual[0])) ?? [];
    if (!handler || other || body.origins?.hasUsersCode) continue;
    body.inlinedHandler = handler;
    body.mayHaveLines = true;
  }
}

function generatedHandlersIn(stack: readonly number[], timeNs: number, symbols: ProcessSymbols): Body[] {
  return stack.flatMap((address, i) => {
    const body = symbols.generatedBodyAt(address, timeNs);
    const caller = body && symbols.bodyAt((stack[i + 1] ?? 0) - 1, timeNs);
    return body && caller && mayCallHandler(caller, symbols) ? body : [];
  });
}

/** The framework's frames can vanish in tail calls, and the caller is then the user's last middleware or filter. */
function mayCallHandler({ name, kind, method }: Body, { library }: ProcessSymbols): boolean {
  if (kind !== 'user' || !method) return callsHandlers.test(name);
  return linesThatCallNext(method, library).length > 0;
}
