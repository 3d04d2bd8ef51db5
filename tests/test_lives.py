"""Processes and threads get their own time, however they start and end."""

import os
import shutil

import pytest

from support.attune import is_truncated
from support.bounds import assert_share
from support.processes import AS_PLAIN_USER

pytestmark = pytest.mark.usefixtures("each_engine")


@pytest.mark.heavy
def test_thousand_short_children(attune, programs):
    result = attune.collect(programs.build("lives.c"), "thousand_children")
    stacks, summary = result.stacks(), result.summary
    assert summary["processes"] > 900
    # The tracer competes with the children for a CPU, and misses some of them.
    unseen = 0.25 if attune.engine == "ptrace" else 0.1
    assert stacks.share(lambda stack: is_truncated(stack) or "[unknown]" in stack) < unseen
    assert stacks.share_through("main", "thousand_children", "spin") > 0.9 - unseen
    # perf's timer belongs to the thread, and its last part of an interval goes with it.
    tolerance = 0.25 if attune.engine == "perf" else 0.12
    assert summary["cpu_time"] == pytest.approx(summary["accounted_cpu_time"], rel=tolerance)
    assert summary["accounted_cpu_time"] > float(result.program_output) > 5


def test_vfork_and_exec(attune, programs):
    result = attune.collect(programs.build("lives.c"), "vforks")
    rows = result.rows("--group-by", "process")
    assert len(rows) == 3 and len({row["pid"] for row in rows}) == 2
    for row in rows:
        assert_share(row["cpu_time_percent"] / 100, 1 / 3, result.summary["samples"])
    assert_share(result.stacks().share_through("main", "vforks"), 2 / 3, result.summary["samples"])


def test_main_thread_exits_first(attune, programs):
    result = attune.collect(programs.build("lives.c"), "main_exits_first")
    assert result.stacks().share_through("start_thread", "work", "spin") > 0.9
    assert result.summary["cpu_time"] == pytest.approx(0.15, rel=0.2)


@pytest.mark.parametrize(
    "scene", ["polls", "ignores_signals", "reads_zeros", "expects_eintr", "controls_a_job"]
)
@pytest.mark.safety
def test_program_notices_nothing(attune, programs, scene):
    result = attune.collect(programs.build("sensitive.c"), scene, options=["--interval", "0.25"])
    assert result.program_output == ""


def test_writes_are_whole_or_else_counted(attune, programs):
    result = attune.collect(programs.build("sensitive.c"), "writes_to_a_pipe")
    noticed = result.program_output.count("short write")
    assert noticed == result.summary["shortened_writes"]
    assert (
        (noticed > 0)
        == ("came back short" in result.closing_summary)
        == (attune.engine == "ptrace")
    )


@pytest.mark.safety
def test_every_signal_arrives(attune, programs):
    result = attune.collect(programs.build("sensitive.c"), "signals_itself")
    assert result.program_output == "ready\n"


def test_program_that_gains_privileges_is_followed_or_its_time_is_missed_aloud(
    root_attune, programs, folder
):
    program = shutil.copy(programs.build("split.c"), folder)
    os.chmod(program, 0o4755)
    result = root_attune.collect(*AS_PLAIN_USER, "env", program, "200", "0", "0")
    if root_attune.engine == "perf":  # the kernel takes its events away
        assert "is not in the samples" in result.closing_summary
    else:
        assert result.stacks().share_through("main", "two_lines") > 0.9
