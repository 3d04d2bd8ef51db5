"""How often the gate of `attune compare` fails like runs, and runs that are a tenth slower."""

import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from bench.profilers import Attune
from bench.scorecard import markdown_table
from bench.shell import Shell
from bench.workloads import INPUTS

TRIES_PER_REPEAT, RUNS = 4, 5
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
    for _ in range(tries):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        for run in map(str, range(RUNS)):
            for side in (BEFORE, *AFTER):
                collect = [attune.program, "collect", "hotspots", "-r", f"{side}/{run}"]
                Shell(folder).run([*collect, "/usr/bin/python3", str(INPUTS / "slowed.py"), side])
            for side in AFTER:
                single[side] += gate_fails(attune, folder / BEFORE / run, folder / side / run)
        for side in AFTER:
            several[side] += gate_fails(attune, folder / BEFORE, folder / side)
        shutil.rmtree(folder)
    rows = [["The gate fails, with a tenth more time", "1 run a side", f"{RUNS} runs a side"]]
    rows += [[x, f"{single[x]} of {tries * RUNS}", f"{several[x]} of {tries}"] for x in AFTER]
    print(f"\n{markdown_table(rows)}\n", flush=True)
    return {
        "like runs raise a false alarm in at most one of twenty tries": several[ALIKE]
        <= tries / 20,
        "a function that adds a tenth is found": several[IN_ONE_FUNCTION] >= tries * 0.95,
    }
