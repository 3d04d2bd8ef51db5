"""The time and memory of each report on a large result."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from bench.crowd import SAMPLES, make_result
from bench.profilers import Attune
from bench.tables import print_table, spread
from bench.usage import cost_of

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
ROAMING_REPORT = "hotspots --group-by cpu,function"
# Fresh memory is slow in a virtual machine, and is part of every report's time.
FILL_MEMORY = [sys.executable, "-c", "b'x' * 490_000_000"]


def output_size(command: list[str]) -> int:
    """In pieces, since this process's peak of memory counts as that of each later child."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        return sum(map(len, iter(partial(process.stdout.read, 1 << 20), b"")))


def measure_reports(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    settled, roaming = (
        [make_result(attune, folder, samples, 0, roams) for samples in (SAMPLES, SAMPLES // 10)]
        for roams in (False, True)
    )
    cases = [(f"`{report}`", report, settled) for report in REPORTS]
    cases.append((f"`{ROAMING_REPORT}`, each sample on any CPU", ROAMING_REPORT, roaming))
    rows = [["Report", "s", "MB", "CPU, s", "Times as long as on a tenth", "Output, MB"]]
    goals = {}
    for title, report, results in cases:
        commands = [[attune.program, "report", *report.split(), "-r", str(x)] for x in results]
        rounds = [list(map(cost_of, commands)) for _ in range(repeats)]
        seconds, megabytes, cpu = ([large[i] for large, _ in rounds] for i in range(3))
        growth = [large[0] / small[0] for large, small in rounds]
        rows.append([title, *map(spread, (seconds, megabytes, cpu, growth), (2, 0, 1, 1))])
        rows[-1].append(f"{output_size(commands[0]) / 1e6:.1f}")
        goals[f"{title} takes under 1 s and 500 MB, and grows no faster than the samples"] = (
            median(seconds) < 1 and median(megabytes) < 500 and median(growth) <= 10
        )
    fills = [list(column) for column in zip(*(cost_of(FILL_MEMORY) for _ in range(repeats)))]
    rows.append(["Only filling memory", *map(spread, fills, (2, 0, 1)), "", ""])
    print_table(rows)
    return goals
