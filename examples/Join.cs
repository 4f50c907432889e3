// Three ways to join strings. Concatenating in a loop copies all that came before, each time round.
using System.Text;
using BenchmarkDotNet.Attributes;

public class Join
{
    private string[] words = [];

    [Params(10, 100)]
    public int Count { get; set; }

    [GlobalSetup]
    public void Setup() => words = Enumerable.Range(0, Count).Select(i => $"word{i}").ToArray();

    [Benchmark(Baseline = true)]
    public string Plus()
    {
        string text = "";
        foreach (string word in words) text += word;
        return text;
    }

    [Benchmark]
    public string Builder()
    {
        var text = new StringBuilder();
        foreach (string word in words) text.Append(word);
        return text.ToString();
    }

    [Benchmark]
    public string Concat() => string.Concat(words);
}
