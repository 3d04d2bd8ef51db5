"""The numbers of threading reports, on captures whose every instant is known."""

import csv
import io
import re

import pytest

from support.capture import Capture
from support.schedule import CONTINUED, UNFINISHED, Schedule


def milliseconds(result, metric, key="function", *options):
    amounts = result.amounts(metric, key, *options)
    return {name: round(seconds * 1000) for name, seconds in amounts.items() if seconds}


def promised(finding):
    return round(float(re.search(r"at most (\S+) s", finding["detail"])[1]) * 1000)


def relay(**options):
    """main reads a file, starts a worker, and waits for its lock. A timer ticks beside them."""
    schedule = Schedule(**options)
    main = schedule.thread("main")
    timer = schedule.thread("timer")
    worker = schedule.thread("worker", 30, creator=main)
    waker = {"by": worker, "at": "work store unlock", "delay": 2} if not options else {}
    main.waits("main load read", 20, "file", "/data").runs("main parse", 10)
    main.runs("main hot", 60).waits("main fetch lock", 42, "mutex", "cache", **waker)
    main.runs("main finish", 18)
    worker.is_preempted("work", 5).runs("work store", 95).runs("work clean_up", 5)
    timer.waits("tick", 149, "sleep")
    return schedule


def test_critical_path_follows_wakers_and_creators(replay):
    result = replay(relay())
    path = {"read": 20, "parse": 10, "work": 5, "store": 95, "lock": 2, "finish": 18}
    assert milliseconds(result, "critical_time") == path
    assert result.rows(report="critical-path")[0]["function"] == "store"
    states = {"running": 123, "waiting": 20, "preempted": 7}
    assert milliseconds(result, "critical_time", "state") == states
    late = milliseconds(result, "critical_time", "function", "--time-filter", "0.12:")
    assert late == {"store": 10, "lock": 2, "finish": 18}


@pytest.mark.parametrize("role", ["gc", "compiler", "runtime", "runtime_or_gc"])
def test_the_path_is_with_a_runtime_only_while_it_holds_the_program_up(replay, role):
    schedule = Schedule()
    main, helper = schedule.thread("main"), schedule.thread("helper", role=role)
    helper.waits("doze", 40, "sleep").runs("prepare", 20).runs("tidy", 10)
    main.runs("compute", 60).waits("stop", 10, "futex", by=helper).runs("finish", 30)
    path = {"compute": 60, "tidy": 10, "finish": 30}
    assert milliseconds(replay(schedule), "critical_time") == path


def test_gain_ends_where_another_thread_takes_over(replay):
    result = replay(relay())
    # Without `store` the lock is free at once, and main still needs its 60 ms.
    assert promised(*result.findings("store decides 63%")) == 40
    assert promised(*result.findings("Waiting for /data decides 13%")) == 20


def test_wakers_are_inferred_for_the_path_and_not_for_blame(replay):
    result = replay(relay(switches="exact"))
    assert milliseconds(result, "critical_time")["store"] == 95
    assert milliseconds(result, "caused_wait_time") == {}
    assert set(result.amounts("wait_time", "waker")) == {"[none]"}


def test_waits_by_object_waker_and_state(replay):
    result = replay(relay())
    waits = {"Sleep in tick": 149, "cache": 42, "/data": 20}
    assert milliseconds(result, "wait_time", "sync_object") == waits
    assert milliseconds(result, "wait_time", "waker") == {"[none]": 169, "worker": 42}
    assert milliseconds(result, "wall_time", "thread") == {"main": 150, "timer": 149, "worker": 105}
    assert milliseconds(result, "wait_time", "state") == {"idle": 149, "waiting": 62}
    assert result.stacks("--metric", "caused_wait_time") == {("work", "store", "unlock"): 42_000}
    assert [row["sync_object"] for row in result.summary["top_waits"]] == ["cache", "/data"]
    assert "tick" not in result.text("top-down")
    assert "tick" in result.text("top-down", "--metric", "wall-time")


def test_concurrency(replay):
    result = replay(relay())
    rows = result.rows(report="concurrency")
    assert [
        (
            row["busy_cpus"],
            row["band"],
            round(row["elapsed_time"] * 1e3),
            round(row["wait_time"] * 1e3),
        )
        for row in rows
    ] == [(0, "Idle", 20, 40), (1, "Poor", 72, 113), (2, "Ideal", 58, 58)]
    alone = result.rows("--filter", "thread=worker", "--time-filter", ":0.1", report="concurrency")
    assert [row["elapsed_time"] for row in alone] == [0.005, 0.065]
    assert result.summary["average_busy_cpus"] == pytest.approx(188 / 150)
    told = result.attune.refusal(
        "report", "concurrency", "-r", result.path, "--focus", "hot", status=2
    )
    assert "filter by thread" in told


