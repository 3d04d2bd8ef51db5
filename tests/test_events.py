"""Sampling of the events that every machine has, and the refusal of those that it lacks."""

import json
import re

import pytest

from support.attune import Result, is_truncated
from support.bounds import assert_share
from support.counters import has_counters, with_tracefs
from support.processes import attune_for_engine
from support.programs import line_of


@pytest.fixture(params=["bpf", "perf"])
def sampler(request):
    """As root on the bpf engine, and as a plain user on perf."""
    return attune_for_engine(request, "hw-events")


def test_each_event_is_a_column_down_to_the_instruction(sampler, counted):
    events = ["--event", "page-faults:10", "--event", "minor-faults:20,cpu-clock"]
    result = sampler.collect(counted, "faults_once", options=events)
    # Each CPU may hold back nearly a period.
    slack = 20 * (result.summary["lost_samples"] + 4)
    assert slack < 400
    for key in ("page_faults", "minor_faults"):
        faults = result.amounts(key)
        assert faults["touches_much"] == pytest.approx(1500, abs=slack)
        assert faults["touches_little"] == pytest.approx(500, abs=slack)
    lines = result.rows("--function", "touches_much", report="source")
    hottest = max(lines, key=lambda row: row["page_faults"])
    assert hottest["source_line"] == line_of("counted.c", "the mapped pages")
    instructions = result.rows("--function", "touches_much", report="assembly")
    store = max(instructions, key=lambda row: row["page_faults"])
    assert store["instruction"].startswith("mov") and "cpu_clock" in store
    stacks = result.stacks("--metric", "page_faults").through("touches_much")
    assert {stack[0] for stack in stacks} == {"_start"}
    assert result.summary["findings"][0]["title"].startswith("touches_much has")


@pytest.mark.parametrize("scene", ["faults", "faults_in_phases"])
def test_period_that_follows_the_rate_keeps_the_shares(sampler, counted, scene):
    result = sampler.collect(counted, scene, options=["--event", "page-faults"])
    faults = result.amounts("page_faults")
    total = faults["touches_much"] + faults["touches_little"]
    assert total == pytest.approx(result.planted.get("faults", 60000), rel=0.05)
    samples = result.amounts("page_faults_samples")
    assert_share(faults["touches_much"] / total, 0.75, sum(samples.values()))


def test_page_faults_have_their_data_and_addresses(sampler, counted):
    sampler.analysis = "memory-access"
    result = sampler.collect(counted, "faults_once", options=["--event", "page-faults:1"])
    assert result.summary["top_subjects"][0]["data_object"] == "[anonymous memory]"
    in_table = result.amounts("page_faults", "data_address", "--filter", "data_object=table")
    planted = {hex(int(result.planted["table"]) + 4096 * page + 8) for page in range(500)}
    assert set(in_table) <= planted
    missing = result.summary["lost_samples"] + result.summary["thinned_samples"]
    assert len(in_table) >= 500 - missing and in_table
    address = min(in_table)
    (row,) = result.rows(
        "--group-by", "cache_line,function", "--filter", f"data_address={address}", "--limit", "1"
    )
    assert (int(row["cache_line"], 16), row["function"]) == (int(address, 16) - 8, "touches_little")


