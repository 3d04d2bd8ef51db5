"""offload on PoCL, whose device is the CPU."""

import re
from functools import cache

import pytest

from support.programs import line_of, run_tool

FAULTS = {
    "idle": "idle while prepare runs",
    "transfers": "Transfers outweigh",
    "tiny": "tiny launches",
    "waits": "Waiting after each launch",
}


@pytest.fixture
def attune(attune, workspace):
    attune.analysis = "offload"
    attune.environment |= {"POCL_CACHE_DIR": str(workspace / "pocl"), "POCL_MAX_PTHREAD_COUNT": "1"}
    return attune


@cache
def warmed(program, workspace):
    run_tool("env", f"POCL_CACHE_DIR={workspace}/pocl", program, "timed")
    return program


@pytest.fixture
def program(programs, workspace):
    return warmed(programs.build("opencl.c", "-O2", "-g", "-lOpenCL"), workspace)


@pytest.mark.sanitized
def test_counts_times_and_stacks(attune, program, each_engine):
    result = attune.collect(program, "timed")
    *own, waited = map(float, result.program_output.split())
    names = ["[host to device]", "heavy", "light", "[device to host]"]
    rows = {row["kernel"]: row for row in result.rows("--group-by", "kernel")}
    assert [rows[name]["calls"] for name in names] == [40] * 4
    assert [rows[name]["device_time"] for name in names] == pytest.approx(own, rel=0.001)
    assert [rows[name]["transferred_bytes"] >> 20 for name in names] == [160, 0, 0, 80]
    assert rows[names[0]]["bandwidth"] == pytest.approx((160 << 20) / own[0], rel=0.001)
    assert rows["light"]["queue_delay"] > 0.9 * own[1]

    stacks = result.stacks("--metric", "calls")
    assert stacks.through("main", "timed", "launch", "heavy").total() == 40
    operations = sorted(result.rows(report="operations"), key=lambda row: row["start_time"])
    assert [row["kernel"] for row in operations] == names * 40
    assert operations[1]["source_line"] == line_of("opencl.c", "clEnqueueNDRangeKernel(into")
    assert operations[1]["sizes"] == "1 in groups of 1"
    assert all(x["queued_time"] <= x["submitted_time"] <= x["start_time"] for x in operations)

    assert result.summary["device_wait_time"] == pytest.approx(waited, rel=0.1)
    by_line = result.amounts("device_wait_time", "source_line")
    assert max(by_line, key=by_line.get) == line_of("opencl.c", "true, 0, BIG / 8")
    assert result.amounts("wait_time", "sync_kind")["device"] > 0.5 * waited
    assert result.amounts("critical_time")["heavy"] > 0.9 * own[1]
    assert result.summary["build_time"] > 0 and result.findings("heavy decides")

    # The clocks agree, since the CPU is found in the heavy kernel just when the device is.
    longest = max(operations[1::4], key=lambda row: row["device_time"])
    times = result.amounts(
        "cpu_time", "function", "--time-filter", "{start_time}:{end_time}".format(**longest)
    )
    assert times["_pocl_kernel_heavy"] > 0 and not times["_pocl_kernel_light"]


@pytest.mark.parametrize("fault", FAULTS)
def test_finding_is_of_the_fault_and_not_of_its_mended_twin(attune, program, fault):
    faulty, mended = (attune.collect(program, fault, *more) for more in ([], ["mended"]))
    (finding,) = faulty.findings(FAULTS[fault])
    assert not any(map(mended.findings, FAULTS.values()))
    if fault == "tiny":
        assert faulty.summary["kernel_launches"] == 20000 and not faulty.summary["lost_operations"]
    if fault == "waits":
        assert f"opencl.c:{line_of('opencl.c', 'the needless wait')}" in finding["detail"]
    _, *words = faulty.summary["next_command"].split()
    assert attune.run(*words).stdout


@pytest.mark.safety
def test_program_sees_its_errors_and_its_queues_as_they_are(attune, program, workspace):
    result = attune.collect(program, "odd")
    assert result.program_output == run_tool(
        "env", f"POCL_CACHE_DIR={workspace}/pocl", program, "odd"
    )
    rows = result.rows("--group-by", "kernel")
    assert {x["kernel"]: (x["calls"], x["transferred_bytes"]) for x in rows if x["calls"]} == {
        "light": (3, 0),
        "[fill]": (1, 4096),
        "[device to device]": (1, 1024),
        "[device to host]": (1, 128),
        "[map]": (1, 0),
        "[unmap]": (1, 0),
    }
    assert sorted(result.amounts("calls", "queue").values())[-3:] == [1, 1, 6]


def test_killed_with_work_in_its_queue(attune, program):
    result = attune.collect(program, "killed", status=137)
    states = {row["kernel"]: row["state"] for row in result.rows(report="operations")}
    assert states == {"light": "ended", "heavy": "untimed"}
    assert "have no times: 1" in result.closing_summary


def test_nothing_is_recorded_in_a_pause(attune, program):
    result = attune.collect(program, "waits", options=["--start-paused"])
    assert "kernel_launches" not in result.summary


def test_no_driver(attune, program, folder):
    attune.environment["OCL_ICD_VENDORS"] = str(folder)
    result = attune.collect(program, "timed", status=4)
    assert result.program_output == "no device\n" and result.findings("No work on a device")
    assert result.stacks().share_through("main", "prepare") > 0.5


def test_clpeak(attune):
    result = attune.collect("clpeak", "--kernel-latency")
    assert re.search(r"Kernel launch latency : [\d.]+ us", result.program_output)
    summary = result.summary
    # It times 20,000 launches, after two to warm up.
    assert (summary["kernel_launches"], summary["untimed_operations"]) == (20002, 0)
    assert result.stacks("--metric", "calls").share(lambda stack: "trunc" in stack[0]) == 0
