// This file holds every number by which `explain` and `gc` judge evidence, each with its reason. They were tuned on
// examples/causes/. After a change, run test/replay/causes.test.ts and "npm run benchmarks -- causes".

/** These decide which causes are reported, and in which order. */
export const ranking = {
  /** A smaller share of the difference is within the error of the estimates, so such a cause is not reported. */
  notableShare: 0.1,
  /** Two profiles of the same code differ by about this much, so only a cause with less is ruled out. */
  negligibleShare: 0.04,
  /** A difference between two counts of samples is real beyond this many standard deviations, in 99 cases of 100. */
  chanceDeviations: 2.5,
  /** The faster case's code must be this many times as large to be worth mentioning. Padding alone makes less. */
  notableCodeGrowth: 1.1,
};

/** These decide on which line a cause is reported. */
export const locating = {
  /** A method holds a difference if it gained this share of it. Two methods that do not call each other cannot both. */
  holdingShare: 0.55,
  /** A method that the commit changed is far more likely the place than any other, so it needs less. */
  changedShare: 0.3,
  /** A line only passes a difference on if this share of it lies in the user's methods that the line calls. */
  passingShare: 0.75,
  /** Counted instructions give the line only if this share of them has one. The rest could be anywhere. */
  placedShare: 0.5,
  /** A known mistake is named if it holds this share of its cause. Below that, its advice would disappoint. */
  mistakeShare: 0.3,
  /** A finding has one line and one advice. They are those of "fmod" only if it has most of the slow instructions' time. */
  remainderShare: 0.5,
  /** If a finding's line has less than this share of its cause, the finding also names the next lines. */
  wholeCauseShare: 0.7,
  /** Each of those needs this share. */
  otherLineShare: 0.1,
  /** A cause gets no line if less than this share of it has any. */
  strayLineShare: 0.05,
};

/** These decide what a sample in unnamed native code is charged to. */
export const attribution = {
  /** With this share of the samples in managed exception handling, the native samples are the unwinder's too. */
  throwingShare: 0.05,
  /** No runtime throws and catches in less than this, so the number of exceptions gives the least time that they take. */
  leastThrowNs: 2000,
  /** A wait has no stack. It is charged to locks if contention explains this share of the context switches. */
  contendedSwitchShare: 0.2,
  /** The allocator clears a byte in less time than this, so any more time in the runtime is something else. */
  mostAllocatorNsPerByte: 0.5,
};

/** These are assumed costs. Each is near the upper end for a current CPU, and the measured time caps the estimate. */
export const assumedCost = {
  /** A bounds check is the jump, the comparison, and the load of the length that mostly goes with them. */
  boundsCheckInstructions: 3,
  /** A loop test is the step, the comparison and the jump. */
  testInstructions: 3,
  /** A call brings its arguments, the frame and the return. */
  callInstructions: 10,
  /** A mispredicted branch empties a pipeline of about 20 cycles. */
  branchMissNs: 6,
  /** A read that misses the L1 cache is served by the L2 cache in about 14 cycles. */
  l1MissNs: 4,
  /** A read that misses the last level goes to main memory. */
  lastLevelMissNs: 60,
  /** A division, a square root or an uncontended atomic operation takes about 20 cycles. */
  slowInstructionNs: 5,
  /** A page fault can cost this much in a virtual machine. The rest of the kernel's time is system calls. */
  pageFaultNs: 5000,
  /** No CPU runs more than about this many instructions in a nanosecond. */
  mostInstructionsPerNs: 12,
};

/** These interpret how often each instruction ran. */
export const counting = {
  /** A loop with fewer rounds in an operation matters no more than the code around it. */
  fewestLoopRounds: 8,
  /** An instruction is on a loop's usual path if it runs at least this share of the rounds. */
  usualPathShare: 0.5,
  /** Counts are means, so less than half an added instruction in an operation is none. */
  fewestAddedInstructions: 0.5,
  /** With this many times the rounds of the faster case, the slower one is another algorithm and not the same loop. */
  otherAlgorithmRounds: 8,
  /**
   * Instructions that take this many times as long as the faster case's are slow for a reason other than their number.
   */
  slowestOrdinaryPace: 3,
  /** An estimate with less than this share of all the estimates for the same time is no rival to the others. */
  rivalShare: 0.1,
  /**
   * The simulator predicts branches far worse than a CPU does, so it finds misses in all code. Their rate differs this
   * many times between two pieces of code that a CPU predicts equally well, so only the misses beyond that count.
   */
  simulatedMissRatio: 1.5,
  /** A kind of instruction that the slower case has this many times as often is never ruled out. */
  presentRatio: 1.1,
  /** Extra branches are mentioned once they are this share of all branches. Fewer come with any extra work. */
  notableTestShare: 0.25,
};

