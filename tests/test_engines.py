"""Which engine runs under which limits, and what `attune doctor` says of them."""

import json
import os

import pytest

from support.attune import NO_LEAK_CHECK
from support.bounds import assert_share
from support.processes import AS_PLAIN_USER, spinning


def profile_split(attune, programs, *options):
    result = attune.collect(programs.build("split.c"), "300", "0", "100", options=options)
    summary = result.summary
    assert_share(
        result.stacks().share_through("main", "two_lines"), 0.75, min(summary["samples"], 400)
    )
    lost = summary["lost_samples"] * summary["interval"]
    assert summary["cpu_time"] + lost == pytest.approx(float(result.program_output), rel=0.15)
    return result


def doctor(attune, status=0):
    report = json.loads(attune.run("doctor", "--format", "json", status=status).stdout)
    return {(entry["engine"], entry["feature"]): entry for entry in report["abilities"]}


@pytest.mark.parametrize(
    "denied, engine, reason",
    [
        ("nothing", "bpf", ""),
        ("bpf", "perf", "bpf is refused"),
        ("perf_event_open", "ptrace", "perf_event_open is refused"),
        ("bpf,perf_event_open,pidfd_open", "ptrace", "perf_event_open is refused"),
    ],
)
def test_auto_takes_the_best_that_is_permitted(root_attune, programs, denied, engine, reason):
    attune = root_attune.under(programs.build("deny.c"), denied)
    result = profile_split(attune, programs)
    assert result.summary["engine"] == engine
    assert reason in result.closing_summary
    abilities = doctor(attune)
    assert engine == next(e for e in ("bpf", "perf", "ptrace") if abilities[e, "launch"]["works"])
    assert reason in attune.run("doctor").stdout


def test_plain_user(plain_attune, programs):
    assert "bpf needs root" in profile_split(plain_attune, programs).summary["engine_refusals"]
    abilities = doctor(plain_attune)
    assert abilities["bpf", "attach"]["remedy"] == "run attune with sudo"
    assert abilities["ptrace", "launch"]["works"] and not abilities[None, "other_users"]["works"]


def test_capabilities_are_enough_for_bpf(root_attune, plain_attune, programs):
    capabilities = ["--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"]
    plain_attune.command = [*AS_PLAIN_USER, *capabilities, plain_attune.command[-1]]
    assert profile_split(plain_attune, programs).summary["engine"] == "bpf"


@pytest.mark.parametrize(
    "engine, call", [("bpf",) * 2, ("perf", "perf_event_open"), ("ptrace",) * 2]
)
def test_named_engine_that_is_not_permitted(root_attune, programs, folder, engine, call):
    attune = root_attune.under(*NO_LEAK_CHECK, programs.build("deny.c"), call)
    told = attune.refusal("collect", "hotspots", "--engine", engine, "echo", "ran", status=125)
    assert f"{call} is refused" in told and "--cap-add" in told
    assert not os.listdir(folder)


def test_nothing_is_permitted(attune, programs):
    attune = attune.under(*NO_LEAK_CHECK, programs.build("deny.c"), "bpf,perf_event_open,ptrace")
    told = attune.refusal("collect", "hotspots", "echo", "ran", status=125)
    assert "no engine" in told and "attune doctor" in told
    refusals = [entry for (engine, _), entry in doctor(attune, status=1).items() if engine]
    assert len(refusals) == 9 and all(entry["reason"] and entry["remedy"] for entry in refusals)


def test_no_locked_memory_and_another_profiler(plain_attune, programs):
    limited = plain_attune.under("prlimit", "--memlock=0")
    with spinning(limited, programs) as first:
        first.wait_for_samples()
        with spinning(limited, programs) as second:
            second.wait_for_samples()
            third = profile_split(limited, programs, "--interval", "4").summary
    assert third["engine"] == "perf" or "cannot lock memory" in third["engine_refusals"]


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_rate_above_the_kernels_limit(root_attune, programs, folder, engine):
    (folder / "limit").write_text("500\n")
    attune = root_attune.with_mounts(
        "mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate"
    )
    result = profile_split(attune, programs, "--engine", engine)
    assert result.summary["interval"] == pytest.approx(0.0025, rel=0.01)
    assert "interval was raised" in result.closing_summary


def test_shortest_interval(each_engine, attune, programs):
    result = attune.collect(
        programs.build("split.c"), "150", "0", "50", options=["--interval=0.01"]
    )
    assert "interval was raised" in result.closing_summary
    assert result.times()["two_lines"] > result.times()["one_line"]


def test_hybrid_cpu(each_engine, root_attune, programs, folder):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("absent hardware: a second CPU")
    for pmu, cpu in zip(("cpu_core", "cpu_atom"), cpus):
        (folder / "devices" / pmu).mkdir(parents=True)
        (folder / "devices" / pmu / "cpus").write_text(f"{cpu}\n")
    attune = root_attune.with_mounts("mount --bind devices /sys/bus/event_source/devices")
    script = 'taskset -c "$1" "$0" 150 0 0; taskset -c "$2" "$0" 0 0 150'
    result = attune.collect("sh", "-c", script, programs.build("split.c"), *map(str, cpus))
    for function, cpu in zip(("two_lines", "one_line"), cpus):
        assert result.times("cpu", "--function", function) == {cpu: pytest.approx(0.15, rel=0.2)}
    assert f"cpu_atom: {cpus[1]}; cpu_core: {cpus[0]}" in attune.run("doctor").stdout
