// Methods in ordinary style, each with one dear line. That line's comment names the benchmark. "dear:" means that the
// line takes most of the time and of the bytes, and "slow:" that it allocates nothing. "calls:" marks the caller of such a line.
using System.Collections.Concurrent;
using System.Globalization;
using System.Linq.Expressions;
using System.Reflection;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using BenchmarkDotNet.Attributes;

public record Order(int Id, string Customer, decimal Price, int Quantity)
{
    public string Label => $"{Customer}/{Id}/{Price:F2}"; // dear: Property
}

public abstract class Data
{
    protected static readonly List<Order> Orders =
        Enumerable.Range(0, 300).Select(i => new Order(i * 7919 % 10007, $"Customer number {i % 37}", 1 + i % 90 * 0.25m, 1 + i % 5)).ToList();
    protected static readonly List<string> Rows = Orders.Select(o => FormattableString.Invariant($"{o.Id},{o.Customer},{o.Price},{o.Quantity}")).ToList();
    protected static readonly string[] RowArray = [.. Rows];
    protected static readonly long[] Numbers = Orders.Select(o => o.Id * 1_000_003_000_007L + 11).ToArray();
    protected static object? Kept;
}

public class Loops : Data
{
    private readonly IEnumerable<string> sequence = Rows;
    private readonly Dictionary<int, string> byId = Rows.Select((row, i) => (i, row)).ToDictionary();
    private readonly object gate = new();

    [Benchmark]
    public long OverList()
    {
        long complete = 0;
        foreach (var row in Rows)
        {
            int fields = row.Split(',').Length; // dear: OverList
            if (fields == 4)
                complete++;
        }
        return complete;
    }

    [Benchmark]
    public long OverArray()
    {
        long length = 0;
        foreach (var row in RowArray)
        {
            var upper = row.ToUpperInvariant(); // dear: OverArray
            length += upper.Length;
        }
        return length;
    }

    [Benchmark]
    public long OverInterface()
    {
        long changed = 0;
        foreach (var row in sequence)
        {
            var tabbed = row.Replace(",", " | "); // dear: OverInterface
            if (tabbed.Length > 30)
                changed++;
        }
        return changed;
    }

    [Benchmark]
    public long OverDictionary()
    {
        long total = 0;
        foreach (var (id, row) in byId)
        {
            if (id % 7 == 0)
                continue;
            var words = row.Split(' ', StringSplitOptions.RemoveEmptyEntries); // dear: OverDictionary
            total += words.Length + id;
        }
        return total;
    }

    [Benchmark]
    public long OverSpan()
    {
        long digits = 0;
        foreach (long number in Numbers.AsSpan(1))
        {
            string text = number.ToString("N0", CultureInfo.InvariantCulture); // dear: OverSpan
            digits += text.Length;
        }
        return digits;
    }

    [Benchmark]
    public long ByIndex()
    {
        long width = 0;
        for (int i = 0; i < Rows.Count; i++)
        {
            var row = Rows[i];
            var padded = row.PadLeft(400); // dear: ByIndex
            width += padded.Length;
        }
        return width;
    }

    [Benchmark]
    public long Backwards()
    {
        int first = -1;
        for (int i = RowArray.Length - 1; i >= 0; i--)
        {
            byte[] bytes = Encoding.UTF32.GetBytes(RowArray[i]); // dear: Backwards
            if (bytes[0] == '7')
                first = i;
        }
        return first;
    }

    [Benchmark]
    public long While()
    {
        int next = 0;
        string all = "";
        while (next < 100)
        {
            var row = Rows[next];
            next++;
            all += row; // dear: While
        }
        return all.Length;
    }

    [Benchmark]
    public long DoWhile()
    {
        int i = 0;
        long sum = 0;
        do
        {
            var copy = (long[])Numbers.Clone(); // dear: DoWhile
            sum += copy[i];
        }
        while (++i < 20);
        return sum;
    }

    [Benchmark]
    public long Nested()
    {
        long pairs = 0;
        foreach (var left in RowArray.AsSpan(0, 20))
        {
            if (left.Length == 0)
                break;
            foreach (var right in RowArray.AsSpan(20, 20))
            {
                var key = string.Join("->", left, right, left); // dear: Nested
                pairs += key.Length;
            }
        }
        return pairs;
    }

