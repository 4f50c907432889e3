// This file weighs every cause, and ranks those that account for a good part of a difference.

import type { CaseResult } from '../../model/run.js';
import type { CaseSummary, Cause, Explanation, Finding, HeapCause, RequestCause } from '../../model/summary.js';
import { sum } from '../../stats/moments.js';
import { observedOf } from '../observed.js';
import { caseEvidence } from './case-evidence.js';
import { type Answer, amount, type CauseEstimate, type CauseRule, type Question } from './cause.js';
import { codeAlignment } from './code-alignment.js';
import { deadCode } from './dead-code.js';
import { allocation, boxing, gcSurvival, largeObjects } from './memory-causes.js';
import { whyUnmet } from './needs.js';
import { hasStrayLine, otherLines } from './other-lines.js';
import { forcedGc, queuesMore, systemCalls, taskOverhead } from './overhead-causes.js';
import { exceptions, jitTime, lockContention, pageFaults, repeatedSetup, waiting } from './runtime-causes.js';
import { branchMisses, cacheMisses, dependencyChain, falseSharing, slowInstruction } from './stall-causes.js';
import { ranking } from './thresholds.js';
import { withTrials } from './trials.js';
import { boundsChecks, moreWork, notInlined, vectorization } from './work-causes.js';

/** The order is only that in which causes are listed as ruled out or not checked. */
const causeRules: Record<Exclude<Cause, RequestCause | HeapCause>, CauseRule> = {
  allocation,
  'more-work': moreWork,
  exceptions,
  waiting,
  'lock-contention': lockContention,
  boxing,
  'gc-survival': gcSurvival,
  'large-objects': largeObjects,
  'repeated-setup': repeatedSetup,
  'jit-time': jitTime,
  'forced-gc': forcedGc,
  'system-calls': systemCalls,
  'task-overhead': taskOverhead,
  'page-faults': pageFaults,
  'cache-misses': cacheMisses,
  'branch-misses': branchMisses,
  'slow-instruction': slowInstruction,
  vectorization,
  'not-inlined': notInlined,
  'bounds-checks': boundsChecks,
  'dependency-chain': dependencyChain,
  'false-sharing': falseSharing,
  'code-alignment': codeAlignment,
  'dead-code': deadCode,
};

export interface Studied {
  result: CaseResult;
  summary: CaseSummary;
}

/** `ratio` is the slower time over the faster. `ns` is the slower time. */
export function explanationOf(
  slow: Studied,
  fast: Studied | undefined,
  ratio: number,
  ns = slow.summary.time?.mean ?? slow.result.study?.heap?.ns ?? 1,
): Explanation & { findings: Finding[] } {
  // If the slower case allocates less, its extra time in building objects is not the price of allocating.
  const allocatesLess = (slow.summary.allocatedBytes ?? Infinity) < (fast?.summary.allocatedBytes ?? 0);
  const contrast = { buildingIsWork: allocatesLess, queuesMore: queuesMore(slow.summary, fast?.summary) };
  const question = {
    slow: caseEvidence(slow.result, slow.summary, ns, contrast),
    fast: fast && caseEvidence(fast.result, fast.summary, ns / ratio, contrast),
  };
  const gap = ns - (question.fast?.ns ?? 0);
  const answers = Object.entries(causeRules).map(([kind, rule]) => ({
    kind: kind as Cause,
    answer: ask(rule, question),
  }));
  const estimates = answers.flatMap(({ kind, answer }) =>
    typeof answer === 'object' && 'ns' in answer ? { ...answer, kind, share: answer.ns / gap } : [],
  );
  // Work that the JIT removed shows again as each cause that the work had.
  const isDead = estimates.some(({ kind }) => kind === 'dead-code');
  const notable = estimates
    .filter(({ kind, share }) => share >= ranking.notableShare && (!isDead || kind === 'dead-code'))
    .sort((a, b) => b.share - a.share || Number(a.partOf !== undefined) - Number(b.partOf !== undefined));
  const kinds = notable.map(({ kind }) => kind);
  const minor = estimates
    .filter(({ kind, share, isPresent }) => !kinds.includes(kind) && (isPresent || share >= ranking.negligibleShare))
    .map(({ kind }) => kind);
  const unchecked = answers.flatMap(({ kind, answer }) =>
    typeof answer === 'object' && 'unchecked' in answer ? { kind, reason: answer.unchecked } : [],
  );
  const seen = [...kinds, ...minor, ...unchecked.map(({ kind }) => kind)];
  const unseen = [slow, fast].some(hasOnlyRoughSamples)
    ? answers.filter(
        ({ kind }) =>
          causeRules[kind as keyof typeof causeRules].needs.includes('machine-code') && !seen.includes(kind),
      )
    : [];
  unchecked.push(...unseen.map(({ kind }) => ({ kind, reason: roughSamples })));
  const open = [...seen, ...unseen.map(({ kind }) => kind)];
  const findings = notable.map((estimate) => {
    if (!fast && hasStrayLine(estimate)) return findingOf({ ...estimate, line: undefined }, kinds);
    const measured = [estimate.measured, !fast && otherLines(estimate)].filter(Boolean).join(' ');
    return findingOf({ ...estimate, measured }, kinds);
  });
  const explanation = {
    unexplained: Math.max(0, 1 - sum(findings.map(({ share = 0, partOf }) => (partOf ? 0 : share)))),
    ruledOut: answers.map(({ kind }) => kind).filter((kind) => !open.includes(kind)),
    minor,
    unchecked,
  };
  if (!fast) return withTrials(slow.result, { ...explanation, findings: byLoop(slow.result, findings) });
  const price = priceOf(question);
  const against = { name: fast.result.name, variant: fast.result.variant };
  return withTrials(slow.result, { ...explanation, findings, against, ...(price && { price }) });
}

