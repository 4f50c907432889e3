using System;
using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Jitlens;

/// <summary>One case, ready to run: an instance with its parameters assigned, the benchmark and its hooks.</summary>
internal sealed class Subject
{
    private readonly Type type;
    private readonly string classId;
    private object? instance;
    private Loop? empty;
    private bool valuesChanged;
    /// <summary>These cover the user's constructors, sources and setup.</summary>
    private long preparationNs, preparationPromotions;

    public readonly Loop Workload;
    public readonly Loop? Setup, Cleanup, BeforeIteration, AfterIteration;
    /// <summary>For a test, this makes the instances and has the hooks.</summary>
    public readonly TestLifeCycle? Test;

    /// <summary>
    /// Reads: the assembly's path and build, the class, the method and its arguments, the members and their values, and four hooks.
    /// Replies whether a source gave other values than it gave to discovery.
    /// </summary>
    public Subject(bool isTest)
    {
        type = FindClass(Channel.Text(), Channel.Text(), (int)Channel.Number(), classId = Channel.Text());
        if (type.IsValueType) throw new DeclarationException($"{type.Name} is a struct. Benchmarks must be declared in a class.");
        if (!type.IsAbstract && !isTest) Instance();

        MethodInfo method = ReadMethod(type)!;
        object?[] arguments = ReadRow(position => isTest ? TestCases.Of(type, method)!.Row(position).Arguments : Fetch(method, position), out long row);
        for (long members = Channel.Number(); members > 0; members--)
        {
            string name = Channel.Text();
            Assign(type.GetMember(name, MemberTypes.Field | MemberTypes.Property, Late.Any | BindingFlags.FlattenHierarchy)[0]);
        }
        if (isTest)
        {
            CountPreparation(-1);
            Test = new TestLifeCycle(TestCases.Of(type, method)!, row, method, arguments);
            CountPreparation(1);
        }
        Workload = Test?.Workload ?? new Loop(method, instance, arguments);
        Setup = ReadHook();
        Cleanup = ReadHook();
        BeforeIteration = ReadHook();
        AfterIteration = ReadHook();
        Channel.Put(valuesChanged ? 1 : 0);
    }

    public Type Class => type;

    /// <summary>A method that does nothing, called in the same way.</summary>
    public Loop Empty
    {
        [MethodImpl(MethodImplOptions.NoOptimization)]
        get => empty ??= new Loop(typeof(Subject).GetMethod(nameof(Nothing), Late.Any)!, null, []);
    }

    [MethodImpl(Vm.Untiered)]
    private static void Nothing() { }

    /// <summary>Replies with the time that the user's code has taken so far apart from the JIT, and with the methods that were promoted during it.</summary>
    public void RunSetup()
    {
        CountPreparation(-1);
        Setup?.Run(1);
        CountPreparation(1);
        Channel.Put(preparationNs);
        Channel.Put(preparationPromotions > 0 ? preparationPromotions : Meter.QueuedPromotions());
    }

    /// <summary>Calls the benchmark once. Replies whether its result can be awaited, whether it is a lazy sequence, and whether the call was awaited.</summary>
    public void Peek()
    {
        BeforeIteration?.Run(1);
        object? result = Workload.RunForResult(out bool waited);
        AfterIteration?.Run(1);
        Channel.Put(result is not null && Late.Method(result.GetType(), "GetAwaiter") is not null ? 1 : 0);
        Channel.Put(result is IEnumerable and IEnumerator ? 1 : 0);
        Channel.Put(waited ? 1 : 0);
    }

    /// <summary>Calls the benchmark once, and describes its result.</summary>
    public Fields Result()
    {
        BeforeIteration?.Run(1);
        Fields description = Results.Describe(Workload.RunForResult(out _));
        AfterIteration?.Run(1);
        return description;
    }

    /// <summary>This is called with -1 before some of the user's code, and with 1 after it.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private void CountPreparation(int sign)
    {
        preparationPromotions += sign * Vm.BackgroundCompiles();
        preparationNs += sign * (Meter.Now() - Vm.OwnJitNs());
    }