/** These say what an empty method may still do. */
export const emptyMethod = {
  /** It may load a constant, check for null and return, with one instruction to spare. */
  mostInstructions: 4,
  /** The JIT may keep one read, as a check for null. A second one is work, however cheap. */
  mostPointerUses: 1,
};

export const vectorizing = {
  /** If vector code has less of the time in the code that only the faster case runs, it is a detail of that code. */
  leastShare: 0.2,
  /**
   * Code is common to both cases if one spends this share of the other's time in it. The same copy or search can take
   * twice as long in another process, where its data is aligned differently, and sampling adds its own error.
   */
  commonShare: 0.25,
  /** If the loops' own instructions hold this share of the difference, the calls in those loops can be only a small part. */
  leastShareWithCalls: 0.75,
  /** A vector holds at most 64 elements, and a scalar loop may do four times the work on each. More is another algorithm. */
  mostSpeedup: 256,
  /** Widths double, and a mean over mixed code falls a little short of that. */
  widerRatio: 1.7,
  /** One vector holds at most 64 elements, and a round of a loop handles about four vectors. */
  mostElementsPerRound: 256,
};

export const chaining = {
  /** Latencies differ between CPUs by about a third, so a chain must be this many times as long as the faster case's. */
  longerRatio: 1.5,
  /** Every loop waits one cycle a round for its counter, so a chain begins with two. */
  fewestCyclesPerRound: 2,
  /** A cycle lasts no longer than this on any current CPU, even with another thread on the same core. */
  longestCycleNs: 0.8,
  /** A chain that could not fill this share of the time is not what the loop waits for. */
  leastShare: 0.7,
};

/** These numbers of the thread pool's work items are for one operation. */
export const queuing = {
  /** The counts are means and include the runtime's own items, so less than half an extra item is none. */
  fewestExtraItems: 0.5,
  /** With fewer, the pool's threads spin because they have nothing to do, and that costs the benchmark no time. */
  fewestItemsAlone: 10,
};

export const sharing = {
  /** Other threads run beside the caller if their CPU time is this share of the elapsed time. */
  otherThreadsShare: 0.3,
  /** A loop with more instructions has so much else to do that its writes may not be what it waits for. */
  longestLoop: 24,
  /** Sharing is inferred without seeing addresses, so the loop must hold most of the difference. */
  leastShare: 0.6,
};

export const growing = {
  /** A factor of log N adds about 0.2 to the exponent over usual sizes, and a factor of N adds 1. */
  leastExponent: 0.35,
};

export const alignment = {
  /** The JIT starts a method that has a loop at such a boundary, so offsets tell which blocks the loop touches. */
  blockBytes: 32,
  /** Two cases run the same code if their instruction counts differ by no more than this share. */
  sameInstructionsShare: 0.05,
  /** A loop that is fetched in two blocks instead of one takes at most twice as long. The rest allows for noise. */
  mostSlowdown: 2.2,
};

/** These decide why collections are slow, for `gc` and `explain` alike. */
export const collecting = {
  /** A trigger or a kind of object is blamed once it accounts for most of the pauses or of the bytes. */
  majority: 0.5,
  /** Short-lived objects are hardly ever promoted, so promoting this share of the bytes means that they are kept. */
  survivingShare: 0.25,
  /** Below this share of promoted bytes, it is fair to say that little survives. */
  dyingShare: 0.1,
  /**
   * Older objects are named once they hold this share of the survivors, or scanning them takes this share of the
   * pauses.
   */
  olderObjectsShare: 1 / 3,
  /** Fewer collections than this are not frequent. */
  fewestFrequentCollections: 5,
  /**
   * Survivors cost time only in pauses, so they are blamed only if pauses are this share of the extra time in memory.
   */
  pausedShareOfMemoryTime: 0.3,
  /** Sampling blurs the bytes of a type, so extra boxes count only if they are this share of all the boxes. */
  leastExtraBoxedShare: 0.25,
  /** A kind of object that has this share of the bytes is never ruled out, however little time it seems to take. */
  presentShare: 0.03,
  /** Bytes that come in bursts are a mean, which can be off by this share. A smaller difference is none. */
  leastExtraBytesShare: 0.01,
  /** Pauses that add up to less than this are not worth a finding, however short the loop. */
  leastPauseNs: 1e6,
};

