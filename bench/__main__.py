"""Measures attune beside perf. Exits with 1 if a goal is missed."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.agents import measure_calls, measure_heap, measure_tasks
from bench.analyses import measure_analyses
from bench.answers import measure_answers
from bench.comparing import measure_comparing
from bench.dotnet import measure_dotnet
from bench.engines import measure_depth, measure_slowdown
from bench.gui import measure_gui
from bench.hotspots import measure_hotspots
from bench.importing import measure_importing
from bench.interruptions import measure_interruptions
from bench.java import measure_java
from bench.offload import measure_offload
from bench.profilers import Attune
from bench.ranks import measure_ranks
from bench.reports import measure_reports
from bench.scripts import measure_scripts
from bench.steady import measure_steady
from bench.switches import measure_switches
from bench.system import measure_system
from bench.waits import measure_waits

PARTS = {
    "hotspots": measure_hotspots,
    "depth": measure_depth,
    "slowdown": measure_slowdown,
    "interruptions": measure_interruptions,
    "steady": measure_steady,
    "answers": measure_answers,
    "reports": measure_reports,
    "analyses": measure_analyses,
    "system": measure_system,
    "switches": measure_switches,
    "waits": measure_waits,
    "java": measure_java,
    "dotnet": measure_dotnet,
    "scripts": measure_scripts,
    "gui": measure_gui,
    "calls": measure_calls,
    "heap": measure_heap,
    "tasks": measure_tasks,
    "importing": measure_importing,
    "comparing": measure_comparing,
    "ranks": measure_ranks,
    "offload": measure_offload,
}
NEED_ROOT = set(PARTS) - {"hotspots", "gui", "reports", "calls", "heap", "tasks", "comparing"}


def describe_machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    perf = subprocess.check_output(["perf", "--version"], text=True).strip()
    return (
        f"{cpu[1] if cpu else platform.machine()}, {os.cpu_count()} CPUs, "
        f"load {os.getloadavg()[0]:.1f}, Linux {platform.release()}, {perf}, "
        f"as {'a plain user' if os.geteuid() else 'root'}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--attune", type=Path, default=Path("build/attune"))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    if os.geteuid() and NEED_ROOT.intersection(options.part or PARTS):
        parser.error("the bpf engine needs root: use sudo, or give --part hotspots")

    print(f"{describe_machine()}.\nMedian (least to greatest) of {options.repeats} runs.")
    attune = Attune(str(options.attune.resolve()))
    verdicts: list[bool] = []
    with tempfile.TemporaryDirectory(prefix="attune-bench-") as scratch:
        for name in options.part or PARTS:
            for goal, is_met in PARTS[name](attune, options.repeats, Path(scratch)).items():
                print(f"{'Met' if is_met else 'MISSED'}: {goal}", flush=True)
                verdicts.append(is_met)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
