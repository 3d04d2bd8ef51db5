using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;

namespace Scenes;

/// <summary>The runtime's own account of a stack through precompiled code, and a PDB for that code.</summary>
internal static class Truth
{
    private const int LongestMethod = 2000;

    /// <summary>Prints each frame's method and IL offset, from the innermost on.</summary>
    public static void Stack()
    {
        string[] words = ["b", "a"];
        Work.Sink += words.GroupBy(word => word).OrderBy(group => group.Key, new Comparer()).ToList().Count;
    }

    /// <summary>Writes one for the library's two assemblies, in which a line is an IL offset plus 1.</summary>
    public static void WritePdbs()
    {
        foreach (string path in new[] { typeof(object).Assembly.Location, typeof(Enumerable).Assembly.Location })
        {
            using var file = new PEReader(File.OpenRead(path));
            string name = Path.GetFileNameWithoutExtension(path) + ".pdb";
            File.WriteAllBytes(Path.Combine(Work.Arguments[0], name), PdbOf(file));
        }
    }

    private static byte[] PdbOf(PEReader file)
    {
        MetadataReader assembly = file.GetMetadataReader();
        var tables = new MetadataBuilder();
        DocumentHandle document = tables.AddDocument(tables.GetOrAddDocumentName(@"C:\src\Library.cs"), default, default, default);
        var points = new BlobBuilder();
        points.WriteBytes(new byte[] { 0, 0, 0, 1, 1, 1 });
        for (int offset = 1; offset < LongestMethod; offset++)
        {
            points.WriteBytes(new byte[] { 1, 0, 1, 2, 0 });
        }
        BlobHandle shared = tables.GetOrAddBlob(points);
        for (int method = 0; method < assembly.MethodDefinitions.Count; method++)
        {
            tables.AddMethodDebugInformation(document, shared);
        }
        DebugDirectoryEntry entry = file.ReadDebugDirectory().First(entry => entry.IsPortableCodeView);
        var id = new BlobContentId(file.ReadCodeViewDebugDirectoryData(entry).Guid, entry.Stamp);
        int[] counts = new int[MetadataTokens.TableCount];
        counts[(int)TableIndex.MethodDef] = assembly.MethodDefinitions.Count;
        var pdb = new BlobBuilder();
        new PortablePdbBuilder(tables, System.Collections.Immutable.ImmutableArray.Create(counts), default, _ => id).Serialize(pdb);
        return pdb.ToArray();
    }

    private sealed class Comparer : System.Collections.Generic.IComparer<string>
    {
        private bool hasTold;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public int Compare(string x, string y)
        {
            foreach (StackFrame frame in hasTold ? [] : new StackTrace(1).GetFrames())
            {
                Console.WriteLine($"{frame.GetMethod().Name} {frame.GetILOffset()}");
            }
            Work.Burn(hasTold ? 0 : 0.3);
            hasTold = true;
            return string.CompareOrdinal(x, y);
        }
    }
}
