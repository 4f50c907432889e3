// Some of a request's work raises no event. That is so for the body of Parallel.ForEachAsync, and for the rest of a method
// that has awaited a channel, a socket or Task.Yield. This file tells from the IL which methods such work can be in.

import { placeOf, spanOf } from '../../model/code.js';
import { shortName } from '../../model/method-key.js';
import { outlineOf } from '../../symbols/il-outline.js';
import type { Library } from '../../symbols/library.js';
import type { Method } from '../../symbols/match.js';
import { authorsName, scopeOf } from '../../symbols/method-names.js';
import type { Frame } from '../../symbols/process-symbols.js';
import type { RouteHandlers } from '../../symbols/route-handlers.js';
import { stateMachineOf } from '../../symbols/spellings.js';
import { awaitsOtherTasks, statementFacts } from '../../symbols/statements.js';
import { typeText } from '../../symbols/type-text.js';
import type { CallPath } from '../waits/call-path.js';
import { isGenerated, isUsersCode } from '../waits/wait-frames.js';
import { fromHandlerOn } from './handler-frames.js';
import type { RouteTally } from './request-log.js';

/** These await the task of a handler. */
const callsHandler =
  /^Microsoft\.AspNetCore\.(Mvc\.Infrastructure\.ActionMethodExecutor\.|Http\.RequestDelegateFactory\.(Execute|\w+ToValueTaskOfObject))/;
/** If a handler of a minimal API has no result to write, its task goes straight to one of these. */
const runsPipeline = /^Microsoft\.AspNetCore\..*(Middleware\w*\.Invoke|\.ProcessRequest)/;
/** An await of one of these may raise no event. That of a Task always raises one. */
const untracedAwaitable = /^((Configured)?ValueTask|YieldAwaitable)/;

export class UntracedWork {
  private readonly handlers = new Map<RouteTally, Method | undefined>();
  private readonly awaitFrames = new Map<Method, Frame | undefined>();
  private readonly delegates = new WeakMap<Frame, string[]>();

  constructor(
    private readonly library: Library,
    private readonly routeHandlers: RouteHandlers,
  ) {}

  /** Says whether a thread whose outermost method of the user's is `running` does what a request of this route awaits. */
  isAwaitedBy(awaiting: CallPath, route: RouteTally, running: Frame): boolean {
    const { frame } = awaiting;
    if (frame?.place) {
      if (awaitsOtherTasks(frame, this.library) && this.delegatesIn(frame).includes(running.name)) return true;
      // The line may call the method through an interface, so the type can differ.
      const methodName = (name = '') => name.replace(/.*\./, '');
      if (methodName(statementFacts(frame, this.library).awaited) === methodName(shortName(running.name))) return true;
    }
    const handler = this.handlerOf(route);
    return handler !== undefined && authorsName(handler) === running.name;
  }

  /** If a request's stack ends where the framework awaits the handler, this returns the handler at its untraced awaits. */
  handlerAwaitedIn({ frames }: CallPath, route: RouteTally): Frame | undefined {
    const handler = this.handlerOf(route);
    const own = fromHandlerOn(frames, this.library);
    if (!handler || own.some(isUsersCode)) return undefined;
    const waiter = own.findLast((frame) => !isGenerated(frame))?.name;
    const isLastInPipeline = waiter === undefined || runsPipeline.test(waiter);
    if (isLastInPipeline ? hasResult(handler) : !callsHandler.test(waiter)) return undefined;
    if (!this.awaitFrames.has(handler)) this.awaitFrames.set(handler, this.atUntracedAwaits(handler));
    return this.awaitFrames.get(handler);
  }

  private atUntracedAwaits({ assembly, token }: Method): Frame | undefined {
    const stateMachine = stateMachineOf(assembly, token);
    const method = { assembly, token: stateMachine ?? token };
    const outline = outlineOf(method, this.library);
    const { il } = outline;
    const awaits = il.instructions.filter(
      ({ callee }) => callee?.name === 'GetAwaiter' && untracedAwaitable.test(callee.type),
    );
    // A handler that is not async returns the task of the method that it calls last.
    const place = spanOf(
      stateMachine ? awaits.flatMap(({ offset }) => placeOf(il, offset) ?? []) : outline.tailCallLines(),
    );
    const extent = spanOf(il.statements.flatMap((statement) => statement.place ?? []));
    return place && { name: authorsName(method), kind: 'user', method, place, extent };
  }

  private handlerOf(route: RouteTally): Method | undefined {
    if (!this.handlers.has(route)) {
      const [handler, other] = this.routeHandlers.candidatesFor(route);
      this.handlers.set(route, other ? undefined : handler);
    }
    return this.handlers.get(route);
  }

  /** Returns the names of the lambdas and other methods that a frame's method makes delegates of. */
  private delegatesIn(frame: Frame): string[] {
    const { method } = frame;
    if (!method) return [];
    const { assembly, token } = method;
    const names =
      this.delegates.get(frame) ??
      (assembly.body(token)?.operations ?? []).flatMap(({ name, value }) => {
        const reference = /^ld(virt)?ftn$/.test(name) ? assembly.reference(Number(value)) : undefined;
        const target = reference?.kind === 'method' ? this.library.resolveMethod(assembly, reference) : undefined;
        return target ? authorsName(target) : [];
      });
    this.delegates.set(frame, names);
    return names;
  }
}

function hasResult(method: Method): boolean {
  return !/^(Value)?Task$/.test(typeText(method.assembly.signature(method.token).returns, scopeOf(method)));
}
