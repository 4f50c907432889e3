// Every command runs through here, so that each checks its options and reports its errors in the same way.
import type * as z from 'zod';
import { UserError, withCode } from '../model/errors.js';

/** Checks the options, and does the work. A bug in jitlens comes out as an InternalError. */
export async function runCommand<Schema extends z.ZodType<object>, Result>(
  schema: Schema,
  given: z.input<Schema>,
  work: (options: z.output<Schema>) => Promise<Result>,
): Promise<Result> {
  const callersErrors = new Set<unknown>();
  const options = watchCallbacks(parseOptions(schema, given), callersErrors);
  try {
    return await work(options);
  } catch (error) {
    // The caller expects these back as they are: its own errors, its reason to abort, and Node's errors with their codes.
    const { signal } = options as { signal?: AbortSignal };
    const isFromSystem = error instanceof Error && 'syscall' in error;
    throw callersErrors.has(error) || signal?.aborted || isFromSystem ? error : withCode(error);
  }
}

/** A schema's message may have a second line, which is the remedy. */
function parseOptions<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given, {
    error: ({ path }) => `The option "${path?.join('.')}" is missing or has a wrong value.`,
  });
  if (parsed.success) return parsed.data;
  const [message = '', remedy] = parsed.error.issues[0]?.message.split('\n') ?? [];
  throw new UserError(message, { code: 'bad-option', remedy });
}

/** Returns the options with callbacks that note what they throw. */
function watchCallbacks<Options extends object>(options: Options, thrown: Set<unknown>): Options {
  const watched = Object.entries(options).map(([name, value]) => {
    if (typeof value !== 'function') return [name, value];
    const callback = (...args: unknown[]) => {
      try {
        return value(...args);
      } catch (error) {
        thrown.add(error);
        throw error;
      }
    };
    return [name, callback];
  });
  return Object.fromEntries(watched);
}
