using BenchmarkDotNet.Attributes;

public class Call
{
    [Benchmark] public void Empty() { }
}