    private object Instance()
    {
        if (instance is not null) return instance;
        CountPreparation(-1);
        // The expressions of --code are lambdas. Their instance is the closure that their setup makes.
        instance = type.IsNested && Late.Method(type.DeclaringType!, "JitlensSetUp") is { } setUp
            ? Array.Find((Delegate[])setUp.Invoke(null, null)!, lambda => lambda.Target!.GetType() == type)!.Target!
            : Activator.CreateInstance(type, nonPublic: true)!;
        CountPreparation(1);
        return instance;
    }

    private static Type FindClass(string path, string build, int token, string id)
    {
#if NATIVE
        AppContext.SetData("APP_CONTEXT_BASE_DIRECTORY", System.IO.Path.GetDirectoryName(path) + System.IO.Path.DirectorySeparatorChar);
        return Precompiled.Class(id);
#else
        Assembly assembly = Vm.Load(path);
        if (build != assembly.ManifestModule.ModuleVersionId.ToString()) throw new DeclarationException("The assembly was rebuilt during the run. Run again.");
        Type found = assembly.ManifestModule.ResolveType(token);
        // Parsing a type's name costs several compiles, so only a generic class is found that way.
        return found.IsGenericTypeDefinition ? assembly.GetType(id, throwOnError: true)! : found;
#endif
    }

    private MethodInfo? ReadMethod(Type type)
    {
        string name = Channel.Text();
        long token = Channel.Number();
        if (name.Length == 0) return null;
#if NATIVE
        return Precompiled.Method(classId, name, token);
#else
        foreach (MemberInfo method in type.GetMember(name, MemberTypes.Method, Late.Any | BindingFlags.FlattenHierarchy))
        {
            if (method.MetadataToken == token) return (MethodInfo)method;
        }
        throw new MissingMethodException(type.Name, name);
#endif
    }

    private Loop? ReadHook() => ReadMethod(Test?.GetType() ?? type) is { } hook ? new Loop(hook, Test ?? instance, []) : null;

    private void Assign(MemberInfo member)
    {
        object? value = Coercion.To(Sources.TypeOf(member), ReadRow(position => Fetch(member, position), out _)[0], member.Name);
        MethodInfo? setter = member is FieldInfo ? null : member.DeclaringType!.GetProperty(member.Name, Late.Any | BindingFlags.DeclaredOnly)!.SetMethod;
        Precompiler.Reflected?.UnionWith([member, setter, (member as PropertyInfo)?.GetMethod]);
        if (member is FieldInfo field) field.SetValue(instance, value);
        else if (setter is not null) setter.Invoke(instance, [value]);
        else throw new DeclarationException($"{member.Name} has no setter, so it cannot take a parameter value.");
    }

    /// <summary>Reads the row's position and length; then each value as a constant, or as the digest of what its source should give.</summary>
    private object?[] ReadRow(Func<long, object?[]> fetch, out long position)
    {
        position = Channel.Number();
        var values = new object?[Channel.Number()];
        object?[]? fetched = null;
        for (int i = 0; i < values.Length; i++)
        {
            if (Channel.Number() != 0)
            {
                values[i] = Constants.Read();
                continue;
            }
            CountPreparation(-1);
            values[i] = (fetched ??= fetch(position))[i];
            CountPreparation(1);
            valuesChanged |= Channel.Number() != Values.Digest(values[i]);
        }
        return values;
    }

    private object?[] Fetch(MemberInfo member, long position)
    {
        foreach (object?[] row in Sources.Rows(type, member, Instance))
        {
            if (position-- == 0) return row;
            // A row can share an object with a later one, so only a value that stands alone is surely done with.
            if (row is [IDisposable skipped]) skipped.Dispose();
        }
        throw new DeclarationException($"The source of {member.Name} gave fewer values than it did when the cases were listed.");
    }
}