    [Benchmark]
    public byte[] AfterLoop()
    {
        int size = 0;
        for (int i = 0; i < 5; i++)
        {
            size += Orders[i].Quantity;
        }
        var buffer = new byte[20_000 + size]; // dear: AfterLoop
        return buffer;
    }

    [Benchmark]
    public long BeforeLoop()
    {
        var sorted = Orders.OrderBy(Key).ToArray(); // dear: BeforeLoop
        long total = 0;
        for (int i = 0; i < 10; i++)
            total += sorted[i].Quantity;
        return total;

        static string Key(Order order) => order.Customer;
    }

    [Benchmark]
    public long BetweenLoops()
    {
        int count = 0;
        foreach (var order in Orders.Take(5))
            count += order.Quantity;
        string text = string.Join('\n', RowArray); // dear: BetweenLoops
        for (int i = 0; i < 10; i++)
            count += text[i];
        return count;
    }

    [Benchmark]
    public long SecondOfTwoCalls()
    {
        long total = 0;
        foreach (var row in Rows)
        {
            int comma = row.IndexOf(',');
            int fields = row.Split(',').Length; // dear: SecondOfTwoCalls
            total += comma + fields;
        }
        return total;
    }

    [Benchmark]
    public long SameCalleeTwice()
    {
        long total = 0;
        foreach (var row in Rows)
        {
            var narrow = row.PadRight(40);
            var wide = row.PadRight(2000); // dear: SameCalleeTwice
            total += narrow.Length + wide.Length;
        }
        return total;
    }

    [Benchmark]
    public long InBranch()
    {
        long total = 0;
        foreach (var order in Orders)
        {
            if (order.Quantity == 1)
            {
                total++;
            }
            else if (order.Quantity < 5)
            {
                total += order.Price.ToString("C", CultureInfo.InvariantCulture).Length; // dear: InBranch
            }
            else
            {
                total--;
            }
        }
        return total;
    }

    [Benchmark]
    public long InCondition()
    {
        long matches = 0;
        foreach (var order in Orders)
        {
            if (order.Customer.ToLowerInvariant().Replace(" ", "") == "customernumber3") // dear: InCondition
                matches += order.Quantity;
        }
        return matches;
    }

    [Benchmark]
    public long InSwitch()
    {
        long total = 0;
        foreach (var order in Orders)
        {
            switch (order.Quantity)
            {
                case 1:
                    total += 1;
                    break;
                case 2:
                case 3:
                    total += order.ToString().Length; // dear: InSwitch
                    break;
                default:
                    total += order.Id;
                    break;
            }
        }
        return total;
    }

    [Benchmark]
    public long InTry()
    {
        long parsed = 0;
        foreach (var row in Rows)
        {
            try
            {
                var id = int.Parse(row.Split(',')[0]); // dear: InTry
                parsed += id;
            }
            catch (FormatException)
            {
                parsed--;
            }
        }
        return parsed;
    }

    [Benchmark]
    public long InFinally()
    {
        long total = 0;
        try
        {
            total = Rows.Count;
        }
        finally
        {
            Kept = string.Concat(RowArray); // dear: InFinally
        }
        return total;
    }

    [Benchmark]
    public long InUsing()
    {
        long total = 0;
        using (var reader = new StringReader(Text))
        {
            while (reader.ReadLine() is { } line) // dear: InUsing
            {
                total += line.Length;
            }
        }
        return total;
    }

    private static readonly string Text = string.Join('\n', Rows);

    [Benchmark]
    public long InLock()
    {
        lock (gate)
        {
            var snapshot = new Dictionary<int, string>(byId); // dear: InLock
            return snapshot.Count;
        }
    }

    [Benchmark]
    public long Throwing()
    {
        long invalid = 0;
        foreach (var row in RowArray.AsSpan(0, 3))
        {
            try
            {
                invalid += int.Parse(row); // dear: Throwing
            }
            catch (FormatException)
            {
                invalid++;
            }
        }
        return invalid;
    }
}

