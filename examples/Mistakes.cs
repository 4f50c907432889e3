// Usual mistakes, each beside the fix that `explain` advises.
//   jitlens explain examples/Mistakes.cs --filter 'Split.*'
using System.Collections.Immutable;
using System.Reflection;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using BenchmarkDotNet.Attributes;

public record Item(int Id, string Name);

public abstract class Sample
{
    protected readonly List<Item> items = Enumerable.Range(0, 200).Select(i => new Item(i, $"Item number {i}")).ToList();
    protected readonly string[] rows = Enumerable.Range(0, 50).Select(i => $"{i + 100},Item number {i},{i % 7}").ToArray();
}

public class GrowingList : Sample
{
    [Benchmark] public object Fast() => Fill(new List<Guid>(items.Count));
    [Benchmark] public object Slow() => Fill([]);

    private List<Guid> Fill(List<Guid> ids)
    {
        for (int i = 0; i < 130; i++)
            ids.Add(Guid.Empty); // Mistake
        return ids;
    }
}

public class GrowingDictionary : Sample
{
    [Benchmark] public object Fast() => Fill(new Dictionary<int, int>(items.Count));
    [Benchmark] public object Slow() => Fill([]);

    private Dictionary<int, int> Fill(Dictionary<int, int> lengths)
    {
        foreach (var item in items)
            lengths[item.Id] = item.Name.Length; // Mistake
        return lengths;
    }
}

public class GrowingStream
{
    private readonly byte[] chunk = new byte[500];

    [Benchmark] public long Fast() => Fill(new MemoryStream(17_000));
    [Benchmark] public long Slow() => Fill(new MemoryStream());

    private long Fill(MemoryStream stream)
    {
        for (int i = 0; i < 34; i++)
            stream.Write(chunk); // Mistake
        return stream.Length;
    }
}

public class ResizedArray : Sample
{
    [Benchmark]
    public int Fast()
    {
        var ids = new List<int>();
        foreach (var item in items) ids.Add(item.Id);
        return ids.Count;
    }

    [Benchmark]
    public int Slow()
    {
        int[] ids = [];
        foreach (var item in items)
        {
            Array.Resize(ref ids, ids.Length + 1); // Mistake
            ids[^1] = item.Id;
        }
        return ids.Length;
    }
}

public class Concatenation : Sample
{
    [Benchmark]
    public string Fast()
    {
        var text = new StringBuilder();
        foreach (var row in rows) text.Append(row);
        return text.ToString();
    }

    [Benchmark]
    public string Slow()
    {
        string text = "";
        foreach (var row in rows)
            text += row; // Mistake
        return text;
    }
}

public class Split : Sample
{
    [Benchmark]
    public int Fast()
    {
        int total = 0;
        foreach (var row in rows) total += int.Parse(row.AsSpan(0, row.IndexOf(',')));
        return total;
    }

    [Benchmark]
    public int Slow()
    {
        int total = 0;
        foreach (var row in rows)
        {
            var fields = row.Split(','); // Mistake
            total += int.Parse(fields[0]);
        }
        return total;
    }
}

public class Substring : Sample
{
    [Benchmark] public int Fast() => rows.Count(row => row.AsSpan(4).SequenceEqual("Item number 7,0"));
    [Benchmark] public int Slow() => rows.Count(row => row.Substring(4) == "Item number 7,0"); // Mistake
}

public class ChangedCase : Sample
{
    [Benchmark] public int Fast() => items.Count(item => item.Name.Equals("item number 7", StringComparison.OrdinalIgnoreCase));
    [Benchmark] public int Slow() => items.Count(item => item.Name.ToLower() == "item number 7"); // Mistake
}

public class CharArray : Sample
{
    [Benchmark] public int Fast() => rows.Sum(row => row[^1]);
    [Benchmark] public int Slow() => rows.Sum(row => row.ToCharArray()[^1]); // Mistake
}

public class Format : Sample
{
    private readonly StringBuilder text = new();

    [Benchmark]
    public int Fast()
    {
        text.Clear();
        foreach (var item in items) text.Append($"{item.Id}: {item.Name}");
        return text.Length;
    }

    [Benchmark]
    public int Slow()
    {
        text.Clear();
        foreach (var item in items)
            text.Append(string.Format("{0}: {1}", item.Id, item.Name)); // Mistake
        return text.Length;
    }
}

public class EncodedBytes
{
    private readonly string text = new('x', 4000);
    private readonly byte[] buffer = new byte[4000];

