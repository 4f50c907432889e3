import type { Case } from '../model/case.js';
import type { CaseResult } from '../model/run.js';
import type { Suite } from './load-suite.js';

/** A case before anything has been observed of it. */
export function blankResult({ label, obstacle, caveats, framework }: Case, suite: Suite): CaseResult {
  const runtime = suite.venues.get(framework)?.runtime.description;
  return {
    ...label,
    ...(runtime && { runtime }),
    status: 'ok',
    ...obstacle,
    caveats: [...caveats],
    alpha: 0.05,
    launches: [],
  };
}
