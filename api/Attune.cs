// Tells attune about a program's tasks, marks and counters. Without attune, it does nothing.
// Copy this file into your project. MIT licence, as attune has it.
#nullable enable

using System;
using System.Runtime.InteropServices;

internal static class Attune
{
    private static readonly Entry? Annotate = Load();

    private delegate long Entry(
        Operation operation, [MarshalAs(UnmanagedType.LPUTF8Str)] string? name, long value);

    private enum Operation
    {
        None,
        TaskBegin,
        TaskEnd,
        AsyncBegin,
        AsyncEnd,
        Mark,
        Counter,
        Pause,
        Resume,
    }

    /// <summary>It ends on this thread, whose samples in between belong to it.</summary>
    public static NestedScope Task(string name)
    {
        Call(Operation.TaskBegin, name);
        return default;
    }

    /// <summary>It may last over an await. It is timed, and has no samples.</summary>
    public static AsyncScope AsyncTask(string name) => new(Call(Operation.AsyncBegin, name));

    public static void Mark(string name) => Call(Operation.Mark, name);

    /// <summary>Sets its level.</summary>
    public static void Counter(string name, double value) =>
        Call(Operation.Counter, name, BitConverter.DoubleToInt64Bits(value));

    /// <summary>Pauses the whole collection.</summary>
    public static void Pause() => Call(Operation.Pause);

    public static void Resume() => Call(Operation.Resume);

    private static long Call(Operation operation, string? name = null, long value = 0) =>
        Annotate?.Invoke(operation, name, value) ?? 0;

    private static Entry? Load() =>
        Environment.GetEnvironmentVariable("ATTUNE_AGENT_LIBRARY") is string path
        && NativeLibrary.TryLoad(path, out IntPtr library)
        && NativeLibrary.TryGetExport(library, "attune_annotate", out IntPtr entry)
            ? Marshal.GetDelegateForFunctionPointer<Entry>(entry)
            : null;

    /// <summary>A ref struct, so the compiler keeps it from lasting over an await.</summary>
    internal readonly ref struct NestedScope
    {
#pragma warning disable CA1822 // `using` needs a method of the instance.
        public void Dispose() => Call(Operation.TaskEnd);
#pragma warning restore CA1822
    }

    internal readonly struct AsyncScope : IDisposable
    {
        private readonly long number;

        public AsyncScope(long number) => this.number = number;

        public void Dispose() => Call(Operation.AsyncEnd, value: number);
    }
}
