using System;
using System.Reflection;

namespace Jitlens;

/// <summary>Reports a fault in how a benchmark is declared. Its message is complete without a type or a stack.</summary>
internal sealed class DeclarationException(string message) : Exception(message);

/// <summary>jitlens sent a request that the probe does not understand. That is a bug in jitlens, not in the user's code.</summary>
internal sealed class ProtocolException(string message) : Exception(message);

internal static class Errors
{
    public static Fields Describe(Exception error)
    {
        while (error is TargetInvocationException or TypeInitializationException && error.InnerException is { } inner) error = inner;
        if (error is DeclarationException) return new Fields { ["message"] = error.Message };
        return new Fields { ["type"] = error.GetType().FullName, ["message"] = error.Message, ["stack"] = error.StackTrace };
    }
}
