"""Java's locks are sync objects with owners, and its collectors' pauses are on record."""

import pytest

from support import java
from support.attune import is_truncated
from support.processes import start_as_user_of

LEDGER = "java.util.concurrent.locks.ReentrantLock in scenes.Locks.enterLedger"
OBJECTS = {
    "account": ("scenes.Locks$Account", "monitor", "scenes.Locks.holdAccount"),
    "class": ("scenes.Locks.class", "monitor", "scenes.Locks.holdClass"),
    "ledger": (LEDGER, "mutex", "scenes.Locks.holdLedger"),
    "mailbox": ("scenes.Locks$Mailbox (wait)", "monitor_wait", None),
}


def assert_locks(result):
    rows = {row["sync_object"]: row for row in result.rows("--group-by", "sync_object")}
    for key, (name, kind, holder) in OBJECTS.items():
        assert rows[name]["sync_kind"] == kind
        assert rows[name]["wait_time"] == pytest.approx(result.planted[key], rel=0.2), name
        if holder:
            of_lock = ["--filter", f"sync_object={name}"]
            assert (
                result.amounts("wait_time", "waker", *of_lock)["holder"]
                > 0.7 * rows[name]["wait_time"]
            ), name
            assert (
                result.stacks("--metric", "caused_wait_time", *of_lock).share_through(holder) > 0.7
            ), name
    kinds = result.amounts("wait_time", "sync_kind", "--focus", "scenes.Locks.keepWaiting")
    assert max(kinds, key=kinds.get) == "sleep"
    kinds = result.amounts("wait_time", "sync_kind", "--focus", "java.lang.Thread.join")
    assert max(kinds, key=kinds.get) == "join"
    assert (
        result.stacks("--metric", "wait_time", "--filter", "thread=waiter").share(is_truncated)
        < 0.05
    )
    assert result.findings("is contended")


def test_locks_by_class_with_their_holders(threading, each_jdk):
    assert_locks(threading.collect(*each_jdk.command("Locks", "contend")))


def test_a_pools_thread_without_a_task_is_idle(attune, each_jdk):
    attune.analysis = "threading"
    result = attune.collect(*each_jdk.command("Locks", "pools"))
    idle = result.amounts("wait_time", "thread", "--filter", "state=idle")
    for pool in ["pool-1"] if each_jdk.version == 11 else ["pool-1", "ForkJoinPool"]:
        assert sum(time for name, time in idle.items() if name.startswith(pool)) > 0.15, idle


@pytest.mark.parametrize(
    "options", ["-XX:+UseSerialGC", "-XX:+UseZGC", "-XX:+UseG1GC -XX:-UseCompressedOops"]
)
@pytest.mark.heavy
def test_locks_under_each_collector(attune, jdk, options):
    attune.analysis = "threading"
    assert_locks(attune.collect(*jdk.command("Locks", "contend", options=options.split())))


@pytest.mark.heavy
@pytest.mark.parametrize(
    "version, options",
    [
        (21, "-XX:+UseZGC"),
        (21, "-XX:+UseZGC -XX:+ZGenerational"),
        (25, "-XX:+UseZGC"),
        (25, "-XX:+UseSerialGC"),
        (25, "-XX:+UseCompactObjectHeaders"),
        (25, "-XX:+UseShenandoahGC"),
    ],
)
def test_locks_in_other_layouts_of_the_heap(attune, workspace, version, options):
    attune.analysis = "threading"
    command = java.install(workspace, version).command("Locks", "contend", options=options.split())
    assert_locks(attune.collect(*command))


@pytest.mark.heavy
def test_an_attach_finds_a_deadlock(threading, each_jdk, own_processes):
    program = start_as_user_of(threading, own_processes, *each_jdk.command("Locks", "deadlock"))
    result = threading.collect(options=["--target-pid", str(program.pid), "--duration", "2.5"])
    (finding,) = result.findings("Deadlock: 2 threads")
    assert "scenes.Locks$Account" in finding["detail"] and LEDGER in finding["detail"]
    assert {stack["thread"] for stack in finding["stacks"]} == {"left", "right"}


@pytest.mark.parametrize("collector", ["Serial", "G1", "Z"])
def test_pauses_and_the_split_of_time(attune, each_jdk, collector):
    collector = "Parallel" if collector == "Z" and each_jdk.version < 17 else collector
    attune.analysis = "threading"
    result = attune.collect(
        *each_jdk.command("Lives", "garbage", options=[f"-XX:+Use{collector}GC", "-Xmx200m"])
    )
    summary, planted = result.summary, result.planted
    # Before Java 20, the JVM's own count leaves out the pauses of G1's concurrent cycles.
    pauses = result.rows(report="gc-pauses")
    counted = [
        p
        for p in pauses
        if each_jdk.version >= 20
        or collector != "G1"
        or not ("concurrent" in p["collector"] or "phases" in p["collector"])
    ]
    assert len(counted) == pytest.approx(planted["pauses"], rel=0.1, abs=3)
    assert sum(p["duration"] for p in counted) == pytest.approx(planted["time"], rel=0.15, abs=0.01)
    assert summary["gc_pause_count"] == len(pauses)
    parts = [summary[f"{role}_time"] for role in ("application", "gc", "compiler", "runtime")]
    assert sum(parts) == pytest.approx(summary["cpu_time"]) and min(parts[:3]) > 0
    if collector == "Z":
        return
    longest = max((p for p in pauses if p["timing"] == "exact"), key=lambda p: p["duration"])
    during = f"{longest['start_time']}:{longest['start_time'] + longest['duration']}"
    roles = result.times("role", "--time-filter", during)
    assert roles.get("application", 0) < 0.2 * roles["gc"]
    kinds = result.amounts(
        "wait_time", "sync_kind", "--time-filter", during, "--focus", "scenes.Lives.garbage"
    )
    assert max(kinds, key=kinds.get) == "safepoint"
    assert result.findings("Garbage collection takes")
