import type { CaseLabel } from './run.js';

/** Returns the value of a case's parameter, or NaN if the case lacks it or it is not a decimal number. */
export function numericParameter({ parameters }: Pick<CaseLabel, 'parameters'>, name: string): number {
  const text = parameters.find((each) => each.name === name)?.text ?? '';
  return /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
}
