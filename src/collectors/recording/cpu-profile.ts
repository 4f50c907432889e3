import type { Caveat } from '../../model/caveats.js';
import { shortName } from '../../model/method-key.js';
import { percent } from '../../model/percent.js';
import type { Profile } from '../../model/profile.js';
import { sum } from '../../stats/moments.js';
import { isInstrument, visitSamples } from './cpu-samples.js';
import type { Focus } from './focus.js';
import { type IndexedRecording, overlap } from './indexed-recording.js';
import { unnamedSamples } from './losses.js';
import { fewerBodies, ProfileBuilder } from './profile-builder.js';
import type { Sample } from './sample.js';
import { isManaged, rows } from './stacks.js';

const bias =
  'This sampler (EventPipe) is approximate: time may appear on a nearby call or loop end, or in the caller of a short method. It cannot distinguish native code from waiting.';

const noSamples =
  'No samples were taken in this code, so there is no profile. Raise --frequency or --duration, or give the code more work.';
/** Code that waits this many times as long as it runs may leave no samples, and its profile is still right. */
const waitingFactor = 9;
/** The CPU time of a running process is known only to a few of the kernel's ticks. */
const coarseCpuNs = 50e6;
/** No method of the web server or the thread pool takes this share of the time by its own code. */
const notableHostShare = 0.1;
/** A sampler that is this late is waiting for a core or for a thread, and tends to get its turn when the work is over. */
const lateTickNs = 10e6;
/** The kernel's stacks also end early if they are merely deep, so it takes more of those to matter. */
const notableCutShares = { suspension: 0.05, kernel: 0.2 };

/** `idleNs` is time within the windows in which the harness waited for its next command. */
export function cpuProfile(
  evidence: IndexedRecording,
  focus: Focus,
  idleNs: number,
  wanted: (name: string) => boolean,
): { profile: Profile; caveats: Caveat[]; failure: string | undefined } {
  const { recording, perfInfo } = evidence;
  const builder = new ProfileBuilder(recording.isAttached ? fewerBodies : undefined);
  const caveats: Caveat[] = [];
  let sampled = 0;
  let hidden = 0;
  let unnamed = 0;
  let unwalked = 0;
  let onlyWaits = false;
  const hosts = new Map<string, number>();
  visitSamples(evidence, (sample) => {
    const counts = builder.addSample(sample, focus);
    sampled += sample.weight;
    if (!counts) hidden += sample.weight;
    else if (lacksName(sample, evidence)) unnamed += sample.weight;
    if (counts && lacksCallers(sample)) unwalked += sample.weight;
    // EventPipe's samples gather at a few places in the framework, whatever was inlined there.
    const host = recording.isAttached && recording.samples ? possibleHost(sample) : undefined;
    if (host) hosts.set(host, (hosts.get(host) ?? 0) + sample.weight);
  });
  if (recording.samples) {
    const { cpuNs } = recording.samples;
    const { runningNs, waitingNs } = cpuNs === undefined ? scheduleOf(evidence) : { runningNs: cpuNs, waitingNs: 0 };
    const ownWaitNs = waitingNs > 0 ? waitingNs - (harnessWaitNs(evidence, focus) ?? idleNs) : 0;
    if (ownWaitNs > recording.samples.periodNs) builder.add(builder.stackOf([rows.waiting]), ownWaitNs, 0);
    const { tickNs = 0 } = evidence;
    if (tickNs > Math.max(lateTickNs, 2 * recording.samples.periodNs) && ownWaitNs > 0.1 * runningNs)
      caveats.push({
        kind: 'throttled',
        text: `The sampler was held up, and saw the threads only about every ${Math.round(tickNs / 1e6)} ms. Shorter work may have been missed, so [waiting] may be too high.`,
      });
    onlyWaits = ownWaitNs > Math.max(recording.samples.periodNs, waitingFactor * runningNs);
    const unsampled = runningNs - sampled;
    const leastNs = Math.max(0.01 * runningNs, cpuNs === undefined ? 0 : coarseCpuNs);
    if (!recording.samples.withKernel && unsampled > leastNs) {
      builder.add(builder.stackOf([rows.kernel]), unsampled, 0);
      const text =
        'Only root may sample the kernel, so [kernel] is an estimate: the CPU time that produced no samples. Its callers are unknown, and on a VM it includes time that the host took.';
      if (unsampled > 0.05 * runningNs) caveats.push({ kind: 'kernel-inferred', text });
    }
  }
  const source = recording.samples?.source ?? (perfInfo ? 'perf' : 'eventpipe');
  if (source === 'eventpipe') caveats.push({ kind: 'safepoint-bias', text: bias });
  const unwalkedShare = unwalked / (sampled - hidden);
  if ((source === 'suspension' || source === 'kernel') && unwalkedShare > notableCutShares[source]) {
    const remedy = source === 'kernel' ? ' "jitlens profile --wall" can follow such stacks.' : '';
    caveats.push({
      kind: 'line-uncertain',
      text: `${percent(unwalkedShare)} of the samples have a stack that could not be walked as far as your code. They are under [stack cut off], and count for no line of yours, though one may have caused them.${remedy}`,
    });
  }
  if (hidden > 0.1 * sampled && !recording.isAttached)
    caveats.push({
      kind: 'harness-left-out',
      text: `${Math.round((100 * hidden) / sampled)}% of the samples were in jitlens's own code or in iteration setup and cleanup. They are left out.`,
    });
  for (const [name, weight] of hosts) {
    const text = `${percent(weight / sampled)} of the samples are in ${shortName(name)}, which may hold code of yours that the JIT inlined, as may its callers. A process that is already running does not tell. "--wall" shows the line that started such work. For the line itself, let jitlens start the program.`;
    if (weight > notableHostShare * sampled) caveats.push({ kind: 'line-uncertain', text });
  }
  const unit = perfInfo && !perfInfo.timed ? 'events' : 'nanoseconds';
  const profile = builder.finish({ unit, source }, evidence.stacks.symbols, 1, wanted);
  const names = unnamedSamples(unnamed / (sampled - hidden), sourceOfNames(evidence));
  const failure = profile.samples === 0 && !onlyWaits && !recording.isAttached ? noSamples : names.failure;
  return { profile, caveats: [...caveats, ...names.caveats], failure };
}

