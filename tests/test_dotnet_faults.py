""".NET processes that misbehave, played by a stand-in. The real runtimes are among the rigs."""

import sys
from functools import cache

import pytest

from support.attune import is_truncated
from support.bounds import assert_share
from support.programs import SOURCES, run_tool

CALLER, FIRST, SECOND = "Made.Up.Caller", "Made.Up.First", "Made.Up.Second"


@cache
def build_library(workspace):
    run_tool("gcc", "-shared", "-x", "c", "/dev/null", "-o", workspace / "libcoreclr.so")
    return workspace / "libcoreclr.so"


@pytest.fixture
def stand_in(workspace, folder):
    script = [sys.executable, "-B", SOURCES / "dotnet/stand_in.py", build_library(workspace)]
    return lambda fault: ["env", f"TMPDIR={folder}", *script, fault]


def unnamed_time(result):
    return result.times("module").get("[JIT code]", 0)


def test_unknown_layout_falls_back_to_frame_pointers(each_engine, attune, stand_in):
    result = attune.collect(*stand_in("none"))
    stacks = result.stacks().through(CALLER)
    assert stacks.total() > 300_000 and stacks.share(is_truncated) < 0.02
    for callee in (FIRST, SECOND):
        assert_share(stacks.share_through(CALLER, callee), 0.5, stacks.total() // 1000)
    assert "unwound by frame pointers" in result.closing_summary
    assert result.times("tier")["Tier1"] > 0.3 and not unnamed_time(result)


@pytest.mark.parametrize("fault", ["truncated", "garbage"])
def test_a_damaged_stream_costs_only_the_names_after_the_damage(attune, stand_in, fault):
    result = attune.collect(*stand_in(fault))
    times = result.times()
    assert SECOND not in times and unnamed_time(result) == pytest.approx(times[FIRST], rel=0.3)
    assert result.stacks().through(CALLER).total() > 300_000
    assert "[JIT code] has no symbols" in result.closing_summary
    assert fault != "garbage" or "stream of events was damaged" in result.closing_summary


@pytest.mark.parametrize(
    "fault, words",
    [
        ("silent", "did not answer in time"),
        ("endless rundown", "did not answer in time"),
        ("refusing", "refused to send events"),
    ],
)
def test_no_request_waits_for_ever(attune, stand_in, own_processes, fault, words):
    program = own_processes(*stand_in(fault)).wait_until_ready()
    result = attune.collect(options=["--target-pid", str(program.pid), "--duration", "0.3"])
    assert words in result.closing_summary and program.poll() is None
    assert result.times()[FIRST] if fault == "endless rundown" else unnamed_time(result)


def test_a_list_of_methods_past_the_limit_is_cut_and_told(attune, stand_in, own_processes):
    program = own_processes(*stand_in("flood")).wait_until_ready()
    result = attune.collect(options=["--target-pid", str(program.pid), "--duration", "2"])
    assert "list of methods is over 128 MB" in result.closing_summary and program.poll() is None
