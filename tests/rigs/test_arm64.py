"""The ARM64 build in a guest. Its results are read by the x86-64 build."""

import re

import pytest

from support import arm64
from support.agents import paths, tasks_of
from support.attune import has_chain, is_truncated
from support.bounds import assert_share
from support.go import build_gopher
from support.kernel import PYTHON
from support.programs import line_of, run_tool

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
SIGNED = "-mbranch-protection=standard"
CLANG = ("--target=aarch64-linux-gnu", "-fuse-ld=lld")
BUILDS = {
    "stacks": (arm64.COMPILER, "-O2", "-g"),
    "stacks-signed": (arm64.COMPILER, "-O2", "-g", SIGNED),
    "stacks-key-b": (arm64.COMPILER, "-O2", "-static", "-mbranch-protection=pac-ret+leaf+b-key"),
    "stacks-frameless": (arm64.COMPILER, "-O2", "-fomit-frame-pointer"),
    "stacks-untabled": (arm64.COMPILER, "-O2", "-fomit-frame-pointer", SIGNED, *NO_TABLES),
    "stacks-clang": ("clang", *CLANG, "-O2", SIGNED),
    "stacks-clang-untabled": ("clang", *CLANG, "-O0", *NO_TABLES),
}
ENGINES = ["bpf", "perf", "ptrace"]
each_engine = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(scope="module")
def guest(workspace, programs):
    built = {
        name: programs.build("stacks.c", *flags, compiler=compiler)
        for name, (compiler, *flags) in BUILDS.items()
    }
    for name in ("split", "sensitive", "waits", "counted", "heap", "annotated"):
        built[name] = programs.build(f"{name}.c", "-O2", "-g", SIGNED, compiler=arm64.COMPILER)
    built["gopher"] = build_gopher("/usr/bin/go", workspace, "arm64")
    with arm64.booted(workspace / "arm64", built) as machine:
        yield machine


def callers_of_spin(result):
    assert result.stacks().share_through("spin") > 0.7
    (stack,) = {stack[: stack.index("spin")] for stack in result.stacks().through("spin")}
    return stack


def test_collector_is_static():
    assert "NEEDED" not in run_tool("readelf", "-d", arm64.CROSS_BUILD / "attune-collect")


@each_engine
def test_time_by_line_and_instruction(guest, engine):
    result = guest.collect("hotspots", "--engine", engine, "split", 300, 0, 100)
    assert (result.summary["architecture"], result.summary["engine"]) == ("aarch64", engine)
    lines = result.times("source_line", "--filter", "source_file=split.c")
    share = lines[line_of("split.c", "the first line")] / sum(lines.values())
    assert_share(share, 0.75, result.summary["samples"])
    assert result.stacks().through("main").share(lambda stack: stack[0] == "_start") == 1
    rows = result.rows("--function", "two_lines", report="assembly")
    assert rows[0]["instruction"] == "paciasp"
    assert any(row["instruction"] == "mul w9, w9, w9" for row in rows)
    assert {row["target"] for row in rows if row["instruction"].startswith("bl ")} == {
        "cpu_milliseconds"
    }
    assert "strtod@plt" in result.text("assembly", "--function", "main")


@pytest.mark.parametrize("build", BUILDS)
def test_every_build_has_the_same_stack(guest, build):
    stack = callers_of_spin(guest.collect("hotspots", "--engine", "perf", build, "chain"))
    assert stack[0] == "_start" and stack[3:] == ("main", "chain", "inner")


@each_engine
@pytest.mark.parametrize("scene", ["signalled", "alternate_stack"])
def test_signal_handler_leads_to_what_it_interrupted(guest, engine, scene):
    stack = callers_of_spin(guest.collect("hotspots", "--engine", engine, "stacks-signed", scene))
    assert stack[-1] == "on_signal"
    if (engine, scene) == ("perf", "alternate_stack"):
        assert stack[0] == "[truncated: signal on an alternate stack]"
    else:
        assert stack[0] == "_start" and has_chain(stack, ("signalled", "raise"))


@pytest.mark.parametrize(
    "engine, scene",
    [("perf", "vdso"), ("perf", "loader"), ("bpf", "system_calls"), ("ptrace", "system_calls")],
)
def test_odd_places(guest, engine, scene):
    stacks = guest.collect("hotspots", "--engine", engine, "stacks-signed", scene).stacks()
    assert stacks.share_through("main", scene) > 0.8 and stacks.share(is_truncated) < 0.1
    assert stacks.through("main", scene).share(lambda stack: stack[0] == "_start") == 1


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_deep_stack_in_a_thread(guest, engine):
    words = ("--engine", engine, "stacks-signed", "recursion_in_a_thread", 10000)
    stack = callers_of_spin(guest.collect("hotspots", *words))
    assert not is_truncated(stack) and stack.count("recursion") == 10000


