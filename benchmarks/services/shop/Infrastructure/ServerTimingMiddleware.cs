using System.Diagnostics;

namespace Shop.Infrastructure;

/// <summary>Tells the client how long the service worked on its request, so that the client can find its own overhead.</summary>
public sealed class ServerTimingMiddleware(RequestDelegate next)
{
    public Task InvokeAsync(HttpContext context)
    {
        long began = Stopwatch.GetTimestamp();
        context.Response.OnStarting(() =>
        {
            double ms = Stopwatch.GetElapsedTime(began).TotalMilliseconds;
            context.Response.Headers["Server-Timing"] = FormattableString.Invariant($"app;dur={ms:F3}");
            return Task.CompletedTask;
        });
        return next(context);
    }
}
