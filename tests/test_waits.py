"""Waits have their time, their stack, their object and their waker."""

import sqlite3
import subprocess
import time

import pytest

from support.attune import NO_LEAK_CHECK, is_truncated
from support.processes import collecting, start_as_user_of, wait_until
from support.programs import run_tool

only_bpf = pytest.mark.parametrize("threading", ["bpf"], indirect=True)
without_privileges = pytest.mark.parametrize("threading", ["perf", "ptrace"], indirect=True)


def off_cpu(result, *chain):
    """A program that times a call cannot tell waiting from being preempted in it."""
    stacks = result.stacks("--metric", "wall_time", "--filter", "state!=running")
    return stacks.through(*chain).total() / 1e6


@pytest.mark.parametrize(
    "compiler, level",
    [("gcc", "-O0"), ("gcc", "-O2"), pytest.param("clang", "-O0", marks=pytest.mark.heavy)],
)
def test_planted_waits_by_stack(threading, programs, compiler, level):
    result = threading.collect(programs.build("waits.c", level, "-g", compiler=compiler), "naps")
    stacks = result.stacks("--metric", "wait_time")
    tolerance = 0.05 if threading.engine == "bpf" else 0.2
    # The program's own clock also runs while a call is on the CPU, or is held by the tracer.
    rest = result.stacks("--metric", "wall_time", "--filter", "state!=waiting")
    found = {}
    for name, seconds in result.planted.items():
        waited = stacks.through("main", "naps", name, "usleep").total() / 1e6
        found[name] = waited + rest.through(name).total() / 1e6
        # A tracer's look takes up to 0.1 ms, and misses a wait that ends meanwhile.
        blind = 1200 * 0.0001 if (name, threading.engine) == ("tiny_nap", "ptrace") else 0
        assert found[name] == pytest.approx(seconds, rel=tolerance, abs=blind), name
        assert waited > (seconds - blind) * 0.6
    assert sum(found.values()) == pytest.approx(sum(result.planted.values()), rel=0.1)
    assert stacks.share(is_truncated) < 0.03
    if threading.engine == "bpf":
        counts = result.amounts("wait_count_total")
        assert (counts["long_nap"], counts["other_short_nap"]) == (20, 600)
        assert result.summary["estimated_wait_time"] == 0
        assert result.amounts("longest_wait_total")["long_nap"] >= 0.02


@only_bpf
def test_more_waits_than_stacks(threading, programs):
    result = threading.collect(programs.build("waits.c"), "storm")
    for name, seconds in result.planted.items():
        spent = result.stacks("--metric", "wall_time").through("storm", name).total() / 1e6
        assert spent == pytest.approx(seconds, rel=0.15), name
    assert result.summary["estimated_wait_time"] > 0 and result.summary["lost_switches"] == 0
    assert "similar wait" in result.closing_summary


@pytest.mark.parametrize("program, scene", [("teams.c", "crowd"), ("teams.c", "contended")])
def test_the_three_states_add_up_to_each_life(threading, programs, program, scene):
    result = threading.collect(programs.build(program), scene)
    database = sqlite3.connect(result.path / "result.db")
    lives = dict(database.execute("SELECT tid, end_time - start_time FROM thread"))
    rows = result.rows("--group-by", "thread")
    assert len(rows) == len(lives) > 2
    for row in rows:
        parts = row["cpu_time"] + row["wait_time"] + row["preempted_time"]
        assert parts == pytest.approx(lives[row["tid"]] / 1e9, abs=0.001)
        assert parts == pytest.approx(row["wall_time"])
    summary = result.summary
    # Running time includes what a hypervisor takes away, and the kernel's accounts do not.
    assert 0.9 < summary["cpu_time"] / summary["accounted_cpu_time"] < 1.6


@pytest.mark.parametrize("has_symbols", [True, False])
def test_each_kind_of_object_has_its_name(threading, programs, has_symbols, root_attune):
    if not has_symbols:
        threading = threading.with_mounts("mount -t tmpfs none /usr/lib/debug")
    result = threading.collect(programs.build("waits.c"), "every_kind")
    expected = {
        "on_mutex": ("mutex", "the_mutex"),
        "on_heap_mutex": ("mutex", "Mutex in on_heap_mutex"),
        "on_member": ("mutex", "queue.shards[2].guard"),
        "on_rwlock": ("rwlock", "the_rwlock"),
        "on_condition": ("condition_variable", "queue.ready"),
        "on_semaphore": ("semaphore", "the_semaphore"),
        "on_barrier": ("barrier", "the_barrier"),
        "on_futex": ("futex", "the_futex"),
        "on_pipe": ("pipe", "Pipe in on_pipe"),
        "on_poll": ("poll", "Poll in on_poll"),
        "on_tcp": ("socket", f"127.0.0.1:{result.planted['port']:.0f}"),
        "on_unix": ("socket", "local.socket"),
        "on_file": ("file", str(threading.folder / "locked")),
        "on_join": ("join", "Join in on_join"),
        "on_child": ("child", "Child process in on_child"),
        "on_sleep": ("sleep", "Sleep in on_sleep"),
    }
    for function, (kind, name) in expected.items():
        # The child is named as its parent, and sleeps under the same function.
        own = "sync_kind!=sleep" if kind == "child" else "thread=waits"
        row = result.rows("--group-by", "sync_object", "--focus", function, "--filter", own)[0]
        assert (row["sync_kind"], row["sync_object"]) == (kind, name), function
        assert 0.04 < row["longest_wait"] <= row["wait_time"] < 0.5, function