public class Objects : Data
{
    private sealed class Node(int value) { public readonly long[] Fields = new long[2000]; public int Value = value; } // dear: InConstructor
    private sealed class Wide { public decimal A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z; }
    private struct Block { public decimal A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P; }

    private readonly Regex fields = new(@"^(\d+),([^,]+),", RegexOptions.CultureInvariant);
    private readonly Block[] blocks = new Block[200];

    [Benchmark]
    public long NewObject()
    {
        long count = 0;
        foreach (var order in Orders)
        {
            var wide = new Wide(); // dear: NewObject
            count += order.Quantity;
            if (count < 0)
                Kept = wide;
            Use(wide);
        }
        return count;
    }

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    private static void Use(object value) { }

    [Benchmark]
    public long NewArray()
    {
        long total = 0;
        foreach (var order in Orders)
        {
            int size = 100 * order.Quantity;
            var counts = new int[size]; // dear: NewArray
            counts[order.Quantity]++;
            total += counts[3];
        }
        return total;
    }

    [Benchmark]
    public long SecondOfTwoArrays()
    {
        long total = 0;
        foreach (var order in Orders)
        {
            var flags = new bool[order.Quantity];
            var sums = new double[order.Quantity * 200]; // dear: SecondOfTwoArrays
            total += flags.Length + sums.Length;
            Use(flags);
            Use(sums);
        }
        return total;
    }

    [Benchmark]
    public long InConstructor()
    {
        long total = 0;
        foreach (var order in Orders)
        {
            var node = new Node(order.Id); // calls: InConstructor
            Use(node);
            total += node.Value;
        }
        return total;
    }

    [Benchmark]
    public long Boxing()
    {
        long count = 0;
        foreach (var block in blocks)
        {
            Use(block); // dear: Boxing
            count++;
        }
        return count;
    }

    [Benchmark]
    public long GrowingSet()
    {
        var seen = new HashSet<long>();
        long repeated = 0;
        foreach (long number in Numbers)
        {
            if (!seen.Add(number)) // dear: GrowingSet
                repeated++;
        }
        return repeated;
    }

    [Benchmark]
    public long GrowingList()
    {
        var all = new List<Block>();
        for (int i = 0; i < blocks.Length; i++)
        {
            if (i % 10 == 0)
                continue;
            all.Add(blocks[i]); // dear: GrowingList
        }
        return all.Count;
    }

    [Benchmark]
    public long Builder()
    {
        var text = new StringBuilder();
        foreach (var row in Rows)
        {
            text.Append(row).Append(row).Append(row); // dear: Builder
        }
        return text.Length;
    }

    [Benchmark]
    public long Interpolated()
    {
        long length = 0;
        foreach (var order in Orders)
        {
            var message = $"Order {order.Id} of {order.Customer} costs {order.Price}"; // dear: Interpolated
            length += message.Length;
        }
        return length;
    }

    [Benchmark]
    public long Formatted()
    {
        long length = 0;
        foreach (var order in Orders)
        {
            decimal price = order.Price;
            length += string.Format("{0,8} {1,10}", order.Id, price).Length; // dear: Formatted
        }
        return length;
    }

    [Benchmark]
    public long Matching()
    {
        long length = 0;
        foreach (var row in Rows)
        {
            var match = fields.Match(row); // dear: Matching
            if (match.Success)
                length += match.Length;
        }
        return length;
    }

    [Benchmark]
    public long Serializing()
    {
        long length = 0;
        foreach (var order in Orders.Take(30))
        {
            string json = JsonSerializer.Serialize(order); // dear: Serializing
            length += json.Length;
        }
        return length;
    }

    [Benchmark]
    public long Property()
    {
        long length = 0;
        foreach (var order in Orders)
            length += order.Label.Length; // calls: Property
        return length;
    }

    [Benchmark]
    public long Sliced()
    {
        long total = 0;
        for (int start = 0; start < 50; start++)
        {
            var rest = Numbers[start..]; // dear: Sliced
            total += rest[0];
        }
        return total;
    }
}

