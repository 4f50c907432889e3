using Microsoft.AspNetCore.Mvc;
using Npgsql;

namespace Shop.Controllers;

/// <summary>This uses Npgsql without EF Core. Only the tests load it, so it is not one of the ten planted problems.</summary>
[ApiController]
[Route("api/reports")]
public class ReportsController(IConfiguration configuration) : ControllerBase
{
    [HttpGet("squares")]
    public async Task<List<int>> Squares()
    {
        await using var connection = new NpgsqlConnection(configuration.GetConnectionString("Shop"));
        await connection.OpenAsync();
        var squares = new List<int>();
        for (int number = 1; number <= 6; number++)
        {
            await using var command = new NpgsqlCommand($"SELECT {number} * {number}", connection);
            squares.Add((int)(await command.ExecuteScalarAsync())!); // planted: plain-npgsql
        }
        return squares;
    }
}