    [Benchmark] public int Fast() => Encoding.UTF8.GetBytes(text, buffer);
    [Benchmark] public byte[] Slow() => Encoding.UTF8.GetBytes(text); // Mistake
}

public class CopiedSequence
{
    private readonly List<decimal> prices = Enumerable.Range(0, 1000).Select(i => (decimal)i).ToList();

    [Benchmark] public int Fast() => FirstAbove(prices);
    [Benchmark] public int Slow() => FirstAbove(prices.ToList()); // Mistake

    private static int FirstAbove(List<decimal> all) => all.FindIndex(price => price > 10);
}

public class ImmutableChanges
{
    [Benchmark]
    public int Fast()
    {
        var squares = ImmutableList.CreateBuilder<int>();
        for (int i = 0; i < 200; i++) squares.Add(i * i);
        return squares.ToImmutable().Count;
    }

    [Benchmark]
    public int Slow()
    {
        var squares = ImmutableList<int>.Empty;
        for (int i = 0; i < 200; i++)
            squares = squares.Add(i * i); // Mistake
        return squares.Count;
    }
}

public class Closure
{
    private readonly System.Collections.Concurrent.ConcurrentDictionary<int, int> cache = [];

    [Benchmark] public int Fast() => Enumerable.Range(0, 100).Sum(Lookup);
    [Benchmark] public int Slow() => Enumerable.Range(0, 100).Sum(Capturing);

    private int Lookup(int id) => cache.GetOrAdd(id, static (key, offset) => key + offset, id);
    private int Capturing(int id) => cache.GetOrAdd(id, key => key + id); // Mistake
}

public class BoxedEnumerator
{
    private readonly HashSet<int>[] sets = Enumerable.Range(0, 100).Select(i => new HashSet<int> { i }).ToArray();

    [Benchmark]
    public int Fast()
    {
        int total = 0;
        foreach (var set in sets)
            foreach (int each in set) total += each;
        return total;
    }

    [Benchmark]
    public int Slow()
    {
        int total = 0;
        foreach (var set in sets) total += Sum(set);
        return total;
    }

    // Where many callers pass different types, the JIT cannot remove the enumerator. This attribute has that effect.
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.AggressiveOptimization)]
    private static int Sum(IEnumerable<int> numbers)
    {
        int total = 0;
        foreach (int each in numbers) total += each; // Mistake
        return total;
    }
}

public class CompletedTask : Sample
{
    private ValueTask<Item> FindValue(int id) => new(items[id]);
    private Task<Item> FindTask(int id) => Task.FromResult(items[id]); // Mistake

    [Benchmark]
    public async ValueTask<int> Fast()
    {
        int total = 0;
        for (int id = 0; id < items.Count; id++) total += (await FindValue(id)).Id;
        return total;
    }

    [Benchmark]
    public async ValueTask<int> Slow()
    {
        int total = 0;
        for (int id = 0; id < items.Count; id++) total += (await FindTask(id)).Id;
        return total;
    }
}

public class NewRegex : Sample
{
    private static readonly Regex Pattern = new(@"^\d+,(\w+ ?)+,\d$");

    [Benchmark] public bool Fast() => Pattern.IsMatch(rows[7]);
    [Benchmark] public bool Slow() => new Regex(@"^\d+,(\w+ ?)+,\d$").IsMatch(rows[7]); // Mistake
}

public class NewSerializerOptions : Sample
{
    private static readonly JsonSerializerOptions Options = new() { Converters = { new System.Text.Json.Serialization.JsonStringEnumConverter() } };

    [Benchmark] public string Fast() => JsonSerializer.Serialize(items[7], Options);

    [Benchmark]
    public string Slow()
    {
        var options = new JsonSerializerOptions { Converters = { new System.Text.Json.Serialization.JsonStringEnumConverter() } };
        return JsonSerializer.Serialize(items[7], options); // Mistake
    }
}

public class ReflectionLookup
{
    [System.ComponentModel.Description("An order")] private sealed class Described;
    private static readonly string Cached = Describe();

    private static string Describe() => typeof(Described).GetCustomAttribute<System.ComponentModel.DescriptionAttribute>()!.Description; // Mistake

    [Benchmark] public string Fast() => Cached + Environment.CurrentManagedThreadId;
    [Benchmark] public string Slow() => Describe() + Environment.CurrentManagedThreadId;
}

// No request is sent, so this shows only what it costs to build the client.
public class EnumValues
{
    private static readonly DayOfWeek[] days = Enum.GetValues<DayOfWeek>();

    [Benchmark] public int Fast() => Enumerable.Range(0, 100).Sum(i => (int)days[i % 7]);
    [Benchmark] public int Slow() => Enumerable.Range(0, 100).Sum(i => (int)Enum.GetValues<DayOfWeek>()[i % 7]); // Mistake
}

