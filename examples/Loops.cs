// Five loops that allocate and store in different ways, each timed by the program itself.
// Why is the first so much slower than the second and the third together?  jitlens gc examples/Loops.cs
using System.Diagnostics;

const int Count = 10_000_000;
var slots = new object[Count];
var last = new object();
var times = new double[5];
var watch = Stopwatch.StartNew();

// Store a new object in each slot.
for (int i = 0; i < Count; i++)
    slots[i] = new object();
Lap(0);

// Only allocate.
for (int i = 0; i < Count; i++)
    last = new object();
Lap(1);

// Only store.
for (int i = 0; i < Count; i++)
    slots[i] = last;
Lap(2);

// Both, but what is stored is not what is allocated.
var other = last;
for (int i = 0; i < Count; i++)
{
    other = new object();
    slots[i] = last;
}
Lap(3);

// The first loop again, in strides.
for (int start = 0; start < 1024; start++)
    for (int i = start; i < Count; i += 1024)
        slots[i] = new object();
Lap(4);

GC.KeepAlive(other);
Console.WriteLine(FormattableString.Invariant($"Loops: {string.Join(" ", times.Select(time => (int)Math.Round(time)))} ms"));
Console.WriteLine(FormattableString.Invariant($"Paused: {GC.GetTotalPauseDuration().TotalMilliseconds:F0} ms"));

void Lap(int loop)
{
    times[loop] = watch.Elapsed.TotalMilliseconds;
    watch.Restart();
}
