// The slow version for docs/tutorial.md. After.cs is the same file with the fix.
using BenchmarkDotNet.Attributes;

public record OrderLine(string Product, string Quantity, decimal UnitPrice);

public class Invoice
{
    private readonly List<OrderLine> lines = [];

    [GlobalSetup]
    public void Setup()
    {
        // As in many imported files, some quantities are missing.
        for (int i = 0; i < 1000; i++)
            lines.Add(new OrderLine($"P-{i}", i % 20 == 0 ? "n/a" : $"{i % 30}", 1.25m + i % 7));
    }

    [Benchmark]
    public decimal Total()
    {
        decimal total = 0;
        int items = 0;
        foreach (OrderLine line in lines)
        {
            int quantity = ReadQuantity(line.Quantity);
            if (quantity == 0)
                continue;

            decimal price = line.UnitPrice * quantity;
            total += price - Discount(price, quantity);
            items += quantity;
        }

        return Math.Round(total + Shipping(items), 2);
    }

    private static int ReadQuantity(string text)
    {
        try
        {
            return int.Parse(text);
        }
        catch (FormatException)
        {
            return 0;
        }
    }

    private static decimal Discount(decimal price, int quantity) => quantity >= 10 ? price * 0.05m : 0;

    private static decimal Shipping(int items) => items >= 100 ? 0 : 4.95m;
}
