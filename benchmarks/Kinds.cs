// For each kind of code: a reference, the same work again, and 3% more of that work.
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Attributes;

public abstract class Kind
{
    [Benchmark(Baseline = true)] public long Reference() => Work(100);
    [Benchmark] public long Same() => Work(100);
    [Benchmark] public long Plus3() => Work(103);

    /// <summary>Its cost is proportional to the units.</summary>
    protected abstract long Work(int units);
}

public class Hash : Kind
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        long hash = 17;
        for (int i = 0; i < units * 10; i++) hash = (hash ^ i) * 1099511628211;
        return hash;
    }
}

public class Lookup : Kind
{
    private readonly Dictionary<int, int> squares = Enumerable.Range(0, 1000).ToDictionary(i => i * 7, i => i * i);

    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        long total = 0;
        for (int i = 0; i < units * 4; i++) total += squares[i * 7];
        return total;
    }
}

public class Linq : Kind
{
    private readonly int[] numbers = Enumerable.Range(0, 20).ToArray();

    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        long total = 0;
        for (int i = 0; i < units; i++) total += numbers.Where(n => n % 3 == 0).Select(n => n * 2).Sum();
        return total;
    }
}

public class Allocate : Kind
{
    private sealed record Node(Node? Next, int Value);
    private Node? last;

    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        Node? head = null;
        for (int i = 0; i < units * 2; i++) head = new Node(head, i);
        last = head;
        return head!.Value;
    }
}

public class Format : Kind
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        long length = 0;
        for (int i = 0; i < units; i++) length += string.Format("{0}: {1}", 1000 + i, "item").Length;
        return length;
    }
}

/// <summary>About 20 ms a call.</summary>
public class Slow : Kind
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        long total = 0;
        for (int i = 1; i <= units * 60_000; i++) total += (total + 1_000_003) % i;
        return total;
    }
}

/// <summary>Follows pointers at random through 4 MB.</summary>
public class Chase : Kind
{
    private readonly int[] next = new int[1 << 20];
    private int position;

    public Chase()
    {
        int[] order = Enumerable.Range(0, next.Length / 16).Select(line => line * 16).ToArray();
        new Random(1).Shuffle(order);
        for (int i = 0; i < order.Length; i++) next[order[i]] = order[(i + 1) % order.Length];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        int at = position;
        for (int i = 0; i < units * 10; i++) at = next[at];
        return position = at;
    }
}

/// <summary>A loop so tight that its speed depends on its address.</summary>
public class Aligned : Kind
{
    private readonly int[] numbers = new int[1100];

    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        for (int i = 0; i < units * 10; i++) numbers[i] = i * 2;
        return numbers[0];
    }
}

/// <summary>Its objects survive, so most of its time is the collector's.</summary>
public class Survive : Kind
{
    private readonly object[] ring = new object[500_000];
    private int position;

    [MethodImpl(MethodImplOptions.NoInlining)]
    protected override long Work(int units)
    {
        for (int i = 0; i < units; i++) ring[position = (position + 1) % ring.Length] = new int[8];
        return position;
    }
}

/// <summary>Hands about 100 µs of work to the thread pool, and waits for it.</summary>
public class Threaded : Kind
{
    protected override long Work(int units) => Task.Run(() =>
    {
        long hash = 17;
        for (int i = 0; i < units * 1000; i++) hash = (hash ^ i) * 1099511628211;
        return hash;
    }).Result;
}
