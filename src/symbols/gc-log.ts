// This file works out the collections of a process, from the events of its threads.
import { type GcEvent, gcEventOf } from '../formats/gc-events.js';
import type { TraceEvent } from '../formats/nettrace.js';
import { gcReasons } from '../model/gc-reasons.js';
import type { Collection } from '../model/heap.js';

export interface Pause {
  /** The pause starts at this time, on the trace's clock. */
  offset: number;
  endNs: number;
  /** This thread asked for the collection. If that is not known, it is the one that stopped the others. */
  thread: number;
  /** This is the stack of the allocation or the call that asked for the collection. */
  stack: readonly number[];
  /** The program asked for the collection with GC.Collect. */
  isInduced: boolean;
}

type Timed = { event: GcEvent; timeNs: number; thread: number; stack: readonly number[] };

export class GcLog {
  /** `atNs` is on the trace's clock. */
  readonly collections: Collection[] = [];
  readonly pauses: Pause[] = [];
  heaps = 1;
  private batch: Timed[] = [];
  private readonly running = new Map<number, Collection>();
  /** These threads have stopped the others for another purpose, as the runtime's sampler does. */
  private readonly bystanders = new Set<number>();
  private readonly lastMarks = new Map<number, number>();
  private pause: { startNs: number; thread: number; owner?: Collection } | undefined;
  private trigger: Pick<Pause, 'thread' | 'stack'> | undefined;
  private ended: Collection | undefined;

  accept(traced: TraceEvent): void {
    const event = gcEventOf(traced);
    if (event) this.batch.push({ event, timeNs: traced.timeNs, thread: traced.thread, stack: traced.stack });
  }

  /** Call this where all earlier events are known to have come, and at the end. */
  settle(): void {
    for (const each of this.batch.sort((a, b) => a.timeNs - b.timeNs)) this.apply(each);
    this.batch = [];
  }

  private apply({ event, timeNs, thread, stack }: Timed): void {
    const current = [...this.running.values()].at(-1);
    switch (event.kind) {
      case 'suspend':
        if (!event.forGc) this.bystanders.add(thread);
        else this.pause ??= { startNs: timeNs, thread, owner: current };
        break;
      case 'triggered':
        if (stack.length > 0) this.trigger = { thread, stack };
        break;
      case 'start': {
        const { number, generation, reason, background } = event;
        const figures = { pauseNs: 0, promotedBytes: 0, cardBytes: 0, cardNs: 0, heapBytes: [] };
        const collection = {
          atNs: this.pause?.startNs ?? timeNs,
          generation,
          reason,
          ...(background && { backgroundNs: 0 }),
          ...figures,
        };
        this.collections.push(collection);
        this.running.set(number, collection);
        this.lastMarks.clear();
        // A background collection may begin with a blocking one, which is then what the pause is for.
        if (this.pause) this.pause.owner = collection;
        break;
      }
      case 'marked':
        this.heaps = Math.max(this.heaps, event.heap + 1);
        if (current && event.fromCards) {
          current.cardBytes += event.bytes;
          // The heaps of the server collector scan at the same time.
          current.cardNs = Math.max(current.cardNs, timeNs - (this.lastMarks.get(event.heap) ?? timeNs));
        }
        this.lastMarks.set(event.heap, timeNs);
        break;
      case 'end':
        this.ended = this.running.get(event.number);
        this.running.delete(event.number);
        if (this.ended?.backgroundNs !== undefined) this.ended.backgroundNs = timeNs - this.ended.atNs;
        break;
      case 'sizes':
        if (this.ended) this.ended.heapBytes = event.heapBytes;
        // A background collection moves nothing. It repeats the figure of the last blocking one.
        if (this.ended && this.ended.backgroundNs === undefined) this.ended.promotedBytes = event.promotedBytes;
        break;
      case 'resume':
        if (this.bystanders.delete(thread) || !this.pause) break;
        if (this.pause.owner) this.pause.owner.pauseNs += timeNs - this.pause.startNs;
        this.pauses.push({
          offset: this.pause.startNs,
          endNs: timeNs,
          thread: this.pause.thread,
          stack: [],
          ...this.trigger,
          isInduced: this.pause.owner?.reason === gcReasons.induced,
        });
        this.pause = undefined;
        this.trigger = undefined;
    }
  }
}
