// A WebSocket or a stream is one request that lasts as long as its client stays. This file recognizes such requests by
// their code, since jitlens does not record the headers that would tell.
import type { IlInstruction } from '../../model/code.js';
import { outlineOf } from '../../symbols/il-outline.js';
import type { Library } from '../../symbols/library.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { isUsersCode } from '../waits/wait-frames.js';

/** These serve SignalR and Blazor Server, server-sent events, and gRPC's streams. */
const streamingMethods =
  /^Microsoft\.AspNetCore\.Http\.(Connections\.|HttpResults\.ServerSentEventsResult)|^Grpc\.AspNetCore\.Server\.[\w.]*Streaming/;

const opensStream = ({ name, operand, callee }: IlInstruction) =>
  callee?.name === 'AcceptWebSocketAsync' || (name === 'ldstr' && operand.includes('text/event-stream'));

/** Tells whether a method on a request's stack keeps the connection open for further messages. */
export function servesStream(frame: Frame, library: Library): boolean {
  if (streamingMethods.test(frame.name)) return true;
  const { method } = frame;
  return method !== undefined && isUsersCode(frame) && outlineOf(method, library).il.instructions.some(opensStream);
}
