""".NET's waits are sync objects by kind, and its collector's and compiler's time is told apart."""

import pytest

from support.attune import is_truncated
from support.processes import start_as_user_of

WAITS = {
    "EnterAccount": ("Monitor", "monitor"),
    "EnterLedger": ("Lock", "lock"),
    "TakeTicket": ("Semaphore", "semaphore"),
    "AwaitSignal": ("Wait handle", "wait_handle"),
    "AwaitTask": ("Task", "task"),
    "RunLoop": ("Parallel loop", "parallel_loop"),
    "Nap": ("Sleep", "sleep"),
    "AwaitMail": ("Monitor wait", "monitor_wait"),
    "AwaitGate": ("Event", "event"),
    "ReadTable": ("Read-write lock", "rwlock"),
    "Gather": ("Barrier", "barrier"),
    "JoinThread": ("Join", "join"),
}
HOLDERS = {"EnterAccount": "HoldAccount", "EnterLedger": "HoldLedger"}


def test_each_kind_of_wait(threading, each_dotnet):
    result = threading.collect(*each_dotnet.command("Waits.Each"))
    rows = {row["sync_object"]: row for row in result.rows("--group-by", "sync_object")}
    knows_holders = each_dotnet.version > 6 or threading.engine == "bpf"
    for method, seconds in result.planted.items():
        title, kind = WAITS[method]
        name = f"{title} in Scenes.Waits.{method}"
        assert rows[name]["sync_kind"] == kind
        assert rows[name]["wait_time"] == pytest.approx(seconds, rel=0.25), name
        if method in HOLDERS and knows_holders:
            blamed = result.stacks(
                "--metric", "caused_wait_time", "--filter", f"sync_object={name}"
            )
            assert (
                blamed.through(f"Scenes.Waits.{HOLDERS[method]}").total() / 1e6
                > 0.7 * rows[name]["wait_time"]
            )
    assert result.stacks("--metric", "wait_time").share(is_truncated) < 0.05
    assert result.findings("Monitor in Scenes.Waits.EnterAccount is contended")

    states = result.amounts(
        "wait_time",
        "state",
        "--focus",
        "System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart",
    )
    assert states["idle"] > 20 * states.get("waiting", 0)
    busy = result.amounts("wait_time", "sync_object", "--filter", "state=waiting")
    assert " in Scenes.Waits." in max(busy, key=busy.get)


def test_the_critical_path_keeps_to_the_program(root_attune, each_dotnet):
    root_attune.analysis = "threading"
    result = root_attune.collect(*each_dotnet.command("Waits.Each"))
    times = result.amounts("critical_time", "role")
    assert times["application"] > 0.85 * sum(times.values())
    assert result.findings("Scenes.Work.Compute decides")
    assert result.amounts("wait_time", "sync_kind")["profiler"] < 0.25


@pytest.mark.sanitized
def test_a_deadlock_of_monitors(threading, dotnet):
    (finding,) = threading.collect(*dotnet.command("Waits.Deadlock")).findings(
        "Deadlock: 2 threads"
    )
    assert {stack["thread"] for stack in finding["stacks"]} == {"left", "right"}
    assert "Monitor in Scenes.Waits.Cross" in finding["detail"]


def test_an_attach_names_waits_that_have_begun(threading, dotnet, own_processes):
    program = start_as_user_of(threading, own_processes, *dotnet.command("Waits.Stuck"))
    result = threading.collect(options=["--target-pid", str(program.pid), "--duration", "1"])
    times = result.amounts("wait_time", "sync_object")
    for name in ("Monitor in Scenes.Waits.EnterAccount", "Semaphore in Scenes.Waits.TakeTicket"):
        assert times[name] > 0.8


def test_profiling_adds_no_contention(threading, dotnet):
    result = threading.collect(*dotnet.command("Waits.Uncontended"))
    assert "monitor" not in result.amounts(
        "wait_time", "sync_kind", "--focus", "Scenes.Waits.Count"
    )


@pytest.mark.parametrize("setting", ["gcConcurrent=0", "gcConcurrent=1", "gcServer=1"])
def test_pauses_and_the_time_of_the_collector(attune, each_dotnet, setting):
    attune.analysis = "threading"
    result = attune.collect(
        "env",
        f"DOTNET_{setting}",
        "DOTNET_GCgen0size=1000000",
        *each_dotnet.command("Lives.Garbage"),
    )
    summary, planted = result.summary, result.planted
    pauses = result.rows(report="gc-pauses")
    if setting == "gcConcurrent=0":
        assert len(pauses) == planted["pauses"]
    if "time" in planted:
        assert summary["gc_pause_time"] == pytest.approx(planted["time"], rel=0.1)
    longest = max(pauses, key=lambda pause: pause["duration"])
    roles = result.times(
        "role",
        "--time-filter",
        f"{longest['start_time']}:{longest['start_time'] + longest['duration']}",
    )
    assert roles.get("application", 0) < 0.1 * roles["gc"]
    assert setting != "gcConcurrent=0" or result.findings("Garbage collection takes")
    if setting == "gcServer=1" and summary["cpu_count"] > 1:
        kinds = result.amounts("wait_time", "sync_kind", "--focus", "Scenes.Lives.Garbage")
        assert max(kinds, key=kinds.get) == "safepoint"


def test_the_time_of_the_compiler(attune, each_dotnet):
    result = attune.collect(*each_dotnet.command("Lives.Compiling"))
    assert result.summary["compiler_time"] == pytest.approx(result.planted["compiler"], rel=0.2)
    assert result.times("role", "--filter", "function=Scenes.Work.Compute").keys() == {
        "application"
    }
