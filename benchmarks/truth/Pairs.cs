// Pairs of methods that are shaped like real code. In each class, A is the baseline and B the alternative.
using System.Buffers;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Globalization;
using System.IO.Compression;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Threading.Channels;
using BenchmarkDotNet.Attributes;

public record Order(int Id, string Customer, decimal Price, int Quantity);

public static class Data
{
    public static List<Order> Orders(int count) =>
        Enumerable.Range(0, count).Select(i => new Order(i * 7919 % 10007, $"customer{i % 37}", 1 + i % 90 * 0.25m, 1 + i % 5)).ToList();

    public static string[] Lines(int count) => Orders(count).Select(o => FormattableString.Invariant($"{o.Id},{o.Customer},{o.Price},{o.Quantity}")).ToArray();

    /// <summary>Stands for work that is worth caching or handing to another thread.</summary>
    public static long Score(long seed, int rounds)
    {
        for (int i = 0; i < rounds; i++) seed = (seed ^ (seed >> 13) ^ i) * 1099511628211;
        return seed;
    }
}

// Caches

public class MemoizedScore
{
    private readonly Dictionary<int, long> cache = [];
    private int next;

    [Benchmark(Baseline = true)] public long A() => Data.Score(next++ % 500, 60);

    [Benchmark]
    public long B()
    {
        int key = next++ % 500;
        if (!cache.TryGetValue(key, out long score)) cache[key] = score = Data.Score(key, 60);
        return score;
    }
}

public class CacheClearedWhenFull
{
    private readonly Dictionary<int, long> cache = [];
    private int next;

    [Benchmark(Baseline = true)] public long A() => Data.Score(next++ / 3, 400);

    [Benchmark]
    public long B()
    {
        int key = next++ / 3;
        if (cache.TryGetValue(key, out long score)) return score;
        if (cache.Count == 50_000) cache.Clear();
        return cache[key] = Data.Score(key, 400);
    }
}

public class CacheRebuiltEveryNthRead
{
    private readonly List<Order> orders = Data.Orders(8000);
    private Dictionary<string, decimal> totals = [];
    private int reads;

    [Benchmark(Baseline = true)] public long A() => Read(rebuildEvery: 20_000);
    [Benchmark] public long B() => Read(rebuildEvery: 4000);

    private long Read(int rebuildEvery)
    {
        if (reads++ % rebuildEvery == 0)
            totals = orders.OrderBy(o => o.Id).GroupBy(o => o.Customer).ToDictionary(g => g.Key, g => g.Sum(o => o.Price * o.Quantity));
        return Data.Score((long)totals[orders[reads % 37].Customer], 500);
    }
}

public class CacheExpiringByClock
{
    private long loadedAt, settings;

    [Benchmark(Baseline = true)] public long A() => Data.Score(settings, 2000);

    [Benchmark]
    public long B()
    {
        if (Environment.TickCount64 - loadedAt > 80)
        {
            settings = Data.Score(loadedAt, 12_000_000);
            loadedAt = Environment.TickCount64;
        }
        return Data.Score(settings, 2000);
    }
}

public class LeastRecentlyUsed
{
    private readonly Dictionary<int, LinkedListNode<int>> nodes = [];
    private readonly LinkedList<int> byUse = [];
    private readonly List<int> plain = [];
    private readonly Random random = new(1);

    [Benchmark(Baseline = true)]
    public long A()
    {
        int key = random.Next(1200);
        if (!plain.Remove(key) && plain.Count == 1000) plain.RemoveAt(0);
        plain.Add(key);
        return plain.Count;
    }

    [Benchmark]
    public long B()
    {
        int key = random.Next(1200);
        if (nodes.TryGetValue(key, out var node)) byUse.Remove(node);
        else if (nodes.Count == 1000)
        {
            nodes.Remove(byUse.First!.Value);
            byUse.RemoveFirst();
        }
        nodes[key] = byUse.AddLast(key);
        return nodes.Count;
    }
}

public class ConcurrentOrLocked
{
    private readonly ConcurrentDictionary<string, int> concurrent = [];
    private readonly Dictionary<string, int> locked = [];
    private readonly string[] keys = Data.Lines(200);

    [Benchmark(Baseline = true)]
    public long A()
    {
        long total = 0;
        foreach (string key in keys)
        {
            lock (locked)
            {
                if (!locked.TryGetValue(key, out int length)) locked[key] = length = key.Length;
                total += length;
            }
        }
        return total;
    }

    [Benchmark] public long B() => keys.Sum(key => concurrent.GetOrAdd(key, k => k.Length));
}

