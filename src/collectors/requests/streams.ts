// A WebSocket or a stream is one request that lasts as long as its client stays. This file recognizes such requests by
// their code, since jitlens does not record the headers that would tell.
import type { IlInstruction } from '../../model/code.js';
import { outlineOf } from '../../symbols/il-outline.js';
import type { Library } from '../../symbols/library.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { isUsersCode } from '../waits/wait-frames.js';
import { fromHandlerOn } from './handler-frames.js';

/** These serve SignalR and Blazor Server, server-sent events, and gRPC's streams. */
const streamingMethods =
  /^Microsoft\.AspNetCore\.Http\.(Connections\.|HttpResults\.ServerSentEventsResult)|^Grpc\.AspNetCore\.Server\.[\w.]*Streaming/;

const opensStream = ({ name, operand, callee }: IlInstruction) =>
  callee?.name === 'AcceptWebSocketAsync' || (name === 'ldstr' && operand.includes('text/event-stream'));

/** Tells whether a request's stack has a method that keeps the connection open for further messages. */
export function servesStream(frames: readonly Frame[], library: Library): boolean {
  if (frames.some(({ name }) => streamingMethods.test(name))) return true;
  // A middleware that accepts WebSockets also passes all other requests on, and those are no streams.
  return fromHandlerOn(frames, library)
    .filter(isUsersCode)
    .some(({ method }) => method && outlineOf(method, library).il.instructions.some(opensStream));
}
