// Measures one method of Pairs.cs with no harness: it runs the setup, and then calls the method in a loop.
// For each line of its input it loops for that many milliseconds, and prints the calls and the nanoseconds.
using System.Diagnostics;

Type type = Type.GetType(args[0], throwOnError: true)!;
object instance = Activator.CreateInstance(type)!;
type.GetMethod("Setup")?.Invoke(instance, null);
var method = type.GetMethod(args[1])!;
if (method.ReturnType == typeof(long))
{
    Loop(method.CreateDelegate<Func<long>>(instance));
}
else
{
    var start = method.CreateDelegate<Func<Task<long>>>(instance);
    Loop(() => start().GetAwaiter().GetResult());
}

// The loop is optimized once and has no profile, so the method is neither inlined into it nor removed.
[System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.AggressiveOptimization)]
static void Loop(Func<long> method)
{
    while (Console.ReadLine() is { } line)
    {
        var duration = TimeSpan.FromMilliseconds(int.Parse(line));
        long calls = 0, began = Stopwatch.GetTimestamp();
        while (Stopwatch.GetElapsedTime(began) < duration)
        {
            long batch = 1 + calls / 256;
            for (long i = 0; i < batch; i++) method();
            calls += batch;
        }
        Console.WriteLine($"{calls} {(long)Stopwatch.GetElapsedTime(began).TotalNanoseconds}");
    }
}

namespace BenchmarkDotNet.Attributes
{
    public sealed class BenchmarkAttribute : Attribute { public bool Baseline { get; set; } }
    public sealed class GlobalSetupAttribute : Attribute;
}
