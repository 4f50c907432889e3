// This file reads a stack for what it says about waiting: the kind of wait, and the frames that are only plumbing.

import type { WaitKind } from '../../model/wall.js';
import type { Method } from '../../symbols/match.js';
import type { Frame } from '../../symbols/process-symbols.js';

/** `tasks` and `threads` wait for work that is counted by itself. `host` waits for the service to shut down. */
export type Blocking = Exclude<WaitKind, 'await'> | 'tasks' | 'threads' | 'host';

export const waitsForWorkers = (doing: Blocking | 'running' | 'native') => doing === 'tasks' || doing === 'threads';

/** Only a wait for tasks can be replaced by await, so a wait for threads must not get that advice. */
export function asWaitKind<T extends string>(doing: T | 'tasks' | 'threads'): T | WaitKind {
  if (doing === 'tasks') return 'task';
  return doing === 'threads' ? 'other' : doing;
}

const threading = 'System\\.Threading\\.';

/** The outermost frame that fits one of these decides, since a socket or a task waits on an event inside. */
const blockingCalls: [Blocking, RegExp][] = [
  [
    'host',
    /^Microsoft\.(Extensions\.Hosting\.HostingAbstractionsHostExtensions|AspNetCore\.(Builder\.WebApplication|Hosting\.WebHostExtensions))\.(Run|WaitForShutdown)/,
  ],
  ['tasks', RegExp(`^${threading}Tasks\\.Task\\.WaitA(ll|ny)`)],
  [
    'threads',
    RegExp(
      `^(${threading}(Tasks\\.(Parallel\\.|TaskReplicator)|Thread\\.Join|CountdownEvent|Barrier)|System\\.Linq\\.Parallel)`,
    ),
  ],
  [
    'task',
    RegExp(
      `^(${threading}Tasks\\.(Value)?Task(<TResult>)?\\.(Wait|InternalWait|SpinThenBlockingWait|get_Result|GetResultCore)|System\\.Runtime\\.CompilerServices\\.TaskAwaiter\\.HandleNonSuccess)`,
    ),
  ],
  ['lock', RegExp(`^${threading}(Monitor\\.(Reliable|Try)?Enter|Lock\\.|SemaphoreSlim\\.Wait|ReaderWriterLock)`)],
  ['sleep', RegExp(`^${threading}Thread\\.Sleep`)],
  ['io', /^(System\.(IO\.|Net\.|Console)|Interop\.Sys\.(P?(Read|Write)|Poll|Receive|Send|Accept|Connect|FSync))/],
  [
    'other',
    RegExp(
      `^(${threading}(Monitor|WaitHandle|ManualResetEventSlim|SpinWait|LowLevel\\w+)\\.|System\\.(Collections\\.Concurrent\\.BlockingCollection|Diagnostics\\.Process\\.WaitForExit))`,
    ),
  ],
];

/** A thread that is outside managed code waits only if its innermost frame is one of these. Otherwise it runs native code. */
const primitives = RegExp(
  `^(Interop\\.|\\[stub for |${threading}(Monitor|WaitHandle|Lock|LowLevel|SpinWait|\\w+Slim|Tasks\\.Task\\.(Spin|InternalWait)|Thread\\.(\\S*Sleep|\\S*Join|\\S*Yield)))`,
);

/** The compiler's own methods, such as the one that blocks on an async Main, have no line and do not count. */
export const isUsersCode = ({ place, lacksPdb, name }: Frame) =>
  place !== undefined || (lacksPdb === true && !name.includes('.<Main>('));

export const isGenerated = ({ kind, body }: Frame) => kind === 'framework' && body?.code.loaded?.dynamic === true;

export const runsComponent = ({ name }: Frame) => name.startsWith('Microsoft.AspNetCore.Components.ComponentBase.');

const iterators = new WeakMap<Method, boolean>();

/** The compiler gives the state machine of an async iterator the members of IAsyncEnumerator. */
export function isAsyncIterator(frame: Frame | undefined): boolean {
  const method = frame?.method ?? frame?.body?.method;
  if (!method) return false;
  const { assembly, token } = method;
  const isIterator =
    iterators.get(method) ??
    assembly.methodsOf(assembly.ownerOf(token)).some((each) => assembly.methodName(each).endsWith('.MoveNextAsync'));
  iterators.set(method, isIterator);
  return isIterator;
}

/** Says how a thread waits that was seen outside managed code, or returns undefined if it runs native code. */
export function blockingOf(frames: readonly Frame[]): Blocking | undefined {
  return primitives.test(frames.at(-1)?.name ?? '') ? blockingCallIn(frames) : undefined;
}

export function blockingCallIn(frames: readonly Frame[]): Blocking | undefined {
  for (const { name } of frames.slice(frames.findLastIndex((frame) => isUsersCode(frame) || isGenerated(frame)) + 1)) {
    const [kind] = blockingCalls.find(([, pattern]) => pattern.test(name)) ?? [];
    if (kind) return kind;
  }
  return undefined;
}

export const waitsForShutdown = (frames: readonly Frame[]) =>
  frames.some(({ name }) => name.includes('HostingAbstractionsHostExtensions.WaitForShutdown'));

const plumbing = RegExp(
  `^(System\\.(Runtime\\.CompilerServices\\.(Async|\\w*Await|Configured|Pooling)|Diagnostics\\.Tracing\\.)|${threading}(ExecutionContext|(Portable)?ThreadPool|Thread\\.(Start|PollGC)|QueueUserWorkItem|Timer|Tasks\\.(\\w*Continuation|TplEventSource|Sources\\.|(ThreadPool)?TaskScheduler|Task(<TResult>)?\\.(Run(OrSchedule|Continuations)|Finish|TrySetResult|Execute|InnerInvoke|cctor|Delay[A-Z]|ScheduleAndStart|InternalStartNew|FireTask))))`,
);

/** Such a frame only carries an async method or a work item to its thread, or stops the thread for the sampler. */
export const isPlumbing = ({ name }: Frame) => plumbing.test(name);

/** Such a frame goes on with an async method that was waiting. A method that is called anew has none beneath it. */
export const resumesAwaiter = ({ name }: Frame) =>
  /^System\.(Threading\.Tasks\.Sources\.\S*\.(SignalCompletion|SetResult)|Runtime\.CompilerServices\.\S*StateMachineBox\S*\.MoveNext)/.test(
    name,
  );

/** A task that ends runs its continuations on top of its own stack. It did not call them, so its frames are left out. */
export function sinceLastResume(frames: readonly Frame[]): readonly Frame[] {
  return frames.slice(
    Math.max(
      0,
      frames.findLastIndex(({ name }) => name.startsWith('System.Threading.Tasks.Task.RunContinuations(')),
    ),
  );
}

/** Such a frame runs only because jitlens has asked for events. */
export const isTracing = ({ name }: Frame) =>
  /^System\.Diagnostics\.(Tracing\.|DiagnosticSourceEventSource|Ds[A-Z])/.test(name);

export const isPoolThread = (frames: readonly Frame[]) =>
  frames.slice(0, 4).some(({ name }) => name.includes('PortableThreadPool.WorkerThread.'));

export const isIdlePoolThread = (frames: readonly Frame[]) =>
  frames.slice(0, 6).some(({ name }) => name.includes('.LowLevelLifoSemaphore.Wait'));
