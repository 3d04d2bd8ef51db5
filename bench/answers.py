"""The wait for the first answer, beside perf."""

from pathlib import Path
from statistics import median

from bench.profilers import PERF, RESULT, Attune, Perf
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import Workload, compiling

# With openjdk-17-dbg, a large C++ program with full debug information. Here it only compiles.
HOTSPOT = Workload(
    "HotSpot -Xcomp",
    ["/usr/lib/jvm/java-17-openjdk-amd64/bin/java", "-Xcomp", "--describe-module", "java.base"],
)
GOAL = 0.25


def seconds_for_nothing(attune: Attune, shell: Shell) -> tuple[float, float]:
    ours = shell.time([*attune.record_command(), "true"])
    shell.remove(RESULT)
    return ours, shell.time([*PERF, "record", "-o", "perf.data", "--", "true"])


def seconds_after_exit(attune: Attune, shell: Shell, workload: Workload) -> tuple[float, float]:
    """perf is not charged for what `perf record` does after the exit."""
    ours = shell.record(attune.record_command(), workload).finishing_seconds
    shell.remove(RESULT)
    shell.record(Perf().record_command(), workload)
    theirs = shell.time(Perf().call_tree_command())
    shell.remove(RESULT)
    return ours, theirs


def measure_answers(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(scratch)
    # The first round fills the caches.
    pairs = {
        "`true`, from start to summary": [
            seconds_for_nothing(attune, shell) for _ in range(repeats + 1)
        ]
    }
    for workload in (compiling("-O2"), HOTSPOT):
        pairs[f"{workload.name}, from exit to summary"] = [
            seconds_after_exit(attune, shell, workload) for _ in range(repeats + 1)
        ]
    rows, goals = [["", "attune, s", "perf, s", "Ratio"]], {}
    for title, (_, *rounds) in pairs.items():
        ratios = [ours / theirs for ours, theirs in rounds]
        rows.append([title, *(spread(list(xs), 2) for xs in (*zip(*rounds), ratios))])
        goals[f"{title}: {median(ratios):.2f} of perf's time; the goal is {GOAL}"] = (
            median(ratios) <= GOAL
        )
    print_table(rows)
    return goals
