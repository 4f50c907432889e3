using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Jitlens;

/// <summary>Calls the benchmark and reads the clocks and counters around it. Nothing here allocates.</summary>
internal static unsafe class Meter
{
    /// <summary>The order of a slice's reply.</summary>
    private enum Figure
    {
        Calls, WallNs, ThreadCpuNs, ProcessCpuNs, Waits, OwnBytes, AllBytes, Gen0, Gen1, Gen2, PausedNs, Compiles,
        WorkItems, LockContentions, Exceptions, JitNs, MinorFaults, MajorFaults, Switches, ThreadCycles, SwitchReasons, SystemCalls, Count,
    }

    private enum Callee { Workload, Empty, Nothing, Spin }

    private const int Threading = 1, Throwing = 2, Compiling = 4, Usage = 8, Events = 16;
    private const long LongestCompileNs = 1_000_000_000, LongestStepNs = 1_000_000, ReportedSteps = 120;
    private static readonly double NsPerTick = 1e9 / Stopwatch.Frequency;

    /// <summary>
    /// Calls the benchmark in steps, and after each waits until the JIT has done what the step asked of it.
    /// Reads: calls per step, fewest steps, steps and nanoseconds without a compile to end on, a deadline in nanoseconds,
    /// for how many nanoseconds to go on calling after the first step, and how often to repeat the calls of each later step, untimed.
    /// Replies: the time of each of the first steps; then steps, steps since the last compile, the fastest step without and with its hooks,
    /// and the methods that were promoted during the first step, and this thread's time in the JIT during it.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void Warm(Subject subject)
    {
        long calls = Channel.Number(), fewestSteps = Channel.Number(), quietSteps = Channel.Number(), quietNs = Channel.Number();
        long now = Now(), deadline = now + Channel.Number(), burstNs = Channel.Number(), repeats = Channel.Number();
        long firstPromotions = 0, firstJitNs = Vm.OwnJitNs();
        long steps = 0, quiet = 0, quietSince = now, compiles = Vm.BackgroundCompiles();
        long fastest = long.MaxValue, fastestWithHooks = long.MaxValue;
        do
        {
            long start = Now();
            subject.BeforeIteration?.Run(1);
            long wall = Time(subject.Workload, calls);
            subject.AfterIteration?.Run(1);
            now = Now();
            if (wall < fastest) fastest = wall;
            if (now - start < fastestWithHooks) fastestWithHooks = now - start;
            if (steps == 0)
            {
                firstPromotions = Vm.BackgroundCompiles() - compiles;
                firstJitNs = Vm.OwnJitNs() - firstJitNs;
                if (burstNs > 0) RestartTieringDelay();
            }
            now = steps == 0 ? Burst(subject, calls, long.MaxValue, now + burstNs) : Burst(subject, calls, repeats, start + LongestStepNs);
            if (steps++ < ReportedSteps) Channel.Put(wall);
            quiet++;

            bool busy = false;
            for (long patience = now + LongestCompileNs; Vm.IsTiering() && now < patience; now = Now())
            {
                busy = true;
                if (Linux.Available) _ = Linux.usleep(100);
            }
            long total = Vm.BackgroundCompiles();
            if (busy || total != compiles)
            {
                compiles = total;
                quiet = 0;
                quietSince = now;
            }
        }
        while (now < deadline && (steps < fewestSteps || quiet < quietSteps || now - quietSince < quietNs));
        Channel.Put(steps);
        Channel.Put(quiet);
        Channel.Put(fastest);
        Channel.Put(fastestWithHooks);
        Channel.Put(firstPromotions);
        Channel.Put(firstJitNs);
    }

    /// <summary>
    /// The first call of any method restarts the runtime's tiering delay. If the setup has already called the benchmark, the delay
    /// could otherwise end during the burst. The burst would then stop with promotions queued, which the JIT would compile with no profile.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void RestartTieringDelay() { }

