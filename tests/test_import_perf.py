"""Recordings of the real perf, and ones that are written by hand."""

import gzip
import random
import re
import shutil
import struct
import subprocess

import pytest

from support.attune import is_truncated
from support.bounds import assert_share
from support.imports import Recording, from_bytes, imported, perf, refused
from support.programs import compile_program, line_of, run_tool

CLOCK = ("-e", "cpu-clock", "-F", "2000")
SPLIT = ("100", "50", "50")
CYCLES, CPU_CLOCK = (0, 0), (1, 0)


@pytest.fixture
def split(programs):
    return programs.build("split.c", "-O2", "-g", "-fno-omit-frame-pointer")


def record(attune, *words):
    perf(attune, "record", "-q", "-o", "perf.data", *words)
    return attune.folder / "perf.data"


def assert_split(result):
    stacks, samples = result.stacks(), result.summary["samples"]
    assert_share(stacks.share_through("main", "two_lines"), 0.75, samples)
    assert_share(stacks.share_through("main", "one_line"), 0.25, samples)
    assert result.summary["cpu_time"] == pytest.approx(0.21, rel=0.2)


@pytest.mark.parametrize(
    "options",
    [("-g",), ("--call-graph", "dwarf"), ("--call-graph", "dwarf", "-z"), ("-g", "--buildid-mmap")],
    ids=" ".join,
)
def test_planted_split(attune, split, options):
    result = imported(attune, record(attune, *CLOCK, *options, split, *SPLIT))
    assert_split(result)
    assert result.stacks().share(is_truncated) < 0.05
    assert result.rows("--group-by", "source_line")[0]["source_line"] == line_of(
        "split.c", "the first line"
    )
    assert "the first line" in result.text("source")
    assert "split" in result.times("process")
    assert "--sample-cpu" in attune.refusal("report", "hotspots", "--group-by", "cpu", status=1)


