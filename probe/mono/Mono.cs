using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Jitlens;

/// <summary>Does for Mono 6 what CoreClr.cs does for .NET. Mono compiles each method once, so nothing here waits for tiers.</summary>
internal static unsafe class Vm
{
    public const MethodImplOptions Untiered = 0;
    public const bool SavesErrors = true;

    public static readonly bool IsWindows = Path.DirectorySeparatorChar == '\\', IsLinux = File.Exists("/proc/self/stat");
    private static readonly List<nint> PauseCounters = [];

    private delegate int CounterVisitor(nint counter, nint state);

    public static Assembly Load(string path)
    {
        mono_counters_foreach(NotePauseCounter, 0);
        return Assembly.LoadFrom(path);
    }

    public static Assembly LoadWith(string path, string replacement)
    {
        Assembly.LoadFrom(replacement);
        return Assembly.LoadFrom(path);
    }

    public static long BackgroundCompiles() => 0;

    public static long JitNs() => throw new NotSupportedException();

    public static long OwnJitNs() => 0;

    public static bool IsTiering() => false;

    public static bool IsPromoting() => false;

    /// <summary>Mono counts bytes by thread only, and jitlens says so where other threads work.</summary>
    public static long AllocatedByAllThreads() => GC.GetAllocatedBytesForCurrentThread();

    /// <summary>SGen has a nursery and a major heap, and counts the collections of each apart. A major one counts as generation 2.</summary>
    public static long Collections(int generation) => GC.CollectionCount(1) + (generation == 0 ? GC.CollectionCount(0) : 0);

    public static long PausedNs()
    {
        long total = 0, ticks;
        foreach (nint counter in PauseCounters)
        {
            _ = mono_counters_sample(counter, &ticks, sizeof(long));
            total += ticks * 100;
        }
        return total;
    }

    public static long CompletedWorkItems() => throw new NotSupportedException();

    public static long LockContentions() => throw new NotSupportedException();

    public static long Exceptions() => throw new NotSupportedException();

    public static int LastError() => Marshal.GetLastWin32Error();

    public static bool IsFunctionPointer(Type type) => type.Name == "MonoFNPtrFakeClass";

    public static Fields Compile(MethodBase method, Type[] typeArguments) => MonoCode.Compile(method);

    /// <summary>Mono's listing is not read.</summary>
    public static void FlushListing() { }

    public static string? NameAt(nint address) => MonoCode.NameAt(address);

    public static long CodeAddress(nint entry) => entry;

    private static int NotePauseCounter(nint counter, nint state)
    {
        if (Marshal.PtrToStringAnsi(mono_counter_get_name(counter)) is "Minor GC time" or "Major GC time" && !PauseCounters.Contains(counter)) PauseCounters.Add(counter);
        return 1;
    }

    [DllImport("__Internal")] private static extern void mono_counters_foreach(CounterVisitor visit, nint state);
    [DllImport("__Internal")] private static extern nint mono_counter_get_name(nint counter);
    [DllImport("__Internal")] private static extern int mono_counters_sample(nint counter, long* value, int bytes);
}
