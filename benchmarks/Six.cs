// Six ways to add up a list, of which five do the same work. Equal cases take the longest to get a verdict.
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromAssembly(typeof(Program).Assembly).Run(args);

[MemoryDiagnoser]
public class Totals
{
    private readonly List<string> words = [.. Enumerable.Range(0, 500).Select(i => $"word{i}")];
    private readonly Dictionary<string, int> prices = Enumerable.Range(0, 500).ToDictionary(i => $"word{i}");

    [Benchmark(Baseline = true)] public long First() => Total();
    [Benchmark] public long Second() => Total();
    [Benchmark] public long Third() => Total();
    [Benchmark] public long Fourth() => Total();
    [Benchmark] public long Fifth() => Total();
    [Benchmark] public long LookedUpTwice() => words.Where(prices.ContainsKey).Sum(word => (long)prices[word]);

    private long Total()
    {
        long total = 0;
        foreach (string word in words)
            if (prices.TryGetValue(word, out int price)) total += price;
        return total;
    }
}