def test_memory_access_names_the_code_that_faults(sampler, counted):
    sampler.analysis = "memory-access"
    result = sampler.collect(counted, "faults")
    (finding,) = result.findings("page faults")
    assert finding["title"].startswith("touches_much")
    assert f"counted.c:{line_of('counted.c', 'the mapped pages')}" in finding["detail"]
    assert "are in [anonymous memory]" in finding["detail"]
    if not has_counters():
        assert "l1_misses" not in result.rows()[0] and "slow_loads" not in result.summary
        assert any(
            re.match("Not measured: L1 misses.*no hardware", note)
            for note in result.summary["notes"]
        )


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_tracepoint(root_attune, counted, engine):
    attune = with_tracefs(root_attune)
    attune.engine, attune.analysis = engine, "hw-events"
    result = attune.collect(counted, "asks", options=["--event", "raw_syscalls:sys_enter:10"])
    calls = result.amounts("raw_syscalls_sys_enter_total")
    assert calls["asks_much"] == pytest.approx(1500, abs=100)
    assert calls["asks_little"] == pytest.approx(500, abs=100)


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_event_in_the_kernel_has_the_frames_that_time_has(root_attune, counted, engine):
    root_attune.engine = engine
    result = root_attune.collect(counted, "reads", options=["--event", "cpu-clock:1100000"])
    hottest = result.rows()[0]
    assert hottest["module"] == "[kernel]"
    assert_share(hottest["cpu_clock_percent"] / 100, hottest["cpu_time_percent"] / 100, 200)


def test_events_of_java(sampler, jdk):
    result = sampler.collect(*jdk.split(0.8), options=["--event", "cpu-clock:2000000"])
    planted, found = result.planted, result.amounts("cpu_clock_total")
    total = sum(found[f"scenes.Split.{name}"] for name in planted)
    for name, seconds in planted.items():
        assert_share(
            found[f"scenes.Split.{name}"] / total, seconds / sum(planted.values()), 500 * total
        )
    lines = result.rows("--function", "scenes.Split.interpreted", report="source")
    assert any(row["cpu_clock"] and row["source_text"] for row in lines)


def test_events_of_a_running_process(root_attune, own_processes, each_engine):
    script = "print('ready', flush=True)\nwhile True: bytearray(100_000_000)"
    process = own_processes("/usr/bin/python3", "-Sc", script).wait_until_ready()
    root_attune.analysis = "memory-access"
    path, words = root_attune.new_collection()
    words += ["--target-pid", str(process.pid), "-d", "0.4"]
    if each_engine == "ptrace":
        assert "cannot sample events" in root_attune.refusal(*words, status=125)
    else:
        root_attune.run(*words)
        assert Result(root_attune, path).summary["top_subjects"][0]["page_faults_percent"] > 90


def test_events_of_python(root_attune):
    root_attune.analysis = "memory-access"
    script = "def grows():\n    return [bytearray(200_000) for _ in range(1000)]\ngrows()"
    result = root_attune.collect("/usr/bin/python3", "-Sc", script)
    stacks = result.stacks("--metric", "page_faults")
    assert stacks.share_through("<module>", "grows") > 0.9 and stacks.share(is_truncated) < 0.05


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["--event", "no-such-event"], "has no event 'no-such-event'.*attune doctor"),
        (["--event", "page-faults:0"], "no period"),
        (["--event", "cpu-clock:1"], "too short a period"),
        (["--event", "page-faults", "--engine", "ptrace"], "ptrace"),
        (["--event", "context-switches"], "needs privileges.*sudo"),
    ],
)
def test_bad_event_is_refused_before_the_program_starts(plain_attune, folder, words, complaint):
    message = plain_attune.refusal("collect", "hw-events", *words, "touch", "started", status=125)
    assert re.search(complaint, message, re.DOTALL) and not list(folder.iterdir())


@pytest.mark.parametrize("analysis", ["hw-events", "uarch-exploration"])
def test_analysis_without_counters_names_one_that_works(root_attune, folder, analysis):
    attune = root_attune.with_mounts("mount -t tmpfs none /sys/bus/event_source")
    message = attune.refusal("collect", analysis, "touch", "started", status=125)
    assert "no hardware counters" in message and "attune collect hotspots" in message
    assert not list(folder.iterdir())


def test_doctor_lists_the_events(attune):
    events = {
        event["name"]: event
        for event in json.loads(attune.run("doctor", "--format", "json").stdout)["events"]
    }
    assert events["page-faults"]["works"] and events["instructions"]["works"] == has_counters()
    assert re.search("software: .*page-faults", attune.run("doctor").stdout)
