// The types that a typical Main and typical attribute arguments mention. Main is compiled but never run.
#nullable enable
using System.Reflection;
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Reports;

namespace BenchmarkDotNet.Running
{
    public static class BenchmarkRunner
    {
        public static Summary Run<T>(IConfig? config = null, string[]? args = null) => throw BenchmarkSwitcher.Absent;
        public static Summary Run(Type type, IConfig? config = null, string[]? args = null) => throw BenchmarkSwitcher.Absent;
        public static Summary[] Run(Type[] types, IConfig? config = null, string[]? args = null) => throw BenchmarkSwitcher.Absent;
        public static Summary[] Run(Assembly assembly, IConfig? config = null, string[]? args = null) => throw BenchmarkSwitcher.Absent;
    }

    public class BenchmarkSwitcher
    {
        public BenchmarkSwitcher(Type[] types) { }
        public BenchmarkSwitcher(Assembly assembly) { }
        internal static Exception Absent => new NotSupportedException("This file was compiled by jitlens, without BenchmarkDotNet.");
        public static BenchmarkSwitcher FromTypes(Type[] types) => throw Absent;
        public static BenchmarkSwitcher FromAssembly(Assembly assembly) => throw Absent;
        public static BenchmarkSwitcher FromAssemblies(Assembly[] assemblies) => throw Absent;
        public IEnumerable<Summary> Run(string[]? args = null, IConfig? config = null) => throw Absent;
        public IEnumerable<Summary> RunAll(IConfig? config = null, string[]? args = null) => throw Absent;
        public Summary RunAllJoined(IConfig? config = null, string[]? args = null) => throw Absent;
    }
}

namespace BenchmarkDotNet.Reports
{
    public class Summary;
}

namespace BenchmarkDotNet.Configs
{
    public interface IConfig;
    public enum BenchmarkLogicalGroupRule { ByMethod, ByJob, ByParams, ByCategory }
}

namespace BenchmarkDotNet.Diagnosers
{
    public enum HardwareCounter
    {
        NotSet, Timer, TotalIssues, BranchInstructions, CacheMisses, BranchMispredictions, TotalCycles, UnhaltedCoreCycles,
        InstructionRetired, UnhaltedReferenceCycles, LlcReference, LlcMisses, BranchInstructionRetired, BranchMispredictsRetired,
    }
}

namespace BenchmarkDotNet.Order
{
    public enum SummaryOrderPolicy { Default, FastestToSlowest, SlowestToFastest, Method, Declared }
    public enum MethodOrderPolicy { Alphabetical, Declared }
}

namespace BenchmarkDotNet.Jobs
{
    public enum RuntimeMoniker
    {
        HostProcess, Mono, Net462, Net47, Net471, Net472, Net48, Net481, NetCoreApp21, NetCoreApp30, NetCoreApp31,
        Net50, Net60, Net70, Net80, Net90, Net10_0, NativeAot70, NativeAot80, NativeAot90, NativeAot10_0,
    }
}

namespace BenchmarkDotNet.Columns
{
    public static class Column
    {
        public const string Job = "Job", Runtime = "Runtime", Mean = "Mean", Error = "Error", StdDev = "StdDev", Median = "Median";
        public const string Ratio = "Ratio", RatioSD = "RatioSD", AllocRatio = "Alloc Ratio", Allocated = "Allocated";
        public const string Gen0 = "Gen0", Gen1 = "Gen1", Gen2 = "Gen2";
    }
}

// Snippets import these namespaces out of habit, without using anything in them.
namespace BenchmarkDotNet.Diagnosers { }
namespace BenchmarkDotNet.Environments { }

namespace BenchmarkDotNet.Engines
{
    public enum RunStrategy { Throughput, ColdStart, Monitoring }

    /// <summary>Keeps a value from being optimized away.</summary>
    public class Consumer
    {
        private long number;
        private volatile object? reference;

        public void Consume(long value) => Volatile.Write(ref number, value);
        public void Consume(int value) => Consume((long)value);
        public void Consume(double value) => Consume(BitConverter.DoubleToInt64Bits(value));

        public void Consume(object? value)
        {
            reference = value;
            reference = null;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Consume<T>(in T value)
        {
            if (typeof(T).IsValueType) DeadCodeEliminationHelper.KeepAliveWithoutBoxingReadonly(in value);
            else Consume((object?)value);
        }
    }

    public static class ConsumerExtensions
    {
        public static void Consume<T>(this IEnumerable<T> enumerable, Consumer consumer)
        {
            foreach (T item in enumerable) consumer.Consume(in item);
        }
    }

    public static class DeadCodeEliminationHelper
    {
        [MethodImpl(MethodImplOptions.NoInlining)] public static void KeepAliveWithoutBoxing<T>(T value) { }
        [MethodImpl(MethodImplOptions.NoInlining)] public static void KeepAliveWithoutBoxing<T>(ref T value) { }
        [MethodImpl(MethodImplOptions.NoInlining)] public static void KeepAliveWithoutBoxingReadonly<T>(in T value) { }
    }
}