    /// <summary>
    /// On a busy machine, the JIT's thread may get no core until the code that gave it work has ended. This waits for that thread,
    /// and returns how many methods it promoted.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long QueuedPromotions()
    {
        long before = Vm.BackgroundCompiles();
        for (long patience = Now() + LongestCompileNs; Vm.IsPromoting() && Now() < patience;) _ = Linux.usleep(100);
        return Vm.BackgroundCompiles() - before;
    }

    /// <summary>Repeats the calls so many times, but only until the given time. Returns the time at which it stopped.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static long Burst(Subject subject, long calls, long repeats, long end)
    {
        long now;
        while ((now = Now()) < end && repeats-- > 0)
        {
            subject.BeforeIteration?.Run(1);
            subject.Workload.Run(calls);
            subject.AfterIteration?.Run(1);
        }
        return now;
    }

    /// <summary>
    /// Reads: what to call, whether to unroll, the extra counters wanted, untimed lead-in calls, calls per timing, timings,
    /// and for how many nanoseconds more to go on until a collection has happened. Replies with the sum of each figure.
    /// With nothing to call, it waits for as many nanoseconds as there are calls, which shows what other threads do unprompted.
    /// A spin lasts as long, and serves to check the thread's clock.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void Slice(Subject subject)
    {
        var callee = (Callee)Channel.Number();
        bool unrolled = Channel.Number() != 0;
        long extras = Channel.Number(), leadIn = Channel.Number(), calls = Channel.Number(), timings = Channel.Number();
        long collectionDeadline = Now() + Channel.Number();
        long core = Channel.Number();
        if (core >= 0 && Linux.Available) Linux.MoveToCore(core);
        if (core >= 0 && Vm.IsWindows) WindowsThreads.MoveToCore(core);
        Loop? loop = callee is Callee.Nothing or Callee.Spin ? null : callee == Callee.Empty ? subject.Empty : subject.Workload;
        bool hooked = callee == Callee.Workload;
        loop?.Prepare(unrolled);

        long* sums = stackalloc long[(int)Figure.Count];
        long* discarded = stackalloc long[(int)Figure.Count];
        // A dry run takes the first use of each counter out of the real one.
        Measure(null, callee, 0, extras, discarded);
        if (leadIn > 0) loop?.Run(leadIn);
        for (long i = 0; i < timings || (sums[(int)Figure.Gen0] == 0 && Now() < collectionDeadline); i++)
        {
            if (hooked) subject.BeforeIteration?.Run(1);
            Measure(loop, callee, calls, extras, sums);
            if (hooked) subject.AfterIteration?.Run(1);
        }
        for (int i = 0; i < (int)Figure.Count; i++) Channel.Put(sums[i]);
    }

