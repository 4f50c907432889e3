using System;

namespace Jitlens;

/// <summary>Carries a primitive or a string from discovery to the measured process bit for bit, so the value shown is the value measured.</summary>
internal static class Constants
{
    /// <summary>Returns the type code, then the text or the two halves of the bits. The result is null for a value that must be fetched from its source.</summary>
    public static object[]? Pack(object? value)
    {
        if (value is null) return [(int)TypeCode.Empty];
        if (value is string text) return [(int)TypeCode.String, text];
        if (!value.GetType().IsPrimitive || value is nint or nuint) return null;
        long bits = value switch
        {
            float single => BitConverter.SingleToInt32Bits(single),
            double real => BitConverter.DoubleToInt64Bits(real),
            ulong large => (long)large,
            _ => ((IConvertible)value).ToInt64(null),
        };
        return [(int)Type.GetTypeCode(value.GetType()), (int)(bits >> 32), (uint)bits];
    }

    public static object? Read()
    {
        var code = (TypeCode)Channel.Number();
        if (code == TypeCode.Empty) return null;
        if (code == TypeCode.String) return Channel.Text();
        long bits = Channel.Number() << 32 | Channel.Number();
        return code switch
        {
            TypeCode.Boolean => bits != 0,
            TypeCode.Char => (char)bits,
            TypeCode.SByte => (sbyte)bits,
            TypeCode.Byte => (byte)bits,
            TypeCode.Int16 => (short)bits,
            TypeCode.UInt16 => (ushort)bits,
            TypeCode.Int32 => (int)bits,
            TypeCode.UInt32 => (uint)bits,
            TypeCode.UInt64 => (ulong)bits,
            TypeCode.Single => BitConverter.Int32BitsToSingle((int)bits),
            TypeCode.Double => BitConverter.Int64BitsToDouble(bits),
            _ => (object)bits,
        };
    }
}
