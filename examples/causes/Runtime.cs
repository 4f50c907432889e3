// Pairs that differ for one planted reason, which is the first word or words of each class's name.
using System.Linq.Expressions;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.IO.MemoryMappedFiles;
using BenchmarkDotNet.Attributes;

public class ExceptionsParse
{
    private string text = "twelve";

    [Benchmark] public int Fast() => int.TryParse(text, out int value) ? value : -1;
    [Benchmark] public int Slow() { try { return int.Parse(text); } catch (FormatException) { return -1; } }
}

public class ExceptionsLookup
{
    private readonly Dictionary<int, int> table = Enumerable.Range(0, 99).ToDictionary(i => i);

    [Benchmark]
    public int Fast()
    {
        int sum = 0;
        for (int i = 0; i < 100; i++) sum += table.GetValueOrDefault(i);
        return sum;
    }

    [Benchmark]
    public int Slow()
    {
        int sum = 0;
        for (int i = 0; i < 100; i++) try { sum += table[i]; } catch (KeyNotFoundException) { }
        return sum;
    }
}

public class LockContentionCounter
{
    private readonly object[] gates = [new(), new byte[256], new()];

    [Benchmark] public void Fast() => Parallel.For(0, 2, i => Count(gates[2 * i]));
    [Benchmark] public void Slow() => Parallel.For(0, 2, _ => Count(gates[0]));

    private static int Count(object gate)
    {
        int count = 0;
        for (int i = 0; i < 50_000; i++) lock (gate) count++;
        return count;
    }
}

public class LockContentionHolder
{
    private readonly object busy = new(), free = new();

    [GlobalSetup(Target = nameof(Slow))]
    public void Hold() => new Thread(() =>
    {
        for (; ; Thread.Sleep(1)) lock (busy) Thread.Sleep(3);
    })
    { IsBackground = true }.Start();

    [Benchmark] public void Fast() { lock (free) Thread.SpinWait(200); }
    [Benchmark] public void Slow() { lock (busy) Thread.SpinWait(200); }
}

public class WaitingSleep
{
    [Benchmark] public void Fast() => Thread.SpinWait(1000);
    [Benchmark] public void Slow() { Thread.SpinWait(1000); Thread.Sleep(1); }
}

public class WaitingDelays
{
    [Benchmark] public Task Fast() => Task.WhenAll(Task.Delay(2), Task.Delay(2), Task.Delay(2));
    [Benchmark] public async Task Slow() { for (int i = 0; i < 3; i++) await Task.Delay(2); }
}

public class JitTimeExpression
{
    private static readonly Expression<Func<int, int>> Formula = x => x * x + 3 * x;
    private readonly Func<int, int> compiled = Formula.Compile();

    [Benchmark] public int Fast() => Sum(compiled);
    [Benchmark] public int Slow() => Sum(Formula.Compile());

    private static int Sum(Func<int, int> formula) => Enumerable.Range(0, 50).Sum(formula);
}

public class JitTimeEmit
{
    private readonly Func<int, int> kept = Emit();

    [Benchmark] public int Fast() => kept(3) + kept(4);
    [Benchmark] public int Slow() => Emit()(3) + kept(4);

    private static Func<int, int> Emit()
    {
        var method = new DynamicMethod("Negate", typeof(int), [typeof(int)]);
        var il = method.GetILGenerator();
        foreach (var code in new[] { OpCodes.Ldarg_0, OpCodes.Neg, OpCodes.Ret }) il.Emit(code);
        return method.CreateDelegate<Func<int, int>>();
    }
}

public unsafe class PageFaultsNative
{
    private const int Bytes = 40_000_000;
    private readonly byte* kept = (byte*)NativeMemory.Alloc(Bytes);

    [Benchmark] public void Fast() => Touch(kept);

    [Benchmark]
    public void Slow()
    {
        byte* fresh = (byte*)NativeMemory.Alloc(Bytes);
        Touch(fresh);
        NativeMemory.Free(fresh);
    }

    private static void Touch(byte* memory) { for (int i = 0; i < 1_000_000; i += 4096) memory[i] = 1; }
}

public class PageFaultsView
{
    private static readonly MemoryMappedFile Map = MemoryMappedFile.CreateNew(null, 1 << 20);
    private readonly MemoryMappedViewAccessor kept = Map.CreateViewAccessor();

    [Benchmark] public void Fast() => Touch(kept);
    [Benchmark] public void Slow() { using var view = Map.CreateViewAccessor(); Touch(view); }

    private static void Touch(MemoryMappedViewAccessor view) { for (int i = 0; i < 1 << 20; i += 4096) view.Write(i, 1); }
}

public class FalseSharingCounters
{
    private readonly long[] counters = new long[256];

    [Benchmark] public void Fast() => Count(stride: 32);
    [Benchmark] public void Slow() => Count(stride: 1);

    private void Count(int stride) => Parallel.For(0, 2, worker =>
    {
        ref long own = ref counters[64 + worker * stride];
        for (int i = 0; i < 200_000; i++) Interlocked.Increment(ref own);
    });
}

public class RepeatedSetupRegex
{
    private readonly System.Text.RegularExpressions.Regex kept = new(@"^[\w.]+@\w+\.\w+$");

    [Benchmark] public bool Fast() => kept.IsMatch("someone@example.org");
    [Benchmark] public bool Slow() => new System.Text.RegularExpressions.Regex(@"^[\w.]+@\w+\.\w+$").IsMatch("someone@example.org");
}

public class ForcedGcImport
{
    private readonly string[] names = Enumerable.Range(0, 300).Select(i => $"item {i}").ToArray();

    [Benchmark] public int Fast() => Import(tidiesUp: false);
    [Benchmark] public int Slow() => Import(tidiesUp: true);

    private int Import(bool tidiesUp)
    {
        var imported = names.Select(name => name.ToUpperInvariant()).ToList();
        if (tidiesUp)
            GC.Collect();
        return imported.Count;
    }
}

public class SystemCallsUnbuffered
{
    private readonly string path = typeof(SystemCallsUnbuffered).Assembly.Location;

    [Benchmark] public long Fast() => Checksum(bufferSize: 4096);
    [Benchmark] public long Slow() => Checksum(bufferSize: 0);

    private long Checksum(int bufferSize)
    {
        using var stream = new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.Read, bufferSize);
        long sum = 0;
        for (int i = 0; i < 200; i++)
            sum += stream.ReadByte();
        return sum;
    }
}

public class TaskOverheadPerItem
{
    private readonly int[] values = Enumerable.Range(0, 100).ToArray();

    [Benchmark] public Task<int> Fast() => Task.FromResult(values.Sum(value => value % 17));

    [Benchmark]
    public async Task<int> Slow()
    {
        int total = 0;
        foreach (int value in values)
            total += await Task.Run(() => value % 17);
        return total;
    }
}