    /// <summary>The dearer a counter is to read, the further it stands from the timed calls.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static void Measure(Loop? loop, Callee callee, long calls, long extras, long* sums)
    {
        AddExtras(sums, -1, extras);
        AddRuntime(sums, -1);
        if (Linux.Available)
        {
            sums[(int)Figure.Waits] -= Linux.Waits();
            sums[(int)Figure.ProcessCpuNs] -= Linux.ProcessCpuNs();
            sums[(int)Figure.ThreadCpuNs] -= Linux.ThreadCpuNs();
        }
        else if (WindowsThreads.HasClock)
        {
            sums[(int)Figure.ProcessCpuNs] -= WindowsThreads.ProcessCycles();
            sums[(int)Figure.Waits] -= WindowsThreads.Switches(out _);
            sums[(int)Figure.ThreadCpuNs] -= Windows.ThreadCycles();
        }
        else if (MacOS.Available)
        {
            sums[(int)Figure.ProcessCpuNs] -= MacOS.ProcessCpuNs();
            sums[(int)Figure.SystemCalls] -= MacOS.AddUsage(sums + (int)Figure.MinorFaults, -1);
            sums[(int)Figure.ThreadCpuNs] -= MacOS.ThreadCpuNs();
        }
        bool counts = (extras & Events) != 0 && loop is not null;
        if (counts) Counters.Switch(on: true);
        sums[(int)Figure.WallNs] += loop is null ? Idle(calls, spins: callee == Callee.Spin) : Time(loop, calls);
        if (counts) Counters.Switch(on: false);
        if (Linux.Available)
        {
            sums[(int)Figure.ThreadCpuNs] += Linux.ThreadCpuNs();
            sums[(int)Figure.ProcessCpuNs] += Linux.ProcessCpuNs();
            sums[(int)Figure.Waits] += Linux.Waits();
        }
        else if (WindowsThreads.HasClock)
        {
            sums[(int)Figure.ThreadCpuNs] += Windows.ThreadCycles();
            sums[(int)Figure.Waits] += WindowsThreads.Switches(out long reasons);
            sums[(int)Figure.SwitchReasons] |= reasons;
            sums[(int)Figure.ProcessCpuNs] += WindowsThreads.ProcessCycles();
        }
        else if (MacOS.Available)
        {
            sums[(int)Figure.ThreadCpuNs] += MacOS.ThreadCpuNs();
            sums[(int)Figure.SystemCalls] += MacOS.AddUsage(sums + (int)Figure.MinorFaults, 1);
            sums[(int)Figure.ProcessCpuNs] += MacOS.ProcessCpuNs();
        }
        AddRuntime(sums, 1);
        AddExtras(sums, 1, extras);
        sums[(int)Figure.Calls] += calls;
    }

    [MethodImpl(Vm.Untiered)]
    private static void AddRuntime(long* sums, int sign)
    {
        sums[(int)Figure.AllBytes] += sign * Vm.AllocatedByAllThreads();
        sums[(int)Figure.OwnBytes] += sign * GC.GetAllocatedBytesForCurrentThread();
        for (int generation = 0; generation < 3; generation++) sums[(int)Figure.Gen0 + generation] += sign * Vm.Collections(generation);
        sums[(int)Figure.PausedNs] += sign * Vm.PausedNs();
        sums[(int)Figure.Compiles] += sign * Vm.BackgroundCompiles();
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static void AddExtras(long* sums, int sign, long extras)
    {
        if ((extras & Threading) != 0)
        {
            sums[(int)Figure.WorkItems] += sign * Vm.CompletedWorkItems();
            sums[(int)Figure.LockContentions] += sign * Vm.LockContentions();
        }
        if ((extras & Throwing) != 0) sums[(int)Figure.Exceptions] += sign * Vm.Exceptions();
        if ((extras & Compiling) != 0) sums[(int)Figure.JitNs] += sign * Vm.JitNs();
        if ((extras & Usage) != 0 && Linux.Available) Linux.AddUsage(sums + (int)Figure.MinorFaults, sign, wholeProcess: false);
        if ((extras & Usage) != 0 && Vm.IsWindows)
        {
            sums[(int)Figure.MinorFaults] += sign * Windows.PageFaults();
            sums[(int)Figure.ThreadCycles] += sign * Windows.ThreadCycles();
            if (WindowsThreads.HasClock) sums[(int)Figure.Switches] += sign * WindowsThreads.Switches(out _);
        }
    }

    [MethodImpl(Vm.Untiered)]
    private static long Time(Loop loop, long calls)
    {
        long start = Stopwatch.GetTimestamp();
        loop.Run(calls);
        return (long)((Stopwatch.GetTimestamp() - start) * NsPerTick);
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static long Idle(long ns, bool spins)
    {
        long start = Now();
        while (spins && Now() - start < ns) { }
        if (!spins && ns > 0) Thread.Sleep((int)((ns + 999_999) / 1_000_000));
        return Now() - start;
    }

    [MethodImpl(Vm.Untiered)]
    public static long Now() => (long)(Stopwatch.GetTimestamp() * NsPerTick);
}
