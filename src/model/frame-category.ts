// This file says what a frame of a profile stands for. Logic asks for a frame's category, and never looks at its
// display name.

/** Each of these is a row of its own in a profile, with this name. */
export const rowNames = {
  gc: '[GC]',
  'background-gc': '[background GC]',
  allocation: '[allocation]',
  'write-barrier': '[write barrier]',
  jit: '[JIT]',
  runtime: '[runtime]',
  stub: '[runtime stub]',
  'virtual-stub': '[virtual call stub]',
  kernel: '[kernel]',
  waiting: '[waiting]',
  'native-or-waiting': '[native code or waiting]',
  awaiting: '[awaiting the result]',
  'child-processes': '[child processes]',
  unknown: '[unknown]',
  'missing-caller': '[caller not recorded]',
  'cut-off': '[stack cut off]',
  'lock-wait': '[waiting for a lock]',
  'task-block': '[blocked on a task]',
  sleep: '[asleep]',
  'io-wait': '[in I/O]',
  await: '[awaiting]',
  tracing: '[tracing for jitlens]',
  'not-sampled': '[not sampled]',
  'outside-requests': '[outside requests]',
} as const;

export type RowCategory = keyof typeof rowNames;

/** These are methods of the framework or of the C library that provide a service of the runtime. They keep their own names. */
const frameworkServices = [
  [
    'exceptions',
    /^System\.(Runtime\.(EH|StackFrameIterator|ExceptionServices)\.|Exception\.(ToString|get_StackTrace)\()/,
  ],
  [
    'locks',
    /^System\.Threading\.(Monitor\.(Enter|Exit|TryEnter|Reliable)|Lock\.|SpinLock\.|ObjectHeader\.|ReaderWriterLockSlim\.)/,
  ],
  [
    'blocking',
    /^System\.Threading\.(Monitor\.(Obj)?Wait|Thread\.(Sleep|Join)|(WaitHandle|ManualResetEventSlim|SemaphoreSlim|LowLevelLifoSemaphore)\.Wait)/,
  ],
  // The framework calls this for a value whose type is known only at run time.
  ['boxing', /^System\.Runtime\.CompilerServices\.(CastHelpers|RuntimeHelpers)\.Box(_Nullable)?\(/],
  ['code-generation', /^System\.(Reflection\.Emit|Linq\.Expressions\.Compiler)\./],
  // The CPU has no instruction for `%` on floating-point numbers, so the JIT calls the C library.
  ['float-remainder', /^_*fmodf?(_finite)?(@\S+)? \(/],
  ['forced-gc', /^System\.GC\.(_?Collect|WaitForPendingFinalizers)\(/],
  // These functions of the C library and of Windows only pass a request for a file or a socket to the kernel.
  [
    'system-call',
    /^(_*(libc_)?(p?(read|write)v?|open(at)?|close|[fl]?x?stat(at|x)?|lseek|flock|fsync|ftruncate|access|unlink|mkdir|rename|getdents|(send|recv)(msg|to|from)?)(64)?(_nocancel)?|(Nt|Zw)\w+File)(@\S+)? \(/,
  ],
  ['task-wait', /^System[._].*(Awaiter|Tasks\.Task\.(InternalWait|Spin))/],
] as const;

/** A `request` is the root of a route's stacks, and has the route's name. */
export type FrameCategory = RowCategory | 'request' | (typeof frameworkServices)[number][0];

/** Most methods have no category. The name decides, since a self-contained app ships the framework as its own code. */
export function managedCategory(fullName: string): FrameCategory | undefined {
  return frameworkServices.find(([, pattern]) => pattern.test(fullName))?.[0];
}

/** Release 0.1.0 saved only these names. They are part of its format, so they stay when a row above is renamed. */
const releasedRows = new Map<string, RowCategory>([
  ['[GC]', 'gc'],
  ['[background GC]', 'background-gc'],
  ['[allocation]', 'allocation'],
  ['[write barrier]', 'write-barrier'],
  ['[JIT]', 'jit'],
  ['[runtime]', 'runtime'],
  ['[runtime stub]', 'stub'],
  ['[virtual call stub]', 'virtual-stub'],
  ['[kernel]', 'kernel'],
  ['[waiting]', 'waiting'],
  ['[native code or waiting]', 'native-or-waiting'],
  ['[awaiting the result]', 'awaiting'],
  ['[child processes]', 'child-processes'],
  ['[unknown]', 'unknown'],
  ['[caller not recorded]', 'missing-caller'],
  ['[stack cut off]', 'cut-off'],
]);

function isKnown(category: string): category is FrameCategory {
  return (
    Object.hasOwn(rowNames, category) ||
    category === 'request' ||
    frameworkServices.some(([known]) => known === category)
  );
}

/** Returns the category of a saved method. A category that a later release has added counts as none. */
export function savedCategory(method: { name: string; category?: string | undefined }): FrameCategory | undefined {
  if (method.category !== undefined) return isKnown(method.category) ? method.category : undefined;
  return releasedRows.get(method.name) ?? managedCategory(method.name);
}
