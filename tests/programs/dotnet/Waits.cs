using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Scenes;

/// <summary>One thread waits in each way while another works, and tells for how long.</summary>
internal static class Waits
{
    private const double Hold = 0.025;
    private static readonly object Account = new();
    private static readonly SemaphoreSlim Tickets = new(0);
    private static readonly AutoResetEvent Signal = new(false);
    private static readonly object Mailbox = new();
    private static readonly ManualResetEventSlim Gate = new();
    private static readonly ReaderWriterLockSlim Table = new();
    private static readonly Barrier Meeting = new(2);
#if NET10
    private static readonly Lock Ledger = new();
#endif
    private static TaskCompletionSource promise;
    private static Thread holder;
    private static volatile bool isHeld;

    public static void Each()
    {
        var times = new Dictionary<string, double>();
        for (int round = 0; round < 6; round++)
        {
            Meet(times, HoldAccount, EnterAccount);
#if NET10
            Meet(times, HoldLedger, EnterLedger);
#endif
            Meet(times, () => After(() => Tickets.Release()), TakeTicket);
            Meet(times, () => After(() => Signal.Set()), AwaitSignal);
            promise = new();
            Meet(times, () => After(promise.SetResult), AwaitTask);
            Meet(times, () => isHeld = true, Nap);
            Meet(times, () => After(PulseMailbox), AwaitMail);
            Meet(times, () => After(Gate.Set), AwaitGate);
            Meet(times, WriteTable, ReadTable);
            Meet(times, () => After(() => Meeting.SignalAndWait()), Gather);
            Meet(times, () => After(() => { }), JoinThread);
            times[nameof(RunLoop)] = times.GetValueOrDefault(nameof(RunLoop)) + RunLoop();
        }
        foreach ((string name, double time) in times)
        {
            Work.Tell(name, time);
        }
    }

    public static void Deadlock()
    {
        object other = new();
        using var both = new Barrier(2);
        new Thread(() => Cross(Account, other, both)) { Name = "left", IsBackground = true }.Start();
        new Thread(() => Cross(other, Account, both)) { Name = "right", IsBackground = true }.Start();
        Thread.Sleep(1500);
    }

    public static void Stuck()
    {
        lock (Account)
        {
            new Thread(EnterAccount).Start();
            new Thread(TakeTicket).Start();
            Thread.Sleep(200);
            Console.WriteLine("ready");
            Thread.Sleep(Timeout.Infinite);
        }
    }

    /// <summary>Two threads share a very short critical section, but never at the same time.</summary>
    public static void Uncontended()
    {
        for (int turn = 0; turn < 4; turn++)
        {
            var thread = new Thread(Count);
            thread.Start();
            thread.Join();
        }
    }

    private static void Count()
    {
        for (int i = 0; i < 5000000; i++)
        {
            lock (Account)
            {
                Work.Sink++;
            }
        }
    }

    private static void Cross(object first, object second, Barrier both)
    {
        lock (first)
        {
            both.SignalAndWait();
            lock (second)
            {
                Work.Sink++;
            }
        }
    }

    private static void Meet(Dictionary<string, double> times, Action hold, Action wait)
    {
        isHeld = false;
        holder = new Thread(() => hold()) { Name = "holder" };
        holder.Start();
        while (!isHeld)
        {
            Thread.Yield();
        }
        double start = Work.BlockedTime();
        wait();
        double waited = Work.BlockedTime() - start;
        times[wait.Method.Name] = times.GetValueOrDefault(wait.Method.Name) + waited;
        holder.Join();
    }

    private static void After(Action release)
    {
        isHeld = true;
        Work.Burn(Hold);
        release();
    }

    private static void HoldAccount()
    {
        lock (Account)
        {
            After(() => { });
        }
    }

    private static void EnterAccount()
    {
        lock (Account)
        {
            Work.Sink++;
        }
    }

#if NET10
    private static void HoldLedger()
    {
        lock (Ledger)
        {
            After(() => { });
        }
    }

    private static void EnterLedger()
    {
        lock (Ledger)
        {
            Work.Sink++;
        }
    }
#endif

    private static void TakeTicket() => Tickets.Wait();

    private static void AwaitSignal() => Signal.WaitOne();

    private static void Nap() => Thread.Sleep(TimeSpan.FromSeconds(Hold));

    private static void Gather() => Meeting.SignalAndWait();

    private static void PulseMailbox()
    {
        lock (Mailbox)
        {
            Monitor.Pulse(Mailbox);
        }
    }

    private static void AwaitMail()
    {
        lock (Mailbox)
        {
            Monitor.Wait(Mailbox, TimeSpan.FromSeconds(Hold * 4));
        }
    }

    private static void AwaitGate()
    {
        Gate.Wait();
        Gate.Reset();
    }

    private static void WriteTable()
    {
        Table.EnterWriteLock();
        After(Table.ExitWriteLock);
    }

    private static void ReadTable()
    {
        Table.EnterReadLock();
        Table.ExitReadLock();
    }

    private static void JoinThread()
    {
        holder.Join();
    }

    private static void AwaitTask()
    {
        promise.Task.Wait();
    }

    /// <summary>The caller's share of the loop ends as soon as a pool thread has begun the other.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static double RunLoop()
    {
        int caller = Environment.CurrentManagedThreadId;
        double start = Work.BlockedTime();
        isHeld = false;
        Parallel.For(0, 2, _ =>
        {
            if (Environment.CurrentManagedThreadId != caller)
            {
                After(() => { });
                return;
            }
            while (!isHeld)
            {
                Thread.Yield();
            }
        });
        return Work.BlockedTime() - start;
    }
}
