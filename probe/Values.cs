using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Runtime.InteropServices;

namespace Jitlens;

/// <summary>Describes the parameter values of one class. jitlens makes names of the descriptions.</summary>
internal sealed class Values
{
    private const int ItemsShown = 6, DeepestArray = 4;
    private readonly Dictionary<Type, List<(IComparable Value, Fields Description)>> comparables = [];

    public Fields Describe(object? value)
    {
        Fields description = Show(value, 0);
        description["constant"] = Constants.Pack(value);
        description["digest"] = Digest(value);
        if (value is IComparable comparable)
        {
            if (!comparables.TryGetValue(value.GetType(), out var peers)) comparables[value.GetType()] = peers = [];
            peers.Add((comparable, description));
        }
        return description;
    }

    /// <summary>Gives each comparable value its place among those of its type, since only the value knows how it sorts.</summary>
    public void Rank() => Invariantly(() =>
    {
        foreach (var peers in comparables.Values)
        {
            try
            {
                peers.Sort((x, y) => x.Value.CompareTo(y.Value));
                for (int i = 0, rank = 0; i < peers.Count; i++)
                {
                    if (i > 0 && peers[i - 1].Value.CompareTo(peers[i].Value) != 0) rank++;
                    peers[i].Description["rank"] = rank;
                }
            }
            catch (Exception error) when (error is InvalidOperationException or ArgumentException)
            {
                // A tuple says that it is comparable even when its parts are not. Such values sort by their text.
            }
        }
        return this;
    });

    public static Fields Name(Type type) => new()
    {
        ["namespace"] = type.Namespace,
        ["name"] = type.Name,
        ["outer"] = type.IsNested && !type.IsGenericParameter ? Name(type.DeclaringType!) : null,
        ["arguments"] = Array.ConvertAll(type.GenericTypeArguments, Name),
    };

    /// <summary>Returns a 48-bit FNV-1a hash of a value's text, or of an array's contents. It tells apart values whose names are alike.</summary>
    public static long Digest(object? value) => (long)(Mix(14695981039346656037, value, 0) >> 16);

    public static T Invariantly<T>(Func<T> action)
    {
        CultureInfo culture = CultureInfo.CurrentCulture;
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        try { return action(); }
        finally { CultureInfo.CurrentCulture = culture; }
    }

    private static unsafe ulong Mix(ulong hash, object? value, int depth)
    {
        if (value is not Array array || depth == DeepestArray) return Mix(hash, MemoryMarshal.AsBytes(Text(value).AsSpan()));
        if (array.GetType().GetElementType()!.IsPrimitive && array.LongLength < int.MaxValue / sizeof(long))
        {
            var pin = GCHandle.Alloc(array, GCHandleType.Pinned);
            try { return Mix(hash, new ReadOnlySpan<byte>((void*)pin.AddrOfPinnedObject(), Buffer.ByteLength(array))); }
            finally { pin.Free(); }
        }
        foreach (object? item in array) hash = Mix(hash + 1, item, depth + 1);
        return hash;
    }

    private static ulong Mix(ulong hash, ReadOnlySpan<byte> bytes)
    {
        foreach (byte b in bytes) hash = (hash ^ b) * 1099511628211;
        return hash;
    }

    private static string Text(object? value) => value as string ?? Invariantly(() => value?.ToString() ?? "");

    private static Fields Show(object? value, int depth)
    {
        Fields description = new()
        {
            ["type"] = value?.GetType().ToString(),
            ["text"] = Text(value),
            ["date"] = (value as DateTime?)?.ToString("yyyy-MM-ddTHH:mm:ss.fffffffK", CultureInfo.InvariantCulture),
            ["names"] = value is Type type ? Name(type) : null,
        };
        if (value is Array array && depth < DeepestArray)
        {
            List<Fields> items = [];
            for (IEnumerator item = array.GetEnumerator(); items.Count < ItemsShown && item.MoveNext();) items.Add(Show(item.Current, depth + 1));
            var lengths = new int[array.Rank];
            for (int i = 0; i < lengths.Length; i++) lengths[i] = array.GetLength(i);
            description["array"] = new Fields { ["of"] = Name(array.GetType().GetElementType()!), ["ofObjects"] = value is object[], ["lengths"] = lengths, ["items"] = items };
        }
        return description;
    }
}
