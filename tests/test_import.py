"""Folded stacks, pprof and capture files. test_import_perf.py has perf.data."""

import gzip
import random
import subprocess

import pytest

from support.bounds import assert_share
from support.capture import Capture
from support.imports import from_bytes, imported, pprof_top, refused
from support.installation import BUILD
from support.programs import SOURCES, line_of, run_tool

FOLDED = "main;parse;läs 30\nmain;draw all_[j] 10\nmain;parse;läs 5\nmain;sys_read_[k] 2\n"
STACKS = {("main", "parse", "läs"): 35, ("main", "draw all"): 10, ("main", "sys_read"): 2}


@pytest.mark.parametrize(
    "contents",
    [
        FOLDED.encode(),
        FOLDED.replace("\n", "\r\n").encode("utf-8-sig"),
        FOLDED.replace("\n", "\r").encode(),
        ("\n# by hand\n" + FOLDED.replace("\n", " \t\n\n").replace(" 30", "\t30")).encode(),
        FOLDED.rstrip().encode(),
        gzip.compress(FOLDED.encode()),
    ],
    ids=["plain", "windows", "old mac", "blank lines", "no last newline", "gzip"],
)
def test_folded_stacks_as_people_save_them(attune, contents):
    result = from_bytes(attune, contents)
    assert result.stacks() == STACKS and not result.summary["notes"]
    assert result.summary["samples"] == 47 and "cpu_time" not in result.summary
    assert result.amounts("samples", "module")["[kernel]"] == 2


def test_folded_stacks_have_no_times(attune, show):
    result = from_bytes(attune, FOLDED.encode())
    assert "elapsed_time" not in result.summary
    for words in ("report timeline", "report hotspots --time-filter 0:1", "export trace"):
        assert "does not tell when" in attune.refusal(*words.split(), status=1)
    page = show(result)
    assert "Timeline" not in page.text("nav")
    page.view("Flame graph")
    page.view("Bottom-up")
    assert page.rows()


def test_our_folded_stacks_come_back(attune, replay):
    original = replay(Capture().run("main a b", 3).run(["[truncated: why]", "c"], 2))
    text = attune.run("export", "folded", "-r", original.path).stdout
    result = from_bytes(attune, text.encode(), "--unit", "microseconds")
    assert result.stacks() == original.stacks() and result.times() == original.times()
    assert result.has_note("40.0% of the time is in truncated stacks")


def test_bad_lines_are_counted(attune):
    result = from_bytes(attune, f"Warning: lost\n{FOLDED}a;b -3\nhuge {10**30}\n".encode())
    assert result.stacks() == STACKS and result.has_note("count: 3, from line 1 on")
    many = "".join(f"main;f{n} 1000\n" for n in range(9999)).encode()
    cut = from_bytes(attune, gzip.compress(many)[:9000])
    assert cut.has_note("was cut off") and set(cut.stacks().values()) == {1000}


