"""PDBs and sources: where they are found, and what is said of those that are wrong."""

import shutil

import pytest

from support import dotnet as dotnets
from support.installation import BUILD
from support.programs import line_of, run_tool

COMPUTE = "Scenes.Work.Compute"
HOT_LINE = line_of("dotnet/Work.cs", "the hot line")


def hottest_line(result):
    lines = result.times("source_line", "--filter", f"function={COMPUTE}")
    return max(lines, key=lines.get)


def test_a_project_with_a_full_pdb_needs_no_search_path(attune, dotnet, folder):
    project = folder / "App"
    project.mkdir()
    for source in dotnets.SCENE_SOURCES:
        shutil.copy(source, project)
    settings = {
        "OutputType": "Exe",
        "TargetFramework": "net10.0",
        "DebugType": "full",
        "AllowUnsafeBlocks": "true",
        "InvariantGlobalization": "true",
    }
    properties = "".join(f"<{name}>{value}</{name}>" for name, value in settings.items())
    (project / "App.csproj").write_text(
        f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{properties}</PropertyGroup></Project>'
    )
    run_tool(
        *dotnet.sdk_command(folder),
        "build",
        "-c",
        "Release",
        "--source",
        folder,
        "--disable-build-servers",
        cwd=project,
    )

    result = attune.collect(
        dotnet.home / "dotnet", project / "bin/Release/net10.0/App.dll", "Lives.Sugar"
    )
    assert "the hot line" in result.text("source") and hottest_line(result) == HOT_LINE
    assert (
        ".dll has" not in result.closing_summary
        and "clr" not in result.closing_summary.partition("Notes")[2]
    )


@pytest.mark.parametrize(
    "fault, words",
    [
        ("missing", "its PDB was not found"),
        ("of another build", "Scenes.pdb does not match"),
        pytest.param("truncated", "Scenes.pdb is damaged", marks=pytest.mark.sanitized),
        ("for Windows", "Scenes.pdb is a Windows PDB"),
    ],
)
def test_a_wrong_pdb_is_named_and_the_right_one_added_later(attune, dotnet, folder, fault, words):
    program = dotnet.compile(folder / "app/Scenes.dll", *dotnets.SCENE_SOURCES)
    pdb = program.with_suffix(".pdb")
    right = pdb.read_bytes()
    wrong = {
        "of another build": (dotnet.folder / "FromPath.pdb").read_bytes(),
        "truncated": right[: len(right) // 2],
        "for Windows": b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0",
    }
    pdb.rename(folder / pdb.name)
    if fault in wrong:
        pdb.write_bytes(wrong[fault])
    result = attune.collect(*dotnet.command("Lives.Brief", folder=program.parent))
    assert (
        "Scenes.dll has no source lines" in result.closing_summary
        and words in result.closing_summary
    )
    assert hottest_line(result) == 0

    attune.run("resolve", "-r", result.path, "--search-dir", folder)
    assert hottest_line(result) == HOT_LINE and "Scenes.dll has" not in result.text("summary")
    listing = result.rows("--function", COMPUTE, report="assembly")
    assert "the hot line" in max(listing, key=lambda row: row["cpu_time"])["source_text"]


def test_sources_in_the_pdb(attune, dotnet, folder):
    options = ["-debug:embedded", "-embed", f"-pathmap:{dotnets.SCENES}=/_/"]
    program = dotnet.compile(folder / "app/Scenes.dll", *dotnets.SCENE_SOURCES, options=options)
    result = attune.collect(*dotnet.command("Lives.Brief", folder=program.parent))
    source = result.text("source", "--function", COMPUTE)
    assert "/_/Work.cs" in source and "the hot line" in source


def test_an_assembly_replaced_while_it_runs_costs_only_its_lines(
    attune, dotnet, folder, own_processes
):
    program = dotnet.copy_of_scenes(folder)
    running = own_processes(*dotnet.command("Lives.Forever", folder=program)).wait_until_ready()
    (program / "FromPath.dll").replace(program / "Scenes.dll")
    result = attune.collect(options=["--target-pid", str(running.pid), "--duration", "0.7"])
    rows = {row["function"]: row for row in result.rows()}
    assert (
        rows["Scenes.Lives.Garbage"]["module"] == "Scenes.dll" and "Plugins.Plugin.Run" not in rows
    )


@pytest.mark.sanitized
def test_damaged_assemblies_and_pdbs(dotnet, folder):
    run_tool("ninja", "-C", BUILD, "tests/dotnet_damaged")
    files = [
        dotnet.folder / "Scenes.dll",
        dotnet.folder / "FromBytes.dll",
        dotnet.framework() / "System.Linq.dll",
    ]
    assert run_tool(BUILD / "tests/dotnet_damaged", *files, cwd=folder).count("named") == len(files)
