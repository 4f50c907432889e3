// Pairs that differ for one planted reason, which is the first word or words of each class's name.
using System.Numerics;
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Attributes;

public class CacheMissesColumns
{
    private readonly int[,] cells = new int[512, 512];

    [Benchmark]
    public int Fast()
    {
        int sum = 0;
        for (int row = 0; row < 512; row++) for (int column = 0; column < 512; column++) sum += cells[row, column];
        return sum;
    }

    [Benchmark]
    public int Slow()
    {
        int sum = 0;
        for (int column = 0; column < 512; column++) for (int row = 0; row < 512; row++) sum += cells[row, column];
        return sum;
    }
}

public class CacheMissesChase
{
    private readonly int[] near = Cycle(1000), far = Cycle(200_000);
    private int at;

    [Benchmark] public int Fast() => Chase(near);
    [Benchmark] public int Slow() => Chase(far);

    private int Chase(int[] next)
    {
        int i = at;
        for (int step = 0; step < 2000; step++) i = next[i];
        return at = i;
    }

    private static int[] Cycle(int length) => [.. Enumerable.Range(0, length).Select(i => (int)((i * 1021L + 7919) % length))];
}

public class BranchMissesShuffled
{
    private static readonly Random Random = new(1);
    private readonly int[] shuffled = [.. Enumerable.Range(0, 100_000).Select(_ => Random.Next(256))];
    private readonly int[] sorted;

    public BranchMissesShuffled() => sorted = [.. shuffled.Order()];

    [Benchmark] public int Fast() => SumOfLarge(sorted);
    [Benchmark] public int Slow() => SumOfLarge(shuffled);

    private static int SumOfLarge(int[] values)
    {
        int sum = 0;
        foreach (int value in values) if (value >= 128) sum += value;
        return sum;
    }
}

public class BranchMissesCoin
{
    private ulong state = 88172645463325252;

    [Benchmark] public long Fast() => Toss(0);
    [Benchmark] public long Slow() => Toss(1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private long Toss(ulong mask)
    {
        (long heads, ulong x) = (0, state);
        for (int i = 0; i < 1000; i++)
        {
            x = x * 6364136223846793005 + 1442695040888963407;
            if ((x >> 60 & mask) != 0) heads += i; else heads ^= 5;
        }
        state = x;
        return heads;
    }
}

public class BoundsChecksFields
{
    private int[] a = new int[1000], b = new int[1000], c = new int[1000];

    [Benchmark]
    public unsafe void Fast()
    {
        fixed (int* x = a, y = b, z = c) for (nint i = 0; i < 1000; i++) z[i] = x[i] + y[i];
    }

    [Benchmark] public void Slow() { for (int i = 0; i < 1000; i++) c[i] = a[i] + b[i]; }
}

public class BoundsChecksTable
{
    private readonly byte[] table = new byte[256], data = new byte[1024];

    [Benchmark]
    public int Fast()
    {
        ref byte start = ref table[0];
        int sum = 0;
        foreach (byte each in data) sum += Unsafe.Add(ref start, Unsafe.Add(ref start, Unsafe.Add(ref start, each)));
        return sum;
    }

    [Benchmark]
    public int Slow()
    {
        var own = table;
        int sum = 0;
        foreach (byte each in data) sum += own[own[own[each]]];
        return sum;
    }
}

public class NotInlinedAttribute
{
    private int count = 500;

    [Benchmark] public int Fast() { int sum = 0; for (int i = 0; i < count; i++) sum = Mix(sum, i); return sum; }
    [Benchmark] public int Slow() { int sum = 0; for (int i = 0; i < count; i++) sum = MixApart(sum, i); return sum; }

    private static int Mix(int a, int b) => a ^ b;
    [MethodImpl(MethodImplOptions.NoInlining)] private static int MixApart(int a, int b) => a ^ b;
}

public class NotInlinedPointer
{
    private readonly int[] values = new int[500];
    private readonly unsafe delegate*<int, int> step = &Twice;

    [Benchmark] public int Fast() { int sum = 0; foreach (int value in values) sum += Twice(value); return sum; }
    [Benchmark] public unsafe int Slow() { int sum = 0; foreach (int value in values) sum += step(value); return sum; }

    private static int Twice(int value) => value * 2;
}

public class VectorizationSum
{
    private readonly int[] values = new int[2048];

    [Benchmark]
    public int Fast()
    {
        var sums = Vector<int>.Zero;
        for (int i = 0; i < values.Length; i += Vector<int>.Count) sums += new Vector<int>(values, i);
        return Vector.Sum(sums);
    }

    [Benchmark] public int Slow() { int sum = 0; foreach (int value in values) sum += value; return sum; }
}

public class VectorizationSearch
{
    private readonly string text = new string('a', 2000) + "b";

    [Benchmark] public int Fast() => text.IndexOf('b');
    [Benchmark] public int Slow() { int i = 0; while (i < text.Length && text[i] != 'b') i++; return i; }
}

public class SlowInstructionModulo
{
    private uint size = 1024;

    [Benchmark] public uint Fast() { uint x = 1; for (uint i = 0; i < 500; i++) x = (x + i) & (size - 1); return x; }
    [Benchmark] public uint Slow() { uint x = 1; for (uint i = 0; i < 500; i++) x = (x + i) % size; return x; }
}

public class SlowInstructionAtomic
{
    private long total;

    [Benchmark] public void Fast() { for (int i = 0; i < 500; i++) total += i; }
    [Benchmark] public void Slow() { for (int i = 0; i < 500; i++) Interlocked.Add(ref total, i); }
}

public class MoreWorkSearch
{
    private readonly long[] sorted = [.. Enumerable.Range(0, 1000).Select(i => 3L * i)];
    private long wanted = 2700;

