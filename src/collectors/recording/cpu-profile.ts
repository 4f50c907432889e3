import type { Caveat } from '../../model/caveats.js';
import type { Profile } from '../../model/profile.js';
import { sum } from '../../stats/moments.js';
import { isInstrument, visitSamples } from './cpu-samples.js';
import type { Focus } from './focus.js';
import { type IndexedRecording, overlap } from './indexed-recording.js';
import { ProfileBuilder } from './profile-builder.js';
import { rows } from './stacks.js';

const bias =
  'Sampled by EventPipe, which stops a thread only at a safe point: time moves to calls and loop ends, short methods are charged to their callers, and native code cannot be told from waiting.';

/** `idleNs` is time within the windows in which the harness waited for its next command. */
export function cpuProfile(
  evidence: IndexedRecording,
  focus: Focus,
  idleNs: number,
  wanted: (name: string) => boolean,
): { profile: Profile; caveats: Caveat[] } {
  const { recording, perfInfo } = evidence;
  const builder = new ProfileBuilder();
  const caveats: Caveat[] = [];
  let sampled = 0;
  let hidden = 0;
  visitSamples(evidence, (sample) => {
    const counts = builder.addSample(sample, focus);
    sampled += sample.weight;
    if (!counts) hidden += sample.weight;
  });
  if (recording.samples) {
    const { runningNs, waitingNs } = scheduleOf(evidence);
    if (waitingNs - idleNs > recording.samples.periodNs)
      builder.add(builder.stackOf([rows.waiting]), waitingNs - idleNs, 0);
    const unsampled = runningNs - sampled;
    if (!recording.samples.withKernel && unsampled > 0.01 * runningNs) {
      builder.add(builder.stackOf([rows.kernel]), unsampled, 0);
      const text =
        '[kernel] is the CPU time that left no samples, since only root may sample the kernel. It has no callers, and on a virtual machine it includes stolen time.';
      if (unsampled > 0.05 * runningNs) caveats.push({ kind: 'kernel-inferred', text });
    }
  }
  const source = recording.samples ? 'kernel' : perfInfo ? 'perf' : 'eventpipe';
  if (source === 'eventpipe') caveats.push({ kind: 'safepoint-bias', text: bias });
  if (hidden > 0.1 * sampled)
    caveats.push({
      kind: 'harness-left-out',
      text: `${Math.round((100 * hidden) / sampled)}% of the samples fell in jitlens's own code or in iteration hooks, and are left out.`,
    });
  const unit = perfInfo && !perfInfo.timed ? 'events' : 'nanoseconds';
  return { profile: builder.finish({ unit, source }, evidence.stacks.symbols, 1, wanted), caveats };
}

/** Returns the CPU time of all threads, and the time in which none ran or wanted to. */
function scheduleOf({ switches, windows, threadNames }: IndexedRecording): { runningNs: number; waitingNs: number } {
  const counts = { running: 0, preempted: 0, waiting: 0 };
  const states = new Map<number, keyof typeof counts>();
  let runningNs = 0;
  let activeNs = 0;
  let lastNs = 0;
  const own = switches
    .filter(({ thread }) => !isInstrument(threadNames.get(thread)))
    .sort((a, b) => a.timeNs - b.timeNs);
  const end = { thread: 0, timeNs: windows.at(-1)?.[1] ?? 0, to: 'waiting' } as const;
  for (const { thread, timeNs, to } of [...own, end]) {
    const { running, preempted } = counts;
    const ns = running + preempted > 0 ? overlap(windows, lastNs, timeNs) : 0;
    runningNs += running * ns;
    activeNs += ns;
    counts[states.get(thread) ?? 'waiting']--;
    counts[to]++;
    states.set(thread, to);
    lastNs = timeNs;
  }
  return { runningNs, waitingNs: sum(windows.map(([from, to]) => to - from)) - activeNs };
}
