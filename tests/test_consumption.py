"""memory-consumption: exact bytes, by stack and over time."""

import signal

import pytest

from support.agents import interrupted, library, paths, traced
from support.attune import is_truncated
from support.programs import line_of

MEGABYTE = 1 << 20
PLAIN = ("-O2", "-g")


@pytest.fixture(autouse=True)
def analysis(attune):
    attune.analysis = "memory-consumption"


@pytest.fixture
def program(programs):
    return programs.build("heap.c", *PLAIN)


def amounts(result, *options):
    keys = ("allocated_bytes", "allocations", "freed_bytes", "retained_bytes", "peak_bytes")
    return {row["function"]: tuple(row[key] for key in keys) for row in result.rows(*options)}


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_bytes_are_exact(plain_attune, programs, compiler):
    plain_attune.analysis = "memory-consumption"
    result = traced(plain_attune, programs.build("heap.c", *PLAIN, compiler=compiler), "blocks")
    found = amounts(result)
    assert found["leaks"] == (100000, 100, 0, 100000, 100000)
    assert found["churns"] == (240000, 10000, 240000, 0, 0)
    assert found["each_kind"] == (1190, 5, 1190, 0, 0)
    assert found["grows"] == (5010, 2, 10, 5000, 5000)
    assert found["peaks"] == (8 * MEGABYTE, 1, 8 * MEGABYTE, 0, 8 * MEGABYTE)
    assert found["comes_later"] == (MEGABYTE, 1, 0, MEGABYTE, 0)
    assert paths(result, "allocations")["main blocks churns"] == 10000
    # musl's start has neither a table nor a symbol.
    assert compiler == "musl-gcc" or not any(map(is_truncated, result.stacks()))
    assert result.summary["lost_allocations"] == 0


def test_peak_and_leak_are_found_down_to_the_line_and_the_time(attune, program, show):
    result = traced(attune, program, "blocks")
    assert result.findings("peaks holds 99% of the memory at the peak")
    assert result.amounts("retained_bytes", "source_line")[line_of("heap.c", "the leak")] == 100000
    levels = [row["held_bytes"] or 0 for row in result.rows(report="timeline")]
    assert max(levels) == result.summary["peak_bytes"] and levels[-1] < 2 * MEGABYTE
    assert "8.5 MB" in show(result).text('.tile[data-key="peak_bytes"]')


def test_mappings_count_while_they_can_be_used(attune, program):
    found = amounts(traced(attune, program, "mappings"))
    assert found["maps"][:4] == (11 * MEGABYTE, 2, 3 * MEGABYTE, 8 * MEGABYTE)
    assert found["commits"][:4] == (6 * MEGABYTE, 2, MEGABYTE, 5 * MEGABYTE)
    assert found["remaps"][:4] == (3 * MEGABYTE, 1, 0, 3 * MEGABYTE)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", PLAIN),
        ("gcc", ("-O0", "-g")),
        ("clang", PLAIN),
        ("gcc", ("-O0", "-fno-asynchronous-unwind-tables")),
    ],
)
def test_stacks_that_look_alike_are_told_apart(attune, programs, compiler, flags):
    result = traced(attune, programs.build("heap.c", *flags, compiler=compiler), "stacks")
    found = paths(result, "allocated_bytes")
    assert found["main stacks by_left between takes"] == 1000
    assert found["main stacks by_right between takes"] == 1000000
    assert found["main stacks by_detour by_right between takes"] == 1000000
    assert found["main stacks " + "descends " * 501 + "takes"] == 7
    assert found["[truncated: stack too deep] " + "descends " * 1023 + "takes"] == 7
    (handled,) = (path for path in found if path.endswith("handler takes"))
    assert handled.startswith("main stacks raise")


def test_blocks_that_pass_between_threads(attune, program):
    result = traced(attune, program, "threads")
    assert amounts(result)["trades"][:4] == (48000000, 1200000, 48000000 - 64 * 40, 64 * 40)
    by_thread = result.rows("--group-by", "thread", "--filter", "function=trades")
    assert [row["allocations"] for row in by_thread] == [200000] * 6


def test_child_counts_only_its_own(attune, program):
    result = traced(attune, program, "forks")
    assert amounts(result)["leaks"][:4] == (100000, 100, 0, 100000)
    rows = result.rows("--group-by", "process", "--filter", "function=churns")
    assert [row["allocations"] for row in rows] == [50, 7]


