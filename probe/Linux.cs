using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Jitlens;

/// <summary>Reads what 64-bit Linux tells a process about itself. Callers check <see cref="Available"/> and do without elsewhere.</summary>
internal static unsafe class Linux
{
    public static readonly bool Available = Vm.IsLinux && sizeof(nint) == 8;

    private const int ProcessClock = 2, ThreadClock = 3, ProcessUsage = 0, ThreadUsage = 1, MinorFaultsWord = 8, VoluntarySwitchesWord = 16, EntryNameOffset = 19;
    private const int SetParentDeathSignal = 1, Kill = 9, SetDescriptorFlags = 2, CloseOnExec = 1;

    /// <summary>Makes this process die with jitlens, and keeps the channel from the benchmark's own children.</summary>
    public static void BindToParent(int channel)
    {
        if (!Available) return;
        _ = prctl(SetParentDeathSignal, Kill);
        _ = fcntl(channel, SetDescriptorFlags, CloseOnExec);
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long ThreadCpuNs() => Clock(ThreadClock);

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long ProcessCpuNs() => Clock(ProcessClock);

    /// <summary>Returns how often this thread has given up the CPU to wait for something.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long Waits()
    {
        long* usage = stackalloc long[18];
        _ = getrusage(ThreadUsage, usage);
        return usage[VoluntarySwitchesWord];
    }

    /// <summary>Adds three figures of this thread or of the whole process, times a sign: minor faults, major faults and context switches.</summary>
    [MethodImpl(Vm.Untiered)]
    public static void AddUsage(long* sums, int sign, bool wholeProcess)
    {
        long* usage = stackalloc long[18];
        _ = getrusage(wholeProcess ? ProcessUsage : ThreadUsage, usage);
        sums[0] += sign * usage[MinorFaultsWord];
        sums[1] += sign * usage[MinorFaultsWord + 1];
        sums[2] += sign * (usage[VoluntarySwitchesWord] + usage[VoluntarySwitchesWord + 1]);
    }

    /// <summary>The kernel's own ru_maxrss would include what the parent had when it forked.</summary>
    public static long PeakResidentBytes()
    {
        string status = System.IO.File.ReadAllText("/proc/self/status");
        int start = status.IndexOf("VmHWM:", StringComparison.Ordinal) + "VmHWM:".Length;
        return 1024 * long.Parse(status.Substring(start, status.IndexOf('k', start) - start), System.Globalization.CultureInfo.InvariantCulture);
    }

    /// <summary>Moves this thread to the nth of the cores that it may use, and leaves it free to move on.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void MoveToCore(long nth)
    {
        const int Bytes = 128;
        byte* allowed = stackalloc byte[Bytes];
        byte* chosen = stackalloc byte[Bytes];
        if (sched_getaffinity(0, Bytes, allowed) != 0) return;
        for (int word = 0; word < Bytes / sizeof(ulong); word++)
        {
            for (int bit = 0; bit < 64; bit++)
            {
                if ((((ulong*)allowed)[word] >> bit & 1) == 0 || nth-- > 0) continue;
                ((ulong*)chosen)[word] = 1UL << bit;
                _ = sched_setaffinity(0, Bytes, chosen);
                _ = sched_setaffinity(0, Bytes, allowed);
                return;
            }
        }
    }

    /// <summary>
    /// Finds a thread of this process whose name starts with the given ASCII text. Returns the kernel's letter for its state,
    /// such as R if it runs or waits for a core, or 0 if there is no such thread.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static byte ThreadState(string prefix)
    {
        const int Bytes = 64;
        byte* path = stackalloc byte[Bytes];
        byte* stat = stackalloc byte[Bytes];
        byte* afterFolder = Append(path, "/proc/self/task/");
        nint folder = opendir(path);
        if (folder == 0) return 0;
        byte state = 0;
        for (byte* entry = readdir(folder); entry != null && state == 0; entry = readdir(folder))
        {
            byte* id = entry + EntryNameOffset, end = afterFolder;
            if (*id == '.') continue;
            while (*id != 0) *end++ = *id++;
            Append(end, "/stat");
            int file = open(path, 0);
            if (file < 0) continue;
            state = StateIfNamed(stat, stat + read(file, stat, Bytes), prefix);
            _ = close(file);
        }
        _ = closedir(folder);
        return state;
    }

    [MethodImpl(Vm.Untiered)]
    private static byte* Append(byte* end, string text)
    {
        foreach (char c in text) *end++ = (byte)c;
        *end = 0;
        return end;
    }

    /// <summary>A thread's stat file starts like this: "1234 (name) R".</summary>
    [MethodImpl(Vm.Untiered)]
    private static byte StateIfNamed(byte* next, byte* end, string prefix)
    {
        while (next < end && *next != '(') next++;
        foreach (char c in prefix)
        {
            if (++next >= end || *next != c) return 0;
        }
        while (next < end && *next != ')') next++;
        return next + 2 < end ? next[2] : (byte)0;
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static long Clock(int clock)
    {
        long* time = stackalloc long[2];
        _ = clock_gettime(clock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    [DllImport("libc")] public static extern int usleep(uint microseconds);
    [DllImport("libc", SetLastError = true)] public static extern nint mmap(nint address, nint bytes, int protection, int flags, int descriptor, nint offset);
    [DllImport("libc")] private static extern int prctl(int option, nint argument);
    [DllImport("libc")] private static extern int fcntl(int descriptor, int command, nint argument);
    [DllImport("libc")] private static extern int clock_gettime(int clock, long* time);
    [DllImport("libc")] private static extern int getrusage(int who, long* usage);
    [DllImport("libc")] private static extern int sched_getaffinity(int thread, nint bytes, byte* mask);
    [DllImport("libc")] private static extern int sched_setaffinity(int thread, nint bytes, byte* mask);
    [DllImport("libc")] private static extern nint opendir(byte* path);
    [DllImport("libc")] private static extern byte* readdir(nint folder);
    [DllImport("libc")] private static extern int closedir(nint folder);
    [DllImport("libc")] private static extern int open(byte* path, int flags);
    [DllImport("libc")] public static extern nint read(int descriptor, byte* bytes, nint count);
    [DllImport("libc")] private static extern int close(int descriptor);
}
