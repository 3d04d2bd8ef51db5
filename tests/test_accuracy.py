"""Programs plant a known split of CPU time, and attune must find it."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.attune import Attune, Result, is_truncated
from support.bounds import assert_share, is_near
from support.processes import TWO_CPUS
from support.programs import Programs, line_of

# The sampling timer and the scheduler's accounts treat interrupts and stolen time differently.
TOTAL_TOLERANCE = 0.15


def shares(result: Result, key: str = "function", *options: str) -> dict[object, float]:
    times = result.times(key, *options)
    return {name: time / result.summary["cpu_time"] for name, time in times.items()}


def time_with_losses(result: Result) -> float:
    """The CPU time, with that of the lost samples."""
    summary = result.summary
    return float(summary["cpu_time"] + summary["lost_samples"] * summary["interval"])


def kernel_setting(name: str) -> int:
    return int(Path("/proc/sys/kernel", name).read_text())


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_is_found_by_function_and_by_line(
    each_engine: str, attune: Attune, programs: Programs, compiler: str, level: str
) -> None:
    program = programs.build("split.c", level, "-g", compiler=compiler)
    result = attune.collect(program, "360", "90", "150")
    samples = result.summary["samples"]

    by_function = shares(result)
    assert_share(by_function["two_lines"], 0.75, samples)
    assert_share(by_function["one_line"], 0.25, samples)

    by_line = shares(result, "source_line", "--filter", f"module={program.name}")
    for marker, planted in {"first line": 0.60, "second line": 0.15, "third line": 0.25}.items():
        assert_share(by_line[line_of("split.c", marker)], planted, samples)

    stacks = result.stacks()
    assert_share(stacks.share_through("main", "two_lines"), 0.75, samples)
    assert stacks.share_through("sleeps") < 0.02
    assert stacks.share(is_truncated) < 0.01


def test_the_bound_rejects_another_split(
    each_engine: str, attune: Attune, programs: Programs
) -> None:
    result = attune.collect(programs.build("split.c"), "300", "0", "300")
    found, samples = shares(result)["two_lines"], result.summary["samples"]
    assert is_near(found, 0.5, samples)
    assert not is_near(found, 0.75, samples)


@pytest.mark.parametrize("interval", ["0.5", "1", "4"])
def test_total_is_the_cpu_time_used(
    each_engine: str, attune: Attune, programs: Programs, interval: str
) -> None:
    result = attune.collect(
        programs.build("split.c"), "200", "100", "100", options=["--interval", interval]
    )
    used = float(result.program_output)
    assert time_with_losses(result) == pytest.approx(used, rel=TOTAL_TOLERANCE)
    assert result.summary["interval"] == pytest.approx(float(interval) / 1000, rel=0.01)
    if each_engine != "ptrace":  # whose samples are paced by the wall clock
        assert result.summary["samples"] * result.summary["interval"] == pytest.approx(
            result.summary["cpu_time"], rel=0.05  # the period of a timer on the CPU varies
        )


def test_threads_and_children(each_engine: str, attune: Attune, programs: Programs) -> None:
    assert_family_has_its_shares(attune, programs)


def test_threads_and_children_of_a_plain_user(
    each_plain_engine: str, plain_attune: Attune, programs: Programs
) -> None:
    assert_family_has_its_shares(plain_attune, programs)


def assert_family_has_its_shares(attune: Attune, programs: Programs) -> None:
    # A plain user's buffers are small. At this interval they outlast a busy machine's delays.
    result = attune.collect(programs.build("family.c"), options=["--interval", "2"])
    samples = result.summary["samples"]
    planted = {"in_main_thread": 0.1, "in_worker": 0.2, "in_forked_child": 0.3, "after_exec": 0.4}
    by_function = shares(result)
    for function, share in planted.items():
        assert_share(by_function[function], share, samples)
    assert result.stacks().share(is_truncated) < 0.02

    (worker,) = (share for name, share in shares(result, "thread").items() if "worker" in str(name))
    assert_share(worker, 0.2, samples)
    images = sorted(row["cpu_time"] for row in result.rows("--group-by", "process"))
    assert len(images) == 3
    for time, share in zip(images, (0.3, 0.3, 0.4)):
        assert_share(time / sum(images), share, samples)


def test_queued_threads_are_not_charged_where_they_lost_the_cpu(each_engine, attune, programs):
    """Reading the thread's clock costs under 1%, and is where the scheduler ends most slices."""
    four_runs = ["sh", "-c", '"$0"; "$0"; "$0"; "$0"', programs.build("family.c")]
    result = attune.collect("taskset", "-c", TWO_CPUS, *four_runs, options=["--interval", "4"])
    assert result.stacks().share_through("cpu_milliseconds") < 0.05


