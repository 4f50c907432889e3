using System.Runtime.CompilerServices;

namespace Jitlens;

/// <summary>Shifts the code heap, both object heaps and the stack, so that no accident of alignment repeats in every process.</summary>
internal static unsafe class Layout
{
    private static byte[]? small, large;

    public static int StackBytes;

    /// <summary>Reads: methods to compile, bytes of small objects, bytes of large objects, bytes of stack.</summary>
    public static void Pad()
    {
        // This is not an array, since Mono crashes on one of function pointers.
        delegate*<void>* fillers = stackalloc delegate*<void>[]
        {
            &Filler<byte>, &Filler<sbyte>, &Filler<short>, &Filler<ushort>, &Filler<int>, &Filler<uint>, &Filler<long>, &Filler<ulong>,
            &Filler<float>, &Filler<double>, &Filler<decimal>, &Filler<char>, &Filler<bool>, &Filler<nint>, &Filler<nuint>,
        };
        for (long i = Channel.Number() - 1; i >= 0; i--) fillers[i]();
        small = new byte[Channel.Number()];
        large = new byte[Channel.Number()];
        StackBytes = (int)Channel.Number();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Filler<T>() { }
}
