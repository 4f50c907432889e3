using System;
using System.Diagnostics;
using System.IO;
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
    private static string? folder;

    public static void Initialize()
    {
        mainStarted = Stopwatch.GetTimestamp();
        folder = Environment.GetEnvironmentVariable("JITLENS_HOOK_FOLDER");
        if (Environment.GetEnvironmentVariable("JITLENS_HOOK_RESTORE") is not { } restore) return;
        bool flushes = Environment.GetEnvironmentVariable("DOTNET_JitStdOutFile") is not null && !Vm.IsWindows;
        bool ticks = Environment.GetEnvironmentVariable("JITLENS_HOOK_TICKS") is not null;
        // The runtime has read its settings. The program and its children get the environment that they would have had.
        foreach (string name in restore.Split(' '))
        {
            Environment.SetEnvironmentVariable(name, Environment.GetEnvironmentVariable("JITLENS_OLD_" + name));
            Environment.SetEnvironmentVariable("JITLENS_OLD_" + name, null);
        }
        AppDomain.CurrentDomain.ProcessExit += Report;
        if (flushes) new Thread(KeepFlushing) { IsBackground = true, Name = "jitlens" }.Start();
        if (ticks) new Thread(KeepCounting) { IsBackground = true, Name = "jitlens" }.Start();
        compilingBefore = Vm.JitNs();
        allocatedBefore = GC.GetTotalAllocatedBytes(precise: true);
        mainResumed = Stopwatch.GetTimestamp();
    }

    private static void Report(object? sender, EventArgs arguments)
    {
        long ended = Stopwatch.GetTimestamp();
        long[] figures =
        [
            Environment.ProcessId, Stopwatch.Frequency, mainStarted, mainResumed, ended,
            Vm.JitNs() - compilingBefore,
            GC.GetTotalAllocatedBytes(precise: true) - allocatedBefore,
            Vm.Collections(0), Vm.Collections(1), Vm.Collections(2), Vm.PausedNs(),
            Linux.Available ? Linux.PeakResidentBytes() : -1,
        ];
        try { File.WriteAllBytes(Path.Combine(folder!, $"report-{figures[0]}"), MemoryMarshal.AsBytes<long>(figures).ToArray()); }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException) { /* jitlens has gone, with its folder. */ }
    }

    /// <summary>Writes the time, the bytes allocated and the page faults every few milliseconds, so that they can be split among loops.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static void KeepCounting()
    {
        try
        {
            using var file = File.OpenHandle(Path.Combine(folder!, $"ticks-{Environment.ProcessId}"), FileMode.Create, FileAccess.Write);
            long[] tick = [0, Stopwatch.Frequency, 0, -1];
            for (long offset = 0; ; offset += tick.Length * sizeof(long))
            {
                tick[0] = Stopwatch.GetTimestamp();
                tick[2] = GC.GetTotalAllocatedBytes(precise: false);
                if (Linux.Available) tick[3] = Linux.PageFaults();
                RandomAccess.Write(file, MemoryMarshal.AsBytes<long>(tick), offset);
                Thread.Sleep(2);
            }
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException) { /* As in Report. */ }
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