public class Helpers : Data
{
    private interface IFormat { string Apply(string row); }
    private sealed class Quoted : IFormat { public string Apply(string row) => row.Replace(",", "\",\""); } // dear: ThroughInterface
    private class Codec { public virtual byte[] Encode(string row) => []; }
    private sealed class Wide : Codec { public override byte[] Encode(string row) => Encoding.UTF32.GetBytes(row); } // dear: ThroughVirtual

    private readonly struct Parser(char separator)
    {
        public int Count(string row) => row.Split(separator).Length; // dear: OnStruct
    }

    private readonly IFormat format = new Quoted();
    private readonly Codec codec = new Wide();
    private readonly Func<string, string> clean = row => row.Replace("number", "no.").Trim('1'); // dear: ThroughDelegate
    private readonly Func<string, int> generated = Generate();

    private static string[] Fields(string row) => row.Split(','); // dear: OneDeep
    private static int Width(string row) => Shout(row).Length + 1;
    private static string Shout(string row) => row.ToUpperInvariant(); // dear: TwoDeep
    private static int Outer(int size) => Middle(size + 1)[0];
    private static byte[] Middle(int size) => Inner(size * 2);
    private static byte[] Inner(int size) => new byte[size]; // dear: ThreeDeep
    private static T[] Repeat<T>(T item, int count) => Enumerable.Repeat(item, count).ToArray(); // dear: Generic

    private static int Checksum(string row)
    {
        if (row.Length == 0)
            return 0;
        var bytes = Encoding.BigEndianUnicode.GetBytes(row); // dear: WithStatements
        return bytes[1] + bytes[^1];
    }

    public static int Handle(string row) => row.Split(',').Length; // dear: InGenerated

    private static Func<string, int> Generate()
    {
        var row = Expression.Parameter(typeof(string));
        var call = Expression.Call(typeof(Helpers).GetMethod(nameof(Handle))!, row);
        return Expression.Lambda<Func<string, int>>(Expression.Increment(call), row).Compile();
    }

    private static int Depth(int levels)
    {
        if (levels == 0)
            return string.Join(';', RowArray, 0, 30).Length; // dear: Recursive
        int left = Depth(levels - 1); // calls: Recursive
        int right = Depth(levels - 1); // calls: Recursive
        return left + right;
    }

    private static long Total(Func<string, int> measure)
    {
        long total = 0;
        foreach (var row in Rows)
            total += measure(row); // calls: InGenerated
        return total;
    }

    [Benchmark]
    public long OneDeep()
    {
        long total = 0;
        foreach (var row in Rows)
            total += Fields(row).Length; // calls: OneDeep
        return total;
    }

    [Benchmark]
    public long TwoDeep()
    {
        long total = 0;
        foreach (var row in Rows)
        {
            int width = Width(row); // calls: TwoDeep
            total += width;
        }
        return total;
    }

    [Benchmark]
    public long ThreeDeep()
    {
        long total = 0;
        foreach (var order in Orders)
            total += Outer(order.Quantity * 200); // calls: ThreeDeep
        return total;
    }

    [Benchmark]
    public long Generic()
    {
        long total = 0;
        foreach (var row in Rows)
            total += Repeat(row, 100).Length; // calls: Generic
        return total;
    }

    [Benchmark]
    public long WithStatements()
    {
        long total = 0;
        foreach (var row in Rows)
            total ^= Checksum(row); // calls: WithStatements
        return total;
    }

    [Benchmark]
    public long OnStruct()
    {
        var parser = new Parser(',');
        long total = 0;
        foreach (var row in RowArray)
            total += parser.Count(row); // calls: OnStruct
        return total;
    }

    [Benchmark]
    public long ThroughInterface()
    {
        long total = 0;
        foreach (var row in Rows)
            total += format.Apply(row).Length; // calls: ThroughInterface
        return total;
    }

    [Benchmark]
    public long ThroughVirtual()
    {
        long total = 0;
        foreach (var row in Rows)
            total += codec.Encode(row).Length; // calls: ThroughVirtual
        return total;
    }

    [Benchmark]
    public long ThroughDelegate()
    {
        long total = 0;
        foreach (var row in Rows)
            total += clean(row).Length; // calls: ThroughDelegate
        return total;
    }

    [Benchmark] public long InGenerated() => Total(generated);
    [Benchmark] public long Recursive() => Depth(4);

