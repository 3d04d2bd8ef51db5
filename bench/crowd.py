"""A large result that is made up."""

import shutil
import subprocess
from pathlib import Path

from bench.profilers import Attune
from bench.shell import Shell
from bench.workloads import INPUTS

SAMPLES = 10_000_000


def make_result(
    attune: Attune, folder: Path, samples: int, waits: int, roams: bool = False
) -> Path:
    program = folder / "attune"
    if not program.exists():
        shutil.copy(attune.program, program)
        collector = folder / "attune-collect"
        subprocess.run(["gcc", "-O2", "-o", collector, INPUTS / "crowd.c", "-lm"], check=True)
    result = folder / f"{samples}-{waits}-{roams}"
    settings = ["env", f"SAMPLES={samples}", f"WAITS={waits}", f"ROAMS={int(roams)}"]
    analysis = "threading" if waits else "hotspots"
    Shell(folder).run([*settings, str(program), "collect", analysis, "-qr", str(result), "service"])
    return result
