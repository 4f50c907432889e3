// Pairs that run the same instructions at different speeds. To see why:  jitlens count examples/Memory.cs
using BenchmarkDotNet.Attributes;

public class Matrix
{
    private const int Size = 512;
    private readonly int[] cells = new int[Size * Size];

    [Benchmark]
    public int ByRow()
    {
        int sum = 0;
        for (int row = 0; row < Size; row++)
            for (int column = 0; column < Size; column++)
                sum += cells[row * Size + column];
        return sum;
    }

    [Benchmark]
    public int ByColumn()
    {
        int sum = 0;
        for (int column = 0; column < Size; column++)
            for (int row = 0; row < Size; row++)
                sum += cells[row * Size + column];
        return sum;
    }
}

public class Branches
{
    private readonly int[] shuffled = new int[16_384], sorted;

    public Branches()
    {
        var random = new Random(1);
        for (int i = 0; i < shuffled.Length; i++) shuffled[i] = random.Next(256);
        sorted = [.. shuffled.OrderBy(value => value)];
    }

    [Benchmark] public int Sorted() => SumOfLarge(sorted);
    [Benchmark] public int Shuffled() => SumOfLarge(shuffled);

    private static int SumOfLarge(int[] values)
    {
        int sum = 0;
        foreach (int value in values)
        {
            if (value >= 128)
                sum += value;
        }
        return sum;
    }
}