const roughSamples =
  'EventPipe takes samples only at certain instructions, so it can show these causes but not rule them out.';

function hasOnlyRoughSamples(side: Studied | undefined): boolean {
  const { profile, counts } = side?.result.study ?? {};
  return profile?.source === 'eventpipe' && !counts?.hits;
}

function ask({ needs, weigh }: CauseRule, question: Question): Answer {
  const unchecked = whyUnmet(needs, question);
  return unchecked ? { unchecked } : weigh(question);
}

function findingOf(estimate: CauseEstimate & { kind: Cause; share: number }, reported: Cause[]): Finding {
  const { kind, measured: text, line, share, inferred, advice, leadsTo, partOf } = estimate;
  const overlaps = estimate.overlaps?.filter((other) => reported.includes(other));
  return {
    kind,
    text,
    ...line?.place,
    ...(line && { method: line.method }),
    ...(line?.text !== undefined && { source: line.text.trim() }),
    ...(line?.isChanged && { changed: true }),
    ...(line?.isInChangedMethod && { inChangedMethod: true }),
    ...(line?.spentAt && { spentAt: { ...line.spentAt.place, method: line.spentAt.method } }),
    share,
    ...(leadsTo?.length && { leadsTo }),
    ...(partOf && reported.includes(partOf) && { partOf }),
    ...(overlaps?.length && { overlaps }),
    ...(inferred && { inferred }),
    advice,
  };
}

/** `gc` can give these for each loop of a program. */
const collectorCauses: Cause[] = ['allocation', 'large-objects', 'gc-survival'];

/**
 * In a program with loops, the collector's events say which loop has which cause. That is more exact than the line which
 * allocates most, so it also gives the place of the sum over all.
 */
function byLoop(result: CaseResult, findings: Finding[]): Finding[] {
  const { heap } = result.study ?? {};
  const own = heap?.loops ? (observedOf({ ...result, heap }).findings ?? []) : [];
  const placed = findings.map((finding) => {
    const { file, line } = own.find(({ kind }) => kind === finding.kind && kind !== 'allocation') ?? {};
    if (!file || !line || (file === finding.file && line === finding.line)) return finding;
    const { method, source, lastLine, ...rest } = finding;
    const text = heap?.allocations.sources.find((each) => each.file === file && each.line === line)?.text.trim();
    return { ...rest, file, line, ...(text && { source: text }) };
  });
  const first = placed.findIndex(({ kind }) => collectorCauses.includes(kind));
  return placed.toSpliced(first < 0 ? placed.length : first, 0, ...own);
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
