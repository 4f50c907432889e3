// A small service for a lending library, with one usual mistake on most of its routes.
// Start it with "dotnet run -c Release", send it requests, and run "jitlens ps" and "jitlens explain pid:NUMBER".
using System.Text.RegularExpressions;

var builder = WebApplication.CreateBuilder(args);
builder.Logging.ClearProviders();
builder.WebHost.UseUrls($"http://127.0.0.1:{(args.Length > 0 ? args[0] : "5080")}");
var app = builder.Build();

var members = app.MapGroup("/members");
members.MapGet("/{name}/loans", Loans.OfMember);
members.MapGet("/{name}/fees", Loans.Fees);
app.MapGet("/isbn/{code}", Catalog.IsValid);
app.MapPost("/reservations/{book:int}", Catalog.Reserve);
app.MapGet("/search", Catalog.Search);
app.MapGet("/covers/{book:int}", Catalog.CoverSize);
app.MapGet("/titles/{book:int}", Catalog.Title);
app.MapGet("/branches/{book:int}", Loans.InBranches);
app.MapGet("/summary/{book:int}", Catalog.Summary);

await app.StartAsync();
Loans.Client.BaseAddress = new Uri(app.Urls.First());
Console.WriteLine($"Listening on {app.Urls.First()}");
await app.WaitForShutdownAsync();

static class Loans
{
    public static readonly HttpClient Client = new();

    public static async Task<List<string>> OfMember(string name)
    {
        var titles = new List<string>();
        foreach (int book in Enumerable.Range(name.Length, 6))
        {
            titles.Add(await Client.GetStringAsync($"/titles/{book}?member={name}"));
        }
        return titles;
    }

    public static async Task<int> InBranches(int book)
    {
        int north = await Copies("north", book);
        int south = await Copies("south", book);
        int spare = await Copies("depot", north + south);
        return north + south + spare;
    }

    static async Task<int> Copies(string branch, int book)
    {
        await Task.Delay(20);
        return (branch.Length + book) % 3;
    }

    public static decimal Fees(string name)
    {
        int daysLate = DaysLate(name).Result;
        return daysLate * 0.25m;
    }

    static async Task<int> DaysLate(string name)
    {
        await Task.Delay(10);
        return name.Length;
    }
}

static class Catalog
{
    static readonly object Gate = new();
    static readonly HashSet<int> Reserved = [];
    static readonly List<int> Shelf = Enumerable.Range(0, 6000).ToList();

    public static bool IsValid(string code)
    {
        var isbn = new Regex(@"^97[89]-?\d{1,5}-?\d{1,7}-?\d{1,6}-?\d$", RegexOptions.Compiled);
        return isbn.IsMatch(code);
    }

    public static bool Reserve(int book)
    {
        lock (Gate)
        {
            Thread.Sleep(4);
            return Reserved.Add(book % 1000);
        }
    }

    public static int Search()
    {
        int found = 0;
        foreach (int wanted in Enumerable.Range(0, 24_000))
        {
            if (Shelf.Contains(wanted)) found++;
        }
        return found;
    }

    public static int CoverSize(int book)
    {
        var pixels = new byte[60_000];
        GC.KeepAlive(pixels);
        return pixels.Length + book;
    }

    public static async Task<string> Title(int book)
    {
        await Task.Delay(3);
        return $"Book {book}";
    }

    public static async Task<object> Summary(int book, int rounds = 1000)
    {
        int sum = await Task.Run(() => Checksum(book, rounds));
        return new { book, sum };
    }

    static int Checksum(int seed, int rounds)
    {
        for (int i = 0; i < rounds; i++) seed = seed * 31 + (seed >> 7);
        return seed;
    }
}
