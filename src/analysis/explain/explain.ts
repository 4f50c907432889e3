// This file weighs every cause, and ranks those that account for a good part of a difference.

import type { CaseResult } from '../../model/run.js';
import type { CaseSummary, Cause, Explanation, Finding } from '../../model/summary.js';
import { observedOf } from '../observed.js';
import { allocation } from './allocation.js';
import { boundsChecks } from './bounds-checks.js';
import { boxing } from './boxing.js';
import { branchMisses } from './branch-misses.js';
import { cacheMisses } from './cache-misses.js';
import { caseEvidence } from './case-evidence.js';
import { type Answer, amount, type Question } from './cause.js';
import { codeAlignment } from './code-alignment.js';
import { deadCode } from './dead-code.js';
import { exceptions } from './exceptions.js';
import { gcSurvival } from './gc-survival.js';
import { jitTime } from './jit-time.js';
import { largeObjects } from './large-objects.js';
import { lockContention } from './lock-contention.js';
import { moreWork } from './more-work.js';
import { notInlined } from './not-inlined.js';
import { pageFaults } from './page-faults.js';
import { slowInstruction } from './slow-instruction.js';
import { ranking } from './thresholds.js';
import { vectorization } from './vectorization.js';
import { waiting } from './waiting.js';

/**
 * The order runs from the specific to the general. No time is given out twice, so each gets at most what those before
 * it have left.
 */
const causes: Record<Cause, (question: Question) => Answer> = {
  'dead-code': deadCode,
  exceptions,
  'jit-time': jitTime,
  'lock-contention': lockContention,
  waiting,
  'large-objects': largeObjects,
  'gc-survival': gcSurvival,
  boxing,
  allocation,
  'page-faults': pageFaults,
  'slow-instruction': slowInstruction,
  vectorization,
  'branch-misses': branchMisses,
  'cache-misses': cacheMisses,
  'not-inlined': notInlined,
  'bounds-checks': boundsChecks,
  'code-alignment': codeAlignment,
  'more-work': moreWork,
};

/** These bring instructions of their own with them, to build the object, the exception or the method. */
const bringWork: Cause[] = [
  'exceptions',
  'jit-time',
  'lock-contention',
  'large-objects',
  'gc-survival',
  'boxing',
  'allocation',
  'not-inlined',
];

/** These are kinds of allocation, so a finding of one does not rule `allocation` out. */
const kindsOfAllocation: Cause[] = ['boxing', 'large-objects', 'gc-survival'];

/** `gc` can give these for each loop of a program. */
const collectorCauses: Cause[] = ['allocation', 'large-objects', 'gc-survival'];

const { notableShare, leadingShare } = ranking;

interface Studied {
  result: CaseResult;
  summary: CaseSummary;
}

/** `ratio` is the slower time over the faster. */
export function explanationOf(
  slow: Studied,
  fast: Studied | undefined,
  ratio: number,
): Explanation & { findings: Finding[] } {
  const ns = slow.summary.time?.mean ?? slow.result.study?.heap?.ns ?? 1;
  const question = {
    slow: caseEvidence(slow.result, slow.summary, ns),
    fast: fast && caseEvidence(fast.result, fast.summary, ns / ratio),
  };
  const gap = ns - (question.fast?.ns ?? 0);
  const explanation: ReturnType<typeof explanationOf> = { findings: [], unexplained: 1, ruledOut: [], unchecked: [] };
  const { findings } = explanation;
  for (const [kind, weigh] of Object.entries(causes) as [Cause, (typeof causes)[Cause]][]) {
    const answer = weigh(question);
    if (answer && 'unchecked' in answer) {
      explanation.unchecked.push({ kind, reason: answer.unchecked });
      continue;
    }
    const share = Math.min((answer?.ns ?? 0) / gap, explanation.unexplained);
    if (!answer || !(share >= notableShare)) {
      // One that a more specific cause has crowded out is not ruled out.
      if (!answer || !(answer.ns / gap >= notableShare)) explanation.ruledOut.push(kind);
      continue;
    }
    const { place, measured: text, inferred, advice } = answer;
    explanation.unexplained -= share;
    findings.push({
      kind,
      text,
      ...(place && { file: place.file, line: place.line }),
      share,
      ...(inferred && { inferred }),
      advice,
    });
  }
  const isImplied = findings.some(({ kind, share = 0 }) => bringWork.includes(kind) && share >= leadingShare);
  const rank = ({ kind, share = 0 }: Finding) =>
    kind === 'more-work' && isImplied ? Math.min(share, leadingShare - 1e-9) : share;
  findings.sort((a, b) => rank(b) - rank(a));
  if (findings.some(({ kind }) => kindsOfAllocation.includes(kind)))
    explanation.ruledOut = explanation.ruledOut.filter((kind) => kind !== 'allocation');
  if (!fast) return { ...explanation, findings: byLoop(slow.result, findings) };
  const price = priceOf(question);
  return { ...explanation, against: { name: fast.result.name, variant: fast.result.variant }, ...(price && { price }) };
}

/** In a program with loops, what the collector shows of each loop takes the place of the sum over all. */
function byLoop(result: CaseResult, findings: Finding[]): Finding[] {
  const { heap } = result.study ?? {};
  const own = heap?.loops ? (observedOf({ ...result, heap }).findings ?? []) : [];
  if (own.length === 0) return findings;
  const isMemory = ({ kind }: Finding) => collectorCauses.includes(kind);
  if (!findings.some(isMemory)) return [...findings, ...own];
  return findings.flatMap((each) => (isMemory(each) ? [...own, each] : [each]));
}

function priceOf({ slow, fast }: Question): string | undefined {
  const codeOf = (side: typeof fast) => side?.count('codeSize') ?? 0;
  const prices = [
    codeOf(slow) > 0 &&
      codeOf(fast) > ranking.notableCodeGrowth * codeOf(slow) &&
      `${amount(codeOf(fast))} bytes of its own machine code instead of ${amount(codeOf(slow))}`,
    fast && fast.bytes > slow.bytes && `${amount(fast.bytes)} bytes allocated instead of ${amount(slow.bytes)}`,
  ];
  return prices.filter(Boolean).join(', and ') || undefined;
}
