// Which part of a stack is the user's concern.
import type { Subject } from '../../model/case.js';
import { type Frame, overhead } from '../../symbols/process-symbols.js';
import { rows } from './stacks.js';

/** Undefined for a stack that does not count at all. */
export type Focus = (frames: readonly Frame[]) => readonly Frame[] | undefined;

const isHarness = ({ kind }: Frame) => kind === 'harness';
const awaiting = overhead('awaiting the result');

/** All but jitlens's own hook. */
export const wholeProgram: Focus = (frames) => (frames.some(isHarness) ? undefined : frames);

/** What the benchmark itself calls, and all that other threads do. `root` is its frame, for stacks that lack it. */
export function benchmarkCalls({ hooks }: Subject, root: Frame): Focus {
  const hookTokens = [hooks.IterationSetup?.token, hooks.IterationCleanup?.token];
  return (frames) => {
    // Where a caller was not recorded, one of the two above the loop has to do.
    const loop = frames.findLastIndex((frame) => isHarness(frame) && /^(JitlensLoop|Run|Time)$/.test(frame.name));
    if (loop < 0) return frames.some(isHarness) ? undefined : frames;
    const own = frames.slice(loop + 1).filter((frame, i) => i > 0 || frame !== rows.missingCaller);
    const [first] = own;
    if (!first || (own.length === 1 && first === rows.kernel)) return undefined;
    if (first.kind === 'user' && hookTokens.includes(first.body?.method?.token ?? 0)) return undefined;
    if (isHarness(first) || (first.kind === 'framework' && /Awaiter|Tasks\.Task\.(InternalWait|Spin)/.test(first.name)))
      return [awaiting];
    // A method that ends in a call may jump there, and leave no frame.
    return first.name === root.name ? own : [root, ...own];
  };
}
