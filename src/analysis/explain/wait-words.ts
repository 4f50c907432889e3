// This file says what each kind of wait is called as a cause, and what helps against it.
import { at } from '../../model/collections.js';
import { shortName } from '../../model/method-key.js';
import type { Cause } from '../../model/summary.js';
import { type CodeLine, type WaitKind, waitKindOf } from '../../model/wall.js';
import type { Spot } from './spots.js';

/** `doing` completes the words "It spends so much time ...". */
export const waitWords: Record<WaitKind, { cause: Cause; doing: string; advice: string }> = {
  lock: {
    cause: 'lock-contention',
    doing: 'waiting for a lock',
    advice: 'Move slow work out of the lock, or use a separate lock for each key.',
  },
  task: {
    cause: 'blocked-on-task',
    doing: 'blocked until a task ends',
    advice: 'Make the method async, and use await instead of .Result, .Wait() or GetResult().',
  },
  sleep: {
    cause: 'waiting',
    doing: 'asleep',
    advice: 'Remove the sleep, or wait for the event itself. In async code, await Task.Delay, which frees the thread.',
  },
  io: {
    cause: 'waiting',
    doing: 'blocked in I/O',
    advice: 'Do fewer and larger reads and writes, or keep the result. The async form of the call frees the thread.',
  },
  await: {
    cause: 'waiting',
    doing: 'awaiting',
    advice: 'Make the awaited operation faster, keep its result, or start it earlier and await it later.',
  },
  other: {
    cause: 'waiting',
    doing: 'waiting for another thread or process',
    advice: 'Hand work over in larger batches, so that the threads wait for each other less often.',
  },
};

const taskDelay = /^(System\.Threading\.Tasks\.)?Task\.Delay\b/;

const sendsResponse = /\.Kestrel\..*\.TimingPipeFlusher\./;
const readsRequest =
  /^Microsoft\.AspNetCore\.(Http\.HttpRequestJsonExtensions\.Read|Mvc\.Formatters\.\w*InputFormatter\.Read|Http\.Features\.FormFeature\.|Server\.Kestrel\..*\.HttpRequest(Stream|PipeReader)\.)/;

/** A wait beneath one of these methods needs other advice than the rest of its kind. */
const particularAdvice: [RegExp, string][] = [
  [
    /(Connection|DataSource)\.Open(Connection)?(Async)?\b/,
    'The connection pool is probably used up. Hold each connection for less time, or raise the maximum pool size.',
  ],
  [taskDelay, 'Shorten or remove the delay, or await the event itself.'],
  [
    /\.RateLimitingMiddleware\.(TryAcquire|CombinedWait)Async/,
    "Requests wait in the rate limiter's queue. Raise its limit, or make the route faster.",
  ],
  [
    /^Parallel\.For(Each)?Async\b/,
    'By default, this runs only one item for each core at a time. If the items wait for I/O, raise MaxDegreeOfParallelism.',
  ],
  [
    /^ChannelWriter\S*\.(Write|WaitToWrite)Async\b/,
    'The channel is full. Make its reader faster, or add readers. A larger capacity helps only against short bursts.',
  ],
  [
    /\.HttpConnectionWaiter\S*\.WaitForConnection/,
    'The call waits for a connection. Keep one HttpClient or use IHttpClientFactory, and check MaxConnectionsPerServer.',
  ],
  [sendsResponse, 'The client or the network is slow. Send less, or compress the response.'],
  [readsRequest, 'The client or the network is slow. Have the client send less, or let a proxy buffer the requests.'],
  [/\.Process\.WaitForExit/, 'Start the other program less often, or do its work in this process.'],
];

export function waitAdvice(kind: WaitKind, { beneath }: Spot): string {
  const [, advice] = particularAdvice.find(([pattern]) => beneath.some((name) => pattern.test(name))) ?? [];
  return kind === 'task' || kind === 'lock' ? waitWords[kind].advice : (advice ?? waitWords[kind].advice);
}

/** Says whether the user's line itself asks for some time to pass. */
export function isPause(kind: WaitKind, { beneath }: Spot): boolean {
  return kind === 'sleep' || (kind === 'await' && taskDelay.test(beneath[0] ?? ''));
}

/** These await the next part of a request's pipeline, so their names would tell a user nothing. */
const awaitsHandler =
  /^Microsoft\.AspNetCore\.(Http\.RequestDelegateFactory|Routing|Mvc\.Infrastructure|Server\.[\w.]+\.ProcessRequests)\b/;

/** Says what is awaited: the method that the user's line calls or, without a line, the framework's method that awaits. */
export function awaitingText({ users, stack, beneath }: Spot): string {
  // The public method often only starts a private one, such as GetStringAsyncCore, and is then not on the stack.
  const asCalled = (name: string) => shortName(name).replace(/(?<=Async)(Core|Internal)$/, '');
  if (beneath.some((name) => sendsResponse.test(name))) return 'waiting for the client to take the response';
  if (beneath.some((name) => readsRequest.test(name))) return "waiting for the client to send the request's body";
  const [callee = '['] = beneath;
  if (users.length > 0) return callee.startsWith('[') ? 'awaiting' : `awaiting ${asCalled(callee)}`;
  const waiter = stack.findLast(({ kind, name }) => /user|framework/.test(kind) && !name.startsWith('lambda_method'));
  if (waiter && !awaitsHandler.test(waiter.name)) return `awaiting in ${shortName(waiter.name)}`;
  return 'awaiting something that raises no event, such as a channel, a pipe or a socket';
}

/** Without a line of the user's, the library's method that waits is the best lead. */
export function waiterText({ stack }: Spot): string | undefined {
  const waiter = stack.findLast(({ kind, name }) => kind !== 'overhead' && !/^(System\.|Interop\.|\[)/.test(name));
  return waiter && `in ${shortName(waiter.name)}`;
}

export const waitKindAt = ({ stack }: Spot) => waitKindOf(at(stack, stack.length - 1).category);

export const fileAndLine = ({ file, line }: Pick<CodeLine, 'file' | 'line'>) =>
  `${file.replace(/.*[\\/]/, '')}:${line}`;

export function holderSentence(holder: CodeLine | undefined): string {
  return holder
    ? `The thread that holds the lock is mostly at ${fileAndLine(holder)}, in ${shortName(holder.method)}.`
    : '';
}
