using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Scenes;

/// <summary>Splits its time three ways, and tells how. The argument is seconds.</summary>
internal static unsafe class Split
{
    public static void Run()
    {
        double[] times = new double[3];
        double end = Work.CpuTime() + double.Parse(Work.Arguments[0], CultureInfo.InvariantCulture);
        while (Work.CpuTime() < end)
        {
            double first = Work.CpuTime();
            Work.Sink += Own(300000); // calls its own
            double second = Work.CpuTime();
            Work.Sink += InLibrary(6000);
            double third = Work.CpuTime();
            Work.Sink += InC(150000);
            times[0] += second - first;
            times[1] += third - second;
            times[2] += Work.CpuTime() - third;
        }
        Work.Tell("Own", times[0]);
        Work.Tell("InLibrary", times[1]);
        Work.Tell("InC", times[2]);
    }

    /// <summary>Runs once for each line of its input, when its code has long been compiled.</summary>
    public static void Serve()
    {
        while (true)
        {
            Work.Sink += Own(1000);
            Console.WriteLine("ready");
            if (Console.ReadLine() == null)
            {
                return;
            }
            Run();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Own(int count)
    {
        return Work.Compute(count) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long InLibrary(int count)
    {
        var numbers = new Dictionary<string, string>();
        for (int i = 0; i < count; i++)
        {
            numbers[(i * 7919 % 10007).ToString(CultureInfo.InvariantCulture)] = "";
        }
        return numbers.Keys.OrderBy(key => key, StringComparer.Ordinal).ToList().Count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long InC(int count)
    {
        return ComputeAndCallBack(count, &Callback) + 1;
    }

    [UnmanagedCallersOnly]
    private static long Callback(int count)
    {
        return Work.Compute(count) + 1;
    }

    [DllImport("split", EntryPoint = "compute_and_call_back")]
    private static extern long ComputeAndCallBack(int count, delegate* unmanaged<int, long> callback);
}
