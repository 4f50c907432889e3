using System;
using System.Diagnostics;
using System.IO;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using Jitlens;

/// <summary>
/// .NET calls this before the Main of a plain program, which jitlens runs as itself and not inside the probe's Main.
/// src/runtimes/startup-hook.ts sets its variables and reads its report. It must neither throw nor print.
/// </summary>
internal static class StartupHook
{
    private static long mainStarted, mainResumed, compilingBefore, allocatedBefore;
    private static string? report;

    public static void Initialize()
    {
        mainStarted = Stopwatch.GetTimestamp();
        report = Environment.GetEnvironmentVariable("JITLENS_HOOK_REPORT");
        if (Environment.GetEnvironmentVariable("JITLENS_HOOK_RESTORE") is not { } restore) return;
        bool flushes = Environment.GetEnvironmentVariable("DOTNET_JitStdOutFile") is not null && !Vm.IsWindows;
        // The runtime has read its settings. The program and its children get the environment that they would have had.
        foreach (string name in restore.Split(' '))
        {
            Environment.SetEnvironmentVariable(name, Environment.GetEnvironmentVariable("JITLENS_OLD_" + name));
            Environment.SetEnvironmentVariable("JITLENS_OLD_" + name, null);
        }
        AppDomain.CurrentDomain.ProcessExit += Report;
        if (flushes) new Thread(KeepFlushing) { IsBackground = true }.Start();
        compilingBefore = JitInfo.GetCompilationTime(currentThread: true).Ticks;
        allocatedBefore = GC.GetTotalAllocatedBytes(precise: true);
        mainResumed = Stopwatch.GetTimestamp();
    }

    private static void Report(object? sender, EventArgs arguments)
    {
        long ended = Stopwatch.GetTimestamp();
        long[] figures =
        [
            Environment.ProcessId, Stopwatch.Frequency, mainStarted, mainResumed, ended,
            (JitInfo.GetCompilationTime(currentThread: false).Ticks - compilingBefore) * 100,
            GC.GetTotalAllocatedBytes(precise: true) - allocatedBefore,
            Vm.Collections(0), Vm.Collections(1), Vm.Collections(2), Vm.PausedNs(),
            Linux.Available ? Linux.PeakResidentBytes() : -1,
        ];
        try { File.WriteAllBytes($"{report}{figures[0]}", MemoryMarshal.AsBytes<long>(figures).ToArray()); }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException) { /* jitlens has gone, with its folder. */ }
    }

    /// <summary>The JIT buffers its listing, which would be lost if the program crashed or were interrupted.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static void KeepFlushing()
    {
        while (true)
        {
            Thread.Sleep(50);
            _ = fflush(0);
        }
    }

    [DllImport("libc")] private static extern int fflush(nint stream);
}
