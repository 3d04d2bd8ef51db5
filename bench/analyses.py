"""How much the analyses of events, counters and I/O slow a program down."""

from pathlib import Path

from bench.engines import run_time
from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import Workload, compiling

COLLECTIONS = [
    ("performance-snapshot", "bpf"),
    ("counter-monitor", "bpf"),
    ("memory-access", "bpf"),
    ("io", "bpf"),
    ("io", "ptrace"),
]
SMALL_COPIES = ["dd", "if=/dev/zero", "of=/dev/null", "bs=4096", "count=100000", "status=none"]


def measure_analyses(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    """Each run is set against the unprofiled run of its own round."""
    shell = Shell(scratch)
    commands = {
        f"{analysis}, {engine}": Attune(attune.program, engine, analysis).record_command()
        for analysis, engine in COLLECTIONS
    }
    rows = [["Times as long", *commands]]
    for workload in (compiling("-fsyntax-only"), Workload("200,000 calls of dd", SMALL_COPIES)):
        ratios: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(repeats):
            alone = run_time(shell, [], workload)
            for name, command in commands.items():
                ratios[name].append(run_time(shell, command, workload) / alone)
        rows.append([workload.name, *(spread(xs, 2) for xs in ratios.values())])
    print_table(rows)
    return {}