public class NewHttpClient
{
    private static readonly HttpClient Shared = new();

    [Benchmark] public string Fast() => Shared.Timeout.ToString();

    [Benchmark]
    public string Slow()
    {
        using var client = new HttpClient(); // Mistake
        return client.Timeout.ToString();
    }
}

public class NewRandom
{
    [Benchmark] public int Fast() => Random.Shared.Next(6) + Random.Shared.Next(6);
    [Benchmark] public int Slow() => new Random().Next(6) + new Random().Next(6); // Mistake
}

public class LinearContains : Sample
{
    private readonly List<string> list = Enumerable.Range(0, 200).Select(i => $"Item number {2 * i}").ToList();
    private readonly HashSet<string> set = Enumerable.Range(0, 200).Select(i => $"Item number {2 * i}").ToHashSet();

    [Benchmark] public int Fast() => items.Count(item => set.Contains(item.Name));
    [Benchmark] public int Slow() => items.Count(item => list.Contains(item.Name)); // Mistake
}

public class LinearLookup : Sample
{
    [Benchmark]
    public int Fast()
    {
        var byId = items.ToDictionary(item => item.Id);
        int total = 0;
        for (int id = 0; id < items.Count; id++) total += byId[id].Name.Length;
        return total;
    }

    [Benchmark]
    public int Slow()
    {
        int total = 0;
        for (int id = 0; id < items.Count; id++)
            total += items.First(item => item.Id == id).Name.Length; // Mistake
        return total;
    }
}

public class RepeatedEnumeration : Sample
{
    [Benchmark]
    public int Fast()
    {
        int total = 0;
        foreach (var item in items.Where(item => item.Id % 4 == 0)) total += item.Name.Length;
        return total;
    }

    [Benchmark]
    public int Slow()
    {
        var chosen = items.Where(item => item.Id % 4 == 0);
        int total = 0;
        for (int i = 0; i < chosen.Count(); i++) total += chosen.ElementAt(i).Name.Length; // Mistake
        return total;
    }
}

public class Sorting : Sample
{
    [Benchmark] public object? Fast() => items.MinBy(item => item.Id * 7919 % 211);
    [Benchmark] public object? Slow() => items.OrderBy(item => item.Id * 7919 % 211).ToList()[0]; // Mistake
}

public class DoubleLookup : Sample
{
    private readonly Dictionary<string, int> ids;

    public DoubleLookup() => ids = items.ToDictionary(item => item.Name, item => item.Id);

    [Benchmark] public int Fast() => ids.TryGetValue(items[7].Name, out int id) ? id : -1;
    [Benchmark] public int Slow() => ids.ContainsKey(items[7].Name) ? ids[items[7].Name] : -1; // Mistake
}

public class InterpretedRegex : Sample
{
    private static readonly Regex Compiled = new(@"\w+ \d+,\d$", RegexOptions.Compiled), Interpreted = new(@"\w+ \d+,\d$");

    [Benchmark] public bool Fast() => Compiled.IsMatch(rows[7]);
    [Benchmark] public bool Slow() => Interpreted.IsMatch(rows[7]); // Mistake
}

public class DecimalArithmetic : Sample
{
    [Benchmark] public long Fast() => items.Sum(item => item.Id * 10_000L / 119);
    [Benchmark] public decimal Slow() => items.Sum(item => item.Id / 1.19m); // Mistake
}

public class CapturedStack
{
    [Benchmark] public string Fast() => Entry("saved");
    [Benchmark] public string Slow() => Entry("saved", new System.Diagnostics.StackFrame().GetMethod()!.Name); // Mistake

    private static string Entry(string text, [System.Runtime.CompilerServices.CallerMemberName] string caller = "") =>
        $"{caller}: {text}";
}

public class CopiedBlock
{
    private readonly byte[] message = new byte[100_000], buffer = new byte[100_000];

    [Benchmark] public int Fast() => message.AsSpan(0, 1000).Count((byte)'\n');

    [Benchmark]
    public int Slow()
    {
        message.CopyTo(buffer, 0); // Mistake
        return buffer.AsSpan(0, 1000).Count((byte)'\n');
    }
}

public class NewThread
{
    private int runs;

    [Benchmark] public void Fast() => Task.Run(() => runs++).Wait();

    [Benchmark]
    public void Slow()
    {
        var thread = new Thread(() => runs++);
        thread.Start(); // Mistake
        thread.Join();
    }
}