@pytest.mark.parametrize("engine", ["bpf", "perf"])
def test_root_sees_kernel_frames_above_the_users(
    root_attune: Attune, programs: Programs, engine: str
) -> None:
    root_attune.engine = engine
    result = root_attune.collect(programs.build("stacks.c"), "system_calls")
    assert shares(result, "module")["[kernel]"] > 0.8
    reading = result.stacks().through("main", "system_calls")
    assert reading.share(lambda stack: stack[0] == "_start" and "vfs_read" in stack) > 0.8


def test_plain_user_gets_kernel_frames_or_the_reason(
    plain_attune: Attune, programs: Programs
) -> None:
    result = plain_attune.collect(programs.build("stacks.c"), "system_calls")
    is_permitted = kernel_setting("perf_event_paranoid") < 2
    assert ("[kernel]" in result.times("module")) == is_permitted
    assert ("perf_event_paranoid" in result.text("summary")) != is_permitted


def test_samples_lost_by_a_stalled_collector_are_counted(
    attune: Attune, programs: Programs, folder: Path
) -> None:
    # On one CPU, so that one ring takes it all. The shell's parent is the collector.
    script = 'echo $PPID; read go; taskset -c "$1" "$2" 700 0 0; read go'
    cpu = str(min(os.sched_getaffinity(0)))
    program = ["sh", "-c", script, "sh", cpu, programs.build("split.c")]
    result = Result(attune, folder / "stalled")
    with attune.start(
        "collect",
        "hotspots",
        "--engine=perf",
        "-r",
        result.path,
        "--",
        *program,
        stdin=subprocess.PIPE,
    ) as process:
        assert process.stdin and process.stdout
        collector = int(process.stdout.readline())
        assert f"\nPPid:\t{process.pid}\n" in Path(f"/proc/{collector}/status").read_text()
        os.kill(collector, signal.SIGSTOP)
        try:
            print(file=process.stdin, flush=True)
            used = float(process.stdout.readline())
        finally:
            os.kill(collector, signal.SIGCONT)
        closing_summary = process.communicate("\n")[1]
    assert process.returncode == 0

    assert result.summary["lost_samples"] > 100
    assert time_with_losses(result) == pytest.approx(used, rel=TOTAL_TOLERANCE)
    assert "lost" in closing_summary


def test_time_in_system_calls_is_the_callers(request, each_engine, attune, programs):
    if each_engine == "perf":
        request.getfixturevalue("root_attune")  # to sample the kernel
    result = attune.collect(programs.build("stacks.c"), "system_calls")
    assert result.stacks().share_through("main", "system_calls", "read") > 0.8


def test_thread_that_mostly_sleeps_is_charged_where_it_works(each_engine, attune, programs):
    result = attune.collect(programs.build("lives.c"), "bursts")
    assert result.stacks().share_through("burst") > 0.8
    truth = float(result.program_output)
    assert result.summary["cpu_time"] == pytest.approx(truth, rel=TOTAL_TOLERANCE)


@pytest.mark.thorough
def test_sleeper_is_not_hidden_by_a_busy_thread_on_its_cpu(root_attune, programs):
    root_attune.engine = "bpf"
    cpu = str(min(os.sched_getaffinity(0)))
    result = root_attune.collect("taskset", "-c", cpu, programs.build("lives.c"), "late_bursts")
    seconds = result.stacks().through("late_bursts").total() / 1e6
    assert seconds == pytest.approx(float(result.program_output), rel=0.2)


@pytest.mark.parametrize("engine", ["bpf", "ptrace"])
def test_deep_stacks_are_sampled_less_often_and_keep_their_share(root_attune, programs, engine):
    root_attune.engine = engine
    script = 'for _ in 1 2 3; do "$0" recursion 30000; "$0" chain; done'
    result = root_attune.collect("sh", "-c", script, programs.build("stacks.c"))
    assert result.summary["thinned_samples"] > 100
    assert "their stacks were deep" in result.closing_summary
    stacks = result.stacks("--fold-recursion")
    assert_share(stacks.share_through("main", "recursion"), 0.5, result.summary["samples"])