@pytest.mark.parametrize("options", [("-g",), ("-z", "--call-graph", "dwarf")], ids=" ".join)
def test_pipe(attune, split, options):
    script = f"{split} {' '.join(SPLIT)} >/dev/null"
    command = ["perf", "record", "-q", "-N", *CLOCK, *options, "-o", "-", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        assert_split(imported(attune, "-", stdin=recorder.stdout))


def test_same_samples_as_perf_report_on_a_real_program(attune):
    script = "import json, re\nfor i in range(30000): re.sub('a', 'b', json.dumps([i, 'a'] * 9))"
    record(attune, *CLOCK, "--call-graph", "dwarf", "/usr/bin/python3", "-c", script)
    result = imported(attune, "perf.data")

    def theirs(key):
        report = perf(attune, "report", "--stdio", "--no-children", "-g", "none", "-F", key)
        return {name: int(n) for n, name in re.findall(r"^ +(\d+) +(.*?) *$", report, re.MULTILINE)}

    modules = result.amounts("samples", "module")
    modules["[kernel.kallsyms]"] = modules.pop("[kernel]", 0)
    assert {name: count for name, count in modules.items() if count} == theirs("sample,dso")
    functions = result.amounts("samples", "function", "--inline-mode", "off")
    named = [(name[4:], count) for name, count in theirs("sample,sym").items() if "] Py" in name]
    assert len(named) >= 5 and all(functions[name] == count for name, count in named)
    assert result.stacks().share_through("Py_BytesMain") > 0.8


def test_several_events_and_no_stacks(attune, split):
    events = ("-e", "cpu-clock/freq=2000/", "-e", "page-faults/period=1/")
    result = imported(attune, record(attune, *events, split, *SPLIT))
    report = perf(attune, "report", "--stdio")
    time, faults = map(int, re.findall(r"Event count \(approx.\): (\d+)", report))
    assert (result.summary["cpu_time"], result.summary["page_faults_period_1"]) == (
        time / 1e9,
        faults,
    )
    assert {stack[0] for stack in result.stacks()} == {"[truncated: no stack was recorded]"}


def test_leader_samples_for_its_group(attune, split):
    events = ("-e", "{cpu-clock,page-faults}:S", "-F", "2000", "-g")
    result = imported(attune, record(attune, *events, split, *SPLIT))
    assert_split(result)
    assert 20 < result.summary["page_faults"] < 500


def test_events_alone_have_no_cpu_time(attune, split, show):
    result = imported(attune, record(attune, "-e", "page-faults", "-c", "1", "-g", split, *SPLIT))
    assert "cpu_time" not in result.summary and "cpu_time" not in result.rows()[0]
    assert result.summary["samples"] == result.summary["page_faults"] == result.stacks().total()
    page = show(result)
    page.view("Timeline")
    page.view("Bottom-up")
    assert page.rows()


def test_code_without_frame_pointers_is_told(attune, programs):
    result = imported(attune, record(attune, *CLOCK, "-g", programs.build("split.c"), *SPLIT))
    assert result.stacks().share(is_truncated) > 0.9 or result.has_note("keeps none")


def test_kernel_has_names(root_attune):
    copying = ("dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=40000", "status=none")
    result = imported(root_attune, record(root_attune, *CLOCK, "-g", *copying))
    assert result.stacks().share_through("do_syscall_64") > 0.5


def test_rebuilt_program_lends_no_names(attune, folder):
    flags = ("-O2", "-g", "-fno-omit-frame-pointer")
    program = compile_program("split.c", folder / "app", *flags)
    record(attune, *CLOCK, "-g", program, *SPLIT)
    (folder / "kept").mkdir()
    shutil.copy(program, folder / "kept")
    compile_program("split.c", program, "-O0", "-g")
    assert_split(imported(attune, "perf.data"))
    shutil.rmtree(folder / ".debug")
    lost = imported(attune, "perf.data")
    assert "two_lines" not in lost.times()
    assert "the file here is another build" in lost.closing_summary
    assert_split(imported(attune, "perf.data", "--search-dir", "kept"))


def test_perf_map_names_jit_code(attune):
    script = "function hot(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x }"
    script += "; for (let i = 0; i < 300; i++) hot(1e6); console.log(process.pid)"
    node = ("node", "--perf-basic-prof", "-e", script)
    pid = perf(attune, "record", "-q", "-o", "perf.data", *CLOCK, "-g", *node)
    try:
        assert "hot" in imported(attune, "perf.data").rows()[0]["function"]
    finally:
        run_tool("rm", f"/tmp/perf-{int(pid)}.map")


def test_cut_and_damaged_files(attune, split):
    whole = record(attune, *CLOCK, "-g", split, *SPLIT).read_bytes()
    samples = imported(attune, "perf.data").summary["samples"]
    start, size = struct.unpack_from("<QQ", whole, 40)
    assert from_bytes(attune, gzip.compress(whole)).summary["samples"] == samples
    cut = from_bytes(attune, whole[: start + size * 2 // 3])
    assert cut.has_note("cut off or damaged") and 0 < cut.summary["samples"] < samples
    killed = from_bytes(attune, whole[:48] + bytes(8) + whole[: start + size][56:])
    assert killed.has_note("did not finish") and killed.summary["samples"] == samples
    assert "header is damaged or cut off" in refused(attune, whole[:60])
    assert "no samples that can be read" in refused(attune, whole[: start + 40])
    chance = random.Random(1)
    for turn in range(20):
        damaged = bytearray(whole)
        for _ in range(8):
            damaged[chance.randrange(8, start + 3000 if turn % 2 else len(whole))] = 0xFF
        (attune.folder / "input").write_bytes(damaged)
        with attune.start("import", "input", "-r", f"damaged{turn}") as process:
            errors = process.communicate()[1]
        assert process.returncode == 0 or (process.returncode == 1 and "hint: " in errors)


def test_records_take_effect_in_order_of_time(attune):
    recording = Recording(CPU_CLOCK)
    recording.map(10, "/gone/old.so")
    recording.sample(40, 5000)
    recording.end_round()
    recording.map(30, "/gone/new.so")
    recording.sample(20, 3000)
    recording.end_round()
    times = from_bytes(attune, recording.stream).times("module")
    assert times == {"old.so": 3e-6, "new.so": 5e-6}


def test_cycles_of_a_hybrid_cpu_add_up_and_losses_are_told(attune):
    recording = Recording((0, 4 << 32), (0, 10 << 32), (0, 1))
    recording.map(10, "/gone/app")
    for event, period in ((1, 3000), (2, 1000), (3, 2000), (9, 1)):
        recording.sample(20, period, event)
    recording.add(2, struct.pack("<QQIIQQ", 1, 17, 7, 7, 30, 1))
    result = from_bytes(attune, recording.stream)
    assert [result.summary[key] for key in ("cycles", "cpi", "lost_samples")] == [4000, 2, 17]
    assert result.has_note("left out as malformed: 1")


@pytest.mark.parametrize("kind", [81, 83])
def test_packed_records_may_straddle(attune, kind):
    plain, packed = Recording(), Recording(CYCLES)
    plain.map(10, "/gone/app")
    for time in range(20, 120):
        plain.sample(time, 7)
    records = plain.stream[16:]
    raw_block = struct.pack("<I", len(records) << 3)[:3] + records
    frame = b"\x28\xb5\x2f\xfd\x00\x50" + raw_block
    for start in range(0, len(frame), 999):
        piece = frame[start:][:999]
        packed.add(kind, piece if kind == 81 else struct.pack("<Q", len(piece)) + piece + b"pad")
    assert from_bytes(attune, packed.stream).summary["cycles"] == 700
