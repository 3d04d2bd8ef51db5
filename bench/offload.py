"""What it costs a program to have its launches recorded, on PoCL."""

import tempfile
from pathlib import Path

from bench.profilers import RESULT, Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import INPUTS

LAUNCHES = 60_000


def measure_offload(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(Path(tempfile.mkdtemp(dir=scratch)))
    shell.run(["cc", "-O2", "-g", str(INPUTS / "launches.c"), "-o", "launches", "-lOpenCL"])
    settings = ["env", f"POCL_CACHE_DIR={shell.folder}/cache", "POCL_MAX_PTHREAD_COUNT=1"]
    ways: dict[str, list[str]] = {
        "Plain": [],
        "`threading`": ["threading"],
        "`offload`": ["offload"],
    }
    runs: dict[str, list[list[float]]] = {title: [] for title in ways}
    counts = []
    for _ in range(repeats):
        for title, analysis in ways.items():
            shell.remove(RESULT)
            profiler = [attune.program, "collect", *analysis, "-qr", RESULT] if analysis else []
            output = shell.run([*settings, *profiler, "./launches"])
            runs[title].append([float(seconds) * 1e6 for seconds in output.split()])
        summary = attune.report(shell, "summary")
        counts.append(summary["kernel_launches"] - summary["untimed_operations"])
    rows = [["µs", *ways]]
    for index, title in enumerate(("The call of a launch", "A launch, and the wait for it")):
        rows.append([title, *(spread([run[index] for run in runs[way]], 2) for way in ways)])
    print_table(rows)
    return {f"all {LAUNCHES:,} launches are timed in each run": set(counts) == {LAUNCHES}}
