using System;
using System.IO;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

namespace Jitlens;

/// <summary>
/// This class holds every call that only .NET 8 and later have, on CoreCLR or in their Mono-based flavour. mono/Mono.cs replaces this file for Mono 6.
/// </summary>
internal static unsafe class Vm
{
    /// <summary>A method with this option is optimized at its first call, and never again.</summary>
    public const MethodImplOptions Untiered = MethodImplOptions.AggressiveOptimization;

    /// <summary>This says whether an import must ask for errno to be kept. Here that would call managed code, which the JIT would then promote.</summary>
    public const bool SavesErrors = false;

    public static readonly bool IsWindows = OperatingSystem.IsWindows(), IsLinux = OperatingSystem.IsLinux();
    private const string TieringThread = ".NET Tiered ";
    private static delegate*<uint> exceptionCount;

    /// <summary>Loads the target, and finds its neighbours even where no deps.json lists them.</summary>
    public static Assembly Load(string path)
    {
        string folder = Path.GetDirectoryName(path)!;
        AppContext.SetData("APP_CONTEXT_BASE_DIRECTORY", folder + Path.DirectorySeparatorChar);
        AssemblyLoadContext.Default.Resolving += (context, name) =>
        {
            string neighbour = Path.Combine(folder, name.Name + ".dll");
            return File.Exists(neighbour) ? context.LoadFromAssemblyPath(neighbour) : null;
        };
        Assembly target = AssemblyLoadContext.Default.LoadFromAssemblyPath(path);
#if NET9_0_OR_GREATER
        // Code finds its resources and references through the entry assembly, which would be the probe.
        Assembly.SetEntryAssembly(target);
#endif
        return target;
    }

    /// <summary>Loads the target so that it gets <paramref name="replacement"/> in the place of its neighbour with that file name.</summary>
    public static Assembly LoadWith(string path, string replacement)
    {
        AppContext.SetData("APP_CONTEXT_BASE_DIRECTORY", Path.GetDirectoryName(path) + Path.DirectorySeparatorChar);
        return new FolderContext([Path.GetDirectoryName(replacement)!, Path.GetDirectoryName(path)!]).LoadFromAssemblyPath(path);
    }

    private sealed class FolderContext(string[] folders) : AssemblyLoadContext
    {
        protected override Assembly? Load(AssemblyName name) =>
            Array.Find(Array.ConvertAll(folders, folder => Path.Combine(folder, name.Name + ".dll")), File.Exists) is { } file ? LoadFromAssemblyPath(file) : null;
    }

    /// <summary>Counts the methods compiled by other threads. That is where promotion to a higher tier happens.</summary>
    [MethodImpl(Untiered)]
    public static long BackgroundCompiles() => JitInfo.GetCompiledMethodCount(false) - JitInfo.GetCompiledMethodCount(true);

    [MethodImpl(Untiered)]
    public static long JitNs() => JitInfo.GetCompilationTime(currentThread: false).Ticks * 100;

    [MethodImpl(Untiered)]
    public static long OwnJitNs() => JitInfo.GetCompilationTime(currentThread: true).Ticks * 100;

    /// <summary>
    /// With TC_BackgroundWorkerTimeoutMs=0 this thread exists only while it has work. It is called
    /// ".NET Tiered Compilation Worker" up to .NET 10, and ".NET Tiered JIT" in .NET 11.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static bool IsTiering() => IsWindows ? WindowsThreads.Await(TieringThread) : Linux.Available && Linux.ThreadState(TieringThread) != 0;

    /// <summary>Says whether that thread is at work or waits for a core, and does not just sleep through the tiering delay. Only Linux tells.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static bool IsPromoting() => Linux.Available && Linux.ThreadState(TieringThread) == 'R';

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long AllocatedByAllThreads() => GC.GetTotalAllocatedBytes(precise: true);

    /// <summary>Counts the collections of this generation or an older one.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#if MONO
    public static long Collections(int generation) => GC.CollectionCount(1) + (generation == 0 ? GC.CollectionCount(0) : 0);
#else
    public static long Collections(int generation) => GC.CollectionCount(generation);
#endif

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long PausedNs() => GC.GetTotalPauseDuration().Ticks * 100;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long CompletedWorkItems() => ThreadPool.CompletedWorkItemCount;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long LockContentions() => Monitor.LockContentionCount;

    /// <summary>Reads the count behind the runtime's own exception counter. A FirstChanceException handler would add time and bytes to each throw.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long Exceptions()
    {
        if (exceptionCount == null)
        {
            var counter = typeof(Exception).GetMethod("GetExceptionCount", BindingFlags.Static | BindingFlags.NonPublic)
                ?? throw new DeclarationException("This runtime does not count exceptions. Run without the exception diagnoser.");
            exceptionCount = (delegate*<uint>)counter.MethodHandle.GetFunctionPointer();
        }
        return exceptionCount();
    }

    public static int LastError() => Marshal.GetLastSystemError();

    public static bool IsFunctionPointer(Type type) => type.IsFunctionPointer;

#if MONO
    public static Fields Compile(MethodBase method, Type[] typeArguments) => MonoCode.Compile(method);

    public static string? NameAt(nint address) => MonoCode.NameAt(address);
#else
    /// <summary>The runtime's own listing and events describe the code, so there is nothing to reply.</summary>
    public static Fields Compile(MethodBase method, Type[] typeArguments)
    {
        // Without an entry point, a virtual method is taken to be compiled already.
        _ = method.MethodHandle.GetFunctionPointer();
        RuntimeHelpers.PrepareMethod(method.MethodHandle, Array.ConvertAll(typeArguments, type => type.TypeHandle));
        return [];
    }

    public static string? NameAt(nint address) => CallCells.NameAt(address);
#endif

    /// <summary>The JIT buffers its listing in the C library.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void FlushListing() => _ = IsWindows ? WindowsFlush(0) : fflush(0);

    [DllImport("libc")] private static extern int fflush(nint stream);
    [DllImport("ucrtbase", EntryPoint = "fflush")] private static extern int WindowsFlush(nint stream);

    /// <summary>Returns where a method's current code starts, behind the stubs that jump to it. It returns -1 except on x64 and arm64.</summary>
    public static long CodeAddress(nint entry)
    {
        if (RuntimeInformation.ProcessArchitecture == Architecture.Arm64)
        {
            for (int hops = 0; hops < 4 && CallCells.CellOf(entry) != null; hops++) entry = *CallCells.CellOf(entry);
            return entry;
        }
        if (RuntimeInformation.ProcessArchitecture != Architecture.X64) return -1;
        byte* code = (byte*)entry;
        for (int hops = 0; hops < 4 && code[0] == 0xFF && code[1] == 0x25; hops++) code = *(byte**)(code + 6 + *(int*)(code + 2));
        return (long)code;
    }
}
