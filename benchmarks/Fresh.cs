// Ten pairs that the causes were not tuned on. A class's name begins with its planted cause.
using System.Text;
using System.Text.RegularExpressions;
using BenchmarkDotNet.Attributes;

public class AllocationSplit
{
    private string line = "12,345,6789,0,11,222,3333,44";
    [Benchmark] public int Fast() { int sum = 0; foreach (var range in line.AsSpan().Split(',')) sum += line.AsSpan()[range].Length; return sum; }
    [Benchmark] public int Slow() { int sum = 0; foreach (string part in line.Split(',')) sum += part.Length; return sum; }
}

public class BoxingHashtable
{
    private readonly Dictionary<long, double> typed = [];
    private readonly Dictionary<long, object> untyped = [];
    [Benchmark] public void Fast() { for (long i = 0; i < 50; i++) typed[i] = i * 0.5; }
    [Benchmark] public void Slow() { for (long i = 0; i < 50; i++) untyped[i] = i * 0.5; }
}

public class LargeObjectsString
{
    private readonly StringBuilder text = new(new string('x', 60_000));
    private readonly char[] buffer = new char[60_000];
    [Benchmark] public void Fast() => text.CopyTo(0, buffer, 0, 60_000);
    [Benchmark] public string Slow() => text.ToString();
}

public class ExceptionsCast
{
    private object value = "text";
    [Benchmark] public int Fast() => value is Uri uri ? uri.Port : value.ToString()!.ToUpperInvariant().Length;
    [Benchmark] public int Slow() { try { return ((Uri)value).Port; } catch (InvalidCastException) { return value.ToString()!.ToUpperInvariant().Length; } }
}

public class JitTimeRegex
{
    private const string Pattern = @"\d+-[a-z]+";
    [Benchmark] public bool Fast() => new Regex(Pattern).IsMatch("order 66-abc");
    [Benchmark] public bool Slow() => new Regex(Pattern, RegexOptions.Compiled).IsMatch("order 66-abc");
}

public class WaitingTimeout
{
    private readonly SemaphoreSlim empty = new(0);
    [Benchmark] public bool Fast() => empty.Wait(0);
    [Benchmark] public bool Slow() => empty.Wait(2);
}

public class VectorizationEqual
{
    private readonly short[] a = new short[3000], b = new short[3000];
    [Benchmark] public bool Fast() => a.AsSpan().SequenceEqual(b);
    [Benchmark] public bool Slow() { for (int i = 0; i < a.Length; i++) if (a[i] != b[i]) return false; return true; }
}

public class SlowInstructionScale
{
    private double scale = 1.0001;
    [Benchmark] public double Fast() { double x = 5, by = 1 / scale; for (int i = 0; i < 400; i++) x *= by; return x; }
    [Benchmark] public double Slow() { double x = 5; for (int i = 0; i < 400; i++) x /= scale; return x; }
}

public class MoreWorkSort
{
    private readonly int[] source = [.. Enumerable.Range(0, 100).Reverse()], work = new int[100];
    [Benchmark] public void Fast() { source.CopyTo(work, 0); Array.Sort(work); }

    [Benchmark]
    public void Slow()
    {
        source.CopyTo(work, 0);
        for (int i = 1; i < work.Length; i++)
            for (int j = i; j > 0 && work[j - 1] > work[j]; j--) (work[j], work[j - 1]) = (work[j - 1], work[j]);
    }
}

public class CacheMissesFields
{
    private struct Body { public long Mass, A, B, C, D, E, F, G, H, I, J, K, L, M, N, O; }
    private readonly Body[] bodies = new Body[100_000];
    private readonly long[] masses = new long[100_000];
    [Benchmark] public long Fast() { long sum = 0; foreach (long mass in masses) sum += mass; return sum; }
    [Benchmark] public long Slow() { long sum = 0; foreach (ref var body in bodies.AsSpan()) sum += body.Mass; return sum; }
}
