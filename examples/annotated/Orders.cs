// Every tenth order is large. Try: attune report tasks, and --filter task=order --slowest 4
using System;

internal static class Orders
{
    private static long Price(int items)
    {
        long sum = 0;
        for (int item = 0; item < items; item++)
        {
            sum = ((sum * 31) + item) % 1000003;
        }

        return sum;
    }

    private static void Main()
    {
        long total;
        Attune.Pause();
        using (Attune.Task("warm-up"))
        {
            total = Price(5000000);
        }

        Attune.Resume();

        Attune.Mark("open");
        using (Attune.AsyncTask("day"))
        {
            for (int order = 1; order <= 40; order++)
            {
                using (Attune.Task("order"))
                {
                    total += Price(order % 10 == 0 ? 5000000 : 100000);
                }

                Attune.Counter("backlog", 40.5 - order);
            }
        }

        Console.WriteLine(total);
    }
}
