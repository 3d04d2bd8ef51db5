using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Scenes;

/// <summary>What the scenes share. The first argument names one, as Class.Method.</summary>
internal static class Work
{
    private const int ThreadCpuClock = 3;

    public static long Sink { get; set; }

    public static string[] Arguments { get; private set; }

    public static double CpuTime()
    {
        _ = ReadClock(ThreadCpuClock, out var time);
        return time.Seconds + (time.Nanoseconds / 1e9);
    }

    public static double Now()
    {
        return Stopwatch.GetTimestamp() / (double)Stopwatch.Frequency;
    }

    /// <summary>A clock that stands while the thread runs or waits for a CPU.</summary>
    public static double BlockedTime()
    {
        string[] counts = File.ReadAllText("/proc/thread-self/schedstat").Split(' ');
        return Now() - CpuTime() - (long.Parse(counts[1], CultureInfo.InvariantCulture) / 1e9);
    }

    public static void Tell(string name, double value)
    {
        Console.WriteLine(name + " " + value.ToString(CultureInfo.InvariantCulture));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Compute(int count)
    {
        long value = count;
        for (int i = 0; i < count; i++)
        {
            value = (value * value % 1000003) + i; // the hot line
        }
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Burn(double seconds)
    {
        for (double end = CpuTime() + seconds; CpuTime() < end;)
        {
            Sink += Compute(20000);
        }
    }

    [DllImport("libc", EntryPoint = "clock_gettime")]
    private static extern int ReadClock(int clock, out Time time);

    private static void Main(string[] arguments)
    {
        Arguments = arguments[1..];
        string[] scene = arguments[0].Split('.');
        MethodInfo method = typeof(Work).Assembly.GetType("Scenes." + scene[0]).GetMethod(scene[1]);
        method.CreateDelegate<Action>()();
        GC.KeepAlive(method);
    }

    private readonly record struct Time(long Seconds, long Nanoseconds);
}
