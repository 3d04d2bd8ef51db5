"""Tasks, marks, counters and pauses, through attune's own API and from Debian's libraries."""

import csv
import signal

import pytest

from support import interpreters
from support.agents import (
    API,
    EXAMPLES,
    build_c_example,
    check_example,
    interrupted,
    tasks_of,
    traced,
)
from support.attune import NO_LEAK_CHECK
from support.bounds import assert_share
from support.installation import BUILD
from support.programs import line_of, run_tool

STEP = "=step <b>\ufffd"


@pytest.fixture
def program(programs):
    return programs.build("annotated.c")


def test_samples_belong_to_the_innermost_task(attune, each_engine, program):
    result = traced(attune, program, "nests")
    rows = {row["task"]: row for row in result.rows("--group-by", "task")}
    total, samples = result.summary["cpu_time"], result.summary["samples"]
    for name, share in ((STEP, 0.5), ("batch", 0.25), ("[none]", 0.25)):
        assert_share(rows[name]["cpu_time"] / total, share, samples)
    assert rows["nap"]["task_count"] == 1 and rows["nap"]["task_time"] >= 0.1
    assert rows["batch"]["task_time"] >= rows["nap"]["task_time"] + rows[STEP]["task_time"]
    assert "prepares" not in result.times("function", "--filter", f"task={STEP}")
    inside = result.stacks("--filter", "task=batch")
    assert_share(inside.share_through("computes"), 2 / 3, samples * 3 // 4)
    assert "computes" not in result.times("function", "--filter", "task!=batch")


def test_waits_belong_to_tasks(threading, program):
    waits = traced(threading, program, "nests").amounts("wait_time", "task")
    assert waits["nap"] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("analysis", ["hotspots", "memory-consumption"])
def test_agent_that_finds_attune_out_of_descriptors_is_missed_aloud(attune, program, analysis):
    script = """sleep 0.3; free=0; while [ -e /proc/$PPID/fd/$free ]; do free=$((free + 1)); done
        prlimit --pid $PPID --nofile=$free:; exec "$0" nests"""
    attune.analysis = analysis
    told = attune.under(*NO_LEAK_CHECK).collect("sh", "-c", script, program).closing_summary
    assert "agent was not heard" in told and "seccomp" not in told


def test_names_stay_text(attune, program, show):
    result = traced(attune, program, "nests")
    rows = csv.DictReader(result.text("tasks", "--format", "csv").splitlines())
    assert f"'{STEP}" in [row["task"] for row in rows]
    assert result.rows(report="timeline")[-1]["counter_left_over"] == -1.5
    assert "Zero throughout" not in result.text("timeline")
    page = show(result)
    assert STEP in page.text('[aria-label="Top tasks"]')
    page.view("Timeline")
    assert f"Tasks: {STEP}" in page.text(".lanes") and "Left over" in page.text(".lanes")


def test_threads_and_children_count_their_own(attune, each_engine, program):
    result = traced(attune, program, "family")
    tasks = tasks_of(result)
    assert (tasks["served"]["task_count"], tasks["parent"]["task_count"]) == (10000, 1)
    rows = result.rows("--group-by", "thread,task", "--filter", "task=served")
    assert [row["task_count"] for row in rows] == [1000] * 10
    assert result.summary["lost_annotations"] == 0


@pytest.mark.safety
def test_full_ring_drops_and_counts(attune, program):
    with interrupted(attune, [program, "floods"], signal.SIGSTOP) as result:
        assert result.program_output == "done\n"
    count, lost = tasks_of(result)["served"]["task_count"], result.summary["lost_annotations"]
    assert lost > 0 and count + lost in (300000, 300001)


@pytest.mark.safety
def test_program_outlives_the_collector(attune, program):
    with interrupted(attune, [program, "floods"], signal.SIGKILL) as result:
        assert result.program_output == "done\n"


def test_tasks_past_the_deepest_are_counted_as_lost(attune, program):
    result = traced(attune, program, "too_deep")
    assert (tasks_of(result)["level"]["task_count"], result.summary["lost_annotations"]) == (
        256,
        44,
    )
    assert "served" not in tasks_of(result, "--filter", "task=level")


def test_annotations_can_be_turned_off(attune, program):
    result = traced(attune, program, "too_deep", options=["--annotations", "off"])
    assert "has no tasks" in attune.refusal("report", "tasks", "-r", result.path, status=1)


def test_data_limit_is_not_undone_by_the_program(attune, folder):
    script = "import attune, time\nfor _ in range(30): attune.resume(); time.sleep(0.06)"
    attune.environment["PYTHONPATH"] = str(API)
    result = attune.collect("/usr/bin/python3", "-c", script, options=["--data-limit", "0.001"])
    assert [mark["name"] for mark in result.summary["marks"]] == ["pause"]


@pytest.mark.parametrize("compiler, flags", [("gcc", ["-std=c99"]), ("g++", []), ("musl-gcc", [])])
def test_c_example(attune, folder, compiler, flags):
    check_example(attune, [build_c_example(folder, compiler, *flags)], "price")


def test_slowest_instances(attune, folder):
    result = traced(attune, build_c_example(folder))
    instances = result.rows("--filter", "task=order", report="task-instances")
    durations = sorted(row["duration"] for row in instances)
    order = tasks_of(result)["order"]
    assert [order[f"{key}_time"] for key in ("min", "p50", "p90", "p99", "max")] == [
        durations[i] for i in (0, 19, 35, 39, 39)
    ]
    for amount in ("4", "10%"):
        slowest = tasks_of(result, "--filter", "task=order", "--slowest", amount)["order"]
        assert slowest["task_time"] == pytest.approx(sum(durations[-4:]))
    slow = str(sum(duration > 4 * durations[19] for duration in durations))
    (finding,) = result.findings(f"The task 'order' is far slower {slow} of 40 times")
    assert finding["evidence"] == {"report": "bottom-up", "filter": "task=order", "slowest": slow}
    for options, words in (
        (["--slowest", "3"], "needs a task or frame"),
        (["--filter", "task=order", "--slowest", "many"], "no number of instances"),
        (["--metric", "task_time"], "belongs to tasks"),
    ):
        assert words in attune.refusal("report", "hotspots", "-r", result.path, *options, status=2)


def test_finding_leads_to_the_slowest_in_the_browser(attune, folder, show):
    page = show(traced(attune, build_c_example(folder)))
    page.click(".finding a", "See it in Bottom-up →")
    assert page.place["filter"] == ["task=order"]
    page.type('input[aria-label="Slowest"]', "2")
    page.view("Instances")
    assert len(page.rows()) == 2


@pytest.mark.safety
@pytest.mark.parametrize("analysis", ["hotspots", "call-graph", "memory-consumption"])
def test_seccomp_filter_that_kills_for_a_socket(attune, programs, analysis):
    attune.analysis = analysis
    confined = programs.build("confined.c")
    later = traced(attune, confined)
    assert tasks_of(later)["step"]["task_count"] == 1000
    assert later.has_note("under a seccomp filter")
    from_the_start = traced(attune, confined, confined)
    cause = "seccomp filter" if analysis == "hotspots" else "sandboxed"
    assert from_the_start.has_note(cause)


def test_python_example(root_attune, python):
    root_attune.environment["PYTHONPATH"] = str(API)
    check_example(root_attune, ["/usr/bin/python3", EXAMPLES / "orders.py"], "price")


def test_java_example(attune, jdk, folder):
    run_tool(jdk.home / "bin/javac", "-d", folder, API / "Attune.java", EXAMPLES / "Orders.java")
    check_example(attune, [jdk.home / "bin/java", "-cp", folder, "Orders"], "price")


@pytest.mark.heavy
def test_javascript_example(root_attune, workspace):
    node = interpreters.node(workspace, "24").program
    check_example(root_attune, [node, EXAMPLES / "orders.js"], "price")


@pytest.mark.heavy
def test_c_sharp_example(attune, dotnet, folder):
    program = dotnet.compile(folder / "Orders.dll", API / "Attune.cs", EXAMPLES / "Orders.cs")
    check_example(attune, [dotnet.home / "dotnet", program], "Price")


def test_debians_openmp_and_tbb_describe_themselves(attune, programs):
    attune.environment["OMP_WAIT_POLICY"] = "passive"
    program = programs.build("parallel.cpp", "-O2", "-g", "-fopenmp", "-ltbb", compiler="clang++")
    result = traced(attune, program)
    (region,) = (row for name, row in tasks_of(result).items() if "$omp$parallel:2@" in name)
    assert (region["kind"], region["task_count"]) == ("frame", 20)
    assert f"parallel.cpp:{line_of('parallel.cpp', 'the region')}:" in region["task"]
    assert result.stacks("--filter", f"frame={region['task']}").share_through("in_openmp") > 0.7
    assert result.stacks("--filter", "task=tbb_parallel_for").share_through("in_tbb") > 0.9
    assert any(name.startswith("OMP Worker") for name in result.times("thread"))


@pytest.mark.parametrize("name", ["agent", "heap", "offload"])
def test_agent_needs_no_library_and_exports_only_its_interface(name):
    agent = BUILD / f"libattune-{name}.so"
    assert "NEEDED" not in run_tool("readelf", "-d", agent)
    symbols = [line.split()[-2:] for line in run_tool("nm", "-D", agent).splitlines()]
    assert {kind for kind, _ in symbols} == {"T", "w"}
    hooks = "malloc calloc realloc free posix_memalign aligned_alloc memalign valloc pvalloc"
    hooks += " mmap mmap64 munmap mremap mprotect dlclose"
    doors = "__itt_api_init Initialize NotifyEvent attune_annotate"
    doors += " Java_attune_Attune_annotate napi_register_module_v1"
    drivers = "clGetLayerInfo clInitLayer InitializeInjection InitializeInjectionNvtx2"
    more = {"agent": "", "heap": hooks, "offload": drivers}[name]
    assert {symbol for kind, symbol in symbols if kind == "T"} == {*doors.split(), *more.split()}
