"""How often the gate of `attune compare` fails like runs, and runs that are a tenth slower."""

import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from bench.profilers import Attune
from bench.shell import Shell
from bench.tables import print_table
from bench.workloads import INPUTS

TRIES_PER_REPEAT, RUNS, POOLED = 4, 5, 10
BEFORE, ALIKE, IN_ONE_FUNCTION, EVERYWHERE = "before", "nowhere", "in one function", "everywhere"
AFTER = (ALIKE, IN_ONE_FUNCTION, EVERYWHERE)


def gate_fails(attune: Attune, before: Path, after: Path) -> bool:
    command = [attune.program, "compare", str(before), str(after), "--fail-above", "0"]
    gate = subprocess.run(command, capture_output=True, text=True)
    if gate.returncode and "grew by" not in gate.stderr:
        raise SystemExit(gate.stderr)
    return bool(gate.returncode)


def measure_comparing(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    tries = repeats * TRIES_PER_REPEAT
    single: Counter[str] = Counter()
    several: Counter[str] = Counter()
    many: Counter[str] = Counter()
    pool = Path(tempfile.mkdtemp(dir=scratch))
    for number in range(tries):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        for run in map(str, range(RUNS)):
            for side in (BEFORE, *AFTER):
                collect = [attune.program, "collect", "hotspots", "-r", f"{side}/{run}"]
                Shell(folder).run([*collect, "/usr/bin/python3", str(INPUTS / "slowed.py"), side])
            for side in AFTER:
                single[side] += gate_fails(attune, folder / BEFORE / run, folder / side / run)
        for side in AFTER:
            several[side] += gate_fails(attune, folder / BEFORE, folder / side)
        for result in list(folder.glob("*/*")):
            (pool / result.parent.name).mkdir(exist_ok=True)
            result.rename(pool / result.parent.name / f"{number}.{result.name}")
        if number % POOLED == POOLED - 1:
            for side in AFTER:
                many[side] += gate_fails(attune, pool / BEFORE, pool / side)
            shutil.rmtree(pool)
            pool.mkdir()
    counts = {1: single, RUNS: several, RUNS * POOLED: many}
    rows = [["The gate fails, with a tenth more time", *(f"{runs} a side" for runs in counts)]]
    for side in AFTER:
        rows.append([side, *(f"{x[side]} of {tries * RUNS // runs}" for runs, x in counts.items())])
    print_table(rows)
    return {
        "like runs raise a false alarm in at most one of twenty tries": several[ALIKE]
        <= tries / 20,
        "a function that adds a tenth is found": several[IN_ONE_FUNCTION] >= tries * 0.95,
    }
