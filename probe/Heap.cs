using System;
using System.Runtime.CompilerServices;

namespace Jitlens;

/// <summary>Brings a young heap into the state of one that has been in use for a while.</summary>
internal static class Heap
{
    private const int JunkBytes = 4096;
    private static byte[]? junk;

    /// <summary>Moves what the setup built into the oldest generation. Replies with the bytes that are alive.</summary>
    public static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        CountLive();
    }

    /// <summary>Replies with the bytes that are alive. It does not wait for finalizers, since a benchmark can queue minutes of them.</summary>
    public static void CountLive()
    {
        GC.Collect();
        Channel.Put(GC.GetTotalMemory(forceFullCollection: false));
    }

    /// <summary>Reads a number of bytes, and allocates garbage until then or until a collection. Replies with the bytes allocated.</summary>
    [MethodImpl(Vm.Untiered)]
    public static void Litter()
    {
        long limit = Channel.Number(), bytes = 0;
        for (int collections = GC.CollectionCount(0); bytes < limit && GC.CollectionCount(0) == collections; bytes += JunkBytes)
        {
            junk = new byte[JunkBytes];
        }
        junk = null;
        Channel.Put(bytes);
    }
}
