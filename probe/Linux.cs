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

    /// <summary>Says whether a thread of this process has a name that starts with the given ASCII text.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static bool HasThread(string prefix)
    {
        byte* path = stackalloc byte[64];
        byte* name = stackalloc byte[16];
        byte* afterFolder = Append(path, "/proc/self/task/");
        nint folder = opendir(path);
        if (folder == 0) return false;
        bool found = false;
        for (byte* entry = readdir(folder); entry != null && !found; entry = readdir(folder))
        {
            byte* id = entry + EntryNameOffset, end = afterFolder;
            if (*id == '.') continue;
            while (*id != 0) *end++ = *id++;
            Append(end, "/comm");
            int file = open(path, 0);
            if (file < 0) continue;
            found = StartsWith(name, read(file, name, 16), prefix);
            _ = close(file);
        }
        _ = closedir(folder);
        return found;
    }

    [MethodImpl(Vm.Untiered)]
    private static byte* Append(byte* end, string text)
    {
        foreach (char c in text) *end++ = (byte)c;
        *end = 0;
        return end;
    }

    [MethodImpl(Vm.Untiered)]
    private static bool StartsWith(byte* bytes, nint length, string prefix)
    {
        for (int i = 0; i < prefix.Length; i++)
        {
            if (i >= length || bytes[i] != prefix[i]) return false;
        }
        return true;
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