/** These decide whether a loop's first collections moved the survivors of the loop before it. */
export const inheriting = {
  /** A survivor is promoted twice, from generation 0 to 1 and from 1 to 2. */
  collections: 2,
  /** Such a collection promotes this many times as much as the loop's later ones. */
  promotionRatio: 10,
  /** Any collection promotes about this much, from the runtime's own objects. */
  usualPromotedBytes: 1e5,
  /** It cannot promote more than was young when the loop began. That figure is interpolated, so it gets this margin. */
  youngBytesMargin: 1.1,
};

/** These decide what is an alarm in a service. The times are for one request. */
export const serving = {
  /** Code that is written out asks for two or three things of a kind. More come from a loop over data. */
  fewestRepeats: 4,
  /** Calls are said to run one after another if fewer than this share began while another was open. */
  mostOverlapping: 0.2,
  /** Repeated calls cost more where the network is slower and the data larger, so even a short total is worth a word. */
  leastRepeatNs: 1e6,
  /** Overlapping a shorter await with another gains less than the noise of a network. */
  leastAwaitInARowNs: 3e6,
  /** Awaits on separate lines are usual, so running them together must save this much. */
  leastSpareNs: 10e6,
  /**
   * A wait that holds a thread limits the whole service, so it is reported even if short. An await is how a healthy
   * service spends its time: a query by key takes a few milliseconds, and a call to another service some tens.
   */
  leastWaitNs: { lock: 0.5e6, task: 0.5e6, sleep: 0.5e6, io: 3e6, other: 3e6, query: 10e6, await: 50e6 },
  /**
   * A simple request takes up to about a millisecond of CPU time, most of it in the framework. Repeated setup,
   * exceptions and GC.Collect are never needed, and large objects cause full collections, so those count from far less.
   */
  leastCpuNs: {
    'more-work': 2e6,
    allocation: 1e6,
    boxing: 0.5e6,
    'gc-survival': 0.5e6,
    'jit-time': 0.5e6,
    'large-objects': 0.05e6,
    'forced-gc': 0.05e6,
    exceptions: 0.02e6,
    'repeated-setup': 0.02e6,
  },
  /**
   * On a busy machine, a thread loses its core while it holds one of the framework's own locks, and others wait. Such
   * waits, and any cost that has no line, are reported only if they take this share of a route's time.
   */
  leastShareWithoutLine: 0.4,
  /** Every query waits for the network and for a thread. A slow one takes this many times as long as the service's quickest. */
  slowQueryRatio: 1.25,
  /** A share that rests on fewer samples of CPU time can be chance. */
  fewestSamples: 5,
  /** With fewer requests, what the first one does once looks like what each one does. */
  fewestRequests: 20,
  /** Work outside requests is explained if it keeps this share of a core busy. */
  leastBackgroundShare: 0.2,
  /** In a process that serves no requests, that work is all there is to explain, so less is enough. */
  leastWorkerShare: 0.02,
  /** Any busy pool lacks a free thread now and then. It is called starved beyond this share of the time. */
  starvedShare: 0.25,
  /** A kind of wait is ruled out below this share of all the time. Even a healthy service meets a taken lock at times. */
  absentShare: 0.005,
};

export const rising = {
  /** A service's own warm-up adds a few megabytes. */
  leastBytes: 8e6,
  /** A large heap varies by about a twentieth with the garbage that is promoted. */
  leastShare: 0.1,
};

/** These judge one method on different numbers of threads. A slowdown is that of one call on its own thread. */
export const threading = {
  /** Calls get somewhat slower anyway, since a CPU lowers its clock when more cores are busy. */
  notableSlowdown: 1.25,
  /**
   * Two logical cores of one physical core can halve each other's speed, without any shared data. An atomic operation
   * leaves most of the core idle, and so loses far less.
   */
  sharedCoreSlowdown: { plain: 2.2, atomic: 1.5 },
};

/** These decide what `explain --try` tries, and what it offers. */
export const trying = {
  /** A line with less of the time has too little to gain, even with the collections that it causes elsewhere. */
  hotTimeShare: 0.03,
  /** A line with this share of the bytes may cost more than its own samples show. */
  hotBytesShare: 0.15,
  /** Each change costs some seconds, so only those on the hottest lines are measured. */
  mostChanges: 6,
  /** The same code can differ by several percent through its address alone, so a change must save a tenth of the time. */
  highestRatio: 0.9,
  /** No setting of the collector can save more than the time in its pauses. */
  leastPausedShare: 0.1,
};
