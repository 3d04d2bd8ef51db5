"""attune beside perf on real programs: whole stacks, size, and the wait for a call tree."""

import sys
import tempfile
from pathlib import Path

from bench.profilers import Attune, Perf, Profiler
from bench.scorecard import ATTUNE, PERF, PERF_COMPRESSED, Scorecard
from bench.shell import Shell
from bench.trial import run_trial
from bench.workloads import Workload, all_workloads


def measure(workload: Workload, attune: Attune, repeats: int, scratch: Path) -> Scorecard:
    profilers: dict[str, Profiler] = {ATTUNE: attune, PERF: Perf(), PERF_COMPRESSED: Perf(("-z",))}
    card = Scorecard(workload.name)
    # Two folders, or perf would find the hidden debug files in its cache.
    shell = Shell(Path(tempfile.mkdtemp(dir=scratch)))
    stripped_shell = Shell(Path(tempfile.mkdtemp(dir=scratch)), hides_debug_files=True)

    # Fills the page cache, and perf's cache of binaries.
    for name in (ATTUNE, PERF):
        run_trial(shell, profilers[name], workload)

    # The profilers take turns, so that a slow spell of the machine falls on all of them.
    for repeat in range(1, repeats + 1):
        print(f"{workload.name}: round {repeat} of {repeats}", file=sys.stderr)
        card.unprofiled_seconds.append(shell.record([], workload).target_seconds)
        for name, profiler in profilers.items():
            card.trials.setdefault(name, []).append(run_trial(shell, profiler, workload))
        for name in (ATTUNE, PERF):
            trial = run_trial(stripped_shell, profilers[name], workload)
            card.trials_without_debug_files.setdefault(name, []).append(trial)
    return card


def measure_hotspots(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    goals: dict[str, bool] = {}
    for workload in all_workloads():
        card = measure(workload, attune, repeats, scratch)
        print(f"\n{card.table()}\n", flush=True)
        goals |= {f"on {workload.name}, {goal}": met for goal, met in card.goals().items()}
    return goals
