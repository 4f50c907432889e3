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

[MemoryDiagnoser]
public class Summing
{
    private readonly int[] numbers = Enumerable.Range(0, 1000).ToArray();

    [Benchmark(Baseline = true)]
    public int For()
    {
        int total = 0;
        for (int i = 0; i < numbers.Length; i++) total += numbers[i];
        return total;
    }

    [Benchmark]
    public int ForEach()
    {
        int total = 0;
        foreach (int number in numbers) total += number;
        return total;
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
public class Searching
{
    private readonly Dictionary<string, int> hashed = Enumerable.Range(0, 100).ToDictionary(i => $"key{i}");
    private readonly SortedList<string, int> sorted = new(Enumerable.Range(0, 100).ToDictionary(i => $"key{i}"), StringComparer.Ordinal);

    [Benchmark(Baseline = true)] public int Hashed() => hashed["key42"];
    [Benchmark] public int Sorted() => sorted["key42"];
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
