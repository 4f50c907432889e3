using System;
using System.IO;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

namespace Jitlens;

/// <summary>Every call that only CoreCLR has. Another runtime replaces this one file.</summary>
internal static unsafe class CoreClr
{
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

    /// <summary>Methods compiled by other threads. That is where promotion to a higher tier happens.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static long BackgroundCompiles() => JitInfo.GetCompiledMethodCount(false) - JitInfo.GetCompiledMethodCount(true);

    /// <summary>With TC_BackgroundWorkerTimeoutMs=0 this thread exists only while it has work.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static bool IsTiering() => Linux.Available && Linux.HasThread(".NET Tiered Com");

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long AllocatedByAllThreads() => GC.GetTotalAllocatedBytes(precise: true);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long PausedNs() => GC.GetTotalPauseDuration().Ticks * 100;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long CompletedWorkItems() => ThreadPool.CompletedWorkItemCount;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long LockContentions() => Monitor.LockContentionCount;

    /// <summary>The count behind the runtime's own exception counter. A FirstChanceException handler would add time and bytes to each throw.</summary>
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

    /// <summary>Where a method's current code starts, behind its <c>jmp [rip+offset]</c> stubs; -1 on other CPUs than x64.</summary>
    public static long CodeAddress(nint entry)
    {
        if (RuntimeInformation.ProcessArchitecture != Architecture.X64) return -1;
        byte* code = (byte*)entry;
        for (int hops = 0; hops < 4 && code[0] == 0xFF && code[1] == 0x25; hops++) code = *(byte**)(code + 6 + *(int*)(code + 2));
        return (long)code;
    }
}