@pytest.mark.parametrize(
    "contents, words",
    [
        (b"", "is empty"),
        (b"\n\n", "has no stacks"),
        (FOLDED.encode("utf-16"), "UTF-16"),
        (b"app 12 3.4: 1 cycles:\n\t40 main (/app)\n", "not folded stacks"),
        (b"a" * (9 << 20) + b" 1\n", "longer than 8 MB"),
        (b"\x7fELF\x02\x01", "is a program"),
        (b"SQLite format 3\0", "attune report -r"),
        (b"2ELIFREP" + bytes(99), "big-endian"),
        (random.Random(1).randbytes(999), "no format that attune knows"),
        (gzip.compress(FOLDED.encode())[:-8] + bytes(8), "damaged gzip"),
        (b"attune capture\n\x01", "holds no collection"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(attune, contents, words):
    assert words in refused(attune, contents)


def test_what_is_no_file(attune):
    assert "No such file" in attune.refusal("import", "absent", status=1)
    assert "is a folder" in attune.refusal("import", ".", status=1)
    assert "device" in attune.refusal("import", "/dev/zero", status=1)
    assert "no file was named" in attune.refusal("import", status=2)


@pytest.fixture(scope="module")
def go_profiles(workspace):
    folder = workspace / "go-profiles"
    folder.mkdir()
    settings = [f"GOCACHE={workspace}/go-cache", f"GOPATH={workspace}/go", "GOPROXY=off"]
    run_tool("env", "-u", "GOROOT", *settings, "go", "run", SOURCES / "profiled.go", cwd=folder)
    return folder


def test_cpu_profile_of_go(attune, go_profiles):
    result = imported(attune, go_profiles / "cpu.pprof")
    ours = {
        row["function"]: (round(row["cpu_time"] * 1e9), round(row["cpu_time_total"] * 1e9))
        for row in result.rows()
    }
    assert ours == pprof_top(go_profiles / "cpu.pprof", "-unit=ns")
    assert result.stacks().share_through("main.main", "main.crunch") > 0.7
    lines = result.rows("--function", "main.crunch", report="source")
    hot = next(row for row in lines if row["source_line"] == line_of("profiled.go", "the hot line"))
    assert hot["cpu_time_total"] > 0 and "the hot line" in hot["source_text"]


def test_heap_profile_of_go(attune, go_profiles):
    top = imported(attune, go_profiles / "heap.pprof").rows()[0]
    theirs = pprof_top(go_profiles / "heap.pprof", "-unit=bytes")
    assert (top["function"], top["inuse_space"]) == ("main.hoard", theirs["main.hoard"][0])
    assert top["alloc_objects"] > 0 and "cpu_time" not in top


def test_damaged_pprof(attune, go_profiles):
    zipped = (go_profiles / "cpu.pprof").read_bytes()
    assert "is cut off" in refused(attune, zipped[: len(zipped) // 2])
    assert "its own units" in refused(attune, zipped, "--unit", "bytes", status=2)
    header = b"\x32\x00\x32\x01x\x0a\x02\x08\x01"
    assert "parts that it does not have" in refused(attune, header + b"\x12\x04\x08\x09\x10\x01")
    assert "over 64 sample types" in refused(attune, header + header[-4:] * 64)
    assert "negative" in refused(attune, header + b"\x12\x0b\x10" + b"\xff" * 9 + b"\x01")


@pytest.mark.heavy
def test_oversized_input(attune):
    assert "unzips to over 1 GB" in refused(attune, gzip.compress(bytes(1 << 24)) * 65)
    assert "over 1 GB to read" in refused(attune, b"\x32\x00" + b"\x12\x00" * 20_000_000)
    names = "".join(f"f{n} 1\n" for n in range(1_100_000))
    assert "over a million functions" in refused(attune, names.encode())


def test_capture_of_the_collector_alone(attune, programs):
    command = [BUILD / "attune-collect", "-o", "saved", "--", programs.build("split.c")]
    subprocess.run(
        [*command, "100", "50", "50"], cwd=attune.folder, check=True, capture_output=True
    )
    result = imported(attune, "saved")
    assert_share(result.stacks().share_through("two_lines"), 0.75, result.summary["samples"])
    assert "the first line" in result.text("source")
    again = subprocess.run(command, cwd=attune.folder, capture_output=True, text=True)
    assert again.returncode == 125 and "File exists" in again.stderr
    command[2] = "other"
    assert subprocess.run(command, cwd=attune.folder, capture_output=True).returncode == 1


def test_part_of_a_capture(attune):
    capture = Capture().run("main early", 5)
    start = bytes(capture.stream)
    whole = capture.run("main late", 5).finished()
    assert from_bytes(attune, whole).times() == {"early": 0.005, "late": 0.005, "main": 0}
    assert from_bytes(attune, whole[: len(start) + 3]).has_note("was cut off")
    damaged = from_bytes(attune, start + b"\x06\x02\x63\x63" + whole.removeprefix(start))
    assert damaged.has_note("read only in part") and damaged.times()["early"] == 0.005
