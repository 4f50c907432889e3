// Calls the method of Methods.cs whose name was last typed, again and again, so that jitlens can attach to it.
using System.Reflection;
using BenchmarkDotNet.Attributes;

var methods = typeof(Data).Assembly.GetTypes().SelectMany(type => type.GetMethods())
    .Where(method => method.IsDefined(typeof(BenchmarkAttribute))).ToDictionary(method => method.Name);
var stop = new CancellationTokenSource();
while (Console.ReadLine() is { } name)
{
    stop.Cancel();
    stop = new CancellationTokenSource();
    var token = stop.Token;
    var method = methods[name];
    var instance = Activator.CreateInstance(method.DeclaringType!);
    new Thread(() => Repeat(method, instance, token)) { IsBackground = true }.Start();
}

static void Repeat(MethodInfo method, object? instance, CancellationToken token)
{
    while (!token.IsCancellationRequested)
    {
        object? result = method.Invoke(instance, null);
        (result as Task)?.Wait();
    }
}
