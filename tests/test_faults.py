"""Collections that are killed, held up, read or doubled while they run."""

import ctypes
import os
import random
import select
import signal
import socket
import time
from pathlib import Path

import pytest

from support.attune import TIMEOUT_SECONDS, Result
from support.processes import collecting, is_alive, spinning, wait_until

SYS_PIDFD_GETFD = 438


def stream_of(collector):
    """The collector's own end of it."""
    number = int(Path(f"/proc/{collector}/cmdline").read_text().split("\0")[2])
    with open(os.pidfd_open(collector)) as handle:
        return socket.socket(
            fileno=ctypes.CDLL(None).syscall(SYS_PIDFD_GETFD, handle.fileno(), number, 0)
        )


@pytest.mark.safety
@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(4))
def test_kill_at_a_random_moment_loses_nothing_committed(each_engine, attune, programs, seed):
    chance = random.Random(f"{each_engine}{seed}")
    with spinning(attune, programs) as run:
        # The first commit of samples comes after a second.
        time.sleep(chance.choice([chance.uniform(0, 0.02), chance.uniform(0.9, 1.2)]))
        with attune.start("export", "folded", "-r", run.result.path) as export:
            committed = sum(int(line.split()[-1]) for line in export.communicate()[0].splitlines())
        victims = [[run.process.pid], [run.collector], [run.collector, run.process.pid]][seed % 3]
        for victim in victims:
            os.kill(victim, signal.SIGKILL)
        run.process.wait(TIMEOUT_SECONDS)
        wait_until(lambda: not is_alive(run.collector))
        assert is_alive(run.program)
    if committed:
        assert run.result.stacks().total() >= committed
        assert run.result.summary["end_reason"] == "unfinished"
        return
    with attune.start("report", "hotspots", "-r", run.result.path) as report:
        output, errors = report.communicate()
    assert "cut off" in output if report.returncode == 0 else "  hint: " in errors


@pytest.mark.safety
def test_stopped_host_holds_up_neither_the_target_nor_its_samples(
    each_engine, root_attune, own_processes
):
    script = """import sys, time
while print("ready", flush=True) or sys.stdin.readline():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        sum(range(1000))"""
    program = own_processes("/usr/bin/python3", "-Sc", script).wait_until_ready()
    rounds = 0
    with collecting(root_attune, "--target-pid", program.pid) as run:
        with stream_of(run.collector) as stream:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
            run.process.send_signal(signal.SIGSTOP)
            while rounds < 10 or select.select([], [stream], [], 0)[1]:
                program.serve()
                rounds += 1
                assert rounds < 100, "the stream never filled"
        run.process.send_signal(signal.SIGCONT)
        result = run.stop()
    assert result.summary["lost_samples"] == 0
    assert result.summary["cpu_time"] == pytest.approx(rounds * 0.1, rel=0.15)


def test_losses_on_bpf_are_told_before_the_collection_ends(root_attune, programs, own_processes):
    root_attune.engine = "bpf"
    script = 'while echo ready; read go; do "$0" recursion 4000; done'
    program = own_processes("sh", "-c", script, programs.build("stacks.c")).wait_until_ready()
    with collecting(root_attune, "--interval", "0.2", "--target-pid", program.pid) as run:
        os.kill(run.collector, signal.SIGSTOP)
        try:
            for _ in range(4):
                program.serve()
        finally:
            os.kill(run.collector, signal.SIGCONT)
        wait_until(lambda: run.result.json("summary")["lost_samples"] > 0)
        told = run.result.json("summary")["lost_samples"]
        result = run.stop()
    assert result.json("summary")["lost_samples"] == told


def test_readers_during_a_collection_see_it_grow(attune, programs):
    with spinning(attune, programs) as run:
        run.wait_for_samples()
        seen = [0]

        def has_grown_twice():
            seen.append(run.result.stacks().through("main", "two_lines").total())
            return len(set(seen)) > 3

        wait_until(has_grown_twice)
        run.control("stop")
        run.process.wait(TIMEOUT_SECONDS)
    assert seen == sorted(seen) and run.result.stacks().total() >= seen[-1]
    assert run.result.summary["lost_samples"] == 0


def test_two_collections_at_once_get_a_result_each(each_engine, attune, programs):
    words = ["collect", "hotspots", "--engine", each_engine, programs.build("split.c")]
    with attune.start(*words, "400", "0", "0") as one, attune.start(
        *words, "0", "0", "400"
    ) as other:
        assert [
            run.communicate(timeout=TIMEOUT_SECONDS) and run.returncode for run in (one, other)
        ] == [0, 0]
    shares = [
        Result(attune, name).stacks().share_through("main", "two_lines")
        for name in ("r000hs", "r001hs")
    ]
    assert min(shares) < 0.02 and max(shares) > 0.9


def test_two_collections_into_one_folder(attune, programs):
    words = ["collect", "hotspots", "-r", "one", programs.build("split.c"), "200", "0", "0"]
    with attune.start(*words) as one, attune.start(*words) as other:
        errors = [run.communicate(timeout=TIMEOUT_SECONDS)[1] for run in (one, other)]
    assert sorted([one.returncode, other.returncode]) == [0, 125]
    assert "  hint: " in errors[other.returncode > 0]
    assert Result(attune, "one").summary["cpu_time"] == pytest.approx(0.2, abs=0.04)
