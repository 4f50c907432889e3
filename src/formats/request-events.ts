// This file says which events jitlens asks of ASP.NET Core, HttpClient and the database libraries, and reads them.
// It asks for no header, query string, parameter of a query or connection string. Paths and SQL can still hold values,
// so these events are never written to disk, and their texts are masked before they are kept.
import type { Cursor } from './cursor.js';
import type { ProviderSettings } from './diagnostics-ipc.js';
import type { TraceEvent } from './nettrace.js';
import { taskProvider } from './task-events.js';

export type CallKind = 'query' | 'http';

export type RequestEvent =
  | { kind: 'request'; method: string; path: string }
  | { kind: 'response' }
  /** The request has an endpoint. `routeValuesIn` reads its `values`. */
  | { kind: 'endpoint'; path: string; values: string }
  /** `id` pairs a call with its end, where the library gives one. */
  | { kind: 'call'; call: CallKind; text: string; id?: number }
  | { kind: 'return'; call: CallKind; id?: number }
  /** EF Core reports a query once it has run, whatever the database. */
  | { kind: 'ef-query'; text: string; ns: number };

const names = {
  hosting: 'Microsoft.AspNetCore.Hosting',
  bridge: 'Microsoft-Diagnostics-DiagnosticSource',
  http: 'System.Net.Http',
  npgsql: 'Npgsql.Sql',
  sqlClient: 'Microsoft.Data.SqlClient.EventSource',
};
const endpointMatched = 'Microsoft.AspNetCore.Routing.EndpointMatched';
const commandExecuted = 'Microsoft.EntityFrameworkCore.Database.Command.CommandExecuted';

/** The "-" leaves out every property that is not named. */
const bridgedEvents = [
  `Microsoft.AspNetCore/${endpointMatched}:-p=Request.Path.Value;v=Request.RouteValues.*Enumerate`,
  `Microsoft.EntityFrameworkCore/${commandExecuted}:-t=Command.CommandText;d=Duration.Ticks`,
];
const bridgeKeywords = { events: 0x2, noShortcuts: 0x800 };
const flowActivityIds = 0x80;
const nsPerTick = 100;

export const requestProviders: ProviderSettings[] = [
  { name: taskProvider, keywords: flowActivityIds, level: 4 },
  { name: names.hosting, keywords: 0, level: 4 },
  { name: names.http, keywords: 0, level: 4 },
  { name: names.npgsql, keywords: 0, level: 4 },
  { name: names.sqlClient, keywords: 1, level: 4 },
  {
    name: names.bridge,
    keywords: bridgeKeywords.events + bridgeKeywords.noShortcuts,
    level: 4,
    arguments: `FilterAndPayloadSpecs="${bridgedEvents.join('\n')}"`,
  },
];

/** An event is found by its number. Those of Npgsql and of the bridge get theirs as the process runs, so they go by name. */
const layouts: Record<string, Record<number | string, (data: Cursor) => RequestEvent | undefined>> = {
  [names.hosting]: {
    3: (data) => ({ kind: 'request', method: data.utf16z(), path: data.utf16z() }),
    4: () => ({ kind: 'response' }),
  },
  [names.http]: {
    1: (data) => ({
      kind: 'call',
      call: 'http',
      text: `${data.utf16z()}://${data.utf16z()}:${data.i32()}${data.utf16z()}`,
    }),
    2: () => ({ kind: 'return', call: 'http' }),
  },
  [names.npgsql]: {
    CommandStart: (data) => ({ kind: 'call', call: 'query', text: data.utf16z() }),
    CommandStop: () => ({ kind: 'return', call: 'query' }),
  },
  [names.bridge]: { Event: bridged },
  [names.sqlClient]: {
    1(data) {
      const id = data.i32();
      // The server and the database are not kept.
      data.skipUtf16z();
      data.skipUtf16z();
      return { kind: 'call', call: 'query', id, text: data.utf16z() };
    },
    2: (data) => ({ kind: 'return', call: 'query', id: data.i32() }),
  },
};

export function requestEventOf({ type, payload }: TraceEvent): RequestEvent | undefined {
  const own = layouts[type.provider];
  return (own?.[type.id] ?? own?.[type.name])?.(payload.from(0));
}

function bridged(data: Cursor): RequestEvent | undefined {
  // The names of the listener and of the event come first. The fields tell the two events apart.
  data.skipUtf16z();
  data.skipUtf16z();
  const fields: Record<string, string | undefined> = {};
  for (let count = data.u16(); count > 0; count--) fields[data.utf16z()] = data.utf16z();
  if (fields.t) return { kind: 'ef-query', text: fields.t, ns: Number(fields.d) * nsPerTick };
  if (fields.p === undefined) return undefined;
  return { kind: 'endpoint', path: fields.p, values: fields.v ?? '' };
}

/** `pairs` is a text such as "[id, 7],[line, 2]". */
export function routeValuesIn(pairs: string): [name: string, value: string][] {
  return pairs
    .slice(1, -1)
    .split(/\],\[(?=\w+, )/)
    .map((pair) => [pair.slice(0, pair.indexOf(', ')), pair.slice(pair.indexOf(', ') + 2)]);
}