@only_bpf
def test_wakers_have_their_stacks(threading, programs):
    result = threading.collect(programs.build("waits.c"), "every_kind")
    blamed = result.stacks("--metric", "caused_wait_time", "--filter", "thread=helper")
    for kind in "mutex rwlock condition semaphore barrier futex pipe poll tcp unix file".split():
        waited = result.stacks("--metric", "wait_time").through(f"on_{kind}").total()
        caused = blamed.through("help", f"end_on_{kind}").total()
        assert caused == pytest.approx(waited, rel=0.05), kind
    # A timer's interrupt is not the doing of the thread that it finds on the CPU.
    assert set(result.amounts("wait_time", "waker", "--filter", "sync_kind=sleep")) == {"[none]"}
    assert result.amounts("wait_time", "waker", "--focus", "on_join")["helper"] > 0.04


@only_bpf
def test_timers_blame_no_busy_thread(threading, programs):
    script = '"$0" crowd & "$1" odd_frames; wait'
    result = threading.collect(
        "sh", "-c", script, programs.build("teams.c"), programs.build("waits.c")
    )
    assert set(result.amounts("wait_time", "waker", "--filter", "sync_kind=sleep")) == {"[none]"}


@only_bpf
def test_page_faults(threading, programs):
    if run_tool("stat", "--file-system", "--format=%T", threading.folder).strip() == "tmpfs":
        pytest.skip("absent hardware: the temporary folder is on no disk")
    result = threading.collect(programs.build("waits.c"), "page_faults")
    counts = result.amounts("wait_count", "sync_object", "--filter", "sync_kind=page_fault")
    assert counts["Page fault in page_faults"] > 10


@without_privileges
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-fno-omit-frame-pointer"]])
def test_frame_pointer_is_recovered_or_missed(threading, programs, compiler, flags):
    result = threading.collect(programs.build("waits.c", *flags, compiler=compiler), "odd_frames")
    stacks = result.stacks("--metric", "wait_time")
    for name in ("with_large_frame", "with_pushed_arguments"):
        assert stacks.through("main", "odd_frames", name).total() > 50_000, name
    (stack,) = (s for s, time in stacks.through("with_alloca").items() if time > 50_000)
    assert stack[:2] == ("[truncated: frame pointer not known]", "with_alloca")


def test_32_bit_program(threading, programs):
    result = threading.collect(programs.build("teams.c", "-O2", "-g", "-m32"), "contended")
    waited = result.amounts("wait_time", "sync_object", "--focus", "hold_briefly")["accounts"]
    assert waited == pytest.approx(result.planted["hold_briefly"], rel=0.2)


def test_contended_lock_blames_its_holder(threading, programs):
    result = threading.collect(programs.build("teams.c"), "contended")
    assert off_cpu(result, "victim", "hold_briefly") == pytest.approx(
        result.planted["hold_briefly"], rel=0.05 if threading.engine == "bpf" else 0.2
    )
    blamed = result.stacks("--metric", "caused_wait_time", "--filter", "sync_object=accounts")
    assert blamed.share_through("hog", "hold_long") > 0.8
    (finding,) = result.findings("accounts is contended")
    assert "in hold_briefly" in finding["detail"] and "hold_long held it" in finding["detail"]
    assert "hold_long" in run_tool(
        "sh", "-c", result.summary["next_command"].replace("attune", str(threading.command[-1]), 1)
    )
    assert ("does not see who wakes" in result.closing_summary) == (threading.engine != "bpf")


def assert_tells_of_deadlock(result):
    (finding,) = result.findings("Deadlock")
    callers = {stack["thread"]: stack["frames"] for stack in finding["stacks"]}
    assert (
        "accounts_then_ledger" in callers["first"] and "ledger_then_accounts" in callers["second"]
    )
    assert "in accounts_then_ledger for ledger, which second" in finding["detail"]
    assert "← play_part" in " ".join(result.text("summary").split())


def test_deadlock_of_a_launched_program(threading, programs):
    result = threading.collect(programs.build("teams.c"), "deadlock", options=["-d", "1"])
    assert_tells_of_deadlock(result)


def test_deadlock_from_before_the_attach(threading, programs, own_processes):
    target = start_as_user_of(threading, own_processes, programs.build("teams.c"), "deadlock")
    time.sleep(0.1)
    with collecting(threading, "--target-pid", target.pid) as run:
        wait_until(lambda: run.result.json("summary").get("wait_time", 0))
        result = run.stop()
    assert_tells_of_deadlock(result)
    elapsed = result.summary["elapsed_time"]
    for row in result.rows("--group-by", "thread"):
        assert row["wait_time"] == pytest.approx(elapsed, rel=0.02) and row["wait_count"] == 1
        assert row["longest_wait"] == row["wait_time"]