@pytest.mark.parametrize(
    "scene",
    ["polls", "ignores_signals", "reads_zeros", "expects_eintr", "controls_a_job"],
)
@pytest.mark.safety
def test_program_does_not_notice_the_tracer(guest, scene):
    result = guest.collect("hotspots", "--interval", 0.5, "sensitive", scene, user="plain")
    assert (result.summary["engine"], result.program_output) == ("ptrace", "")


@each_engine
def test_waits_have_their_objects_and_callers(guest, engine):
    result = guest.collect("threading", "--engine", engine, "waits", "every_kind")
    waits = result.amounts("wait_time", "sync_object")
    for name in ("the_mutex", "the_semaphore", "local.socket", "/tmp/work/locked"):
        assert waits[name] > 0.04, name
    stacks = result.stacks("--metric", "wait_time", "--filter", "sync_object=the_mutex")
    assert stacks.share(lambda stack: "on_mutex" in stack and not is_truncated(stack)) > 0.9


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_go(guest, engine):
    words = ("--engine", engine, "--interval", 4, "-d", 1)
    stacks = guest.collect("hotspots", *words, "gopher").stacks()
    chain = ("runtime.goexit", "main.worker", "main.(*mixer).run", "main.(*mixer).inlined")
    assert stacks.share_through(*chain[1:]) > 0.2 and stacks.share(is_truncated) < 0.05
    assert {stack[0] for stack in stacks.through(chain[-1])} == {chain[0]}


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_python(guest, engine):
    script = "exec('def work(): sum(range(2_000_000))'); work()"
    result = guest.collect("hotspots", "--engine", engine, PYTHON, "-Sc", script)
    assert result.summary["runtimes"] == "Python 3.11"
    working = result.stacks().through("<module>", "work")
    assert working.total() > 0.6 * result.stacks().total() and working.share(is_truncated) == 0


each_sampler = pytest.mark.parametrize("engine", ["bpf", "perf"])


def assert_split(result, key):
    rows = {row["function"]: row for row in result.rows()}
    much, little = rows["two_lines"], rows["one_line"]
    samples = much[f"{key}_samples"] + little[f"{key}_samples"]
    assert_share(much[key] / (much[key] + little[key]), 0.75, samples)
    stacks = result.stacks("--metric", key)
    assert stacks.share_through("main") > 0.9
    assert stacks.through("main").share(lambda stack: stack[0] == "_start") == 1
    return much


@each_sampler
def test_cycles_are_split_as_planted_with_the_known_cpi(guest, engine):
    events = ("--event", "cycles:1000003", "--event", "inst_retired:250007,instructions:250013")
    result = guest.collect(
        "hw-events", "--engine", engine, "--interval", 5, *events, "split", 450, 0, 150
    )
    assert assert_split(result, "cycles")["cpi"] == pytest.approx(arm64.CPI, rel=0.05)
    assert_split(result, "inst_retired")
    # A cycle is a nanosecond, but the counters stand still in their own interrupts.
    assert 0.85 < result.summary["cycles"] / 1e9 / result.summary["cpu_time"] < 1.01
    lines = result.rows("--function", "two_lines", report="source")
    hottest = max(lines, key=lambda row: row["cycles"])
    assert hottest["source_line"] == line_of("split.c", "the first line")


@each_sampler
def test_hotspots_adds_cpi(guest, engine):
    """At 1 ms, the guest's exact instructions would be sampled in step with its kernel's tick."""
    result = guest.collect("hotspots", "--engine", engine, "--interval", 0.83, "split", 1500, 0, 0)
    assert result.rows()[0]["cpi"] == pytest.approx(arm64.CPI, rel=0.15)
    assert re.search(r"Instructions +CPI", result.text("hotspots"))


def seconds_by_turns(guest, engine, *program):
    """The CPU time, and what each of ten events on six counters makes of it."""
    names = [f"armv8_pmuv3/event=0x{'0' * zeros}8/:500009" for zeros in range(10)]
    words = ("--engine", engine, "--interval", 5, "--event", ",".join(names))
    summary = guest.collect("hw-events", *words, *program).summary
    assert any("took turns" in note for note in summary["notes"])
    counts = [value for key, value in summary.items() if key.startswith("armv8_")]
    return summary["cpu_time"], [count * arm64.CPI / 1e9 for count in counts]


