"""`attune import` and a report, beside `perf report` on the same recording."""

import re
import tempfile
from pathlib import Path
from statistics import median

from bench.profilers import PERF, RESULT, Attune
from bench.shell import Shell
from bench.tables import print_table, spread
from bench.workloads import all_workloads

STACKS = {"frame pointers": ["-g"], "DWARF": ["--call-graph", "dwarf"]}
TOP = 10


def count_agreeing(attune: Attune, shell: Shell) -> tuple[int, int]:
    """Of perf's top functions that have a symbol, those to which attune gives as many samples."""
    flat = ["--stdio", "--no-children", "-g", "none", "-F", "sample,sym", "-s", "sym"]
    lines = re.findall(r"^ +(\d+) +\[.\] (\S.*?) *$", shell.run([*PERF, "report", *flat]), re.M)
    theirs = [(name, int(count)) for count, name in lines if not name.startswith("0x")]
    theirs = sorted(theirs, key=lambda function: -function[1])[:TOP]
    rows = attune.report(shell, "hotspots", "--inline-mode", "off")["rows"]
    ours = {(row["function"], row["samples"]) for row in rows}
    # Where libc has several names for one function, the two may choose differently.
    of_libc = {row["samples"] for row in rows if row["module"] == "libc.so.6"}
    return sum(top in ours or top[1] in of_libc for top in theirs), len(theirs)


def measure_importing(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    shell = Shell(Path(tempfile.mkdtemp(dir=scratch)))
    rows = [["", "MB", "import and call tree, s", "perf report, s", "Same samples"]]
    goals: dict[str, bool] = {}
    for workload in all_workloads():
        for stacks, options in STACKS.items():
            record = [*PERF, "record", "-o", "perf.data", "-e", "cpu-clock", *options]
            shell.run([*record, "--", *workload.command])
            ours, theirs = [], []
            for _ in range(repeats):
                shell.remove(RESULT)
                importing = shell.time([attune.program, "import", "perf.data", "-q", "-r", RESULT])
                ours.append(importing + shell.time(attune.call_tree_command()))
                theirs.append(shell.time([*PERF, "report", "--stdio", "--no-inline"]))
            agreeing, named = count_agreeing(attune, shell)
            name = f"{workload.name}, {stacks}"
            size = f"{(shell.folder / 'perf.data').stat().st_size / 1e6:.0f}"
            rows.append([name, size, spread(ours, 2), spread(theirs, 2), f"{agreeing} of {named}"])
            goals[f"{name}: perf's top functions"] = agreeing == named > 0
            goals[f"{name}: faster than perf report"] = median(ours) < median(theirs)
    print_table(rows)
    return goals
