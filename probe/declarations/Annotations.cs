// The attributes that mark benchmarks and give them values. They are compiled with a loose file in place of the
// BenchmarkDotNet package, and have its names and signatures.
#nullable enable
using System.Runtime.CompilerServices;

namespace BenchmarkDotNet.Attributes;

[AttributeUsage(AttributeTargets.Method)]
public class BenchmarkAttribute([CallerLineNumber] int sourceCodeLineNumber = 0, [CallerFilePath] string sourceCodeFile = "") : Attribute
{
    public int SourceCodeLineNumber => sourceCodeLineNumber;
    public string SourceCodeFile => sourceCodeFile;
    public bool Baseline { get; set; }
    public int OperationsPerInvoke { get; set; } = 1;
    public string? Description { get; set; }
}

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class | AttributeTargets.Assembly, AllowMultiple = true)]
public class BenchmarkCategoryAttribute(params string[] categories) : Attribute
{
    public string[] Categories => categories;
}

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class GenericTypeArgumentsAttribute(params Type[] types) : Attribute
{
    public Type[] GenericTypeArguments => types;
}

public abstract class PriorityAttribute : Attribute
{
    public int Priority { get; set; }
}

[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public class ParamsAttribute(params object?[]? values) : PriorityAttribute
{
    public object?[] Values { get; protected set; } = values ?? [null];
}

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public class ArgumentsAttribute(params object?[]? values) : PriorityAttribute
{
    public object?[] Values { get; } = values ?? [null];
}

[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public class ParamsAllValuesAttribute : PriorityAttribute;

[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public class ParamsSourceAttribute(Type? type, string name) : PriorityAttribute
{
    public ParamsSourceAttribute(string name) : this(null, name) { }
    public Type? Type => type;
    public string Name => name;
}

[AttributeUsage(AttributeTargets.Method)]
public class ArgumentsSourceAttribute(Type? type, string name) : PriorityAttribute
{
    public ArgumentsSourceAttribute(string name) : this(null, name) { }
    public Type? Type => type;
    public string Name => name;
}

[AttributeUsage(AttributeTargets.Method)]
public abstract class TargetedAttribute : Attribute
{
    public string[] Targets { get; set; } = [];

    public string Target
    {
        get => string.Join(',', Targets);
        set => Targets = value.Split(',', StringSplitOptions.RemoveEmptyEntries);
    }
}

public class GlobalSetupAttribute : TargetedAttribute;
public class GlobalCleanupAttribute : TargetedAttribute;
public class IterationSetupAttribute : TargetedAttribute;
public class IterationCleanupAttribute : TargetedAttribute;