def test_new_belongs_to_its_caller(attune, programs):
    result = traced(attune, programs.build("throws.cpp", *PLAIN))
    found = amounts(result, "--call-stack-mode", "user-only", "--inline-mode", "off")
    assert found["shop::hoard"][:4] == (8024, 2, 0, 8024)


def test_libraries_that_take_turns_at_one_address(attune, programs, folder):
    libraries = [library(folder, name) for name in ("in_first", "in_second")]
    found = paths(
        traced(attune, programs.build("calls.c", *PLAIN), "plugins", *libraries), "allocations"
    )
    assert found["main plugins library_entry in_first"] == 3 * 2
    assert found["main plugins library_entry in_second"] == 3 * 3


def test_tasks_and_pauses(attune, program):
    result = traced(attune, program, "tasks")
    by_task = result.amounts("allocated_bytes", "task", "--filter", "function=takes")
    assert by_task == {"[none]": 3000, "outer": 10, "inner": 200}
    assert amounts(result, "--filter", "task=outer")["takes"][0] == 210
    assert "leaks" not in amounts(result)


def test_sampling_is_right_on_average(attune, program):
    interval = 16384
    result = traced(attune, program, "many", options=["--sample-bytes", str(interval)])
    found = amounts(result)
    for name, count, size in (("churns", 2000000, 24), ("keeps_many", 200000, 100)):
        # Four standard deviations; even intervals have a third of Poisson's variance.
        bound = 4 * (interval / (count * size) / 3) ** 0.5
        assert found[name][:2] == pytest.approx((count * size, count), rel=bound)
    assert found["churns"][3] == 0 and found["keeps_many"][3] == found["keeps_many"][0]
    assert found["peaks"][:2] == (8 * MEGABYTE, 1)
    assert "their amounts are estimates" in " ".join(result.closing_summary.split())


def test_sqlite_gives_the_same_output_and_frees_its_memory(attune):
    query = "with recursive n(i) as (select 1 union all select i + 1 from n limit 20000)"
    query += " select count(distinct hex(i)) from n"
    result = traced(attune, "sqlite3", ":memory:", query)
    summary = result.summary
    assert summary["allocated_bytes"] == summary["freed_bytes"] + summary["retained_bytes"]
    assert summary["allocations"] > 20000 and summary["retained_bytes"] < 20000
    assert not any(map(is_truncated, result.stacks()))


def test_what_no_hook_sees_is_named(attune, programs):
    static = programs.build("heap.c", *PLAIN, "-static", "-DATTUNE_DISABLE")
    assert "ran without attune's agent" in traced(attune, static, "tasks").summary["notes"][0]
    sanitized = programs.build("heap.c", *PLAIN, "-fsanitize=address", "-static-libasan")
    attune.environment["LSAN_OPTIONS"] = "detect_leaks=0"
    notes = traced(attune, sanitized, "forks").summary["notes"]
    assert any("The program has its own malloc" in note for note in notes)


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_programs_with_a_sanitizer_run(attune, programs, sanitizer):
    attune.environment["LSAN_OPTIONS"] = "detect_leaks=0"
    result = traced(attune, programs.build("heap.c", *PLAIN, f"-fsanitize={sanitizer}"), "forks")
    assert amounts(result)["leaks"][:2] == (100000, 100)
    assert result.has_note("has its own operator new")


def test_processes_in_a_pid_namespace(root_attune, program):
    result = traced(root_attune, "unshare", "--pid", "--fork", program, "forks")
    rows = result.rows("--group-by", "process", "--filter", "function=churns")
    assert [(row["process"], row["allocations"]) for row in rows] == [("heap", 50), ("heap", 7)]


@pytest.mark.safety
def test_program_outlives_the_collector(attune, program):
    with interrupted(attune, [program, "lasts"], signal.SIGKILL) as result:
        assert result.program_output == "done\n"


@pytest.mark.heavy
@pytest.mark.safety
def test_stalled_collector_holds_the_program_only_so_long(attune, program):
    with interrupted(attune, [program, "lasts"], signal.SIGSTOP) as result:
        assert result.program_output == "done\n"
    summary = result.summary
    assert summary["lost_allocations"] > 1000000
    assert any("Records of allocating and freeing lost" in note for note in summary["notes"])
