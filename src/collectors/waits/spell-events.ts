// This file reads the traces of one spell, and puts their events in order of time.
import { activityPath, enclosing } from '../../formats/activity-ids.js';
import { contentionStepOf, lockOwnerOf } from '../../formats/contention-events.js';
import { threadSampleOf } from '../../formats/gc-events.js';
import { readNettrace } from '../../formats/nettrace.js';
import { type TaskEvent, taskEventOf } from '../../formats/task-events.js';
import { chunksOf } from '../../host/files.js';
import { enteringLock } from '../../symbols/clues.js';
import type { Frame } from '../../symbols/process-symbols.js';
import { eventStacks } from '../recording/cpu-samples.js';
import { type IndexedRecording, isWithin, overlap } from '../recording/indexed-recording.js';
import { rows } from '../recording/stacks.js';
import type { Request } from '../requests/request-log.js';
import type { Spell } from './activity-watch.js';

export interface ThreadEvent {
  what: TaskEvent | { kind: 'contend'; owner: number | undefined } | { kind: 'acquire' } | { kind: 'serve' };
  timeNs: number;
  thread: number;
  frames: readonly Frame[];
  request: Request | undefined;
}

/** The runtime's sampler notes the stack of every thread in one tick. */
export interface SamplerTick {
  timeNs: number;
  /** The tick stands for this much time. */
  weight: number;
  /** For this part of that time, the sampler was paused. */
  pausedNs: number;
  threads: { thread: number; frames: readonly Frame[]; managed: boolean }[];
}

type ThreadSample = SamplerTick['threads'][number] & { timeNs: number };

export interface SpellEvents {
  events: ThreadEvent[];
  ticks: SamplerTick[];
  lost: number;
  /** The events end here. That is before the spell's end only if there were too many. */
  endNs: number;
}

/** Only a file from another tool can have more. */
const mostEvents = 1_000_000;
/** A pause of the sampler is shared among so many ticks before it. */
const ticksBeforePause = 20;
const longestTickNs = 50e6;

export function readSpell(evidence: IndexedRecording, spell: Spell, requests: Map<string, Request>): SpellEvents {
  const framesOf = markedStacks(evidence);
  const events: ThreadEvent[] = [];
  const samples: ThreadSample[] = [];
  let endNs = spell.toNs;
  let lost = 0;
  for (const file of spell.files) {
    lost += readNettrace(chunksOf(file), file, (event) => {
      const { timeNs, thread, stack } = event;
      if (events.length + samples.length >= mostEvents) endNs = Math.min(endNs, timeNs);
      if (timeNs < spell.fromNs || timeNs >= endNs) return;
      const sample = threadSampleOf(event);
      if (sample)
        return void samples.push({ timeNs, thread, frames: framesOf(stack, timeNs), managed: sample.managed });
      const step = contentionStepOf(event);
      const what =
        step === 'start'
          ? ({ kind: 'contend', owner: lockOwnerOf(event) } as const)
          : step
            ? ({ kind: 'acquire' } as const)
            : taskEventOf(event);
      if (!what) return;
      const hasUsefulStack = what.kind !== 'resume' && what.kind !== 'run';
      const frames = hasUsefulStack ? framesOf(stack, timeNs, step && enteringLock) : [];
      events.push({ what, timeNs, thread, frames, request: enclosing(requests, activityPath(event.activity)) });
    }).lostEvents;
  }
  for (const request of requests.values()) {
    if (request.startNs < spell.fromNs || request.startNs >= endNs) continue;
    for (const { thread, timeNs } of request.threads)
      events.push({ what: { kind: 'serve' }, timeNs, thread, frames: [], request });
  }
  const byTime = (a: { timeNs: number }, b: { timeNs: number }) => a.timeNs - b.timeNs;
  return { events: events.sort(byTime), ticks: ticksOf(samples.sort(byTime), evidence.windows, endNs), lost, endNs };
}

/** The runtime keeps only the innermost frames of a stack. A call through Polly's handlers can have more. */
const mostFrames = 100;

/** Returns a function that names a stack, and marks one that the runtime has cut off. */
function markedStacks(evidence: IndexedRecording): ReturnType<typeof eventStacks> {
  const framesOf = eventStacks(evidence);
  const marked = new WeakMap<readonly number[], Frame[]>();
  return (stack, timeNs, seen) => {
    if (stack.length < mostFrames) return framesOf(stack, timeNs, seen);
    const frames = marked.get(stack) ?? [rows.cut, ...framesOf(stack, timeNs, seen)];
    marked.set(stack, frames);
    return frames;
  };
}

/** Only the time within `windows` counts. The rest, such as the runtime's shutdown, must not add to a tick's weight. */
function ticksOf(samples: ThreadSample[], windows: [number, number][], endNs: number): SamplerTick[] {
  const ticks: SamplerTick[] = [];
  const seen = new Set<number>();
  for (const sample of samples.filter(({ timeNs }) => isWithin(windows, timeNs))) {
    if (ticks.length === 0 || seen.has(sample.thread)) {
      ticks.push({ timeNs: sample.timeNs, weight: 0, pausedNs: 0, threads: [] });
      seen.clear();
    }
    seen.add(sample.thread);
    ticks.at(-1)?.threads.push(sample);
  }
  for (const [i, tick] of ticks.entries()) {
    const gapNs = overlap(windows, tick.timeNs, ticks[i + 1]?.timeNs ?? endNs);
    if (gapNs <= longestTickNs) {
      tick.weight += gapNs;
      continue;
    }
    const sharers = ticks.slice(Math.max(0, i + 1 - ticksBeforePause), i + 1);
    for (const each of sharers) {
      each.weight += gapNs / sharers.length;
      each.pausedNs += gapNs / sharers.length;
    }
  }
  return ticks;
}
