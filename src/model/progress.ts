export type Progress =
  | { phase: 'building'; target: string }
  /** A program starts, and may print. */
  | { phase: 'running'; target: string }
  /** `secondsLeft` is an estimate. It is undefined until there is something to base it on. */
  | { phase: 'measuring'; label: string; done: number; total: number; secondsLeft: number | undefined };

export type OnProgress = (progress: Progress) => void;
