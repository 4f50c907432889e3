// Pairs that differ for one planted reason, which is the first word or words of each class's name.
//   jitlens explain examples/causes/Heap.cs --filter 'BoxingList*'
using System.Buffers;
using System.Collections;
using BenchmarkDotNet.Attributes;

public class AllocationBuffer
{
    private byte[] kept = new byte[512];

    [Benchmark] public byte Fast() => Use(kept);
    [Benchmark] public byte Slow() => Use(kept = new byte[512]);

    private static byte Use(byte[] buffer) => (byte)(buffer[7]++ + buffer[300]++ + buffer[500]++ + buffer[90]++);
}

public class AllocationPoints
{
    private sealed record Reference(int X, int Y);
    private readonly record struct Value(int X, int Y);
    private Reference? reference;
    private Value value;

    [Benchmark] public void Fast() { for (int i = 0; i < 100; i++) value = new(i, value.X); }
    [Benchmark] public void Slow() { for (int i = 0; i < 100; i++) reference = new(i, reference?.X ?? 0); }
}

public class BoxingList
{
    private readonly List<int> typed = new(200);
    private readonly ArrayList untyped = new(200);

    [Benchmark] public void Fast() { typed.Clear(); for (int i = 0; i < 200; i++) typed.Add(i); }
    [Benchmark] public void Slow() { untyped.Clear(); for (int i = 0; i < 200; i++) untyped.Add(i); }
}

public class BoxingInterface
{
    private interface IShape { double Area { get; } }
    private readonly record struct Square(double Side) : IShape { public double Area => Side * Side; }
    private readonly Square[] squares = new Square[64];
    private readonly IShape[] shapes = new IShape[64];

    [Benchmark] public void Fast() { for (int i = 0; i < 64; i++) squares[i] = new Square(i); }
    [Benchmark] public void Slow() { for (int i = 0; i < 64; i++) shapes[i] = new Square(i); }
}

public class GcSurvivalRing
{
    private readonly object[] small = new object[16], large = new object[2_000_000];
    private int next;

    [Benchmark] public void Fast() => Store(small);
    [Benchmark] public void Slow() => Store(large);

    private void Store(object[] ring)
    {
        for (int i = 0; i < 200; i++) ring[next = next + 1 < ring.Length ? next + 1 : 0] = new int[4];
    }
}

public class GcSurvivalChain
{
    private sealed record Node(Node? Next, long Value);
    private Node? head;
    private int length;

    [Benchmark] public void Fast() => Grow(100);
    [Benchmark] public void Slow() => Grow(3_000_000);

    private void Grow(int longest)
    {
        if (length > longest) (head, length) = (null, 0);
        for (int i = 0; i < 200; i++) head = new Node(head, length++);
    }
}

public class LargeObjectsSize
{
    private byte[]? kept;

    [Benchmark] public void Fast() => kept = new byte[84_000];
    [Benchmark] public void Slow() => kept = new byte[86_000];
}

public class LargeObjectsPool
{
    [Benchmark]
    public double Fast()
    {
        var buffer = ArrayPool<double>.Shared.Rent(50_000);
        double sum = Use(buffer);
        ArrayPool<double>.Shared.Return(buffer);
        return sum;
    }

    [Benchmark] public double Slow() => Use(new double[50_000]);

    private static double Use(double[] buffer)
    {
        for (int i = 0; i < 50_000; i += 512) buffer[i] = i;
        return buffer[512];
    }
}

public class GcSurvivalFinalizers
{
    private class Plain { public int Id; }
    private class Finalized { public int Id; ~Finalized() => Id = 0; }
    public object? Kept;

    [Benchmark] public void Fast() { for (int i = 0; i < 300; i++) Kept = new Plain { Id = i }; }
    [Benchmark] public void Slow() { for (int i = 0; i < 300; i++) Kept = new Finalized { Id = i }; }
}
