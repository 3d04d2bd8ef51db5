using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.NET.HostModel.AppHost;
using Microsoft.NET.HostModel.Bundle;

namespace Packing;

/// <summary>
/// Does what dotnet publish does, with the SDK's own library but without its packages. The arguments
/// are a host's template and the program's folder, and for a single file its folder and options.
/// </summary>
internal static class Packer
{
    private const string Name = "Scenes";

    private static void Main(string[] arguments)
    {
        string folder = arguments[1];
        HostWriter.CreateAppHost(arguments[0], Path.Combine(folder, Name), Name + ".dll");
        if (arguments.Length > 2)
        {
            BundleOptions options = Enum.Parse<BundleOptions>(arguments[3]);
            var bundler = new Bundler(Name, arguments[2], options, OSPlatform.Linux, Architecture.X64, new Version(10, 0));
            bundler.GenerateBundle(Directory.GetFiles(folder).Select(path => new FileSpec(path, Path.GetFileName(path))).ToList());
        }
    }
}
