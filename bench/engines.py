"""The engines beside perf: how deep they see, and how much they slow a program down."""

import subprocess
from pathlib import Path
from statistics import median

from bench.profilers import PERF, RESULT, Attune, Perf, Profiler
from bench.scorecard import whole_percent
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.trial import run_trial
from bench.workloads import INPUTS, Workload, compiling

ENGINES = ("bpf", "perf", "ptrace")
ROUNDS_PER_REPEAT = 3


def steady(scratch: Path, kilobytes: int) -> Workload:
    program = str(scratch / "steady")
    subprocess.run(["gcc", "-O2", "-g", "-o", program, INPUTS / "steady.c"], check=True)
    return Workload(f"a loop under {kilobytes} KB of stack", [program, str(kilobytes)])


def measure_depth(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell, workload = Shell(scratch), steady(scratch, 500)
    profilers: dict[str, Profiler] = {f"attune, {e}": Attune(attune.program, e) for e in ENGINES}
    profilers["perf record"] = Perf()
    shares = {
        name: [whole_percent(run_trial(shell, profiler, workload)) for _ in range(repeats)]
        for name, profiler in profilers.items()
    }
    rows = [["", *shares], ["Whole at 500 KB, %", *(spread(xs, 1) for xs in shares.values())]]
    print_table(rows)
    whole = min(median(shares[f"attune, {engine}"]) for engine in ("bpf", "ptrace"))
    return {f"{whole:.1f}% of 500 KB stacks are whole; the goal is 99%": whole >= 99}


def run_time(shell: Shell, command: list[str], workload: Workload) -> float:
    seconds = shell.record(command, workload).target_seconds
    shell.remove(RESULT)
    return seconds


def measure_slowdown(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    """Each run is set against the unprofiled run of its own round."""
    shell = Shell(scratch)
    commands = {"perf record, no stacks": [*PERF, "record", "-F", "1000", "-o", RESULT, "--"]}
    commands |= {engine: Attune(attune.program, engine).record_command() for engine in ENGINES}
    rows = [["Slowdown, %", *commands]]
    for workload in (steady(scratch, 1), steady(scratch, 500), compiling("-fsyntax-only")):
        slowdowns: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(repeats * ROUNDS_PER_REPEAT):
            alone = run_time(shell, [], workload)
            for name, command in commands.items():
                slowdowns[name].append(100 * (run_time(shell, command, workload) / alone - 1))
        rows.append([workload.name, *(spread(xs, 1) for xs in slowdowns.values())])
    print_table(rows)
    return {}