public class IndexResortedInBatches
{
    private readonly List<int> sorted = [];
    private readonly Random random = new(2);

    [Benchmark(Baseline = true)]
    public long A()
    {
        if (sorted.Count == 4000) sorted.Clear();
        int value = random.Next(), place = sorted.BinarySearch(value);
        sorted.Insert(place < 0 ? ~place : place, value);
        return sorted.Count;
    }

    [Benchmark]
    public long B()
    {
        sorted.Add(random.Next());
        if (sorted.Count < 200_000) return 0;
        sorted.Sort();
        sorted.Clear();
        return 1;
    }
}

// Pools and buffers

public class RentedOrNewArray
{
    private readonly string text = string.Join('\n', Data.Lines(200));

    [Benchmark(Baseline = true)] public long A() => Encoding.UTF8.GetBytes(text).AsSpan().Count((byte)',');

    [Benchmark]
    public long B()
    {
        byte[] buffer = ArrayPool<byte>.Shared.Rent(text.Length * 3);
        int commas = buffer.AsSpan(0, Encoding.UTF8.GetBytes(text, buffer)).Count((byte)',');
        ArrayPool<byte>.Shared.Return(buffer);
        return commas;
    }
}

public class ReusedBuilder
{
    private readonly List<Order> orders = Data.Orders(30);
    private readonly StringBuilder shared = new();

    [Benchmark(Baseline = true)] public long A() => Write(new StringBuilder());
    [Benchmark] public long B() => Write(shared.Clear());

    private long Write(StringBuilder text)
    {
        foreach (Order order in orders) text.Append(order.Customer).Append(':').Append(order.Id).AppendLine();
        return text.ToString().Length;
    }
}

public class PooledMessages
{
    private sealed class Message { public readonly long[] Fields = new long[64]; }
    private readonly ConcurrentBag<Message> pool = [];

    [Benchmark(Baseline = true)] public long A() => Fill(new Message());

    [Benchmark]
    public long B()
    {
        if (!pool.TryTake(out Message? message)) message = new Message();
        long result = Fill(message);
        pool.Add(message);
        return result;
    }

    private static long Fill(Message message)
    {
        for (int i = 0; i < message.Fields.Length; i++) message.Fields[i] = Data.Score(i, 2);
        return message.Fields.Max();
    }
}

public class LargeBuffers
{
    private readonly byte[] chunk = new byte[4096];
    private readonly MemoryStream kept = new();

    [Benchmark(Baseline = true)] public long A() => Fill(new MemoryStream());

    [Benchmark]
    public long B()
    {
        kept.SetLength(0);
        return Fill(kept);
    }

    private long Fill(MemoryStream stream)
    {
        for (int i = 0; i < 60; i++) stream.Write(chunk);
        return stream.Length;
    }
}

public class PresizedList
{
    private readonly List<Order> orders = Data.Orders(2000);

    [Benchmark(Baseline = true)] public long A() => Collect([]);
    [Benchmark] public long B() => Collect(new List<decimal>(orders.Count));

    private long Collect(List<decimal> totals)
    {
        foreach (Order order in orders) totals.Add(order.Price * order.Quantity);
        return totals.Count;
    }
}

public class CompressedWhenFull
{
    private readonly byte[][] records = Data.Lines(500).Select(Encoding.UTF8.GetBytes).ToArray();
    private readonly MemoryStream pending = new();
    private int next;

    [Benchmark(Baseline = true)] public long A() => Append(limit: 16_000);
    [Benchmark] public long B() => Append(limit: 3_000_000);

    private long Append(int limit)
    {
        pending.Write(records[next++ % records.Length]);
        if (pending.Length < limit) return 0;
        using (var zip = new GZipStream(Stream.Null, CompressionLevel.Optimal)) pending.WriteTo(zip);
        pending.SetLength(0);
        return 1;
    }
}

public class CompactedLog
{
    private readonly Dictionary<int, long> inPlace = [];
    private List<(int Key, long Value)> log = [];
    private int next;

    [Benchmark(Baseline = true)] public long A() => inPlace[next++ % 5000] = Data.Score(next, 100);

    [Benchmark]
    public long B()
    {
        log.Add((next++ % 5000, Data.Score(next, 100)));
        if (log.Count > 200_000) log = log.GroupBy(entry => entry.Key).Select(group => group.Last()).ToList();
        return log.Count;
    }
}

public class RecentHistory
{
    private readonly Queue<string> history = [];
    private int next;

    [Benchmark(Baseline = true)] public long A() => Remember(100);
    [Benchmark] public long B() => Remember(100_000);

