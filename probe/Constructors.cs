using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Reflection;

namespace Jitlens;

/// <summary>Finds a constructor that reads a parameter, which is assigned only after the constructor has run.</summary>
internal static class Constructors
{
    private const byte Call = 0x28, CallVirtual = 0x6F, LoadField = 0x7B, LoadFieldAddress = 0x7C, LoadStaticField = 0x7E, LoadStaticFieldAddress = 0x7F;

    /// <summary>Says whether the constructors of a class read the member, directly or through methods of that class or its bases.</summary>
    public static bool Read(Type type, MemberInfo member)
    {
        MemberInfo? wanted = member is PropertyInfo property ? property.GetMethod : member;
        HashSet<MethodBase> visited = [];
        ConstructorInfo? constructor = type.GetConstructor(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic, null, Type.EmptyTypes, null);
        return wanted is not null && (Reads(constructor) || Reads(type.TypeInitializer));

        // As in EntryPoint, every byte is tried as an opcode.
        bool Reads(MethodBase? method)
        {
            if (method is null || !visited.Add(method)) return false;
            byte[] il = method.GetMethodBody()?.GetILAsByteArray() ?? [];
            for (int i = 0; i + 4 < il.Length; i++)
            {
                if (il[i] is not (Call or CallVirtual or LoadField or LoadFieldAddress or LoadStaticField or LoadStaticFieldAddress)) continue;
                try
                {
                    int token = BinaryPrimitives.ReadInt32LittleEndian(il.AsSpan(i + 1));
                    MemberInfo used = method.Module.ResolveMember(token, method.DeclaringType!.GetGenericArguments(), null)!;
                    if (used.Module == wanted.Module && used.MetadataToken == wanted.MetadataToken) return true;
                    if (used is MethodBase called && called.DeclaringType!.IsAssignableFrom(type) && Reads(called)) return true;
                }
                catch (SystemException) { /* Not a token, or one that needs a generic context or a missing assembly. */ }
            }
            return false;
        }
    }
}