    [Benchmark]
    public long LocalFunction()
    {
        int width = 300;
        long total = 0;
        foreach (var row in Rows)
            total += Pad(row).Length; // calls: LocalFunction
        return total;

        string Pad(string row) => row.PadLeft(width); // dear: LocalFunction
    }

    [Benchmark]
    public long Extension()
    {
        long total = 0;
        foreach (var order in Orders)
            total += order.Customer.Reversed()[0]; // calls: Extension
        return total;
    }
}

public static class TextExtensions
{
    public static string Reversed(this string text) => new(text.Reverse().ToArray()); // dear: Extension
}

public class Queries : Data
{
    [Benchmark]
    public long InSelect() => Rows // calls: InSelect
        .Where(row => row.Length > 5)
        .Select(row => row.Split(',').Length) // dear: InSelect
        .Sum();

    [Benchmark]
    public long InWhere()
    {
        var wanted = Orders
            .Where(order => order.Customer.ToUpperInvariant().Replace("R", "RR").Length > 3) // dear: InWhere
            .Select(order => order.Quantity);
        return wanted.Max();
    }

    [Benchmark]
    public long InCount()
    {
        int limit = 3;
        return Rows.Count( // calls: InCount
            row => row.Split(',').Length > limit); // dear: InCount
    }

    [Benchmark]
    public long InStatementLambda() => Orders.Sum(order => // calls: InStatementLambda
    {
        if (order.Quantity > 4)
            return 0;
        var text = order.ToString(); // dear: InStatementLambda
        return text.Length;
    });

    [Benchmark]
    public long InQuerySyntax()
    {
        var lengths =
            from order in Orders
            where order.Quantity > 1
            select order.Price.ToString("N4").PadLeft(200).Length; // dear: InQuerySyntax
        return lengths.Sum();
    }

    [Benchmark]
    public long InForEach()
    {
        long total = 0;
        Rows.ForEach(row => // calls: InForEach
        {
            total += row.Split(' ', ',').Length; // dear: InForEach
        });
        return total;
    }

    [Benchmark]
    public long Materialized()
    {
        var query = Numbers.Concat(Numbers).Distinct();
        var list = query.ToList(); // dear: Materialized
        return list.Count;
    }

    private static IEnumerable<string> Words()
    {
        foreach (var row in Rows)
        {
            var words = row.Split(',', ' '); // dear: InIterator
            yield return words[0];
        }
    }

    [Benchmark]
    public long InIterator()
    {
        long total = 0;
        foreach (var word in Words()) // calls: InIterator
            total += word.Length;
        return total;
    }

    [Benchmark]
    public long InFactory()
    {
        var cache = new ConcurrentDictionary<int, string>();
        for (int id = 0; id < 10; id++)
        {
            cache.GetOrAdd(id, // calls: InFactory
                key => string.Join(';', RowArray, key, 200)); // dear: InFactory
        }
        return cache.Count;
    }
}

public class Asynchronous : Data
{
    private static async ValueTask<int> CountAsync(string row)
    {
        await Task.CompletedTask;
        int fields = row.Split(',').Length; // dear: InAwaited
        return fields;
    }

    private static async IAsyncEnumerable<int> Lengths()
    {
        foreach (var row in Rows)
        {
            await Task.CompletedTask;
            yield return row.Split(',', ' ').Length; // dear: InAsyncStream
        }
    }

    [Benchmark]
    public async Task<long> InAsync()
    {
        long total = 0;
        foreach (var row in Rows)
        {
            await Task.CompletedTask;
            var fields = row.Split(','); // dear: InAsync
            total += fields.Length;
        }
        return total;
    }

    [Benchmark]
    public async Task<long> SecondInAsync()
    {
        var few = string.Join(',', RowArray, 0, 3);
        var all = string.Concat(Rows).Split(','); // dear: SecondInAsync
        await Task.CompletedTask;
        return few.Length + all.Length;
    }

    [Benchmark]
    public async Task<long> InAwaited()
    {
        long total = 0;
        foreach (var row in Rows)
            total += await CountAsync(row);
        return total;
    }

    [Benchmark]
    public async Task<long> InAsyncStream()
    {
        long total = 0;
        await foreach (int length in Lengths())
            total += length;
        return total;
    }

