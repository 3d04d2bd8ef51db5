"""How close the threading analysis comes to what a program has timed itself."""

import re
import subprocess
from pathlib import Path
from typing import Any

from bench.engines import ENGINES
from bench.profilers import RESULT, Attune
from bench.shell import Shell
from bench.tables import markdown_table, print_table, spread

PROGRAMS = Path(__file__).resolve().parent.parent / "tests/programs"
NAPS = {
    "long_nap": "20 ms",
    "short_nap": "0.5 ms",
    "other_short_nap": "0.5 ms, alike",
    "tiny_nap": "0.15 ms",
}


def build(name: str, level: str, scratch: Path) -> str:
    program = str(scratch / f"{name}{level}")
    subprocess.run(["gcc", level, "-g", "-o", program, PROGRAMS / f"{name}.c"], check=True)
    return program


def own_timings(output: str) -> dict[str, float]:
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def profile(shell: Shell, attune: Attune, command: list[str], report: str) -> tuple[str, Any]:
    """The program's output, and the report."""
    output = shell.run([*attune.record_command(), *command])
    answer = attune.report(shell, report)
    shell.remove(RESULT)
    return output, answer


def print_errors(attune: Attune, repeats: int, scratch: Path) -> None:
    rows = [["Error of wait time by stack, %", *NAPS.values()]]
    for engine in ENGINES:
        for level in ("-O0", "-O2"):
            command = [build("waits", level, scratch), "naps"]
            errors: dict[str, list[float]] = {name: [] for name in NAPS}
            for _ in range(repeats):
                profiler = Attune(attune.program, engine, "threading")
                output, table = profile(Shell(scratch), profiler, command, "hotspots")
                found = {row["function"]: row["wait_time_total"] for row in table["rows"]}
                for name, seconds in own_timings(output).items():
                    errors[name].append(100 * (found.get(name, 0) / seconds - 1))
            rows.append([f"{engine}, {level}", *(spread(xs, 0) for xs in errors.values())])
    print_table(rows)


def print_promise(attune: Attune, repeats: int, scratch: Path) -> None:
    shell, program = Shell(scratch), build("teams", "-O2", scratch)
    slow, fixed = ([program, "off_path", milliseconds] for milliseconds in ("500", "0"))
    gains: dict[str, list[float]] = {f"Promised by {engine}": [] for engine in ENGINES}
    gains["Gained"] = []
    for _ in range(repeats):
        for engine in ENGINES:
            _, summary = profile(
                shell, Attune(attune.program, engine, "threading"), slow, "summary"
            )
            details = (f["detail"] for f in summary["findings"] if "decisive" in f["title"])
            gains[f"Promised by {engine}"] += map(
                float, re.findall(r"at most (\S+) s", "".join(details))
            )
        before, after = (own_timings(shell.run(command))["elapsed"] for command in (slow, fixed))
        gains["Gained"].append(before - after)
    rows = [
        ["", *gains],
        ["Without the critical function, s", *(spread(xs, 3) for xs in gains.values())],
    ]
    print(f"{markdown_table(rows)}\n")


def measure_waits(attune: Attune, repeats: int, scratch: Path) -> dict[str, bool]:
    print_errors(attune, repeats, scratch)
    print_promise(attune, repeats, scratch)
    return {}