/** Where waits are sampled, a late tick makes one look longer than it was. So the harness's own are taken from the same samples. */
function harnessWaitNs({ mainThreadWaits, stacks, windows }: IndexedRecording, focus: Focus): number | undefined {
  const waits = mainThreadWaits?.().filter(({ chain, fromNs }) => !focus(stacks.frames(chain, fromNs, 'exact')));
  return waits && sum(waits.map(({ fromNs, toNs }) => overlap(windows, fromNs, toNs)));
}

/** The JIT inlines a delegate into an optimized method of the framework, if that mostly calls the same one. */
function possibleHost({ frames }: Sample): string | undefined {
  const leaf = frames.at(-1);
  const isOptimizedAgain = leaf?.kind === 'framework' && leaf.body?.tier === 'tier1';
  return isOptimizedAgain && !frames.some(({ kind }) => kind === 'user') ? leaf.name : undefined;
}

function lacksCallers({ frames }: Sample): boolean {
  return frames[0] === rows.cut && !frames.some(({ kind }) => kind === 'user');
}

/** Generated code without a name is taken for a stub of the runtime. It may as well be a method whose name was lost. */
function lacksName({ frames }: Sample, { recording, isJitdumpCut }: IndexedRecording): boolean {
  if (frames.length === 0 || frames.includes(rows.unknown)) return true;
  return frames.at(-1) === rows.stub && ((isJitdumpCut && !recording.trace) || !frames.some(isManaged));
}

function sourceOfNames({ recording, cut }: IndexedRecording): Parameters<typeof unnamedSamples>[1] {
  if (!recording.isImported) return 'own';
  if (recording.perfData) return 'jitdump';
  return cut ? 'cutTrace' : 'trace';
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
