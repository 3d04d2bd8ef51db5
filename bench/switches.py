"""The cost of recording waits, on a program that does nothing but switch."""

import subprocess
from pathlib import Path
from statistics import median

from bench.engines import ENGINES, ROUNDS_PER_REPEAT
from bench.profilers import PERF, RESULT, Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import INPUTS, Workload

GOAL = 1.3


def measure_switches(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    """Each run is set against an unprofiled run just before it."""
    program = str(scratch / "handover")
    subprocess.run(["gcc", "-O2", "-g", "-o", program, INPUTS / "handover.c"], check=True)
    shell, workload = Shell(scratch), Workload("200,000 handovers", [program])
    commands = {e: Attune(attune.program, e, "threading").record_command() for e in ENGINES}
    each_switch = ["-e", "context-switches", "-c", "1", "--call-graph", "dwarf"]
    commands["perf record"] = [*PERF, "record", *each_switch, "-o", RESULT, "--"]
    ratios: dict[str, list[float]] = {name: [] for name in commands}
    sizes: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(repeats * ROUNDS_PER_REPEAT):
        for name, command in commands.items():
            alone = shell.record([], workload).target_seconds
            ratios[name].append(shell.record(command, workload).target_seconds / alone)
            sizes[name].append(shell.size_of(RESULT) / 1e6)
            shell.remove(RESULT)
    rows = [
        [workload.name, *commands],
        ["Run time, times the unprofiled", *(spread(xs, 2) for xs in ratios.values())],
        ["Size of the result, MB", *(spread(xs, 1) for xs in sizes.values())],
    ]
    print_table(rows)
    slowdown = median(ratios["bpf"])
    return {f"handovers take {slowdown:.2f} times as long; the goal is {GOAL}": slowdown <= GOAL}
