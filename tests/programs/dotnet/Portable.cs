using System;
using System.Collections.Generic;
using System.Globalization;
using System.Runtime.CompilerServices;

namespace Scenes;

/// <summary>Needs nothing of Linux, so it goes by the wall clock. The argument is seconds.</summary>
internal static class Portable
{
    public static void Run()
    {
        Console.WriteLine(Environment.ProcessId);
        double end = Work.Now() + double.Parse(Work.Arguments[0], CultureInfo.InvariantCulture);
        while (Work.Now() < end)
        {
            Work.Sink += Thrice();
            Work.Sink += Once();
        }
        for (end = Work.Now() + 0.5; Work.Now() < end;)
        {
            Work.Sink += InLibrary();
        }
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Thrice()
    {
        return Work.Compute(3000000) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Once()
    {
        return Work.Compute(1000000) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long InLibrary()
    {
        var numbers = new SortedSet<string>(StringComparer.Ordinal);
        for (int i = 0; i < 5000; i++)
        {
            _ = numbers.Add(i.ToString(CultureInfo.InvariantCulture));
        }
        return numbers.Count;
    }
}
