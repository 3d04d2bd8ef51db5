"""The time and memory of each report on a large result."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from bench.crowd import SAMPLES, make_result
from bench.profilers import Attune
from bench.tables import print_table, spread
from bench.usage import seconds_and_megabytes

REPORTS = (
    "summary",
    "hotspots",
    "hotspots --group-by thread,function",
    "hotspots --group-by cpu,function",
    "hotspots --time-filter 0.1:45",
    "bottom-up",
    "bottom-up --group-by thread",
    "top-down",
    "top-down --group-by thread",
    "caller-callee",
    "timeline",
    "top-down --format json",
    "hotspots --group-by thread,function --format json",
    "bottom-up --format json",
    "hotspots --group-by thread,function --sort function",
    "top-down --group-by cpu",
    "bottom-up --group-by thread --format html",
    "top-down --group-by thread --format html",
    "bottom-up --limit 0",
)
# Fresh memory is slow in a virtual machine, and is part of every report's time.
FILL_MEMORY = [sys.executable, "-c", "b'x' * 490_000_000"]


def measure_reports(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    results = [make_result(attune, folder, samples, 0) for samples in (SAMPLES, SAMPLES // 10)]
    rows, goals = [
        ["10 million samples", "s", "MB", "Times as long as on a tenth", "Output, MB"]
    ], {}
    for report in REPORTS:
        commands = [[attune.program, "report", *report.split(), "-r", str(x)] for x in results]
        rounds = [list(map(seconds_and_megabytes, commands)) for _ in range(repeats)]
        seconds, megabytes = ([large[i] for large, _ in rounds] for i in range(2))
        growth = [large[0] / small[0] for large, small in rounds]
        rows.append([f"`{report}`", spread(seconds, 2), spread(megabytes, 0), spread(growth, 1)])
        rows[-1].append(f"{len(subprocess.check_output(commands[0])) / 1e6:.1f}")
        goals[f"{report} takes under 1 s and 500 MB, and grows no faster than the samples"] = (
            median(seconds) < 1 and median(megabytes) < 500 and median(growth) <= 10
        )
    fills = [seconds_and_megabytes(FILL_MEMORY) for _ in range(repeats)]
    seconds, megabytes = ([fill[i] for fill in fills] for i in range(2))
    rows.append(["Only filling memory", spread(seconds, 2), spread(megabytes, 0), "", ""])
    print_table(rows)
    return goals
