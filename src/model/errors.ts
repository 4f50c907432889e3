/** Bad usage, bad input, a failed build or a missing tool: something that the user can put right. The CLI exits with 2. */
export class UserError extends Error {
  override readonly name = 'UserError';
  readonly remedy: string | undefined;

  constructor(message: string, options: { remedy?: string | undefined; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.remedy = options.remedy;
  }
}

/** Something that a machine has, or lacks for a stated reason. */
export type Capability<T> = { ok: true; value: T } | { ok: false; reason: string; remedy: string };

export function requireCapability<T>(capability: Capability<T>): T {
  if (capability.ok) return capability.value;
  throw new UserError(capability.reason, { remedy: capability.remedy });
}
