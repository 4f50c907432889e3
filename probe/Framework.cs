using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Jitlens;

/// <summary>Lists the framework's public types and extension methods, from which jitlens finds a snippet's missing usings.</summary>
internal static class Framework
{
    /// <summary>Returns for each namespace its types by CLR name, and its extension methods as ".Name".</summary>
    public static Fields List()
    {
        Fields namespaces = [];
        string core = typeof(object).Assembly.Location, folder = Path.GetDirectoryName(core)!;
        string[] files = [core, .. Directory.GetFiles(folder, "System*.dll")];
        foreach (string file in files)
        {
            Type[] types;
            try { types = Assembly.Load(Path.GetFileNameWithoutExtension(file)).GetExportedTypes(); }
            catch (Exception error) when (error is BadImageFormatException or FileNotFoundException or TypeLoadException or ReflectionTypeLoadException) { continue; /* Native, or incomplete. */ }
            foreach (Type type in types)
            {
                if (type.IsNested || type.Namespace is not { } space) continue;
                if (!namespaces.TryGetValue(space, out object? entry)) namespaces[space] = entry = new HashSet<string>();
                var names = (HashSet<string>)entry!;
                names.Add(type.Name);
                if (!type.IsAbstract || !type.IsSealed || !type.IsDefined(typeof(ExtensionAttribute))) continue;
                foreach (MethodInfo method in type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                {
                    if (method.IsDefined(typeof(ExtensionAttribute))) names.Add("." + method.Name);
                }
            }
        }
        return namespaces;
    }
}
