// Cases whose right answer is known beforehand.
using System.Diagnostics;
using BenchmarkDotNet.Attributes;

public class BusyWait
{
    [Benchmark]
    public void Microseconds200()
    {
        long end = Stopwatch.GetTimestamp() + Stopwatch.Frequency / 5000;
        while (Stopwatch.GetTimestamp() < end) { }
    }
}

public class Array1000
{
    [Benchmark] public byte[] Bytes() => new byte[1000];
}