    private long Remember(int most)
    {
        history.Enqueue($"request {next++} from {next % 97}");
        return history.Count > most ? history.Dequeue().Length : 0;
    }
}

// Loggers

public class GuardedLogging
{
    private readonly List<Order> orders = Data.Orders(50);
    public bool IsDebug = false;

    [Benchmark(Baseline = true)]
    public long A()
    {
        long total = 0;
        foreach (Order order in orders)
        {
            Debug($"Pricing order {order.Id} for {order.Customer}");
            total += (long)(order.Price * order.Quantity);
        }
        return total;
    }

    [Benchmark]
    public long B()
    {
        long total = 0;
        foreach (Order order in orders)
        {
            if (IsDebug) Debug($"Pricing order {order.Id} for {order.Customer}");
            total += (long)(order.Price * order.Quantity);
        }
        return total;
    }

    private void Debug(string message)
    {
        if (IsDebug) Console.Error.WriteLine(message);
    }
}

public class FlushedFileLog
{
    private readonly StreamWriter writer = new(new FileStream(Path.GetTempFileName(), FileMode.Create, FileAccess.Write, FileShare.None, 65536, FileOptions.DeleteOnClose));
    private int lines;

    [Benchmark(Baseline = true)] public long A() => Log(flushEvery: 1);
    [Benchmark] public long B() => Log(flushEvery: 1000);

    private long Log(int flushEvery)
    {
        writer.WriteLine($"{lines} info: the order was shipped");
        if (++lines % flushEvery == 0) writer.Flush();
        if (lines % 5000 == 0) writer.BaseStream.Position = 0;
        return lines;
    }
}

public class BatchedShipping
{
    private readonly List<string> batch = [];
    private int next;

    [Benchmark(Baseline = true)] public long A() => Log(size: 1000);
    [Benchmark] public long B() => Log(size: 20_000);

    private long Log(int size)
    {
        batch.Add($"event {Data.Score(next++, 500)}");
        if (batch.Count < size) return 0;
        // This stands for a request to a log server, which takes as long for any batch.
        Thread.Sleep(8);
        batch.Clear();
        return 1;
    }
}

public class QueuedLogger
{
    private readonly BlockingCollection<int> queue = new(200_000);
    private int next;

    [GlobalSetup]
    public void Setup() => new Thread(() => { foreach (int id in queue.GetConsumingEnumerable()) Format(id); }) { IsBackground = true }.Start();

    [Benchmark(Baseline = true)] public long A() => Format(next++);

    [Benchmark]
    public long B()
    {
        queue.Add(next++);
        return next;
    }

    private static long Format(int id) => $"event {Data.Score(id, 3000)}".Length;
}

public class SampledMetrics
{
    private readonly List<double> samples = [];
    private readonly long[] buckets = new long[64];
    private readonly Random random = new(3);

    [Benchmark(Baseline = true)]
    public long A()
    {
        samples.Add(random.NextDouble() * 1000);
        if (samples.Count < 100_000) return 0;
        samples.Sort();
        double p99 = samples[99_000];
        samples.Clear();
        return (long)p99;
    }

    [Benchmark] public long B() => ++buckets[(int)(Math.Log(1 + random.NextDouble() * 1000) * 8)];
}

// LINQ and interfaces

public class QueryOrLoop
{
    private readonly IEnumerable<Order> orders = Data.Orders(500);

    [Benchmark(Baseline = true)] public long A() => orders.Where(o => o.Quantity > 2).Select(o => (long)o.Id * o.Quantity).Sum();

    [Benchmark]
    public long B()
    {
        long total = 0;
        foreach (Order order in orders)
        {
            if (order.Quantity > 2) total += (long)order.Id * order.Quantity;
        }
        return total;
    }
}

public class GroupedTotals
{
    private readonly IReadOnlyList<Order> orders = Data.Orders(1000);

    [Benchmark(Baseline = true)] public long A() => orders.GroupBy(o => o.Customer).ToDictionary(g => g.Key, g => g.Sum(o => o.Quantity)).Count;

    [Benchmark]
    public long B()
    {
        var totals = new Dictionary<string, int>();
        foreach (Order order in orders) totals[order.Customer] = totals.GetValueOrDefault(order.Customer) + order.Quantity;
        return totals.Count;
    }
}

public class TopTen
{
    private readonly IList<Order> orders = Data.Orders(3000);

    [Benchmark(Baseline = true)] public long A() => orders.OrderByDescending(o => o.Id).ToList().Take(10).Sum(o => o.Id);
    [Benchmark] public long B() => orders.OrderByDescending(o => o.Id).Take(10).Sum(o => o.Id);
}