public class ShiftedList
{
    private readonly long[] jobs = new long[2000];

    [Benchmark]
    public long Fast()
    {
        var waiting = new Queue<long>(jobs);
        long total = 0;
        while (waiting.Count > 0) total += waiting.Dequeue();
        return total;
    }

    [Benchmark]
    public long Slow()
    {
        var waiting = new List<long>(jobs);
        long total = 0;
        while (waiting.Count > 0)
        {
            total += waiting[0];
            waiting.RemoveAt(0); // Mistake
        }
        return total;
    }
}

public class ConcurrentCount
{
    private readonly ConcurrentDictionary<int, int> stock = new(Enumerable.Range(0, 200).ToDictionary(id => id));

    [Benchmark(Baseline = true)]
    public int Fast()
    {
        int total = 0;
        for (int id = 0; id < 200; id++)
        {
            if (stock.IsEmpty) break;
            total += stock[id];
        }
        return total;
    }

    [Benchmark]
    public int Slow()
    {
        int total = 0;
        for (int id = 0; id < 200; id++)
        {
            if (stock.Count == 0) break; // Mistake
            total += stock[id];
        }
        return total;
    }
}

public class LockPerItem
{
    private readonly object gate = new();
    private readonly int[] totals = new int[200];

    [Benchmark]
    public void Fast()
    {
        lock (gate)
            for (int i = 0; i < totals.Length; i++) totals[i]++;
    }

    [Benchmark]
    public void Slow()
    {
        for (int i = 0; i < totals.Length; i++)
            lock (gate) totals[i]++; // Mistake
    }
}

public class CultureComparison : Sample
{
    [Benchmark] public int Fast() => items.Count(item => string.Compare(item.Name, "Item number 50", StringComparison.Ordinal) < 0);
    [Benchmark] public int Slow() => items.Count(item => item.Name.CompareTo("Item number 50") < 0); // Mistake
}

public class ReflectionCall : Sample
{
    private static readonly PropertyInfo Name = typeof(Item).GetProperty("Name")!;
    private static readonly Func<Item, string> GetName = Name.GetMethod!.CreateDelegate<Func<Item, string>>();

    [Benchmark] public int Fast() => items.Sum(item => GetName(item).Length);
    [Benchmark] public int Slow() => items.Sum(item => ((string)Name.GetValue(item)!).Length); // Mistake
}

public class StructEquality
{
    private struct Plain(string name, int id) { public string Name = name; public int Id = id; }
    private record struct Equatable(string Name, int Id);
    private readonly HashSet<Plain> plain = [new("one", 1)];
    private readonly HashSet<Equatable> equatable = [new("one", 1)];

    [Benchmark] public bool Fast() => equatable.Contains(new("one", 1));
    [Benchmark] public bool Slow() => plain.Contains(new("one", 1)); // Mistake
}

public class LocalTime
{
    private readonly TimeZoneInfo zone = TimeZoneInfo.CreateCustomTimeZone("Sample", TimeSpan.FromHours(1), null, null, null,
    [
        TimeZoneInfo.AdjustmentRule.CreateAdjustmentRule(new(2000, 1, 1), new(2100, 1, 1), TimeSpan.FromHours(1),
            TimeZoneInfo.TransitionTime.CreateFloatingDateRule(new(1, 1, 1, 2, 0, 0), 3, 5, DayOfWeek.Sunday),
            TimeZoneInfo.TransitionTime.CreateFloatingDateRule(new(1, 1, 1, 3, 0, 0), 10, 5, DayOfWeek.Sunday)),
    ]);

    [Benchmark] public DateTime Fast() => DateTime.UtcNow;
    // This is what DateTime.Now does on a machine whose time zone has daylight saving time.
    [Benchmark] public DateTime Slow() => TimeZoneInfo.ConvertTimeFromUtc(DateTime.UtcNow, zone); // Mistake
}

public class ParseInTry
{
    private readonly string text = "n/a";

    [Benchmark] public int Fast() => int.TryParse(text, out int value) ? value : -1;

    [Benchmark]
    public int Slow()
    {
        try
        {
            return int.Parse(text); // Mistake
        }
        catch (FormatException)
        {
            return -1;
        }
    }
}

public class MissingKey
{
    private readonly Dictionary<string, int> stock = new() { ["apples"] = 3 };

    [Benchmark] public int Fast() => stock.TryGetValue("pears", out int count) ? count : 0;

    [Benchmark]
    public int Slow()
    {
        try
        {
            return stock["pears"]; // Mistake
        }
        catch (KeyNotFoundException)
        {
            return 0;
        }
    }
}
