using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Scenes;

/// <summary>Code that comes and goes while the program runs.</summary>
internal static class Loading
{
    private const double Seconds = 0.3;

    public static void EachWay()
    {
        string folder = Work.Arguments[0];
        FromPath(PluginIn(Assembly.LoadFrom(Path.Combine(folder, "FromPath.dll"))));
        FromBytes(PluginIn(Assembly.Load(File.ReadAllBytes(Path.Combine(folder, "FromBytes.dll")))));
        WeakReference context = Collectible(Path.Combine(folder, "Collectible.dll"));
        while (context.IsAlive)
        {
            Collect();
        }
        Dynamic(Emit("Emitted"));
        Built();
    }

    /// <summary>Methods of the same code, each of which is freed before the next is made.</summary>
    public static void Reuse()
    {
        for (int round = 0; round < 8; round++)
        {
            Work.Tell("Even" + round, Even());
            Collect();
            Work.Tell("Odd" + round, Odd());
            Collect();
        }
    }

    /// <summary>As a program does that guards itself against being rewritten.</summary>
    public static void CheckSignature()
    {
        Assembly own = typeof(Loading).Assembly;
        byte[] before = File.ReadAllBytes(own.Location);
        Work.Burn(Seconds);
        Work.Tell("key", own.GetName().GetPublicKeyToken().Length);
        Work.Tell("unchanged", before.AsSpan().SequenceEqual(File.ReadAllBytes(own.Location)) ? 1 : 0);
        Work.Tell("libraries", File.ReadAllText("/proc/self/maps").Split("/attune-collect").Length - 1);
        Work.Tell("variables", Environment.GetEnvironmentVariables().Count);
    }

    private static void Collect()
    {
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Even()
    {
        return Repeat(Emit("OfEven"), 0.06) + AddressOfLast;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Odd()
    {
        return Repeat(Emit("OfOdd"), 0.06) + AddressOfLast;
    }

    private static long AddressOfLast { get; set; }

    private static Func<int, long> PluginIn(Assembly assembly)
    {
        return assembly.GetType("Plugins.Plugin").GetMethod("Run").CreateDelegate<Func<int, long>>();
    }

    private static int Repeat(Func<int, long> run, double seconds)
    {
        for (double end = Work.CpuTime() + seconds; Work.CpuTime() < end;)
        {
            Work.Sink += run(100000);
        }
        return 0;
    }

    private static void FromPath(Func<int, long> run) => Repeat(run, Seconds);

    private static void FromBytes(Func<int, long> run) => Repeat(run, Seconds);

    private static void Dynamic(Func<int, long> run) => Repeat(run, Seconds);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference Collectible(string path)
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Repeat(PluginIn(context.LoadFromAssemblyPath(path)), Seconds);
        context.Unload();
        return new WeakReference(context);
    }

    private static void Built()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Built"), AssemblyBuilderAccess.Run);
        TypeBuilder type = assembly.DefineDynamicModule("Built").DefineType("Made.Größe", TypeAttributes.Public);
        MethodAttributes attributes = MethodAttributes.Public | MethodAttributes.Static;
        EmitLoop(type.DefineMethod("Run", attributes, typeof(long), [typeof(int)]).GetILGenerator());
        Repeat(type.CreateType().GetMethod("Run").CreateDelegate<Func<int, long>>(), Seconds);
    }

    private static Func<int, long> Emit(string name)
    {
        var method = new DynamicMethod(name, typeof(long), [typeof(int)], typeof(Loading).Module);
        EmitLoop(method.GetILGenerator());
        Func<int, long> run = method.CreateDelegate<Func<int, long>>();
        MethodInfo describe = typeof(DynamicMethod).GetMethod("GetMethodDescriptor", BindingFlags.NonPublic | BindingFlags.Instance);
        AddressOfLast = ((RuntimeMethodHandle)describe.Invoke(method, null)).Value.ToInt64();
        return run;
    }

    private static void EmitLoop(ILGenerator code)
    {
        Label again = code.DefineLabel();
        code.DeclareLocal(typeof(long));
        code.MarkLabel(again);
        code.Emit(OpCodes.Ldloc_0);
        code.Emit(OpCodes.Ldc_I8, 12345L);
        code.Emit(OpCodes.Add);
        code.Emit(OpCodes.Ldc_I8, 1000003L);
        code.Emit(OpCodes.Rem);
        code.Emit(OpCodes.Stloc_0);
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Ldc_I4_1);
        code.Emit(OpCodes.Sub);
        code.Emit(OpCodes.Dup);
        code.Emit(OpCodes.Starg_S, (byte)0);
        code.Emit(OpCodes.Brtrue, again);
        code.Emit(OpCodes.Ldloc_0);
        code.Emit(OpCodes.Ret);
    }
}