@pytest.mark.parametrize(
    "busy, preempted, band",
    [(4, 0, "Poor"), (5, 0, "Ok"), (6, 0, "Ok"), (7, 0, "Ideal"), (8, 1, "Ideal"), (8, 2, "Over")],
)
def test_bands_of_eight_cpus(replay, busy, preempted, band):
    schedule = Schedule(cpus=8)
    for _ in range(busy):
        schedule.thread("busy").runs("work", 10)
    for _ in range(preempted):
        schedule.thread("ready").is_preempted("work", 10)
    (row,) = replay(schedule).rows(report="concurrency")
    assert (row["busy_cpus"], row["band"]) == (busy, band)


def test_pieces_are_one_wait(replay):
    schedule = Schedule()
    main, other = schedule.thread("main"), schedule.thread("other").runs("hold", 30)
    for flags in (UNFINISHED, CONTINUED | UNFINISHED):
        main.waits("get", 10, "mutex", "lock", flags=flags)
    main.waits("get", 10, "mutex", "lock", by=other, at="hold", flags=CONTINUED)
    main.runs("use", 1).waits("get", 4, "mutex", "lock")
    (row,) = replay(schedule).rows("--filter", "sync_object=lock", "--group-by", "sync_object")
    assert (row["wait_count"], row["longest_wait"], row["caused_wait_time"]) == (2, 0.03, 0.03)


def test_nameless_objects_are_numbered_or_merged(replay):
    schedule = Schedule()
    main = schedule.thread("main")
    for address in (64, 128):
        main.waits("few", 2, "mutex", address=address).runs("main", 1)
    for address in range(1024, 2048, 64):
        main.waits("many pthread_cond_wait", 1, "futex", address=address).runs("main", 1)
    assert milliseconds(replay(schedule), "wait_time", "sync_object") == {
        "Mutex in few": 2,
        "Mutex in few #2": 2,
        "Condition variable in many (16 objects)": 16,
    }


def test_threads_that_wake_each_other_in_a_circle(replay):
    schedule = Schedule()
    first, second = schedule.thread("first"), schedule.thread("second")
    first.waits("one", 10, "futex", by=second)
    second.waits("other", 10, "futex", by=first)
    assert sum(milliseconds(replay(schedule), "critical_time").values()) == 10


def test_thread_that_works_until_it_is_told_to_stop(replay):
    schedule = Schedule()
    main = schedule.thread("main").runs("main start", 1)
    background = schedule.thread("background", 1, creator=main).runs("poll_for_ever", 400)
    main.runs("main compute", 300).runs("main tidy", 99).waits("main", 1, "join", by=background)
    result = replay(schedule)
    assert "poll_for_ever" not in milliseconds(result, "critical_time")
    assert promised(*result.findings("compute decides")) == 300


@pytest.mark.parametrize(
    "frames, use",
    [
        ("main pthread_spin_lock@/lib/libc.so.6", "spin"),
        (
            "main ___pthread_mutex_lock@/lib/libc.so.6 __GI___lll_lock_wait@/lib/libc.so.6",
            "overhead",
        ),
        ("main PMPI_Recv@/lib/libmpi.so.40 opal_progress@/lib/libopen-pal.so.40", "spin"),
        ("main PMPI_Waitall@/lib/libmpich.so.12 helper@/lib/libmpich.so.12", "spin"),
        ("main PMPI_Send@/lib/libmpi.so.40 memcpy@/lib/libc.so.6", "overhead"),
        ("main GOMP_parallel@/lib/libgomp.so.1 body memcpy@/lib/libc.so.6", "effective"),
        ("main GOMP_parallel@/lib/libgomp.so.1 dgemm@/lib/libopenblas.so.0", "effective"),
        ("main GOMP_barrier@/lib/libgomp.so.1 task", "effective"),
    ],
)
def test_known_frames(replay, frames, use):
    assert replay(Capture(analysis="hotspots").run(frames, 5)).summary[f"{use}_time"] == 0.005


def test_a_path_stays_text(replay):
    name = "=cmd|'a b';\x1b[2J\n\"x"
    schedule = Schedule()
    schedule.thread("main").waits("get", 10, "mutex", name).runs("use", 1)
    result = replay(schedule)
    assert result.summary["top_waits"][0]["sync_object"] == name
    assert "\x1b" not in result.text("summary")
    table = result.text("hotspots", "--group-by", "sync_object", "--format", "csv")
    assert next(csv.DictReader(io.StringIO(table)))["sync_object"] == "'" + name


@pytest.mark.parametrize(
    "words", [["concurrency"], ["critical-path"], ["hotspots", "--group-by", "sync_object"]]
)
def test_hotspots_result_has_no_waits(replay, words):
    result = replay(Capture(analysis="hotspots").run("main", 5))
    told = result.attune.refusal("report", *words, "-r", result.path, status=1)
    assert "attune collect threading" in told
