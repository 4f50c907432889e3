// Seven pairs of different kinds, for timing the whole command beside BenchmarkDotNet's.
using System.Numerics;
using System.Text;
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromAssembly(typeof(Program).Assembly).Run(args);

[MemoryDiagnoser]
public class Nanoseconds
{
    public uint Value = 0xDEADBEEF;

    [Benchmark(Baseline = true)]
    public int Loop()
    {
        int bits = 0;
        for (uint rest = Value; rest != 0; rest &= rest - 1) bits++;
        return bits;
    }

    [Benchmark] public int Instruction() => BitOperations.PopCount(Value);
}

/// <summary>Follows links through 4 MB, in order and at random.</summary>
[MemoryDiagnoser]
public class Chasing
{
    private const int Lines = 1 << 16;
    private readonly int[] ordered = Linked(shuffled: false), scattered = Linked(shuffled: true);
    private int position;

    [Benchmark(Baseline = true)] public int Ordered() => Follow(ordered);
    [Benchmark] public int Scattered() => Follow(scattered);

    private int Follow(int[] next)
    {
        int at = position;
        for (int i = 0; i < 1000; i++) at = next[at];
        return position = at;
    }

    private static int[] Linked(bool shuffled)
    {
        int[] order = Enumerable.Range(0, Lines).Select(line => line * 16).ToArray(), next = new int[Lines * 16];
        if (shuffled) new Random(1).Shuffle(order);
        for (int i = 0; i < Lines; i++) next[order[i]] = order[(i + 1) % Lines];
        return next;
    }
}

[MemoryDiagnoser]
public class Allocating
{
    private readonly string[] words = Enumerable.Range(0, 20).Select(i => $"word{i}").ToArray();

    [Benchmark(Baseline = true)] public string Join() => string.Join(' ', words);
    [Benchmark] public string Builder() => new StringBuilder().AppendJoin(' ', words).ToString();
}

[MemoryDiagnoser]
public class Threads
{
    private readonly long[] hashes = new long[8];

    [Benchmark(Baseline = true)] public void Serial() { for (int part = 0; part < hashes.Length; part++) Hash(part); }
    [Benchmark] public void InParallel() => Parallel.For(0, hashes.Length, Hash);

    private void Hash(int part)
    {
        long hash = part;
        for (int i = 0; i < 50_000; i++) hash = (hash ^ i) * 1099511628211;
        hashes[part] = hash;
    }
}

[MemoryDiagnoser]
public class Awaiting
{
    [Benchmark(Baseline = true)] public async Task Yield() => await Task.Yield();
    [Benchmark] public Task<int> Pool() => Task.Run(() => 42);
}

[MemoryDiagnoser]
public class Milliseconds
{
    private readonly int[] source = Enumerable.Range(0, 250_000).Select(i => (int)(i * 2654435761 >> 7)).ToArray();

    [Benchmark(Baseline = true)]
    public int Sort()
    {
        int[] copy = [.. source];
        Array.Sort(copy);
        return copy[0];
    }

    [Benchmark] public int OrderBy() => source.OrderBy(n => n).ToArray()[0];
}

[MemoryDiagnoser]
public class Surviving
{
    private readonly object[] ring = new object[200_000];
    private int position;

    [Benchmark(Baseline = true)] public object Dropped() => new int[8];
    [Benchmark] public object Kept() => ring[position = (position + 1) % ring.Length] = new int[8];
}
