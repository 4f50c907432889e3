import { type Diagnostic, errorsIn } from '../host/csc.js';
import { UserError } from '../model/errors.js';

const errorsShown = 20;

/** Its message has the compiler's or MSBuild's own errors, or the end of its output if it named none. */
export class BuildFailure extends UserError {
  readonly errors: Diagnostic[];

  constructor(name: string, output: string) {
    const errors = errorsIn(output);
    const lines = errors.slice(0, errorsShown).map((error) => error.text);
    if (errors.length > errorsShown) lines.push(`... and ${errors.length - errorsShown} more errors.`);
    super(`${name} did not build.\n${lines.join('\n') || output.trim().slice(-2000)}`, { code: 'build-failed' });
    this.errors = errors;
  }
}