@only_bpf
def test_deadlock_in_a_container(threading, programs):
    inside = ["unshare", "--pid", "--fork", "--kill-child", "sh", "-c", '"$0" deadlock; exit']
    result = threading.collect(
        "timeout", "-s", "KILL", "1", *inside, programs.build("teams.c"), status=137
    )
    assert_tells_of_deadlock(result)


def test_hung_program_explains_itself_even_if_attune_is_killed(threading, programs, own_processes):
    target = start_as_user_of(threading, own_processes, programs.build("teams.c"), "read_forever")
    with collecting(threading, "--target-pid", target.pid) as run:
        wait_until(lambda: run.result.json("summary").get("wait_time", 0) > 2)
    result = run.result
    assert result.summary["end_reason"] == "unfinished" and not result.findings("Deadlock")
    (finding,) = result.findings("hung")
    assert "Pipe in read_forever" in finding["detail"] and "for accounts" in finding["detail"]
    assert target.poll() is None


def test_pause_leaves_its_time_out(threading, programs, own_processes):
    target = start_as_user_of(threading, own_processes, programs.build("teams.c"), "read_forever")
    with collecting(threading, "--target-pid", target.pid, "--start-paused") as run:
        for verb in ("resume", "pause", "resume"):
            run.control(verb)
            time.sleep(0.3)
        result = run.stop()
    recorded = result.summary["elapsed_time"] - result.summary["paused_time"]
    assert result.amounts("wait_time", "thread")["stuck"] == pytest.approx(recorded, rel=0.05)
    assert sum(result.amounts("critical_time").values()) == pytest.approx(recorded, rel=0.05)
    assert result.summary["cpu_time"] < 0.01


def test_stopped_process(threading):
    script = "sleep 1 & sleep 0.05; kill -STOP $!; sleep 0.2; kill -CONT $!; kill $!"
    result = threading.collect("sh", "-c", script)
    assert result.amounts("wait_time", "sync_kind")["stopped"] == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize("engine", ["bpf", "perf", "ptrace"])
def test_system_in_a_namespace_of_its_own(root_attune, programs, engine):
    root_attune.engine, root_attune.analysis = engine, "threading"
    attune = root_attune.under(*NO_LEAK_CHECK, "unshare", "--pid", "--fork", "--mount-proc")
    with subprocess.Popen([programs.build("teams.c"), "contended"], stdout=subprocess.DEVNULL):
        result = attune.collect(programs.build("waits.c"), "odd_frames", options=["--system"])
    assert set(result.amounts("wall_time", "process")) <= {"waits", "attune-collect"}
    assert off_cpu(result, "odd_frames", "with_large_frame") == pytest.approx(0.07, abs=0.02)


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_cgroup_keeps_other_processes_out(root_attune, cgroup, programs, engine):
    root_attune.engine, root_attune.analysis = engine, "threading"
    attune = root_attune.under("unshare", "--pid", "--fork", "--mount-proc")
    script = '"$0" contended & (echo 0 >"$2/cgroup.procs"; exec "$1" odd_frames); wait'
    command = [
        "sh",
        "-c",
        script,
        programs.build("teams.c"),
        programs.build("waits.c"),
        cgroup / "below",
    ]
    result = attune.collect(*command, options=["--system", "--cgroup", cgroup])
    assert "teams" not in result.amounts("wall_time", "process")
    assert off_cpu(result, "odd_frames", "with_large_frame") == pytest.approx(0.07, abs=0.02)


def test_first_thread_that_has_ended_takes_no_time(threading, programs, own_processes):
    command = [programs.build("lives.c"), "main_exits_first", "on request"]
    target = start_as_user_of(threading, own_processes, *command)
    wait_until(lambda: "State:\tZ (zombie)" in target.status("State"))
    with collecting(threading, "--target-pid", target.pid) as run:
        time.sleep(0.3)
        summary = run.stop().summary
    assert summary["cpu_time"] < 0.01 and summary["wait_time"] > 0.3


@pytest.mark.parametrize("threading", ["perf"], indirect=True)
def test_waits_that_may_not_be_read_still_count(threading, programs):
    result = threading.collect(programs.build("waits.c"), "in_private")
    assert result.amounts("wait_time", "sync_kind")["unknown"] > 0.05
    assert "Waits whose stacks could not be read" in result.closing_summary


@pytest.mark.heavy
def test_names_in_cpp_and_rust(threading, programs):
    for source, function, name in (
        ("guarded.cpp", "shop::Till::pay", "shop::till"),
        ("guarded.rs", "guarded::pay", "guarded::TILL"),
    ):
        result = threading.collect(programs.build(source))
        row = result.rows("--group-by", "sync_object", "--focus", function)[0]
        assert (row["sync_object"], row["sync_kind"]) == (name, "mutex")
