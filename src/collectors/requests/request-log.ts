// This file gathers a service's requests from their events, as those arrive. It keeps sums for each route. It keeps a
// request itself only if that began while tasks were traced, so its memory does not grow with the length of a recording.
import { activityPath, enclosing } from '../../formats/activity-ids.js';
import type { TraceEvent } from '../../formats/nettrace.js';
import { type CallKind, type RequestEvent, requestEventOf, routeValuesIn } from '../../formats/request-events.js';
import { maskSql, PathShapes, routeTemplate } from './masking.js';

export interface CallTally {
  kind: CallKind;
  text: string;
  count: number;
  ns: number;
  overlapping: number;
}

export interface RouteTally {
  name: string;
  /** Without an endpoint, the name is only the shape of the path. */
  hasEndpoint: boolean;
  /** These name the method that MVC chose. */
  action?: { controller: string; action: string } | undefined;
  latenciesNs: number[];
  unfinished: number;
  calls: Map<string, CallTally>;
}

export interface Call {
  kind: CallKind;
  text: string;
  startNs: number;
  endNs: number;
  overlaps: boolean;
  id: number | string | undefined;
}

export interface Request {
  activity: string;
  startNs: number;
  /** This is infinite while it has not ended. */
  endNs: number;
  /** The thread that began it, and the one that routed it, with the times. */
  threads: { thread: number; timeNs: number }[];
  method: string;
  /** This is empty once the route is known. */
  path: string;
  route?: RouteTally;
  calls: Call[];
}

type Timed = { event: RequestEvent; timeNs: number; thread: number; activity: string };

const mostRoutes = 500;
const mostCallsOfRoute = 200;
const mostKnownTexts = 5000;

export class RequestLog {
  readonly routes = new Map<string, RouteTally>();
  /** The keys are their activities. */
  readonly traced = new Map<string, Request>();
  /** This is known at once, while the routes are known only once the events have been put in order. */
  hasSeenResponse = false;
  private readonly open = new Map<string, Request>();
  private readonly shapes = new PathShapes();
  private readonly maskedSql = new Map<string, string>();
  private batch: Timed[] = [];

  /** `treatmentAt` says whether a request that begins at some time is left out, counted, or also kept. */
  constructor(private readonly treatmentAt: (timeNs: number) => 'ignored' | 'counted' | 'traced') {}

  accept(traced: TraceEvent): void {
    const event = requestEventOf(traced);
    const { timeNs, thread, activity } = traced;
    this.hasSeenResponse ||= event?.kind === 'response' && this.treatmentAt(timeNs) !== 'ignored';
    if (event) this.batch.push({ event, timeNs, thread, activity: activityPath(activity) });
  }

  /** Call this where all earlier events are known to have come. */
  settle(): void {
    for (const each of this.batch.sort((a, b) => a.timeNs - b.timeNs)) this.apply(each);
    this.batch = [];
  }

  finish(): void {
    this.settle();
    for (const request of this.open.values()) this.routeOf(request).unfinished++;
    this.open.clear();
  }

  private apply({ event, timeNs, thread, activity }: Timed): void {
    if (event.kind === 'request' && activity) {
      const treatment = this.treatmentAt(timeNs);
      if (treatment === 'ignored') return;
      const { method, path } = event;
      const endNs = Number.POSITIVE_INFINITY;
      const request = { activity, startNs: timeNs, endNs, threads: [{ thread, timeNs }], method, path, calls: [] };
      this.open.set(activity, request);
      if (treatment === 'traced') this.traced.set(activity, request);
      return;
    }
    const request = enclosing(this.open, activity);
    if (!request) return;
    const { calls } = request;
    const isOpen = ({ endNs }: Call) => endNs === Number.POSITIVE_INFINITY;
    switch (event.kind) {
      case 'endpoint': {
        // An error page routes the request again, but it is still a request for the first route.
        if (request.route) break;
        const values = routeValuesIn(event.values);
        request.route = this.tallyOf(`${request.method} ${routeTemplate(event.path, values)}`, true);
        if (request.route.latenciesNs.length === 0) request.route.action = actionOf(values);
        request.threads.push({ thread, timeNs });
        request.path = '';
        break;
      }
      case 'call': {
        const text = event.call === 'query' ? this.sqlOf(event.text) : this.shapes.shapeOf(event.text);
        const id = event.id ?? (event.call === 'http' ? activity : undefined);
        const overlaps = calls.slice(-mostCallsOfRoute).some(isOpen);
        calls.push({ kind: event.call, text, startNs: timeNs, endNs: Number.POSITIVE_INFINITY, overlaps, id });
        break;
      }
      case 'return': {
        const id = event.id ?? (event.call === 'http' ? activity : undefined);
        const call = calls.findLast((each) => isOpen(each) && each.kind === event.call && each.id === id);
        if (call) call.endNs = timeNs;
        break;
      }
      case 'ef-query': {
        const startNs = timeNs - event.ns;
        const last = calls.findLast(({ kind }) => kind === 'query');
        if (last && last.id !== 'ef' && last.endNs >= startNs) break;
        // The database's own library has not reported it.
        const overlaps = (last?.endNs ?? 0) > startNs;
        calls.push({ kind: 'query', text: this.sqlOf(event.text), startNs, endNs: timeNs, overlaps, id: 'ef' });
        break;
      }
      case 'response':
        this.open.delete(request.activity);
        this.close(request, timeNs);
    }
  }

  private close(request: Request, endNs: number): void {
    request.endNs = endNs;
    const route = this.routeOf(request);
    route.latenciesNs.push(endNs - request.startNs);
    for (const call of request.calls) {
      // A query that fails may report no end.
      call.endNs = Math.min(call.endNs, endNs);
      if (route.calls.size >= mostCallsOfRoute && !route.calls.has(call.text)) call.text = `(other ${call.kind} calls)`;
      const { kind, text } = call;
      const tally = route.calls.get(text) ?? { kind, text, count: 0, ns: 0, overlapping: 0 };
      route.calls.set(text, tally);
      tally.count++;
      tally.ns += call.endNs - call.startNs;
      tally.overlapping += Number(call.overlaps);
    }
  }

  private routeOf(request: Request): RouteTally {
    request.route ??= this.tallyOf(`${request.method} ${this.shapes.shapeOf(request.path)}`, false);
    request.path = '';
    return request.route;
  }

  /** ASP.NET Core ignores letter case in a path, so the first spelling stands for all. */
  private tallyOf(given: string, hasEndpoint: boolean): RouteTally {
    const known = this.routes.get(given.toLowerCase());
    if (known) return known;
    const name = this.routes.size < mostRoutes ? given : '(other routes)';
    const tally = this.routes.get(name.toLowerCase()) ?? {
      name,
      hasEndpoint,
      latenciesNs: [],
      unfinished: 0,
      calls: new Map(),
    };
    this.routes.set(name.toLowerCase(), tally);
    return tally;
  }

  private sqlOf(text: string): string {
    if (this.maskedSql.size >= mostKnownTexts) this.maskedSql.clear();
    const masked = this.maskedSql.get(text) ?? maskSql(text);
    this.maskedSql.set(text, masked);
    return masked;
  }
}

function actionOf(values: [string, string][]): RouteTally['action'] {
  const { controller, action } = Object.fromEntries(values);
  return controller && action ? { controller, action } : undefined;
}
