"""Measures attune beside perf. Exits with 1 if a goal is missed."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.profilers import Attune, Perf, Profiler
from bench.scorecard import ATTUNE, PERF, PERF_COMPRESSED, Scorecard
from bench.shell import Shell
from bench.trial import run_trial
from bench.workloads import Workload, all_workloads


def describe_machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    perf = subprocess.check_output(["perf", "--version"], text=True).strip()
    return (
        f"{cpu[1] if cpu else platform.machine()}, {os.cpu_count()} CPUs, "
        f"load {os.getloadavg()[0]:.1f}, Linux {platform.release()}, {perf}, "
        f"as {'a plain user' if os.geteuid() else 'root'}"
    )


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


def main() -> int:
    workloads = {workload.name: workload for workload in all_workloads()}
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--attune", type=Path, default=Path("build/attune"))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--workload", action="append", choices=workloads, help="default: all")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")

    print(f"{describe_machine()}.\nMedian (least-greatest) of {options.repeats} runs.")
    attune = Attune(str(options.attune.resolve()))
    verdicts: list[bool] = []
    with tempfile.TemporaryDirectory(prefix="attune-bench-") as scratch:
        for name in options.workload or workloads:
            card = measure(workloads[name], attune, options.repeats, Path(scratch))
            print(f"\n{card.table()}\n")
            for goal, is_met in card.goals().items():
                print(f"{'Met' if is_met else 'MISSED'}: {goal}", flush=True)
                verdicts.append(is_met)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
