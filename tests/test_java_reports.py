"""What reports make of Java: tiers, sources, compiled code, and the modes."""

import os
import shutil
import zipfile

import pytest

from support import java
from support.programs import line_of

LEAF, SOURCE = "scenes.Split.leaf", "java/scenes/Split.java"


@pytest.fixture
def split(attune, jdk):
    return attune.collect(*jdk.split(0.8))


def hot_text(result, function=LEAF):
    rows = result.rows("--function", function, report="source")
    return max(rows, key=lambda row: row["cpu_time_total"])["source_text"]


def test_one_row_with_its_tiers_beneath(split):
    (row,) = (row for row in split.rows() if row["function"] == LEAF)
    tiers = split.times("tier", "--filter", f"function={LEAF}")
    assert sum(tiers.values()) == pytest.approx(row["cpu_time"])
    assert row["tiers"].startswith(f"C2 {100 * tiers['C2'] / row['cpu_time']:.1f}%")
    lines = split.text("hotspots").splitlines()
    assert (
        lines[next(i for i, line in enumerate(lines) if LEAF in line) + 1].strip() == row["tiers"]
    )


def test_callers_have_the_lines_of_their_calls(split):
    expected = {"leaf": "calls the leaf", "middle": "calls the middle"}
    calls = [
        (a, b["function"].split(".")[-1])
        for a, b in java.calls_in(split)
        if "Split" in b["function"]
    ]
    assert {name for _, name in calls} >= expected.keys()
    for caller, name in calls:
        assert name not in expected or caller["source_line"] == line_of(SOURCE, expected[name])


def test_source_shows_the_whole_method(split):
    rows = split.rows("--function", "Split.interpreted", report="source")
    assert "static long interpreted(" in rows[0]["source_text"]
    assert rows[-1]["source_text"] == "    }"
    assert "the hot line" in hot_text(split)
    assert "--function scenes.Split." in split.summary["next_command"]


def test_assembly_shows_compiled_code_with_its_lines(split):
    rows = split.rows("--function", LEAF, report="assembly")
    compiled = [row for row in rows if row["tier"] == "C2"]
    hot = [row for row in compiled if row["source_line"] == line_of(SOURCE, "the hot line")]
    assert sum(row["cpu_time"] for row in hot) > 0.9 * sum(row["cpu_time"] for row in compiled) > 0
    assert any(row["instruction"].startswith("imul") for row in rows)
    assert sum(row["cpu_time"] for row in rows) > 0.9 * split.times()[LEAF]
    words = ["report", "assembly", "-r", split.path, "--function", "Split.interpreted"]
    assert "only interpreted" in split.attune.refusal(*words, status=1)


def test_managed_modes(split):
    mixed = split.stacks("--managed-mode", "mixed")
    managed, native = (split.stacks("--managed-mode", mode) for mode in ("managed", "native"))
    assert mixed == split.stacks()
    assert managed.total() == pytest.approx(mixed.total(), rel=0.01) == native.total()
    calls_back = ("scenes.Split.main", "scenes.Split.inC", "scenes.Split.callback")
    assert managed.through(*calls_back).total() == pytest.approx(
        mixed.through(calls_back[-1]).total(), rel=0.01
    )
    assert managed[calls_back[:2]] >= mixed.through("compute").total() * 0.99 > 0
    assert managed[("[native code]",)] > 0
    assert native.through("[managed code]", "Java_scenes_Split_inC", "compute").total() > 0
    assert not any(name.startswith(("scenes.", "java.")) for stack in native for name in stack)


def test_managed_modes_leave_a_native_program_alone(attune, programs):
    result = attune.collect(programs.build("split.c"), "20", "20", "20")
    assert result.stacks("--managed-mode", "managed") == result.stacks()


def test_the_jdk_is_system_code_with_its_own_sources(attune, each_jdk):
    result = attune.collect(*each_jdk.command("Lives", "brief", options=["-Xshare:off"]))
    rows = result.rows(
        "--function",
        "java.lang.System.initializeSystemClass"
        if each_jdk.version == 8
        else "java.lang.System.initPhase1",
        report="source",
    )
    assert max(rows, key=lambda row: row["cpu_time_total"])["source_text"].strip()
    assert ("rt.jar" if each_jdk.version == 8 else "java.base") in result.times("module")
    own = result.stacks("--call-stack-mode", "user-only").through("scenes.Lives.brief")
    assert all(name.startswith(("scenes.", "[truncated")) for stack in own for name in stack)


def write_jar(path, root, pattern):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
        for file in root.glob(f"scenes/{pattern}"):
            jar.write(file, file.relative_to(root))


def collect_from(attune, jdk, classes, *options):
    command = java.Jdk(jdk.version, jdk.home, classes).command("Lives", "brief")
    return attune.collect(*command, options=options)


@pytest.mark.parametrize(
    "classes, sources",
    [
        ("app/build/classes/java/main", "app/src/main/java"),
        ("app/target/app-1.jar", "app/src/main/java"),
        ("m2/größe [1]/app-1.jar", "m2/größe [1]/app-1-sources.jar"),
        ("gradle/1/0a1b/app-1.jar", "gradle/1/9f8e/app-1-sources.jar"),
    ],
)
def test_sources_in_the_usual_places(attune, jdk, folder, classes, sources):
    attune.environment["LC_ALL"] = "C.UTF-8"
    base = folder / "far/away"
    for place, root, pattern in (
        (sources, java.SCENES, "*.java"),
        (classes, jdk.classes, "*.class"),
    ):
        if place.endswith(".jar"):
            write_jar(base / place, root, pattern)
        else:
            shutil.copytree(root / "scenes", base / place / "scenes")
    assert "the hot line" in hot_text(collect_from(attune, jdk, base / classes))


def test_sources_that_are_named_later_or_have_changed(attune, jdk, folder):
    write_jar(folder / "far/away/lib/app.jar", jdk.classes, "*.class")
    result = collect_from(attune, jdk, folder / "far/away/lib/app.jar")
    assert hot_text(result) == ""
    stacks = result.stacks()
    (folder / "other").mkdir()
    (folder / "other/Split.java").write_text("package scenes.other;\n" * 50)
    attune.run("resolve", "-r", result.path, "--source-search-dir", folder / "other")
    assert hot_text(result) == ""
    attune.run("resolve", "-r", result.path, "--source-search-dir", java.SCENES / "scenes")
    assert "the hot line" in hot_text(result) and result.stacks() == stacks

    shutil.copytree(java.SCENES / "scenes", folder / "edited/scenes")
    os.utime(folder / "edited/scenes/Split.java")
    result = collect_from(
        attune, jdk, folder / "far/away/lib/app.jar", "--source-search-dir", "edited"
    )
    assert any(
        "changed" in note or "newer" in note
        for note in result.json("source", "--function", LEAF)["notes"]
    )


def test_no_source(attune, jdk):
    assert hot_text(collect_from(attune, jdk, jdk.classes, "--no-source")) == ""
