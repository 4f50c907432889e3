// A loop against the same loop unrolled five times. The second tests its counter 20 times instead of 100.
using BenchmarkDotNet.Attributes;

public class Fill
{
    private readonly int[] numbers = new int[100];

    [Benchmark(Baseline = true)]
    public void Plain()
    {
        for (int i = 0; i < numbers.Length; i++) numbers[i] = i * 2;
    }

    [Benchmark]
    public void Unrolled()
    {
        for (int i = 0; i < numbers.Length; i += 5)
        {
            numbers[i] = i * 2;
            numbers[i + 1] = (i + 1) * 2;
            numbers[i + 2] = (i + 2) * 2;
            numbers[i + 3] = (i + 3) * 2;
            numbers[i + 4] = (i + 4) * 2;
        }
    }
}
