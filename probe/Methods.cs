using System;
using System.Reflection;

namespace Jitlens;

/// <summary>Has the JIT compile any method, without calling it.</summary>
internal static class Methods
{
    private static Assembly? target;

    /// <summary>Reads: the target's path or nothing, the method's assembly and token, and the type arguments of its type and of itself.</summary>
    public static Fields Compile()
    {
        string path = Channel.Text();
        if (path.Length > 0) target ??= Vm.Load(path);
        MethodBase method = ReadModule().ResolveMethod((int)Channel.Number())!;
        Type[] ofType = ReadTypes(), ofMethod = ReadTypes();
        if (ofType.Length > 0) method = MethodBase.GetMethodFromHandle(method.MethodHandle, method.DeclaringType!.MakeGenericType(ofType).TypeHandle)!;
        if (ofMethod.Length > 0) method = ((MethodInfo)method).MakeGenericMethod(ofMethod);
        return Vm.Compile(method, [.. ofType, .. ofMethod]);
    }

    /// <summary>Reads addresses of code, and replies with what the runtime calls each.</summary>
    public static string?[] Name()
    {
        var names = new string?[Channel.Number()];
        for (int i = 0; i < names.Length; i++) names[i] = Vm.NameAt((nint)Channel.Number());
        return names;
    }

    /// <summary>Reads an assembly's name and its path.</summary>
    private static Module ReadModule()
    {
        string name = Channel.Text(), path = Channel.Text();
        try { return (name == target?.GetName().Name ? target : Assembly.Load(name)).ManifestModule; }
        catch (System.IO.FileNotFoundException) { return Assembly.LoadFrom(path).ManifestModule; /* Not all of Mono's library is in its cache. */ }
    }

    /// <summary>Reads a count; then for each an assembly, a token, its own type arguments, and how many times it is an array.</summary>
    private static Type[] ReadTypes()
    {
        var types = new Type[Channel.Number()];
        for (int i = 0; i < types.Length; i++)
        {
            Type type = ReadModule().ResolveType((int)Channel.Number());
            if (ReadTypes() is { Length: > 0 } arguments) type = type.MakeGenericType(arguments);
            for (long depth = Channel.Number(); depth > 0; depth--) type = type.MakeArrayType();
            types[i] = type;
        }
        return types;
    }
}
