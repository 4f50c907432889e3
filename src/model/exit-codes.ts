/** `failed` means that a case or a gate failed. `error` means bad usage or input, a missing tool, or a bug in jitlens. */
export const exitCodes = { done: 0, failed: 1, error: 2, interrupted: 130 };
