using System;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Scenes;

/// <summary>Ways in which a program spends its life.</summary>
internal static class Lives
{
    private const double Seconds = 0.15;

    public static void Brief()
    {
        Work.Burn(0.03);
    }

    public static void Forever()
    {
        Console.WriteLine("ready");
        var busy = new Thread(() => Garbage(double.MaxValue)) { IsBackground = true };
        busy.Start();
        while (Console.ReadLine() != null)
        {
            Console.WriteLine("ready");
        }
    }

    /// <summary>Compiles a thousand methods for each line of its input.</summary>
    public static void Churn()
    {
        do
        {
            for (long i = 0; i < 1000; i++)
            {
                Work.Sink += Expression.Lambda<Func<long>>(Expression.Constant(i)).Compile()();
            }
            Console.WriteLine("ready");
        }
        while (Console.ReadLine() != null);
    }

    /// <summary>Code that the compiler moves to methods and classes of its own.</summary>
    public static void Sugar()
    {
        Fetch().Wait();
        Work.Sink += Items().Sum();
        Action lambda = () => Work.Burn(Seconds);
        lambda();
        Func<Task> awaiting = async () =>
        {
            await Task.Yield();
            Work.Burn(Seconds);
        };
        awaiting().Wait();
        Helper();
        new Box<int>().Fill<string>();
        new Box<object>().Fill<long>();
        Overloaded(1);
        Overloaded(new List<string[]>());

        static void Helper() => Work.Burn(Seconds);
    }

    public static void Throwing()
    {
        for (double end = Work.CpuTime() + 1; Work.CpuTime() < end;)
        {
            try
            {
                Throw(5);
            }
            catch (InvalidOperationException error) when (error.Message.Length > 0)
            {
                Work.Sink += Work.Compute(3000);
            }
        }
    }

    public static void Garbage()
    {
        Garbage(1.2);
        Work.Tell("pauses", GC.CollectionCount(0));
#if !NET6
        Work.Tell("time", GC.GetTotalPauseDuration().TotalSeconds);
#endif
    }

    /// <summary>Has the JIT compiler work for a known time, between two stretches of its own.</summary>
    public static void Compiling()
    {
        Work.Burn(0.3);
        ParameterExpression input = Expression.Parameter(typeof(long));
        for (double end = Work.CpuTime() + 0.8; Work.CpuTime() < end;)
        {
            Expression body = input;
            for (long i = 1; i < 200; i++)
            {
                body = Expression.ExclusiveOr(Expression.Divide(input, Expression.Constant(i)), body);
            }
            Work.Sink += Expression.Lambda<Func<long, long>>(body, input).Compile()(Work.Sink);
        }
        Work.Tell("compiler", System.Runtime.JitInfo.GetCompilationTime().TotalSeconds);
    }

    public static void MostlyAsleep()
    {
        for (int i = 0; i < 8; i++)
        {
            new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        }
        double start = Work.CpuTime();
        for (int i = 0; i < 30; i++)
        {
            Work.Burn(0.01);
            Thread.Sleep(40);
        }
        Work.Tell("busy", Work.CpuTime() - start);
    }

    private static void Garbage(double seconds)
    {
        object[] kept = new object[1 << 20];
        var random = new Random(1);
        for (double end = Work.Now() + seconds; Work.Now() < end;)
        {
            for (int i = 0; i < 10000; i++)
            {
                kept[random.Next(kept.Length)] = new int[8];
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Throw(int depth)
    {
        try
        {
            if (depth == 0)
            {
                throw new InvalidOperationException("planted");
            }
            Throw(depth - 1);
        }
        finally
        {
            Work.Sink++;
        }
    }

    private static async Task Fetch()
    {
        await Task.Yield();
        Work.Burn(Seconds); // after the await
    }

    private static IEnumerable<int> Items()
    {
        yield return 1;
        Work.Burn(Seconds);
    }

    private static void Overloaded(int number) => Work.Burn(Seconds * number);

    private static void Overloaded(List<string[]> texts) => Work.Burn(Seconds + texts.Count);

    private sealed class Box<TItem>
    {
        private readonly double seconds = Seconds;

        public void Fill<TKey>() => Work.Burn(seconds);
    }
}