    [Benchmark]
    public Task InTaskRun() => Task.Run(() => // calls: InTaskRun
    {
        for (int i = 0; i < 500; i++)
        {
            Kept = new byte[2000]; // dear: InTaskRun
        }
    });

    [Benchmark]
    public void InParallelFor() => Parallel.For(0, Rows.Count, i => // calls: InParallelFor
    {
        var row = Rows[i];
        Use(row.PadRight(3000, ',').Split(',')); // dear: InParallelFor
    });

    private static void Use(string[] fields) => GC.KeepAlive(fields);
}

public class Arithmetic : Data
{
    private long divisor = 12_347;

    private static int Mix(int value)
    {
        for (int i = 0; i < 200; i++) value = value * 31 + i; // slow: InLoopOfHelper
        return value;
    }

    private static long Bucket(long hash, long buckets) => hash % buckets; // slow: InExpressionBody

    [Benchmark]
    public long Dividing()
    {
        long large = 0;
        foreach (long number in Numbers)
        {
            long share = number / divisor / divisor; // slow: Dividing
            if (share > 1000)
                large++;
        }
        return large;
    }

    [Benchmark]
    public long InExpressionBody()
    {
        long total = 0;
        foreach (long number in Numbers)
            total = Bucket(number + total, divisor); // calls: InExpressionBody
        return total;
    }

    [Benchmark]
    public long InLoopOfHelper()
    {
        long found = 0;
        foreach (var order in Orders)
        {
            int mixed = Mix(order.Id); // calls: InLoopOfHelper
            if (mixed == 3)
                found++;
        }
        return found;
    }

    [Benchmark]
    public double Power()
    {
        double best = 0;
        foreach (var order in Orders)
        {
            double score = Math.Pow(order.Id, 1.7); // slow: Power
            if (score > best)
                best = score;
        }
        return best;
    }

    [Benchmark]
    public long Parsing()
    {
        long valid = 0;
        foreach (var row in Rows)
        {
            bool isNumber = double.TryParse(row.AsSpan(0, 3), out _); // slow: Parsing
            if (isNumber)
                valid++;
        }
        return valid;
    }

    [Benchmark]
    public long Searching()
    {
        long known = 0;
        foreach (var row in RowArray)
        {
            bool isKnown = Rows.Contains(row); // slow: Searching
            known += isKnown ? 1 : 0;
        }
        return known;
    }
}

public class Callees : Data
{
    private static readonly Regex Digits = new("[0-9]+");
    private static readonly PropertyInfo[] Properties = typeof(Version).GetProperties();
    private readonly Version version = new(1, 2, 3, 4);

    [Benchmark]
    public long EndsInACall()
    {
        long length = 0;
        foreach (var row in RowArray)
            length += Masked(row).Length; // calls: EndsInACall
        return length;
    }

    private static string Masked(string row)
    {
        try
        {
            if (row[0] == '#')
                Kept = int.Parse(row[1..]);
        }
        catch (FormatException)
        {
            Kept = null;
        }
        return Digits.Replace(row, "#"); // dear: EndsInACall
    }

    [Benchmark]
    public long ThroughReflection() => ValuesOf(version).Count; // calls: ThroughReflection

    private static List<object?> ValuesOf(object source)
    {
        var values = new List<object?>(6);
        foreach (var property in Properties)
            values.Add(property.GetValue(source, null)); // dear: ThroughReflection
        return values;
    }

    [Benchmark]
    public long Grid()
    {
        long total = 0;
        for (int size = 20; size < 30; size++)
            total += Corner(size); // calls: Grid
        return total;
    }

    private static int Corner(int size)
    {
        var grid = new int[size, size]; // dear: Grid
        grid[size - 1, size - 1] = size;
        return grid[size - 1, size - 1];
    }

    [Benchmark]
    public long GrowingPath() => Depth(12, "root");

    private static long Depth(int levels, string path)
    {
        if (levels == 0)
            return path.Length;
        var longer = path.PadLeft(path.Length + 30); // dear: GrowingPath
        return Depth(levels - 1, longer) + 1; // calls: GrowingPath
    }
}
