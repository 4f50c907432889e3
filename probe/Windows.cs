using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Jitlens;

/// <summary>Reads what Windows tells a process about itself.</summary>
internal static unsafe class Windows
{
    private const int ThisProcess = -1, ThisThread = -2;

    /// <summary>Returns the page faults of the whole process, soft and hard alike.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long PageFaults()
    {
        // PROCESS_MEMORY_COUNTERS holds its size, the count, and eight sizes of memory.
        int bytes = 2 * sizeof(uint) + 8 * sizeof(nint);
        uint* counters = stackalloc uint[bytes / sizeof(uint)];
        _ = K32GetProcessMemoryInfo(ThisProcess, counters, bytes);
        return counters[1];
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long ThreadCycles()
    {
        long cycles;
        _ = QueryThreadCycleTime(ThisThread, &cycles);
        return cycles;
    }

    [DllImport("kernel32")] private static extern int K32GetProcessMemoryInfo(nint process, uint* counters, int bytes);
    [DllImport("kernel32")] private static extern int QueryThreadCycleTime(nint thread, long* cycles);
}
