using Microsoft.EntityFrameworkCore;
using Shop.Clients;
using Shop.Data;
using Shop.Infrastructure;
using Shop.Services;

ThreadPool.SetMinThreads(16, 16);

var builder = WebApplication.CreateBuilder(args);
builder.Logging.SetMinimumLevel(LogLevel.Warning);
builder.WebHost.UseUrls($"http://127.0.0.1:{builder.Configuration.GetValue("Shop:Port", 5080)}");

builder.Services.AddControllers();
builder.Services.AddMemoryCache();
builder.Services.AddDbContextPool<ShopContext>(options =>
    options.UseNpgsql(builder.Configuration.GetConnectionString("Shop")));
builder.Services.AddHttpClient(PartnerClient.Name, client =>
{
    client.BaseAddress = new Uri(builder.Configuration["Partner:Url"]!);
    client.DefaultRequestHeaders.Authorization = new("Bearer", builder.Configuration["Partner:Token"]);
}).ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { UseProxy = false });

builder.Services.AddSingleton<IPartnerClient, PartnerClient>();
builder.Services.AddSingleton<IPricingService, PricingService>();
builder.Services.AddSingleton<IShippingService, ShippingService>();
builder.Services.AddSingleton<IReviewService, ReviewService>();
builder.Services.AddScoped<IProductRepository, ProductRepository>();
builder.Services.AddScoped<IOrderRepository, OrderRepository>();
builder.Services.AddScoped<ICatalogService, CatalogService>();
builder.Services.AddScoped<IOrderService, OrderService>();
builder.Services.AddScoped<ICustomerService, CustomerService>();
builder.Services.AddScoped<IInventoryService, InventoryService>();

var app = builder.Build();
app.UseMiddleware<ServerTimingMiddleware>();
app.UseMiddleware<CorrelationMiddleware>();
app.MapControllers();
app.MapGet("/health", () => "ok");

await using (var scope = app.Services.CreateAsyncScope())
{
    await Seeder.RunAsync(scope.ServiceProvider.GetRequiredService<ShopContext>());
}

await app.RunAsync();
