using System;
using System.Globalization;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

namespace Shop;

/// <summary>An ASP.NET Core server on loopback, which makes so many requests of itself.</summary>
internal static class Server
{
    private const int Clients = 8;

    private static async Task Main(string[] arguments)
    {
        WebApplicationBuilder builder = WebApplication.CreateBuilder(["--hostBuilder:reloadConfigOnChange=false"]);
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        await using WebApplication server = builder.Build();
        server.MapGet("/orders/{customer}", ListOrders);
        await server.StartAsync();
        int requests = int.Parse(arguments[0], CultureInfo.InvariantCulture) / Clients;
        var address = new Uri(server.Urls.First());
        await Task.WhenAll(Enumerable.Range(0, Clients).Select(_ => Ask(address, requests)));
        await server.StopAsync();
    }

    private static async Task<Order[]> ListOrders(int customer)
    {
        await Task.Yield();
        return Enumerable.Range(customer, 40).Select(Price).OrderBy(order => order.Cents).ToArray();
    }

    private static Order Price(int id)
    {
        long cents = id;
        for (int i = 0; i < 30; i++)
        {
            cents = ((cents * cents) + i) % 100003; // the price
        }
        return new Order(id, $"item {id}", cents);
    }

    private static async Task Ask(Uri server, int requests)
    {
        using var handler = new SocketsHttpHandler { UseProxy = false };
        using var client = new HttpClient(handler) { BaseAddress = server };
        for (int i = 0; i < requests; i++)
        {
            await client.GetStringAsync(new Uri($"/orders/{i}", UriKind.Relative));
        }
    }

    private sealed record Order(int Id, string Item, long Cents);
}
