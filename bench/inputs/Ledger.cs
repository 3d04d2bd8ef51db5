using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;

namespace Books;

/// <summary>
/// A console program that is hard on frame pointers: it has loops, library calls, allocation,
/// exceptions, dynamic methods and a call from C. The argument is its number of rounds.
/// </summary>
internal static unsafe class Ledger
{
    private static readonly Regex Entry = new(@"^(\w+) pays (\d+x?) to (\w+)$", RegexOptions.Compiled);

    private static void Main(string[] arguments)
    {
        long total = 0;
        for (int round = int.Parse(arguments[0], CultureInfo.InvariantCulture); round > 0; round--)
        {
            int[] balances = Settle(Write(round)).Values.ToArray();
            fixed (int* first = balances)
            {
                Sort(first, (nuint)balances.Length, sizeof(int), &Compare);
            }
            total += balances.Where(balance => balance > 0).Sum(balance => (long)balance);
        }
        Console.WriteLine(total);
    }

    private static string Write(int seed)
    {
        var text = new StringBuilder();
        for (int i = 1; i < 10000; i++)
        {
            string amount = (i * seed % 977).ToString(CultureInfo.InvariantCulture) + (i % 200 == 0 ? "x" : "");
            text.Append(CultureInfo.InvariantCulture, $"a{i * 31 % 5003} pays {amount} to a{i * 17 % 5003}\n");
        }
        return text.ToString();
    }

    private static Dictionary<string, int> Settle(string text)
    {
        var balances = new Dictionary<string, int>();
        foreach (Match match in text.Split('\n').Select(line => Entry.Match(line)))
        {
            try
            {
                int amount = int.Parse(match.Groups[2].Value, CultureInfo.InvariantCulture);
                balances[match.Groups[1].Value] = balances.GetValueOrDefault(match.Groups[1].Value) - amount;
                balances[match.Groups[3].Value] = balances.GetValueOrDefault(match.Groups[3].Value) + amount;
            }
            catch (FormatException)
            {
                balances["refused"] = balances.GetValueOrDefault("refused") + 1;
            }
        }
        return balances;
    }

    [UnmanagedCallersOnly]
    private static int Compare(int* left, int* right) => left->CompareTo(*right);

    [DllImport("libc", EntryPoint = "qsort")]
    private static extern void Sort(int* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);
}