    [Benchmark] public int Fast() => sorted.AsSpan().BinarySearch(wanted);
    [Benchmark] public int Slow() { int i = 0; foreach (long value in sorted) { if (value >= wanted) break; i++; } return i; }
}

public class MoreWorkRecursion
{
    private int n = 15;

    [Benchmark] public int Fast() { (int a, int b) = (0, 1); for (int i = 0; i < n; i++) (a, b) = (b, a + b); return a; }
    [Benchmark] public int Slow() => Fibonacci(n);

    private static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
}

public class DeadCodeUnused
{
    private double x = 3.7;

    [Benchmark] public void Fast() => Math.Sqrt(Math.Sqrt(x) + Math.Sqrt(x + 1));
    [Benchmark] public double Slow() => Math.Sqrt(Math.Sqrt(x) + Math.Sqrt(x + 1));
}

public class DeadCodeConstant
{
    private const double Known = 0.5;
    private double angle = 0.5;

    [Benchmark] public double Fast() => Math.Sin(Known) * Math.Cos(Known);
    [Benchmark] public double Slow() => Math.Sin(angle) * Math.Cos(angle);
}

// In these two, both methods have the same loop, and two more stores push it over a 32-byte boundary.
// That takes the JIT of .NET 10 on x64, and how much it costs depends on the CPU.
public class CodeAlignmentStores
{
    private readonly int[] cells = new int[1000];
    public int A, B, C, D, E, F, G, H;

    [Benchmark]
    public int Fast()
    {
        int[] all = cells;
        int n = all.Length;
        A = n; B = n; C = n; D = n; E = n; F = n;
        for (int i = 0; i < all.Length; i++) all[i] = (i + 100_003) ^ 70_001;
        return n;
    }

    [Benchmark]
    public int Slow()
    {
        int[] all = cells;
        int n = all.Length;
        A = n; B = n; C = n; D = n; E = n; F = n; G = n; H = n;
        for (int i = 0; i < all.Length; i++) all[i] = (i + 100_003) ^ 70_001;
        return n;
    }
}

public class CodeAlignmentText
{
    private readonly string text = new('a', 1000);
    public int A, B, C, D, E, F, G, H;

    [Benchmark]
    public int Fast()
    {
        string all = text;
        int n = all.Length;
        A = n; B = n; C = n; D = n; E = n; F = n;
        int sum = 0;
        foreach (char each in all) sum += each ^ 100_003;
        return sum;
    }

    [Benchmark]
    public int Slow()
    {
        string all = text;
        int n = all.Length;
        A = n; B = n; C = n; D = n; E = n; F = n; G = n; H = n;
        int sum = 0;
        foreach (char each in all) sum += each ^ 100_003;
        return sum;
    }
}

public class DeadCodeLoop
{
    private int seed = 7;

    [Benchmark] public void Fast() { int hash = seed; for (int i = 0; i < 500; i++) { int next = hash * 31 + i; } }
    [Benchmark] public int Slow() { int hash = seed; for (int i = 0; i < 500; i++) hash = hash * 31 + i; return hash; }
}

public class DependencyChainSum
{
    private readonly double[] values = Enumerable.Range(0, 1000).Select(i => i * 0.5).ToArray();

    [Benchmark]
    public double Fast()
    {
        double a = 0, b = 0, c = 0, d = 0;
        double[] all = values;
        for (int i = 0; i < all.Length - 3; i += 4) { a += all[i]; b += all[i + 1]; c += all[i + 2]; d += all[i + 3]; }
        return a + b + c + d;
    }

    [Benchmark] public double Slow() { double sum = 0; foreach (double value in values) sum += value; return sum; }
}

/// <summary>The search is a small part of the faster method, and the slower loop has a call that it seldom makes.</summary>
public class VectorizationLines
{
    private readonly string text = string.Concat(Enumerable.Range(0, 40).Select(i => $"{i * 1.37:F2} {new string('a', 500)}\n"));

    [Benchmark]
    public double Fast()
    {
        double sum = 0;
        for (int start = 0; start < text.Length; start = text.IndexOf('\n', start) + 1) sum += FirstNumber(start);
        return sum;
    }

    [Benchmark]
    public double Slow()
    {
        double sum = 0;
        int start = 0;
        for (int i = 0; i < text.Length; i++) if (text[i] == '\n') { sum += FirstNumber(start); start = i + 1; }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private double FirstNumber(int start) => double.Parse(text.AsSpan(start, 5)) + (double)decimal.Parse(text.AsSpan(start, 5));
}

/// <summary>The indexer of a StringBuilder looks for the right chunk each time. Nobody but the framework could inline it.</summary>
public class MoreWorkIndexer
{
    private readonly string text = new('a', 1000);
    private readonly System.Text.StringBuilder builder = new(new string('a', 1000));

    [Benchmark] public int Fast() { int n = 0; foreach (char c in text) if (c < ' ' || c == '"' || c == '/' || c > '~') n++; return n; }
    [Benchmark] public int Slow() { int n = 0; for (int i = 0; i < 1000; i++) if (builder[i] is < ' ' or '"' or '/' or > '~') n++; return n; }
}

public class MoreWorkCopy
{
    private readonly byte[] message = new byte[200_000], buffer = new byte[200_000];

    [Benchmark] public int Fast() => message.AsSpan(0, 1000).Count((byte)1);
    [Benchmark] public int Slow() { message.CopyTo(buffer, 0); return buffer.AsSpan(0, 1000).Count((byte)1); }
}
