// Every request passes through the web server, the middleware and the filters, so a route's stacks start at its handler.
// Otherwise a line that only calls the next middleware would be charged with all that the framework does after it.
import type { Library } from '../../symbols/library.js';
import { linesThatCallNext } from '../../symbols/middleware.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { isUsersCode } from '../waits/wait-frames.js';

const partOfPipeline =
  /^Microsoft\.AspNetCore\.(\w+\.)*(\w+Middleware\.Invoke|RequestDelegateFactory\.|Mvc\.Infrastructure\.\w+Invoker\.)/;

/** Returns the frames from the user's first one on. Without one, it returns those of the last middleware. */
export function fromHandlerOn(frames: readonly Frame[], library: Library): Frame[] {
  const callsNext = ({ method, place }: Frame) =>
    method !== undefined && place !== undefined && linesThatCallNext(method, library).includes(place.line);
  const start = Math.max(
    frames.findLastIndex(({ name }) => partOfPipeline.test(name)),
    frames.findLastIndex(callsNext) + 1,
  );
  const beneath = frames.slice(start);
  return beneath.slice(Math.max(0, beneath.findIndex(isUsersCode)));
}