public class KnownCustomers
{
    private readonly List<Order> orders = Data.Orders(300);
    private readonly ICollection<string> list = Data.Orders(20).Select(o => o.Customer).ToList(), set = Data.Orders(20).Select(o => o.Customer).ToHashSet();

    [Benchmark(Baseline = true)] public long A() => orders.Count(o => list.Contains(o.Customer));
    [Benchmark] public long B() => orders.Count(o => set.Contains(o.Customer));
}

public class WalkedTree
{
    private sealed record Node(int Value, Node[] Children);
    private readonly Node root = Grow(5);

    private static Node Grow(int depth) => new(depth, depth == 0 ? [] : [Grow(depth - 1), Grow(depth - 1), Grow(depth - 1)]);
    private static IEnumerable<Node> Walk(Node node) => node.Children.SelectMany(Walk).Prepend(node);

    [Benchmark(Baseline = true)] public long A() => Walk(root).Sum(node => node.Value);

    [Benchmark]
    public long B()
    {
        long total = 0;
        var waiting = new Stack<Node>([root]);
        while (waiting.TryPop(out Node? node))
        {
            total += node.Value;
            foreach (Node child in node.Children) waiting.Push(child);
        }
        return total;
    }
}

// Setups of different lengths, which call code that both methods share, and with the type that only A uses

public abstract class PricingRules(int setupMs)
{
    private interface IRule { int Apply(int cents); }
    private sealed class Discount : IRule { public int Apply(int cents) => cents - (cents >> 4); }
    private sealed class Rebate : IRule { public int Apply(int cents) => cents - (cents >> 4); }

    private readonly IRule discount = new Discount(), rebate = new Rebate();
    private readonly int[] prices = Enumerable.Range(100, 400).ToArray();

    [GlobalSetup]
    public void Setup()
    {
        for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start).TotalMilliseconds < setupMs;) A();
    }

    [Benchmark(Baseline = true)] public long A() => Total(discount);
    [Benchmark] public long B() => Total(rebate);

    private long Total(IRule rule)
    {
        long total = 0;
        foreach (int price in prices) total += Price(rule, price);
        return total;
    }

    private static int Price(IRule rule, int cents) => rule.Apply(rule.Apply(rule.Apply(cents)));
}

public class RulesWithoutSetup() : PricingRules(0);
public class RulesAfter10Ms() : PricingRules(10);
public class RulesAfter60Ms() : PricingRules(60);
public class RulesAfter500Ms() : PricingRules(500);

public class CheckedInSetup
{
    private readonly Order[] orders = [.. Data.Orders(1000)];

    [GlobalSetup]
    public void Setup()
    {
        for (int i = 0; i < 2000; i++) if (A() != 400) throw new InvalidOperationException();
    }

    [Benchmark(Baseline = true)] public long A() => orders.Count(o => o.Quantity > 3);
    [Benchmark] public long B() => orders.Count(o => o.Quantity < 3);
}

// Text

public class SplitOrSpan
{
    private readonly string[] lines = Data.Lines(100);

    [Benchmark(Baseline = true)] public long A() => lines.Sum(line => int.Parse(line.Split(',')[3], CultureInfo.InvariantCulture));
    [Benchmark] public long B() => lines.Sum(line => int.Parse(line.AsSpan(line.LastIndexOf(',') + 1), CultureInfo.InvariantCulture));
}

public class CompiledRegex
{
    private const string Pattern = @"^(\d+),(\w+),([\d.]+),\d$";
    private readonly string[] lines = Data.Lines(50);
    private readonly Regex interpreted = new(Pattern), compiled = new(Pattern, RegexOptions.Compiled);

    [Benchmark(Baseline = true)] public long A() => lines.Sum(line => interpreted.Match(line).Groups[2].Length);
    [Benchmark] public long B() => lines.Sum(line => compiled.Match(line).Groups[2].Length);
}

public class JsonReading
{
    private readonly string json = JsonSerializer.Serialize(Data.Orders(40));

    [Benchmark(Baseline = true)] public long A() => JsonSerializer.Deserialize<List<Order>>(json)!.Sum(o => o.Quantity);

    [Benchmark]
    public long B()
    {
        using var document = JsonDocument.Parse(json);
        return document.RootElement.EnumerateArray().Sum(order => order.GetProperty("Quantity").GetInt32());
    }
}

public class InvalidInput
{
    private readonly string[] fields = Enumerable.Range(0, 200).Select(i => i % 50 == 0 ? "n/a" : $"{i * 31}").ToArray();