@each_sampler
def test_events_that_take_turns_are_scaled(guest, engine):
    cpu_time, estimates = seconds_by_turns(guest, engine, "split", 600, 0, 0)
    assert estimates == pytest.approx([cpu_time] * 10, rel=0.15)


# The kernel moves the events on each 4 ms, so each has a counter for the same 24 ms of every 40.
IN_STEP_WITH_TURNS = (
    "from time import monotonic as now, sleep; end = now() + 2.5; "
    "any(sleep(-now() % 0.04) if now() % 0.04 > 0.028 else now() > end for _ in iter(int, 1))"
)


def test_target_in_step_with_the_turns_of_its_cpu(guest):
    cpu_time, estimates = seconds_by_turns(guest, "bpf", PYTHON, "-Sc", IN_STEP_WITH_TURNS)
    mean = sum(estimates) / 10
    assert estimates == pytest.approx([mean] * 10, rel=0.1)
    # The counters stand still in their own interrupts, which read Python's frames.
    assert 0.7 < mean / cpu_time < 1


@pytest.mark.parametrize("analysis", ["hw-events", "counter-monitor"])
def test_event_that_never_counts_is_not_zero(guest, analysis):
    result = guest.collect(analysis, "--event", "{cycles,r3}", "split", 200, 0, 0)
    assert result.summary["cycles"] > 1e8 and "r3" not in result.summary
    assert any(
        re.match("Not measured: r3; .*never counted", note) for note in result.summary["notes"]
    )


def test_group_that_does_not_fit_is_refused(guest):
    group = "{" + ",".join(f"r{'0' * zeros}8" for zeros in range(9)) + "}"
    folder = guest.run("attune", "collect", "hw-events", "--event", group, "true", status=125)
    assert "make the group smaller" in (folder / "errors").read_text()


def test_snapshot_has_ipc(guest):
    summary = guest.collect("performance-snapshot", "split", 300, 0, 0).summary
    assert summary["ipc"] == pytest.approx(1 / arm64.CPI, rel=0.01)
    assert "collect hotspots" in summary["next_command"]


def test_stalls_that_qemu_does_not_count_give_no_tree(guest):
    result = guest.collect("uarch-exploration", "split", 300, 0, 0)
    assert result.summary["pipeline_model"] == "Arm Neoverse N1"
    assert result.summary["cpi"] == pytest.approx(arm64.CPI, rel=0.15)
    assert "backend_bound" not in result.summary
    assert result.has_note("STALL_FRONTEND, STALL_BACKEND")


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_io(guest, engine):
    result = guest.collect("io", "--engine", engine, "counted", "transfers")
    written = result.amounts("written_bytes", "file")
    assert (written["/tmp/work/blocks"], written["/tmp/work/crumbs"]) == (30 << 16, 20_000)
    assert result.amounts("written_bytes_total")["writes_crumbs"] == 20_000


def test_page_faults_have_their_data(guest):
    result = guest.collect("memory-access", "--event", "page-faults:10", "counted", "faults_once")
    faults = result.amounts("page_faults", "data_object")
    assert faults["table"] == pytest.approx(500, abs=50) and "llc_misses" not in result.summary


def test_doctor(guest):
    text = (guest.run("attune", "doctor") / "output").read_text()
    for engine in ENGINES:
        assert re.search(f"{engine} +yes +yes +yes", text)
    assert re.search("hardware: .*cycles instructions", text) and "Arm Neoverse N1" in text


def test_allocations_have_their_stacks(guest):
    found = paths(guest.collect("memory-consumption", "heap", "stacks"), "allocated_bytes")
    assert found["main stacks by_left between takes"] == 1000
    assert found["main stacks by_detour by_right between takes"] == 1000000
    assert found["main stacks " + "descends " * 501 + "takes"] == 7


def test_tasks_of_threads_and_children(guest):
    result = guest.collect("hotspots", "annotated", "family")
    assert tasks_of(result)["served"]["task_count"] == 10000
    rows = result.rows("--group-by", "thread,task", "--filter", "task=served")
    assert [row["task_count"] for row in rows] == [1000] * 10


def test_call_graph_is_refused(guest):
    folder = guest.run("attune", "collect", "call-graph", "heap", status=125)
    assert "only on x86-64" in (folder / "errors").read_text()
