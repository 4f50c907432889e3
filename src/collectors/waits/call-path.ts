import type { Frame } from '../../symbols/process-symbols.js';
import { isAsyncIterator, isGenerated, isPlumbing, isUsersCode, resumesAwaiter, runsComponent } from './wait-frames.js';

/** Work that queues itself again would make a path grow without end. */
const deepest = 300;

/** A call path is a stack that may have been joined across awaits. Equal paths are one object, so they can be keys. */
export class CallPath {
  readonly depth: number;
  /** This is the innermost frame of the user's code. */
  readonly users: Frame | undefined;
  /** This is the outermost one. */
  readonly firstUsers: Frame | undefined;
  readonly hasGeneratedCode: boolean;
  /** The path leads through a method that Blazor calls to initialize or update a component. */
  readonly isInComponent: boolean;
  /** Some of the callers are missing. */
  readonly isCutOff: boolean;
  private readonly children = new Map<Frame, CallPath>();

  constructor(
    readonly frame?: Frame,
    readonly parent?: CallPath,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.users = frame && isUsersCode(frame) ? frame : parent?.users;
    this.firstUsers = parent?.firstUsers ?? this.users;
    this.hasGeneratedCode = (parent?.hasGeneratedCode ?? false) || (frame !== undefined && isGenerated(frame));
    this.isInComponent = (parent?.isInComponent ?? false) || (frame !== undefined && runsComponent(frame));
    this.isCutOff = (parent?.isCutOff ?? false) || frame?.category === 'cut-off';
  }

  /** The outermost frame comes first. */
  get frames(): Frame[] {
    const frames: Frame[] = [];
    for (let path: CallPath | undefined = this; path?.frame; path = path.parent) frames.push(path.frame);
    return frames.reverse();
  }

  /** Says whether the path leads through a frame's method, at any line. */
  includes(frame: Frame | undefined): boolean {
    return this.parent !== undefined && (this.frame?.name === frame?.name || this.parent.includes(frame));
  }

  /** Returns the path with these frames on top, but for the plumbing. */
  extended(frames: readonly Frame[]): CallPath {
    let path: CallPath = this;
    let isResuming = false;
    for (const [i, frame] of frames.entries()) {
      isResuming ||= resumesAwaiter(frame) && isAsyncIterator(path.frame);
      // An async method appears twice: as the stub that starts it, which has no lines, and as its state machine.
      const isStub = !frame.place && frames.slice(i + 1, i + 5).some(({ name }) => name === frame.name);
      if (isStub || isPlumbing(frame)) continue;
      // At a `yield`, an iterator runs the body of the `await foreach` on top of its own stack. It did not call that body.
      path = (isResuming ? path.callerOf(frame) : path).child(frame);
      isResuming = false;
    }
    return path;
  }

  /** Returns this path, followed by what is known of a deeper one that is cut off. */
  continuedBy({ frames }: CallPath): CallPath {
    const cut = frames.findLastIndex(({ category }) => category === 'cut-off');
    const shared = frames.findIndex(({ name }, i) => i > cut && name === this.frame?.name);
    return this.extended(frames.slice(shared < 0 ? cut : shared + 1));
  }

  /** Returns the part of the path that leads to an earlier call of this method. That is empty if there was none. */
  private callerOf(frame: Frame): CallPath {
    if (!this.parent) return this;
    return this.parent.frame?.name === frame.name ? (this.parent.parent ?? this.parent) : this.parent.callerOf(frame);
  }

  private child(frame: Frame): CallPath {
    const child = this.children.get(frame) ?? new CallPath(frame, this.depth < deepest ? this : this.parent);
    this.children.set(frame, child);
    return child;
  }
}