    [Benchmark(Baseline = true)]
    public long A()
    {
        long total = 0;
        foreach (string field in fields)
        {
            try { total += int.Parse(field); }
            catch (FormatException) { total--; }
        }
        return total;
    }

    [Benchmark] public long B() => fields.Sum(field => int.TryParse(field, out int value) ? value : -1);
}

public class Fingerprints
{
    private readonly byte[][] records = Data.Lines(20).Select(Encoding.UTF8.GetBytes).ToArray();

    [Benchmark(Baseline = true)]
    public long A()
    {
        long total = 0;
        foreach (byte[] record in records)
        {
            using var sha = SHA256.Create();
            total += sha.ComputeHash(record)[0];
        }
        return total;
    }

    [Benchmark] public long B() => records.Sum(record => SHA256.HashData(record)[0]);
}

// Async pipelines and threads

public class CachedAsyncLookups
{
    private readonly Dictionary<int, Order> orders = Data.Orders(100).Select((order, i) => (i, order)).ToDictionary();

    private async Task<Order> FindTask(int id) => orders.TryGetValue(id, out Order? order) ? order : await Load();
    private async ValueTask<Order> FindValue(int id) => orders.TryGetValue(id, out Order? order) ? order : await Load();
    private static Task<Order> Load() => Task.Run(() => Data.Orders(1)[0]);

    [Benchmark(Baseline = true)]
    public async Task<long> A()
    {
        long total = 0;
        for (int id = 0; id < 100; id++) total += (await FindTask(id)).Quantity;
        return total;
    }

    [Benchmark]
    public async Task<long> B()
    {
        long total = 0;
        for (int id = 0; id < 100; id++) total += (await FindValue(id)).Quantity;
        return total;
    }
}

public class StreamedLines
{
    private readonly byte[] bytes = Encoding.UTF8.GetBytes(string.Join('\n', Data.Lines(300)));

    private async IAsyncEnumerable<string> Read()
    {
        using var reader = new StreamReader(new MemoryStream(bytes));
        while (await reader.ReadLineAsync() is { } line) yield return line;
    }

    [Benchmark(Baseline = true)]
    public async Task<long> A()
    {
        long length = 0;
        await foreach (string line in Read()) length += line.Length;
        return length;
    }

    [Benchmark]
    public async Task<long> B()
    {
        using var reader = new StreamReader(new MemoryStream(bytes));
        return (await reader.ReadToEndAsync()).Split('\n').Sum(line => line.Length);
    }
}

public class ChannelStages
{
    [Benchmark(Baseline = true)] public Task<long> A() => Pump(items: 200, passes: 1);
    [Benchmark] public Task<long> B() => Pump(items: 200, passes: 2);

    private static async Task<long> Pump(int items, int passes)
    {
        var channel = Channel.CreateUnbounded<int>();
        Task<long> consumer = Task.Run(async () =>
        {
            long total = 0;
            await foreach (int item in channel.Reader.ReadAllAsync())
                for (int pass = 0; pass < passes; pass++) total |= Data.Score(item, 3000);
            return total;
        });
        for (int i = 0; i < items; i++) await channel.Writer.WriteAsync(i);
        channel.Writer.Complete();
        return await consumer;
    }
}

public class RequestsInTurnOrTogether
{
    private static async Task<long> Fetch(int id)
    {
        await Task.Delay(4);
        return Data.Score(id, 1000);
    }

    [Benchmark(Baseline = true)]
    public async Task<long> A()
    {
        long total = 0;
        for (int id = 0; id < 4; id++) total ^= await Fetch(id);
        return total;
    }

    [Benchmark] public async Task<long> B() => (await Task.WhenAll(Enumerable.Range(0, 4).Select(Fetch))).Aggregate((a, b) => a ^ b);
}

public class OffloadedWork
{
    [Benchmark(Baseline = true)] public Task<long> A() => Task.FromResult(Data.Score(1, 200_000));
    [Benchmark] public async Task<long> B() => await Task.Run(() => Data.Score(1, 200_000));
}

public class UnawaitedAudit
{
    private readonly SemaphoreSlim room = new(50_000);

    [Benchmark(Baseline = true)]
    public long A()
    {
        Data.Score(2, 20_000);
        return Data.Score(1, 5000);
    }

    [Benchmark]
    public long B()
    {
        room.Wait();
        _ = Task.Run(() =>
        {
            Data.Score(2, 20_000);
            room.Release();
        });
        return Data.Score(1, 5000);
    }
}
