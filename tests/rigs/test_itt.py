"""Programs that are built with Intel's own ITT library, from conda-forge."""

import pytest

from support import conda
from support.agents import paths, tasks_of, traced
from support.bounds import assert_share

pytestmark = pytest.mark.sanitized


@pytest.fixture
def program(workspace, programs):
    prefix = conda.install(workspace, "ittapi-static")
    return programs.build(
        "itt.c", "-O2", "-g", f"-I{prefix}/include", f"{prefix}/lib/libittnotify.a"
    )


@pytest.mark.parametrize(
    "analysis",
    ["hotspots", "threading", "performance-snapshot", "io", "call-graph", "memory-consumption"],
)
def test_tasks_under_each_analysis(root_attune, program, analysis):
    root_attune.analysis = analysis
    result = traced(root_attune, program, "tasks")
    tasks = tasks_of(result)
    counts = {name: (row["task_count"], row["unfinished"]) for name, row in tasks.items()}
    assert counts == {"request": (50, 0), "parse": (50, 0), "left open": (1, 1)}
    assert tasks["request"]["min_time"] >= 0.003 and tasks["request"]["p99_time"] >= 0.061
    slowest = result.rows("--filter", "task=request", "--limit", "2", report="task-instances")
    assert {row["metadata"] for row in slowest} == {f"number={n}, user==ann <b>" for n in (25, 50)}
    assert slowest[0]["thread"] == "a name longer than the kernel's"


def test_profile_of_the_slowest_instances(attune, program):
    result = traced(attune, program, "tasks")
    stacks = result.stacks("--filter", "task=request", "--slowest", "2")
    assert not stacks.through("usual_work") and not stacks.through("outside")
    assert_share(stacks.share_through("rare_work"), 60 / 61, 122)


def test_frames_events_markers_and_counters(attune, program):
    result = traced(attune, program, "kinds")
    tasks = tasks_of(result)
    assert {name: (row["kind"], row["task_count"]) for name, row in tasks.items()} == {
        "screen": ("frame", 10),
        "submitted": ("frame", 1),
        **{name: ("task", 1) for name in ("upload", "download", "saving", "own clock")},
    }
    assert tasks["submitted"]["task_time"] == 0.007 and tasks["own clock"]["task_time"] == 0.003
    assert tasks["download"]["task_time"] >= tasks["screen"]["task_time"] >= 0.02
    assert result.stacks("--filter", "frame=screen").share_through("usual_work") > 0.9
    assert result.stacks("--filter", "task=saving").share_through("outside") > 0.9
    assert not result.stacks("--filter", "task=download")
    assert [mark["name"] for mark in result.summary["marks"]] == ["begun", "ping"]
    last = result.rows(report="timeline")[-1]
    assert (last["counter_shop_queue_depth"], last["counter_heat"]) == (20, -2.5)


def test_pause_resume_and_detach(attune, each_engine, program):
    result = traced(attune, program, "control", options=["--start-paused"])
    stacks = result.stacks()
    assert stacks.share_through("while_paused") < 0.02
    assert_share(stacks.share_through("rare_work"), 60 / 110, result.summary["samples"])
    assert "top_tasks" not in result.summary
    assert result.has_note("by detaching")


def test_sync_objects_name_their_waits(threading, program):
    result = traced(threading, program, "locks")
    wait = tasks_of(result)["front gate"]
    assert (wait["kind"], wait["task_count"]) == ("wait", 1) and wait["task_time"] > 0.15
    assert result.amounts("wait_time", "sync_object")["front gate"] == pytest.approx(
        wait["task_time"], rel=0.15
    )


def test_jit_code_has_names_and_lines(attune, each_engine, program):
    result = attune.collect(program, "jit")
    assert result.planted["active"] == 1
    stacks, samples = result.stacks(), result.summary["samples"]
    assert_share(stacks.share_through("jit", "first_method"), 0.75, samples)
    assert_share(stacks.share_through("jit", "second_method"), 0.25, samples)
    rows = result.rows("--group-by", "source_line", "--filter", "function=first_method")
    assert {(row["source_file"], row["source_line"]) for row in rows} == {
        ("one.toy", 11),
        ("one.toy", 12),
    }
    assert_share(rows[0]["cpu_time_percent"] / 100, 0.5, samples * 3 // 4)


def test_jit_code_is_named_beside_python(root_attune, workspace, programs):
    prefix = conda.install(workspace, "ittapi-static")
    flags = ["-O2", "-g", "-shared", "-fPIC", f"-I{prefix}/include"]
    library = programs.build("itt.c", *flags, f"{prefix}/lib/libittnotify.a")
    script = f"""
import ctypes
def host():
    ctypes.CDLL("{library}").main(2, (ctypes.c_char_p * 2)(b"itt", b"jit"))
host()"""
    result = root_attune.collect("/usr/bin/python3", "-c", script)
    inside = result.stacks().through("jit")
    assert_share(inside.share_through("jit", "first_method"), 0.75, 400)
    assert inside.share(lambda stack: any(name.endswith("host") for name in stack)) > 0.98


def test_jit_code_is_named_in_an_offload_analysis(attune, program):
    attune.analysis = "offload"
    result = attune.collect(program, "jit")
    assert_share(result.stacks().share_through("first_method"), 0.75, result.summary["samples"])


@pytest.mark.parametrize("start", [[], ["sh", "-c", 'exec "$@"', "-"]], ids=["direct", "by exec"])
def test_allocations_are_walked_through_jit_code(attune, program, start):
    attune.analysis = "memory-consumption"
    result = traced(attune, *start, program, "jit_calls")
    found = paths(result, "allocated_bytes", "--filter", "function=allocating")
    assert found == {
        "main jit_calls first_method allocating": 7 * 130,
        "main jit_calls second_method allocating": 3 * 130,
    }
    words = ["--metric", "allocated_bytes", "--function", "first_method"]
    lines = {row["source_line"]: row for row in result.rows(*words, report="source")}
    assert [lines[number]["allocated_bytes_total"] for number in (11, 12)] == [700, 210]
    assert (
        "Runtime   JIT with Intel's API\n"
        in attune.run("report", "summary", "-r", result.path).stdout
    )


def test_jit_code_is_listed_as_untraced(attune, program):
    attune.analysis = "call-graph"
    result = traced(attune, program, "jit_calls", options=["--skip-function", "second*"])
    rows = result.rows(report="untraced")
    assert [row["function"] for row in rows if row["reason"] == "it is generated code"] == [
        "first_method"
    ]
    assert paths(result, "calls")["main jit_calls allocating"] == 20


@pytest.mark.parametrize("analysis", ["call-graph", "memory-consumption"])
def test_frames_are_timed_under_the_exact_analyses(attune, program, analysis):
    attune.analysis = analysis
    screen = tasks_of(traced(attune, program, "kinds"))["screen"]
    assert (screen["kind"], screen["task_count"]) == ("frame", 10)
